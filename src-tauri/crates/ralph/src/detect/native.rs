//! Native builds, most of which must be configured before they can be tested.

use std::fs;
use std::path::Path;

use perigee_base::Os;

use super::languages::is_executable;
use super::project::{OWN_TOOL, Project, mentions};

/// Without the second flag, CTest passes when it finds no tests.
const CTEST_FLAGS: &str = "--output-on-failure --no-tests=error";

pub fn swift(project: &mut Project) {
    if project.has(&["Package.swift"]) {
        project.test(OWN_TOOL, "swift test");
        project.build("swift build");
    }
}

pub fn xcode(project: &mut Project) {
    let projects = project.with_extension(&["xcodeproj"]);
    let workspaces = project.with_extension(&["xcworkspace"]);
    let (flag, file) = match (workspaces.first(), projects.first()) {
        (Some(workspace), _) => ("-workspace", workspace),
        (None, Some(only)) => ("-project", only),
        (None, None) => return,
    };
    // Xcode makes a scheme named after the project unless others are shared.
    let name = stem(Path::new(file));
    let folders = workspaces
        .iter()
        .chain(&projects)
        .map(|one| project.dir.join(one).join("xcshareddata/xcschemes"));
    let shared = folders.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let schemes = shared.filter(|path| path.extension().is_some_and(|end| end == "xcscheme"));
    let scheme =
        schemes.map(|path| stem(&path)).min_by_key(|scheme| (*scheme != name, scheme.clone()));

    let target = format!(
        "{flag} {} -scheme {}",
        project.quote_file(file),
        project.quote(&scheme.unwrap_or(name))
    );
    project.test(8, format!("xcodebuild test {target}"));
    project.build(format!("xcodebuild build {target}"));

    let settings =
        projects.first().and_then(|first| project.text(format!("{first}/project.pbxproj")));
    if project.os != Os::Mac {
        project.warn(format!("{file} needs Xcode, which runs only on macOS."));
    } else if settings.is_some_and(|settings| settings.contains("SDKROOT = iphoneos")) {
        project.warn(format!(
            "{file} is for iOS. Add a simulator to the command: -destination 'platform=iOS Simulator,name=…'."
        ));
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn conan(project: &mut Project) {
    let Some(file) = project.find(&["conanfile.py", "conanfile.txt"]) else { return };
    let recipe = project.text(&file).unwrap_or_default();
    let build = if mentions(&recipe, r"def build\(") {
        "conan build . --build=missing".to_owned()
    } else {
        let preset = if project.os == Os::Windows { "conan-default" } else { "conan-release" };
        format!(
            "conan install . --build=missing && cmake --preset {preset} && cmake --build --preset conan-release"
        )
    };
    let test = format!("{build} && ctest --preset conan-release {CTEST_FLAGS}");
    if mentions(&recipe, "CMakeToolchain") {
        // Plain CMake would not find the dependencies, so this goes first.
        project.test(OWN_TOOL, test);
        project.build(build);
    } else {
        let doubt =
            format!("{file} does not use CMakeToolchain, which makes the presets for CTest.");
        project.test_unless(Some(&doubt), OWN_TOOL, test);
    }
}

pub fn cmake(project: &mut Project) {
    let Some(lists) = project.read(&["CMakeLists.txt"]) else { return };
    let build = "cmake -S . -B build && cmake --build build";
    // Visual Studio keeps several configurations in one build folder.
    let configuration = if project.os == Os::Windows { " -C Debug" } else { "" };
    let has_tests = mentions(&lists, r"(?i)enable_testing|include\s*\(\s*CTest");
    project.test_unless(
        (!has_tests).then_some(
            "CMakeLists.txt does not call enable_testing(), so CTest may find no tests.",
        ),
        OWN_TOOL,
        format!("{build} && ctest --test-dir build{configuration} {CTEST_FLAGS}"),
    );
    project.build(build);
}

pub fn meson(project: &mut Project) {
    let Some(script) = project.read(&["meson.build"]) else { return };
    let has_tests = mentions(&script, r"\b(test|subdir)\s*\(");
    project.test_unless(
        (!has_tests)
            .then_some("meson.build defines no test, so `meson test` passes without testing."),
        OWN_TOOL,
        "meson setup build && meson test -C build --print-errorlogs",
    );
    project.build("meson setup build && meson compile -C build");
}

pub fn zig(project: &mut Project) {
    let Some(script) = project.read(&["build.zig"]) else { return };
    let doubt =
        (!script.contains("\"test\"")).then_some("build.zig has no step named test. Add one.");
    project.test_unless(doubt, OWN_TOOL, "zig build test");
    project.build("zig build");
}

pub fn autotools(project: &mut Project) {
    let has_source = project.has(&["configure.ac", "configure.in"]);
    let has_script = project.has(&["configure"]);
    let rules = project.read(&["Makefile.am", "Makefile.in"]);
    if !(has_source || (has_script && rules.is_some())) {
        return;
    }
    let script = |name: &str| {
        let is_direct = project.os != Os::Windows && is_executable(&project.dir.join(name));
        format!("{}./{name}", if is_direct { "" } else { "sh " })
    };
    let generator =
        ["autogen.sh", "bootstrap"].into_iter().find(|name| project.dir.join(name).is_file());
    let build = if project.dir.join("Makefile").is_file() {
        "make".to_owned()
    } else if has_script {
        format!("{} && make", script("configure"))
    } else {
        format!("{} && sh ./configure && make", generator.map_or("autoreconf -i".into(), script))
    };

    // Automake always writes a `check` target.
    let rules = rules.unwrap_or_default();
    let defines = |target: &&str| mentions(&rules, &format!(r"^([\w-]+ +)*{target}( [\w -]*)?:"));
    let target = project.has(&["Makefile.am"]).then_some("check");
    let target = target.or_else(|| ["check", "test"].into_iter().find(defines));
    let doubt = target.is_none().then_some("Makefile.in has no check or test target.");
    project.test_unless(doubt, 9, format!("{build} && make {}", target.unwrap_or("check")));
    project.build(build);
}

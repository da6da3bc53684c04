//! Languages whose own tool runs the tests.

use std::path::Path;

use perigee_base::Os;

use super::language::Language;
use super::project::{OWN_TOOL, Project, mentions};

/// Marker files (`*.` for an extension), the test command with its priority, the build command.
type Tool = (&'static [&'static str], &'static str, u8, Option<&'static str>);

const BY_MARKER: [(Language, Tool); 12] = [
    (Language::Beam, (&["mix.exs"], "mix test", OWN_TOOL, Some("mix compile"))),
    (Language::Beam, (&["rebar.config"], "rebar3 eunit", OWN_TOOL, Some("rebar3 compile"))),
    (Language::Haskell, (&["stack.yaml"], "stack test", OWN_TOOL, Some("stack build"))),
    (Language::Haskell, (&["*.cabal"], "cabal test", 9, Some("cabal build"))),
    (Language::Haskell, (&["cabal.project"], "cabal test all", 9, Some("cabal build all"))),
    (Language::Jvm, (&["build.sbt"], "sbt test", OWN_TOOL, Some("sbt compile"))),
    (Language::Jvm, (&["project.clj"], "lein test", OWN_TOOL, None)),
    (Language::Nim, (&["*.nimble"], "nimble test", OWN_TOOL, None)),
    (Language::V, (&["v.mod"], "v test .", OWN_TOOL, None)),
    (Language::OCaml, (&["dune-project"], "dune runtest", OWN_TOOL, Some("dune build"))),
    (Language::Any, (BAZEL, "bazel test //...", 8, Some("bazel build //..."))),
    (Language::Any, (&["pants.toml"], "pants test ::", 8, None)),
];
const BAZEL: &[&str] = &["MODULE.bazel", "BUILD.bazel", "WORKSPACE", "WORKSPACE.bazel"];

/// Solutions and projects beyond this many are not offered.
const MAX_DOTNET_FILES: usize = 10;

pub fn by_marker(project: &mut Project) {
    for (language, (markers, test, priority, build)) in BY_MARKER {
        let is_there = match markers[0].strip_prefix("*.") {
            Some(extension) => !project.with_extension(&[extension]).is_empty(),
            None => project.has(markers),
        };
        if is_there {
            project.language = language;
            project.test(priority, test);
            if let Some(build) = build {
                project.build(build);
            }
        }
    }
}

pub fn rust(project: &mut Project) {
    let Some(file) = project.find(&["Cargo.toml"]) else { return };
    let manifest = project.toml(&file);
    let in_workspace = |key| manifest.get("workspace").and_then(|table| table.get(key)).is_some();
    // Cargo would take only the package at the top.
    let skips_members = manifest.get("package").is_some()
        && in_workspace("members")
        && !in_workspace("default-members");
    let scope = if skips_members { " --workspace" } else { "" };
    project.test(OWN_TOOL, format!("cargo test{scope}"));
    project.build(format!("cargo build{scope}"));
    project.lint(format!("cargo clippy{scope}"));
}

pub fn go(project: &mut Project) {
    let modules = go_workspace(project);
    if modules.is_empty() && !project.has(&["go.mod"]) {
        return;
    }
    // `./...` stops at the edge of a module, even in a workspace.
    let pattern = |module: &String| match module.as_str() {
        "." => "./...".to_owned(),
        path => project.quote(&format!("./{path}/...")),
    };
    let patterns: Vec<String> = modules.iter().map(pattern).collect();
    let packages = if patterns.is_empty() { "./...".to_owned() } else { patterns.join(" ") };
    project.test(OWN_TOOL, format!("go test {packages}"));
    project.build(format!("go build {packages}"));
    if project.has(&[".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"]) {
        project.lint("golangci-lint run");
    } else {
        project.lint(format!("go vet {packages}"));
    }
}

/// The folders inside the project that its `go.work` uses. The project's own is `.`.
pub fn go_workspace(project: &mut Project) -> Vec<String> {
    let text = project.read(&["go.work"]).unwrap_or_default();
    let (mut modules, mut is_in_block) = (Vec::new(), false);
    for line in text.lines() {
        let mut line = line.split("//").next().unwrap_or_default().trim();
        if !is_in_block {
            let Some(rest) = line.strip_prefix("use") else { continue };
            is_in_block = rest.trim_start().starts_with('(');
            line = rest.trim_start_matches([' ', '\t', '(']);
        }
        is_in_block &= !line.ends_with(')');
        let written = line.trim_end_matches(')').trim().trim_matches(['"', '`']).replace('\\', "/");
        let path = written.trim_end_matches('/').trim_start_matches("./");
        let is_outside = path.starts_with("..") || path.starts_with('/') || path.contains(':');
        if !path.is_empty() && !is_outside {
            modules.push(path.to_owned());
        }
    }
    modules
}

pub fn java(project: &mut Project) {
    if project.has(&["pom.xml"]) {
        let maven = wrapper(project, "mvnw", "cmd").unwrap_or("mvn".into());
        project.test(OWN_TOOL, format!("{maven} test"));
        project.build(format!("{maven} compile"));
    }
    if project.has(&["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"])
    {
        let gradle = wrapper(project, "gradlew", "bat").unwrap_or("gradle".into());
        project.test(OWN_TOOL, format!("{gradle} test"));
        project.build(format!("{gradle} build"));
    }
}

/// A wrapper script, here or at the top of the build that this folder is a module of.
fn wrapper(project: &Project, name: &str, windows_extension: &str) -> Option<String> {
    let on_windows = project.os == Os::Windows;
    let file = if on_windows { format!("{name}.{windows_extension}") } else { name.to_owned() };
    let scripts = project.enclosing().into_iter().map(|dir| dir.join(&file));
    let (depth, script) = scripts.enumerate().find(|(_, script)| script.is_file())?;
    let folder = if depth == 0 { "./".to_owned() } else { "../".repeat(depth) };
    // Archives and commits made on Windows lose the permission to execute.
    let shell = if on_windows || is_executable(&script) { "" } else { "sh " };
    Some(format!("{shell}{}", project.program(&format!("{folder}{file}"))))
}

pub fn is_executable(script: &Path) -> bool {
    cfg!(windows) || which::which(script).is_ok()
}

pub fn ruby(project: &mut Project) {
    if !project.has(&["Gemfile"]) {
        return;
    }
    let rakefile = project.read(&["Rakefile", "rakefile", "Rakefile.rb"]).unwrap_or_default();
    let defines =
        |task| mentions(&rakefile, &format!(r#"\btask[ (]+(:{task}\b|{task}:|["']{task}["'])"#));
    let test_task = r#"TestTask\.(new|create)(\(\))?\s*($|do\b|\{|\(?\s*[:"']?test\b)"#;
    if project.has(&[".rspec"]) || project.has_folder("spec") {
        project.test(OWN_TOOL, "bundle exec rspec");
    } else if defines("test")
        || mentions(&rakefile, test_task)
        || mentions(&rakefile, r"Rails\.application\.load_tasks")
    {
        project.test(OWN_TOOL, "bundle exec rake test");
    } else if defines("default") {
        project.test(8, "bundle exec rake");
    }
    if project.has(&[".rubocop.yml"]) {
        project.lint("bundle exec rubocop");
    }
}

pub fn dotnet(project: &mut Project) {
    let solutions = project.with_extension(&["sln", "slnx"]);
    let projects = project.with_extension(&["csproj", "fsproj", "vbproj"]);
    if solutions.len() + projects.len() == 1 {
        project.test(OWN_TOOL, "dotnet test");
        project.build("dotnet build");
        return;
    }
    // Among several files, dotnet refuses to choose.
    let mut files = if solutions.is_empty() { projects } else { solutions };
    files.sort_by_key(|file| (!file.to_lowercase().contains("test"), file.len()));
    for file in files.iter().take(MAX_DOTNET_FILES) {
        let file = project.quote_file(file);
        project.test(OWN_TOOL, format!("dotnet test {file}"));
        project.build(format!("dotnet build {file}"));
    }
    if let [chosen, _, ..] = &files[..] {
        project.warn(format!(
            "There are {} .NET solutions or projects here. Check that {chosen} is the right one.",
            files.len()
        ));
    }
}

pub fn php(project: &mut Project) {
    let Some(file) = project.find(&["composer.json"]) else { return };
    let manifest = project.json(file);
    if project.has(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]) {
        // Pest shares PHPUnit's settings, but PHPUnit cannot run its tests.
        let runner =
            if manifest["require-dev"]["pestphp/pest"].is_null() { "phpunit" } else { "pest" };
        project.test(OWN_TOOL, project.program(&format!("./vendor/bin/{runner}")));
    }
    if !manifest["scripts"]["test"].is_null() {
        project.test(9, "composer test");
    }
    if project.has(&["phpstan.neon", "phpstan.neon.dist"]) {
        project.types(project.program("./vendor/bin/phpstan analyse"));
    }
}

pub fn dart(project: &mut Project) {
    let Some(pubspec) = project.read(&["pubspec.yaml"]) else { return };
    let tool =
        if mentions(&pubspec, r#"\bsdk:\s*["']?flutter\b|^flutter:"#) { "flutter" } else { "dart" };
    if project.has_folder("test") {
        project.test(OWN_TOOL, format!("{tool} test"));
    }
    project.types(format!("{tool} analyze"));
}

pub fn clojure(project: &mut Project) {
    let Some(deps) = project.read(&["deps.edn"]) else { return };
    let alias =
        deps.split(":test").skip(1).find(|rest| rest.trim_start().starts_with('{')).map(edn_map);
    let runs_main =
        alias.is_some_and(|alias| alias.contains(":main-opts") && !alias.contains(":exec-fn"));
    let doubt =
        alias.is_none().then_some("deps.edn has no :test alias. Add one that runs the tests.");
    project.test_unless(doubt, 9, if runs_main { "clj -M:test" } else { "clj -X:test" });
}

/// `text` up to the brace that closes its first one.
fn edn_map(text: &str) -> &str {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '}' && depth == 0
    });
    &text[..end.unwrap_or(text.len())]
}

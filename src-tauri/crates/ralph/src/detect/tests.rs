//! Projects on disk, and the commands found in them.

use std::fs;

use perigee_base::Code;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const SCRIPTS: &str =
    r#"package.json={"scripts": {"test": "jest", "build": "tsc", "lint": "eslint"}}"#;

/// Each file is `path`, `path=content` or `folder/`. Paths that start with `../` are outside.
pub(super) fn detected(os: Os, files: &[&str]) -> Commands {
    detected_without(&[], os, files)
}

/// On a machine that has every program but the `missing` ones.
pub(super) fn detected_without(missing: &'static [&str], os: Os, files: &[&str]) -> Commands {
    let repository = tempfile::tempdir().unwrap();
    let dir = repository.path().join("app");
    fs::create_dir(repository.path().join(".git")).unwrap();
    fs::create_dir(&dir).unwrap();
    for file in files {
        let (path, content) = file.split_once('=').unwrap_or((file, ""));
        fs::create_dir_all(dir.join(path.rsplit_once('/').map_or("", |(folder, _)| folder)))
            .unwrap();
        if !path.ends_with('/') {
            fs::write(dir.join(path), content).unwrap();
        }
        #[cfg(unix)]
        if content.starts_with("#!") {
            fs::set_permissions(
                dir.join(path),
                std::os::unix::fs::PermissionsExt::from_mode(0o755),
            )
            .unwrap();
        }
    }
    commands(Project::open(&dir, os, Rc::new(|program: &str| !missing.contains(&program))).unwrap())
}

/// An empty string stands for no command. The files are also tried as Notepad saves them.
#[track_caller]
pub(super) fn check_on(os: Os, files: &[&str], test: &str, build: &str) {
    let found = detected(os, files);
    let pair = [&found.test, &found.build].map(|command| command.as_deref().unwrap_or_default());
    assert_eq!(pair, [test, build], "{files:?}");

    let resave = |file: &&str| match file.split_once('=') {
        Some((path, text)) if !text.starts_with("#!") => {
            format!("{path}=\u{feff}{}", text.replace('\n', "\r\n"))
        }
        _ => (*file).to_owned(),
    };
    let resaved: Vec<String> = files.iter().map(resave).collect();
    assert_eq!(detected(os, &resaved.iter().map(String::as_str).collect::<Vec<_>>()), found);
}

#[track_caller]
pub(super) fn check(files: &[&str], test: &str, build: &str) {
    check_on(Os::Linux, files, test, build);
}

fn others(files: &[&str]) -> Vec<String> {
    let others = detected(Os::Linux, files).others;
    others.iter().map(|other| format!("{:?} {}", other.kind, other.command)).collect()
}

#[test]
fn a_marker_file_gives_its_tool() {
    for (file, test, build) in [
        ("README.md", "", ""),
        ("deno.jsonc={/* none */}", "deno test", ""),
        ("bun.lockb", "bun test", ""),
        ("Cargo.toml", "cargo test", "cargo build"),
        ("go.mod", "go test ./...", "go build ./..."),
        ("pom.xml", "mvn test", "mvn compile"),
        ("build.gradle.kts", "gradle test", "gradle build"),
        ("App.slnx", "dotnet test", "dotnet build"),
        ("App.fsproj", "dotnet test", "dotnet build"),
        ("Package.swift", "swift test", "swift build"),
        ("mix.exs", "mix test", "mix compile"),
        ("rebar.config", "rebar3 eunit", "rebar3 compile"),
        ("stack.yaml", "stack test", "stack build"),
        ("app.cabal", "cabal test", "cabal build"),
        ("cabal.project", "cabal test all", "cabal build all"),
        ("build.sbt", "sbt test", "sbt compile"),
        ("project.clj", "lein test", ""),
        ("deps.edn={:aliases {:test {:exec-fn run}}}", "clj -X:test", ""),
        ("deps.edn={:aliases {:test {:main-opts []} :b {:exec-fn b}}}", "clj -M:test", ""),
        ("build.zig=b.step(\"test\", \"\")", "zig build test", "zig build"),
        ("app.nimble", "nimble test", ""),
        ("v.mod", "v test .", ""),
        ("dune-project", "dune runtest", "dune build"),
        ("MODULE.bazel", "bazel test //...", "bazel build //..."),
        ("workspace/", "", ""),
        ("pants.toml", "pants test ::", ""),
    ] {
        check(&[file], test, build);
    }
}

#[test]
fn the_highest_priority_wins_and_the_rest_is_offered() {
    let files = ["Makefile=test:", "justfile=test:", SCRIPTS];
    check(&files, "npm test", "npm run build");
    assert_eq!(others(&files), ["Test just test", "Test make test", "Lint npm run lint"]);
    check(&["requirements.txt", "go.mod"], "go test ./...", "go build ./...");
}

#[test]
fn settings_for_a_python_tool_do_not_make_a_python_project() {
    let settings = "pyproject.toml=[tool.ruff]";
    check(&[settings, "go.mod"], "go test ./...", "go build ./...");
    check(&[settings, "Makefile=test:"], "make test", "");
    check(&[settings], "pytest", "");
    check(&[settings, "Makefile=test:", "tests/test_a.py"], "pytest", "");
    check(&["pyproject.toml=[project]\n[tool.maturin]", "Cargo.toml"], "cargo test", "cargo build");
}

#[test]
fn python_tests_are_found_without_a_manifest() {
    check(&["test_a.py=def test_a(): pass"], "python -m pytest", "");
    let case = "tests/test_a.py=class A(unittest.TestCase): pass";
    check(&[case], "python -m unittest discover -s tests", "");
    check(&[case, "Makefile=test:"], "make test", "");
    check(&["main.py", "tests/data.py"], "", "");
}

#[test]
fn the_package_manager_is_the_projects_or_its_workspaces() {
    check(&[SCRIPTS, "pnpm-lock.yaml", "package-lock.json"], "pnpm test", "pnpm run build");
    check(&[SCRIPTS, "yarn.lock"], "yarn test", "yarn run build");
    check(&[SCRIPTS, "bun.lock"], "bun run test", "bun run build");
    check(&[SCRIPTS, "deno.json={}"], "deno task test", "deno task build");
    let declared = r#"package.json={"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}"#;
    check(&[declared, "pnpm-lock.yaml"], "yarn test", "");
    check(&[SCRIPTS, "../pnpm-workspace.yaml"], "pnpm test", "pnpm run build");
    check(
        &[SCRIPTS, "../yarn.lock", r#"../package.json={"workspaces": ["app"]}"#],
        "yarn test",
        "yarn run build",
    );
    check(&[SCRIPTS, "../yarn.lock", "../package.json={}"], "npm test", "npm run build");
}

#[test]
fn a_test_script_must_test_and_end() {
    for (scripts, test) in [
        (r#""test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint""#, ""),
        (r#""test": "echo start && jest""#, "npm test"),
        (r#""test": "jest --watch", "test:ci": "jest""#, "npm run test:ci"),
        (r#""test": "jest --watchAll""#, "npm test -- --watchAll=false"),
        (r#""test": "vitest --watch""#, "npm test -- --run"),
        (r#""test": "ng test""#, "npm test -- --watch=false"),
        (r#""test": "ng test --watch=false""#, "npm test"),
        (r#""test": 1"#, ""),
    ] {
        check(&[&format!(r#"package.json={{"scripts": {{{scripts}}}}}"#)], test, "");
    }
    check(&[r#"package.json={"scripts": {"build": "tsc"}}"#], "", "npm run build");
}

#[test]
fn python_gets_its_runner_and_its_environment() {
    for (files, test) in [
        (&["pyproject.toml"][..], "pytest"),
        (&["pytest.ini"], "pytest"),
        (&["requirements.txt"], "python -m pytest"),
        (&["pyproject.toml", "tox.ini=[tox]\n"], "tox"),
        (&["pyproject.toml=[tool.pytest.ini_options]\n", "tox.ini=[tox]\n"], "pytest"),
        (&["setup.py", "tox.ini=[flake8]\n"], "python -m pytest"),
        (&["requirements.txt", "manage.py=import django"], "python manage.py test"),
        (&["pyproject.toml", "uv.lock"], "uv run pytest"),
        (
            &["pyproject.toml", "../uv.lock", "../pyproject.toml=[tool.uv.workspace]\n"],
            "uv run pytest",
        ),
        (&["pyproject.toml=[tool.poetry]\n"], "poetry run pytest"),
        (&["Pipfile"], "pipenv run python -m pytest"),
        (&["pytest.ini", ".venv/bin/python"], ".venv/bin/python -m pytest"),
    ] {
        check(files, test, "");
    }
    check_on(
        Os::Windows,
        &["setup.py", "venv/Scripts/python.exe"],
        r"venv\Scripts\python -m pytest",
        "",
    );
    assert_eq!(others(&["pyproject.toml"]), [""; 0]);
    assert_eq!(
        others(&["pyproject.toml=[tool.mypy]\n[tool.ruff.lint]"]),
        ["Types mypy .", "Lint ruff check ."]
    );
}

#[test]
fn a_cargo_workspace_is_tested_whole() {
    let manifest = "Cargo.toml=[package]\n[workspace]\nmembers = ['a']\n";
    check(&[manifest], "cargo test --workspace", "cargo build --workspace");
    check(&["Cargo.toml=[workspace]\nmembers = ['a']\n"], "cargo test", "cargo build");
}

#[test]
fn a_wrapper_is_used_where_it_exists() {
    let files = ["build.gradle", "gradlew=#!/bin/sh", "gradlew.bat"];
    check(&files, "./gradlew test", "./gradlew build");
    check_on(Os::Windows, &files, r".\gradlew.bat test", r".\gradlew.bat build");
    check(&["pom.xml", "../mvnw=#!/bin/sh"], "../mvnw test", "../mvnw compile");
    check_on(Os::Windows, &["pom.xml", "mvnw"], "mvn test", "mvn compile");
    #[cfg(unix)]
    check(&["pom.xml", "mvnw"], "sh ./mvnw test", "sh ./mvnw compile");
}

#[test]
fn ruby_php_and_dart_go_by_what_the_project_has() {
    for (files, test) in [
        (&["Gemfile"][..], ""),
        (&["Gemfile", "spec/"], "bundle exec rspec"),
        (&["Gemfile", "Rakefile=Rake::TestTask.new do |t|\n"], "bundle exec rake test"),
        (&["Gemfile", "Rakefile=# task :test\ntask :test_data\n"], ""),
        (
            &["Gemfile", "Rakefile=Rake::TestTask.new(:unit)\ntask default: :unit"],
            "bundle exec rake",
        ),
        (&["composer.json={}", "phpunit.xml.dist"], "./vendor/bin/phpunit"),
        (&[r#"composer.json={"scripts": {"test": ["phpunit"]}}"#], "composer test"),
        (&["pubspec.yaml=dependencies:\n  flutter:\n    sdk: flutter\n", "test/"], "flutter test"),
        (&["pubspec.yaml=# sdk: flutter\n", "test/", "android/"], "dart test"),
        (&["pubspec.yaml"], ""),
    ] {
        check(files, test, "");
    }
    check_on(Os::Windows, &["composer.json={}", "phpunit.xml"], r".\vendor\bin\phpunit", "");
}

#[test]
fn names_from_the_project_are_one_word_for_the_shell() {
    let files = ["it's $(a).sln", "Another solution.sln", "App.csproj"];
    check(&files, r"dotnet test 'it'\''s $(a).sln'", r"dotnet build 'it'\''s $(a).sln'");
    check(&["-a.sln", "a.csproj"], "dotnet test ./-a.sln", "dotnet build ./-a.sln");
    let quoted = r#""a & "^%"b"^%".sln""#;
    check_on(
        Os::Windows,
        &["a & %b%.sln", "a.csproj"],
        &format!("dotnet test {quoted}"),
        &format!("dotnet build {quoted}"),
    );
}

#[test]
fn xcode_gets_a_scheme() {
    for (files, target) in [
        (&["My App.xcodeproj/"][..], "-project 'My App.xcodeproj' -scheme 'My App'"),
        (
            &["A.xcworkspace/", "A.xcodeproj/xcshareddata/xcschemes/Dev.xcscheme"],
            "-workspace A.xcworkspace -scheme Dev",
        ),
    ] {
        check_on(
            Os::Mac,
            files,
            &format!("xcodebuild test {target}"),
            &format!("xcodebuild build {target}"),
        );
    }
}

#[test]
fn native_builds_are_configured_first() {
    let (lists, flags) =
        ("CMakeLists.txt=ENABLE_TESTING()\n", "--output-on-failure --no-tests=error");
    let cmake = "cmake -S . -B build && cmake --build build";
    check(&[lists], &format!("{cmake} && ctest --test-dir build {flags}"), cmake);
    check_on(
        Os::Windows,
        &[lists],
        &format!("{cmake} && ctest --test-dir build -C Debug {flags}"),
        cmake,
    );
    check(&["CMakeLists.txt", "Makefile=test:"], "make test", cmake);
    let conan = "conan install . --build=missing && cmake --preset conan-release && cmake --build --preset conan-release";
    check(
        &[lists, "conanfile.txt=[generators]\nCMakeToolchain\n"],
        &format!("{conan} && ctest --preset conan-release {flags}"),
        conan,
    );
    check(
        &["meson.build=test('a', a)"],
        "meson setup build && meson test -C build --print-errorlogs",
        "meson setup build && meson compile -C build",
    );
}

#[test]
fn only_defined_targets_are_offered() {
    for (file, test, build) in [
        ("Makefile=all: app\nlint \\\n  test: app # a=b\n\t./app\n", "make test", "make"),
        ("GNUmakefile=help:\nbuild:\ncheck:\n", "make check", "make build"),
        ("Makefile=app:\rtest:\r", "make test", "make"),
        ("makefile=test:\n\t./run\n", "make test", ""),
        (
            "Makefile=.PHONY: test\ntest := 1\ntest: A = 1\napp:\n\techo test: x\n# test:\n",
            "",
            "make",
        ),
        ("Makefile=define HELP\ntest: runs\nendef\n$(info test: x)\n", "", ""),
        ("justfile=@test *args: build\n  x\nbuild mode='a b':\n", "just test", "just build"),
        ("Justfile=test := 'a'\ntest-all:\nbuild target:\n", "", ""),
        ("justfile=alias test := unit\n", "just test", ""),
        (
            "Taskfile.yml=tasks: # all\n\n# a\n    'test':\n      cmd: a\n    build: b\n",
            "task test",
            "task build",
        ),
        (
            "Taskfile.yaml=vars:\n  test: 1\ntasks:\n  test:unit:\n    build: 1\nenv:\n  test: 1",
            "",
            "",
        ),
        ("Earthfile=VERSION 0.8\ntest:\n  RUN build: x\n", "earthly +test", ""),
    ] {
        check(&[file], test, build);
    }
    check(&["Makefile=include rules.mk $(X)\n", "rules.mk=test:\n"], "make test", "");
}

#[test]
fn a_broken_manifest_is_named_and_the_rest_is_found() {
    let nested = format!("package.json={{\"a\": {}", "[".repeat(100_000));
    for (file, cause) in [
        (
            "package.json={\n\"a\": 1\n\"b\": 2}",
            "Could not read package.json: Expected comma on line 2",
        ),
        ("package.json=[]", "Could not read package.json: it holds no JSON object."),
        (&nested, "Could not read package.json: Maximum nesting depth exceeded"),
    ] {
        let found = detected(Os::Linux, &[file, "go.mod"]);
        assert_eq!(found.test.as_deref(), Some("go test ./..."));
        assert!(matches!(&found.warnings[..], [only] if only.starts_with(cause)), "{found:?}");
    }
    let found = detected(Os::Linux, &["Cargo.toml=[package]\nname = \n"]);
    assert_eq!(found.test.as_deref(), Some("cargo test"));
    assert!(found.warnings[0].contains("Cargo.toml") && found.warnings[0].contains("on line 2"));
}

#[test]
fn letter_case_counts_where_it_does_for_the_tool() {
    check_on(Os::Mac, &["cargo.toml"], "cargo test", "cargo build");
    let warning = "cargo.toml is ignored, as its tool looks for Cargo.toml. Rename it.".to_owned();
    assert_eq!(
        detected(Os::Linux, &["cargo.toml"]),
        Commands { warnings: vec![warning], ..Commands::default() }
    );
}

#[tokio::test]
async fn a_missing_folder_or_a_file_is_a_problem() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (path, cause) in
        [(file.path(), "is a file, not a folder."), (&file.path().join("gone"), "does not exist.")]
    {
        let problem = detect(path, Os::CURRENT).await.unwrap_err();
        assert_eq!(problem.code, Code::FolderNotFound);
        assert!(problem.message.ends_with(cause), "{problem}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn a_test_target_is_found_only_if_it_is_there(
        rest in "((build|tasks|é|a-test|test-a)(:|:=|: b| b:)\n|[ \t#]+test-b:\n|# test:\n|\n){0,8}",
        defined: bool,
    ) {
        for (file, command) in [("Makefile", "make test"), ("justfile", "just test"), ("Earthfile", "earthly +test")] {
            let file = format!("{file}={rest}{}{rest}", if defined { "test:\n" } else { "" });
            prop_assert_eq!(detected(Os::Linux, &[&file]).test, defined.then(|| command.to_owned()));
        }
    }
}

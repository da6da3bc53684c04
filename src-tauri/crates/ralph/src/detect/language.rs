//! The languages that detection tells apart, and the names of their manifests and test files.

use std::sync::LazyLock;

use perigee_base::words::pattern;
use regex::Regex;

/// The tools of one language are alternatives. Those of two each have tests of their own to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    JavaScript,
    Python,
    Rust,
    Go,
    Jvm,
    Ruby,
    DotNet,
    Php,
    Swift,
    Dart,
    Beam,
    Haskell,
    Nim,
    V,
    OCaml,
    Native,
    /// Bazel and Pants, which build all that is below them.
    Any,
    /// A task runner, whose targets may do anything.
    Unknown,
}

/// The files that make a folder a part of the project.
const MANIFESTS: &str = "package.json deno.json deno.jsonc pyproject.toml setup.py setup.cfg \
    requirements.txt Pipfile pytest.ini tox.ini manage.py Cargo.toml go.mod go.work pom.xml \
    build.gradle build.gradle.kts settings.gradle settings.gradle.kts Gemfile composer.json \
    Package.swift pubspec.yaml mix.exs rebar.config stack.yaml cabal.project build.sbt project.clj \
    deps.edn v.mod dune-project MODULE.bazel CMakeLists.txt meson.build build.zig configure.ac \
    configure.in Makefile GNUmakefile justfile Justfile Taskfile.yml";
const DOTNET_EXTENSIONS: [&str; 5] = ["sln", "slnx", "csproj", "fsproj", "vbproj"];
const OTHER_EXTENSIONS: [&str; 3] = ["xcodeproj", "cabal", "nimble"];

static TEST_FILES: LazyLock<[(Language, Regex); 9]> = LazyLock::new(|| {
    [
        (Language::JavaScript, r"[._](test|spec)\.[cm]?[jt]sx?$"),
        (Language::Python, r"^test_.*\.py$|_test\.py$|^tests\.py$"),
        (Language::Go, r"_test\.go$"),
        (
            Language::Jvm,
            r"(Tests?|Spec|Suite)\.(java|kt|scala|groovy)$|^Test.*\.java$|_test\.cljc?$",
        ),
        (Language::Ruby, r"_(spec|test)\.rb$"),
        (Language::DotNet, r"Test.*\.(cs|fs|vb)(proj)?$"),
        (Language::Php, r"Test\.php$"),
        (Language::Dart, r"_test\.dart$"),
        (Language::Beam, r"_test\.exs$"),
    ]
    .map(|(language, names)| (language, pattern(names)))
});

impl Language {
    pub fn of_test_file(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        if !["test", "spec", "suite"].iter().any(|word| lower.contains(word)) {
            return None;
        }
        TEST_FILES.iter().find(|(_, names)| names.is_match(name)).map(|(language, _)| *language)
    }

    /// Whether its tool serves a whole folder, whatever the languages in it.
    pub fn is_general(self) -> bool {
        matches!(self, Self::Any | Self::Unknown)
    }

    pub fn name(self) -> String {
        match self {
            Self::Jvm => "JVM".into(),
            Self::DotNet => ".NET".into(),
            Self::Php => "PHP".into(),
            Self::Beam => "Elixir or Erlang".into(),
            Self::Native => "native code".into(),
            Self::Any | Self::Unknown => "a task runner".into(),
            other => format!("{other:?}"),
        }
    }
}

pub fn is_manifest(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    is_dotnet_manifest(name)
        || OTHER_EXTENSIONS.contains(&extension)
        || MANIFESTS.split(' ').any(|manifest| manifest == name)
}

pub fn is_dotnet_manifest(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| DOTNET_EXTENSIONS.contains(&extension))
}

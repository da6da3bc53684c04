//! npm, pnpm, Yarn, Bun and Deno.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use super::project::{OWN_TOOL, Project, mentions};

struct PackageManager {
    name: &'static str,
    markers: &'static [&'static str],
    test: &'static str,
    run: &'static str,
    types: &'static str,
}

const NPM: PackageManager = PackageManager {
    name: "npm",
    markers: &["package-lock.json", "npm-shrinkwrap.json"],
    test: "npm test",
    run: "npm run",
    types: "npx --no -- tsc --noEmit",
};

/// A stray `npm install` leaves its lock file in any project, so the others' count for more.
const MANAGERS: [PackageManager; 5] = [
    PackageManager {
        name: "bun",
        markers: &["bun.lock", "bun.lockb"],
        test: "bun run test",
        run: "bun run",
        types: "bun run tsc --noEmit",
    },
    PackageManager {
        name: "pnpm",
        markers: &["pnpm-lock.yaml", "pnpm-workspace.yaml"],
        test: "pnpm test",
        run: "pnpm run",
        types: "pnpm exec tsc --noEmit",
    },
    PackageManager {
        name: "yarn",
        markers: &["yarn.lock", ".yarnrc.yml"],
        test: "yarn test",
        run: "yarn run",
        types: "yarn run tsc --noEmit",
    },
    NPM,
    PackageManager {
        name: "deno",
        markers: &["deno.lock", "deno.json", "deno.jsonc"],
        test: "deno task test",
        run: "deno task",
        types: "deno check .",
    },
];

const TYPE_SCRIPTS: [&str; 5] = ["typecheck", "type-check", "check-types", "check:types", "types"];
const RUN_ONCE_SCRIPTS: [&str; 3] = ["test:ci", "test:run", "test:once"];

pub fn package(project: &mut Project) {
    let manifest =
        project.find(&["package.json"]).map(|file| project.json(file)).unwrap_or_default();
    let mut manager = manager(project, &manifest);
    // npm runs the scripts of packages that another manager has installed.
    if ["pnpm", "yarn"].contains(&manager.name)
        && !project.is_installed(manager.name)
        && project.has_folder("node_modules")
        && !manifest["scripts"].to_string().contains(manager.name)
    {
        manager = &NPM;
    }
    let run = |name: &str| format!("{} {name}", manager.run);
    let script =
        |name: &str| manifest["scripts"][name].as_str().filter(|line| does_something(line));
    let first = |names: &[&str]| names.iter().copied().find(|name| script(name).is_some()).map(run);

    match script("test") {
        Some(line) if watches(line) => {
            let once = first(&RUN_ONCE_SCRIPTS).or_else(|| without_watching(manager, line));
            let doubt = "The test script in package.json watches for changes, so it would never \
                         end. Add a test:ci script that runs once.";
            project.test_unless(
                once.is_none().then_some(doubt),
                OWN_TOOL,
                once.unwrap_or(manager.test.into()),
            );
        }
        Some(_) => project.test(OWN_TOOL, manager.test),
        None => match first(&RUN_ONCE_SCRIPTS).or_else(|| first(&["test:unit"])) {
            Some(command) => project.test(OWN_TOOL, command),
            None if manager.name == "bun" => project.test(9, "bun test"),
            None => {}
        },
    }
    if let Some(command) = first(&["build"]) {
        project.build(command);
    }
    if let Some(command) = first(&["lint"]) {
        project.lint(command);
    }
    let has_typescript = ["dependencies", "devDependencies"]
        .iter()
        .any(|list| manifest[list]["typescript"].is_string());
    if let Some(command) = first(&TYPE_SCRIPTS) {
        project.types(command);
    } else if has_typescript && project.has(&["tsconfig.json"]) {
        project.types(manager.types);
    }
}

pub fn deno(project: &mut Project) {
    let Some(file) = project.find(&["deno.json", "deno.jsonc"]) else { return };
    let manifest = project.json(file);
    let has_task = |name: &str| !manifest["tasks"][name].is_null();
    project.test(OWN_TOOL, if has_task("test") { "deno task test" } else { "deno test" });
    if has_task("build") {
        project.build("deno task build");
    }
    project.lint(if has_task("lint") { "deno task lint" } else { "deno lint" });
}

/// Whether the command is a runner that looks for tests itself, and no script.
pub fn finds_its_tests(command: &str) -> bool {
    ["bun test", "deno test"].contains(&command)
}

/// The lines of the scripts that `command` runs, and of those that they name in turn.
pub fn scripts_run_by(command: &str, manifest: &Value) -> String {
    let (mut lines, mut names) = (vec![command], HashSet::new());
    let mut text = String::new();
    while let Some(line) = lines.pop() {
        for name in line.split([' ', ';', '&', '"', '\'']) {
            if let Some(script) = manifest["scripts"][name].as_str()
                && names.insert(name)
            {
                lines.push(script);
                text += &format!("{script}\n");
            }
        }
    }
    text
}

/// The project's own choice, or else that of the workspace around it.
fn manager(project: &mut Project, manifest: &Value) -> &'static PackageManager {
    let chosen = |dir: &Path, manifest: &Value| {
        let declared = manifest["packageManager"].as_str().and_then(|name| name.split('@').next());
        let is_marked =
            |one: &&PackageManager| one.markers.iter().any(|file| dir.join(file).is_file());
        MANAGERS
            .iter()
            .find(|one| Some(one.name) == declared)
            .or_else(|| MANAGERS.iter().find(is_marked))
    };
    let own = chosen(&project.dir, manifest);
    if own.is_none() && !manifest.is_null() {
        for dir in project.enclosing().iter().skip(1) {
            let outer = project.json(dir.join("package.json"));
            if !outer["workspaces"].is_null() || dir.join("pnpm-workspace.yaml").is_file() {
                return chosen(dir, &outer).unwrap_or(&NPM);
            }
        }
    }
    own.unwrap_or(&NPM)
}

/// False for a placeholder, such as the one that `npm init` writes.
fn does_something(script: &str) -> bool {
    let mut programs =
        script.split(['&', '|', ';']).filter_map(|part| part.split_whitespace().next());
    programs.any(|program| !["echo", "exit", "true", "false", ":"].contains(&program))
}

/// Most runners stop watching when `CI` is set, but not if they are told to watch, nor Angular's.
fn watches(script: &str) -> bool {
    mentions(script, r"--watch(All)?(=true)?( |$)|\b(vitest watch|ng test|nodemon)\b")
        && !mentions(script, r"--watch(All)?[= ]false|--no-watch|--run\b")
}

fn without_watching(manager: &PackageManager, script: &str) -> Option<String> {
    // Extra arguments reach only the last command of a script.
    let last = script.rsplit(['&', '|', ';']).next().filter(|last| watches(last))?;
    let flag = if mentions(last, r"\bvitest\b") {
        "--run"
    } else if last.contains("--watchAll") {
        "--watchAll=false"
    } else if mentions(last, r"\b(jest|ng test)\b") {
        "--watch=false"
    } else {
        return None;
    };
    Some(format!("{}{} {flag}", manager.test, if manager.name == "npm" { " --" } else { "" }))
}

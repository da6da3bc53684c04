//! The command that installs a project's locked dependencies.

use std::path::Path;

/// For each language, the lock files of its package managers.
const INSTALLS: [&[(&str, &str)]; 5] = [
    &[
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn install"),
        ("bun.lock", "bun install --frozen-lockfile"),
        ("bun.lockb", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm ci"),
    ],
    &[
        ("uv.lock", "uv sync"),
        ("poetry.lock", "poetry install"),
        ("pdm.lock", "pdm install"),
        ("Pipfile.lock", "pipenv sync --dev"),
    ],
    &[("Gemfile.lock", "bundle install")],
    &[("composer.lock", "composer install")],
    &[("mix.lock", "mix deps.get")],
];

/// What prepares a new checkout of the project in `dir`. `None` if no lock file says.
pub fn setup_command(dir: &Path) -> Option<String> {
    let is_there = |(lock_file, _): &&(&str, &str)| dir.join(lock_file).is_file();
    let found = INSTALLS.iter().filter_map(|managers| managers.iter().find(is_there));
    let commands: Vec<&str> = found.map(|(_, command)| *command).collect();
    (!commands.is_empty()).then(|| commands.join(" && "))
}

//! Builds the window's pages, which Tauri embeds in the app. The CLI alone needs none of this.

fn main() {
    println!("cargo::rerun-if-changed=src-tauri/build.rs");
    #[cfg(feature = "app")]
    if let Err(cause) = app::build() {
        eprintln!("{cause}");
        std::process::exit(1);
    }
}

#[cfg(feature = "app")]
mod app {
    use std::process::Command;
    use std::{fs, io};

    /// Not all of `ui/`: the build writes there.
    const SOURCES: [&str; 7] = [
        "icons",
        "src-tauri/capabilities",
        "ui/index.html",
        "ui/package-lock.json",
        "ui/src",
        "ui/svelte.config.js",
        "ui/vite.config.ts",
    ];

    pub fn build() -> Result<(), String> {
        for source in SOURCES {
            println!("cargo::rerun-if-changed={source}");
        }
        let changed = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
        if changed("ui/node_modules/.package-lock.json") < changed("ui/package-lock.json") {
            npm(&["ci", "--include=dev", "--no-audit", "--no-fund"])?;
        }
        npm(&["run", "build"])?;

        let attributes = tauri_build::Attributes::new()
            .capabilities_path_pattern("src-tauri/capabilities/*.json");
        tauri_build::try_build(attributes).map_err(|error| format!("{error:#}"))
    }

    fn npm(arguments: &[&str]) -> Result<(), String> {
        let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        // Cargo reads a build script's stdout as instructions.
        match npm.args(arguments).current_dir("ui").stdout(io::stderr()).status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(format!("`npm {}` failed in ui/ ({status}).", arguments.join(" "))),
            Err(error) => Err(format!(
                "Could not run npm: {error}. Install Node.js 20.19 or later, or build only the \
                 command line with --no-default-features."
            )),
        }
    }
}

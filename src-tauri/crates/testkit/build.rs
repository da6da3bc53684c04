//! Bundles the panel and compiles the stand-in `agy` into `OUT_DIR`, so that the tests need no
//! build step of their own.

use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

fn main() {
    for source in ["src", "package.json", "package-lock.json", "tsconfig.json"] {
        println!("cargo::rerun-if-changed=panel/{source}");
    }
    let changed =
        |file| fs::metadata(Path::new("panel").join(file)).and_then(|m| m.modified()).ok();
    if changed("node_modules/.package-lock.json") < changed("package-lock.json") {
        npm(&["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
    }
    let out = env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    npm(&["run", "build", "--", &format!("--outdir={out}")]);

    let relay = "src/agy/relay.rs";
    println!("cargo::rerun-if-changed={relay}");
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    rustc.args(["--edition=2024", "-Cstrip=symbols", relay, "-o", &format!("{out}/stand-in-agy")]);
    assert!(rustc.status().expect("rustc runs").success(), "{relay} does not compile");
}

fn npm(arguments: &[&str]) {
    let status = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(arguments)
        .current_dir("panel")
        .stdout(io::stderr())
        .status()
        .expect("the testkit needs Node.js and npm: install them, then build again");
    assert!(status.success(), "npm {} failed", arguments.join(" "));
}

//! Tells the editors that run `agy --hub` from those that ship a language server.
//!
//! From 2.6 the IDE's extension downloads `agy` and holds no server, so there is nothing in whose
//! place a shadow could put the shim.

use std::path::Path;

use perigee_base::{Os, files};
use semver::Version;
use serde_json::Value;

use super::FOLDER;
use super::contents::{PACKAGE, servers_in};
use crate::app::{Install, Layout, Product};

/// The major and minor version of the first IDE that runs the hub.
const FIRST_WITH_HUB: (u64, u64) = (2, 6);

/// The folder of the extension that starts the hub.
const HUB_EXTENSION: &str = "agy";

/// Whether `install` is an IDE that no shadow can trace.
pub fn needs_recorder(install: &Install) -> bool {
    let resources = install.folder().join(Layout::of(Os::CURRENT).resources);
    install.product != Product::App
        && is_replaced_by_hub(&resources.join("app/extensions").join(FOLDER))
}

/// Whether the editor whose own extension is, or once was, at `bundled` runs the hub. Its version
/// decides, since an archive that is unpacked over an older one leaves the old extension there.
pub fn is_replaced_by_hub(bundled: &Path) -> bool {
    match editor_version(bundled) {
        Some(version) => (version.major, version.minor) >= FIRST_WITH_HUB,
        None => {
            let has_hub = bundled.with_file_name(HUB_EXTENSION).join(PACKAGE).is_file();
            has_hub && servers_in(bundled).is_empty()
        }
    }
}

fn editor_version(bundled: &Path) -> Option<Version> {
    let manifest = bundled.ancestors().nth(2)?.join("product.json");
    let manifest: Value = serde_json::from_str(&files::read_text(&manifest).ok()??).ok()?;
    manifest["ideVersion"].as_str()?.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_decides_and_without_one_the_layout() {
        let server = format!("antigravity/bin/language_server_x{}", std::env::consts::EXE_SUFFIX);
        let (server, hub) = (server.as_str(), "agy/package.json");
        for (version, extensions, expected) in [
            ("2.5.5", &[server][..], false),
            ("1.23.2", &[], false),
            ("2.6.0-insider", &[hub], true),
            ("2.10.0", &[server, hub], true),
            ("3.0.0", &[], true),
            ("", &[hub], true),
            ("", &[server, hub], false),
            ("", &[], false),
        ] {
            let app = tempfile::tempdir().unwrap();
            let manifest = format!(r#"{{"version": "1.107.0", "ideVersion": "{version}"}}"#);
            files::replace(&app.path().join("product.json"), manifest.as_bytes()).unwrap();
            for file in extensions {
                files::replace(&app.path().join("extensions").join(file), b"{}").unwrap();
            }
            let bundled = app.path().join("extensions/antigravity");
            assert_eq!(is_replaced_by_hub(&bundled), expected, "{version} {extensions:?}");
        }
    }
}

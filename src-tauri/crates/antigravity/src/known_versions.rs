//! The newest version of each product that this crate's knowledge was checked against.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use perigee_base::files;
use semver::Version;
use serde::de::IgnoredAny;

use crate::app::Product;
use crate::extension::obsolete;

pub const AGY: Version = Version::new(1, 5, 19);
pub const APP: Version = Version::new(2, 36, 0);
pub const IDE: Version = Version::new(2, 8, 0);
pub const VS_CODE_EXTENSION: Version = Version::new(1, 11, 0);

/// How the name of the extension's folder begins. Its version follows, and perhaps a platform.
const EXTENSION_FOLDER_PREFIX: &str = "google.google-antigravity-";
/// The folders in the user's home in which builds of VS Code keep their `extensions`.
const VS_CODE_FOLDERS: [&str; 4] = [".vscode", ".vscode-insiders", ".vscode-oss", ".vscode-server"];

pub fn of_product(product: Product) -> Version {
    match product {
        Product::App => APP,
        Product::Ide | Product::Ide1 => IDE,
    }
}

/// The newest version of Google's extension that the user has installed in VS Code.
pub fn installed_vs_code_extension(home: &Path) -> Option<Version> {
    VS_CODE_FOLDERS.iter().filter_map(|name| newest_in(&home.join(name).join("extensions"))).max()
}

fn newest_in(extensions: &Path) -> Option<Version> {
    // VS Code marks a folder that it has uninstalled, and deletes it only at a later start.
    let marks = files::read_text(&extensions.join(obsolete::FILE)).ok().flatten();
    let uninstalled: HashMap<String, IgnoredAny> =
        serde_json::from_str(&marks.unwrap_or_default()).unwrap_or_default();
    let mut versions = Vec::new();
    for entry in fs::read_dir(extensions).ok()?.flatten() {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if let Some(rest) = name.strip_prefix(EXTENSION_FOLDER_PREFIX)
            && let Some(Ok(version)) = rest.split('-').next().map(Version::parse)
            && !uninstalled.keys().any(|marked| marked.eq_ignore_ascii_case(&name))
        {
            versions.push(version);
        }
    }
    versions.into_iter().max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_is_the_newest_that_is_not_uninstalled() {
        let home = tempfile::tempdir().unwrap();
        assert_eq!(installed_vs_code_extension(home.path()), None);
        for folder in [
            ".vscode/extensions/google.google-antigravity-1.9.0",
            ".vscode/extensions/google.google-antigravity-1.13.0",
            ".vscode/extensions/google.google-antigravity-themes-9.0.0",
            ".vscode-insiders/extensions/Google.google-antigravity-1.12.0-linux-x64",
        ] {
            fs::create_dir_all(home.path().join(folder)).unwrap();
        }
        assert_eq!(installed_vs_code_extension(home.path()), Some(Version::new(1, 13, 0)));
        let marks = r#"{"google.google-antigravity-1.13.0": true}"#;
        fs::write(home.path().join(".vscode/extensions/.obsolete"), marks).unwrap();
        assert_eq!(installed_vs_code_extension(home.path()), Some(Version::new(1, 12, 0)));
    }
}

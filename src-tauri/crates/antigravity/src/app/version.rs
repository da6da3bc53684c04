//! An install's version, read from its files, since starting it would open a window.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use perigee_base::{Os, files};
use semver::Version;
use serde_json::Value;

use super::{Install, Layout, Product};

impl Install {
    pub fn version(&self) -> Option<Version> {
        let resources = self.folder().join(Layout::of(Os::CURRENT).resources);
        let (manifest, field) = match self.product {
            Product::App => (package_in(&resources.join("app.asar"))?, "version"),
            // An editor's `version` is that of the VS Code within it.
            Product::Ide | Product::Ide1 => {
                (files::read_text(&resources.join("app/product.json")).ok()??, "ideVersion")
            }
        };
        serde_json::from_str::<Value>(&manifest).ok()?[field].as_str()?.trim().parse().ok()
    }
}

/// The `package.json` in an Electron archive. That is four lengths, an index in JSON, then files.
fn package_in(archive: &Path) -> Option<String> {
    let mut file = File::open(archive).ok()?;
    let mut read = |at: u64, length: u64| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(at)).ok()?;
        (&mut file).take(length.min(files::MAX_TEXT_BYTES)).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    };
    let mut length_at = |at| Some(u64::from(u32::from_le_bytes(read(at, 4)?.try_into().ok()?)));
    let (files_begin, index_length) = (8 + length_at(4)?, length_at(12)?);
    let index: Value = serde_json::from_slice(&read(16, index_length)?).ok()?;
    let entry = &index["files"]["package.json"];
    let at = files_begin.checked_add(entry["offset"].as_str()?.parse().ok()?)?;
    Some(files::decode(&read(at, entry["size"].as_u64()?)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(product: Product, file: &str, bytes: &[u8], expected: Option<&str>) {
        let disk = tempfile::tempdir().unwrap();
        let file = disk.path().join(Layout::of(Os::CURRENT).resources).join(file);
        files::replace(&file, bytes).unwrap();
        let install = Install { product, path: disk.path().into(), executable: "other".into() };
        assert_eq!(install.version().map(|it| it.to_string()).as_deref(), expected);
    }

    #[test]
    fn an_editor_has_its_own_version_beside_that_of_vs_code() {
        let both = br#"{"version": "1.107.0", "ideVersion": "2.5.5"}"#;
        check(Product::Ide, "app/product.json", both, Some("2.5.5"));
        check(Product::Ide1, "app/product.json", br#"{"version": "1.107.0"}"#, None);
    }

    #[test]
    fn the_app_has_its_version_within_its_archive() {
        let index = br#"{"files":{"package.json":{"size":20,"offset":"2"}}}"#;
        let lengths = [4, 60, 56, 51].map(u32::to_le_bytes).concat();
        let archive = [&lengths[..], index, b"\0..", br#"{"version":"2.19.1"}"#, b"more"].concat();
        check(Product::App, "app.asar", &archive, Some("2.19.1"));
        for cut in [0, 6, 30, 80] {
            check(Product::App, "app.asar", &archive[..cut], None);
        }
    }
}

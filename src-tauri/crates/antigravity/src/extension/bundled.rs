//! The extension that ships inside the IDE, and starts its language server.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use perigee_base::{Code, Problem, Result, files};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::contents::{PACKAGE, SERVERS, servers_in};
use super::{SHADOW_VERSION, is_replaced_by_hub};

/// The key by which a shadow's `package.json` names the extension that it was copied from.
const SOURCE: &str = "perigeeShadowOf";

#[derive(Clone, Debug)]
pub struct Bundled {
    pub folder: PathBuf,
    /// As `publisher.name`.
    pub id: String,
    /// The script that the editor loads, as `package.json` spells it.
    pub main: String,
    /// File names in [`SERVERS`]; never empty.
    pub servers: Vec<String>,
    package: Map<String, Value>,
}

/// What tells one build of the extension from another. Differs after an update. The extension's
/// version alone may stay the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// The editor's, for packagers that give every file the same date.
    commit: Option<String>,
    files: Vec<Option<BundledFileStamp>>,
}

/// A file's size and date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BundledFileStamp(u64, Duration);

impl BundledFileStamp {
    pub fn of(file: &Path) -> Option<Self> {
        let found = fs::metadata(file).ok()?;
        let date = found.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self(found.len(), date))
    }
}

impl Bundled {
    pub fn open(folder: &Path) -> Result<Self> {
        let unknown = |cause: &str| {
            Problem::new(
                Code::UnknownLayout,
                format!("The extension at {} cannot be shadowed: {cause}.", folder.display()),
                "Update Perigee, or trace this version with `perigee ide relaunch --trace`.",
            )
        };
        if is_replaced_by_hub(folder) {
            return Err(unknown("from version 2.6 the IDE no longer uses it"));
        }
        let package = read_package(folder).map_err(|cause| unknown(&cause))?;
        let text = |key: &str| {
            let text = package.get(key).and_then(Value::as_str);
            text.ok_or_else(|| unknown(&format!("its {PACKAGE} has no \"{key}\"")))
        };
        let id = format!("{}.{}", text("publisher")?, text("name")?).to_lowercase();
        let main = text("main")?.to_owned();
        let servers = servers_in(folder);
        if servers.is_empty() {
            return Err(unknown(&format!("its folder {SERVERS} holds no language server")));
        }
        Ok(Self { folder: folder.to_owned(), id, main, servers, package })
    }

    /// Whether Node takes the package's `.js` files, or else its script, for ES modules.
    pub fn is_module(&self) -> bool {
        self.package.get("type").is_some_and(|kind| kind == "module") || self.main.ends_with(".mjs")
    }

    pub fn fingerprint(&self) -> Fingerprint {
        #[derive(Deserialize)]
        struct Build {
            commit: String,
        }
        let product = self.folder.ancestors().nth(2).unwrap_or(&self.folder).join("product.json");
        let build = files::read_text(&product).ok().flatten();
        let build = build.and_then(|text| serde_json::from_str::<Build>(&text).ok());

        // Node adds a missing `.js`.
        let scripts = [PACKAGE.to_owned(), self.main.clone(), format!("{}.js", self.main)];
        let servers = self.servers.iter().map(|name| format!("{SERVERS}/{name}"));
        let files = scripts.into_iter().chain(servers);
        Fingerprint {
            commit: build.map(|build| build.commit),
            files: files.map(|file| BundledFileStamp::of(&self.folder.join(file))).collect(),
        }
    }

    /// The `package.json` of a shadow that starts with the script `main`.
    pub fn shadow_package(&self, main: &str) -> String {
        let mut package = self.package.clone();
        package.insert("version".into(), SHADOW_VERSION.into());
        package.insert("main".into(), main.into());
        package.insert(SOURCE.into(), self.folder.to_string_lossy().into());
        // With a date of installation, the editor deletes the folder while it is unregistered.
        package.shift_remove("__metadata");
        format!("{:#}\n", Value::Object(package))
    }
}

/// The extension that Perigee copied to `shadow`; `None` for a folder that Perigee did not make.
pub fn shadowed_by(shadow: &Path) -> Option<PathBuf> {
    Some(read_package(shadow).ok()?.get(SOURCE)?.as_str()?.into())
}

fn read_package(folder: &Path) -> std::result::Result<Map<String, Value>, String> {
    match files::read_text(&folder.join(PACKAGE)) {
        Ok(Some(text)) => {
            serde_json::from_str(&text).map_err(|e| format!("its {PACKAGE} is damaged ({e})"))
        }
        Ok(None) => Err(format!("it has no {PACKAGE}")),
        Err(error) => Err(format!("its {PACKAGE} cannot be read ({error})")),
    }
}

//! One editor's folder of extensions, and what stands where the shadow belongs.

use std::path::{Path, PathBuf};

use perigee_antigravity::app::Product;
use perigee_antigravity::extension::{
    self, EDITORS, FOLDER, Registry, SERVERS, is_replaced_by_hub, obsolete, servers_in,
};
use perigee_base::{Folders, Problem, Result, files, settings};

use super::Manifest;
use super::evidence::Fact;

/// Held by whoever installs, uninstalls or mends.
pub const LOCK: &str = "shadow";

/// antigravity-trace puts these beside its wrapper.
const ORIGINAL_FILES: [&str; 2] = ["antigravity-trace.json", "antigravity-trace.js"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occupant {
    None,
    Ours,
    /// The shadow of antigravity-trace.
    Original,
    Foreign,
}

#[derive(Clone, Debug)]
pub struct ShadowLocation {
    pub extensions: PathBuf,
}

impl ShadowLocation {
    /// One for each kind of editor, installed or not.
    pub fn all(home: &Path) -> impl Iterator<Item = (Product, Self)> {
        EDITORS.into_iter().filter_map(|product| {
            Some((product, Self { extensions: extension::user_extensions(product, home)? }))
        })
    }

    pub fn shadow(&self) -> PathBuf {
        self.extensions.join(FOLDER)
    }

    pub fn shim_folder(&self) -> PathBuf {
        self.shadow().join(SERVERS)
    }

    pub fn registry(&self) -> PathBuf {
        self.extensions.join(Registry::FILE)
    }

    pub fn obsolete(&self) -> PathBuf {
        self.extensions.join(obsolete::FILE)
    }

    /// Where the original's shadow waits for an uninstall. The editor skips names with a dot.
    pub fn aside(&self) -> PathBuf {
        self.extensions.join(".perigee-original")
    }

    pub fn occupant(&self) -> Occupant {
        let has = |name: &str| self.shim_folder().join(name).exists();
        match self.shadow().symlink_metadata() {
            Err(_) => Occupant::None,
            Ok(found) if !found.is_dir() => Occupant::Foreign,
            _ if has(Manifest::FILE) || extension::shadowed_by(&self.shadow()).is_some() => {
                Occupant::Ours
            }
            _ if ORIGINAL_FILES.into_iter().any(has) => Occupant::Original,
            _ => Occupant::Foreign,
        }
    }

    /// Takes the shadow's entry out, with no need of the journal.
    pub fn unregister(&self) -> Result<()> {
        let file = self.registry();
        match Registry::read(&file)? {
            Some(registry) if registry.shadow().is_some() => {
                files::replace(&file, &registry.with_shadow(None))
                    .map_err(|e| Problem::io("write", &file, &e))
            }
            _ => Ok(()),
        }
    }

    /// Where the editor's own extension is now, with a language server in it.
    pub fn source(&self, folders: Option<&Folders>) -> Option<PathBuf> {
        self.find_extension(folders, has_server)
    }

    /// Whether the editor has become one that runs `agy --hub`, and so has no use for a shadow.
    pub fn editor_runs_hub(&self, folders: &Folders) -> bool {
        let is_an_editors = |folder: &Path| is_replaced_by_hub(folder) || has_server(folder);
        let found = self.find_extension(Some(folders), is_an_editors);
        found.is_some_and(|folder| is_replaced_by_hub(&folder))
    }

    /// The first that `fits` of the places where the editor's extension was last seen, or else
    /// where a search finds it.
    fn find_extension(
        &self,
        folders: Option<&Folders>,
        fits: impl Fn(&Path) -> bool,
    ) -> Option<PathBuf> {
        let seen = [
            Fact::Stale.text(&self.shim_folder()).filter(|path| !path.is_empty()).map(Into::into),
            Manifest::read(&self.shim_folder()).map(|manifest| manifest.bundled),
            extension::shadowed_by(&self.shadow()),
        ];
        let search = || self.search(folders?).filter(|folder| fits(folder));
        seen.into_iter().flatten().find(|folder| fits(folder)).or_else(search)
    }

    fn search(&self, folders: &Folders) -> Option<PathBuf> {
        let real = |place: &Self| dunce::canonicalize(&place.extensions).ok();
        let (product, _) = Self::all(&folders.home).find(|(_, place)| real(place) == real(self))?;
        let settings = settings::load(folders).unwrap_or_default();
        let editors = extension::editors(folders, &settings.antigravity, None).ok()?;
        editors.into_iter().find(|editor| editor.product == product).map(|editor| editor.bundled)
    }
}

fn has_server(extension: &Path) -> bool {
    !servers_in(extension).is_empty()
}

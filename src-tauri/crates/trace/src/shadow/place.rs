//! One editor's folder of extensions, and what stands where the shadow belongs.

use std::path::{Path, PathBuf};

use perigee_antigravity::app::Product;
use perigee_antigravity::extension::{self, Bundled, EDITORS, FOLDER, Registry, SERVERS};
use perigee_base::{Folders, Problem, Result, files, settings};

use super::Manifest;
use super::evidence::Fact;

/// Held by whoever installs, uninstalls or mends.
pub const LOCK: &str = "shadow";

#[derive(Clone, Debug)]
pub struct Place {
    pub extensions: PathBuf,
}

impl Place {
    pub fn shadow(&self) -> PathBuf {
        self.extensions.join(FOLDER)
    }

    pub fn shim_folder(&self) -> PathBuf {
        self.shadow().join(SERVERS)
    }

    pub fn registry(&self) -> PathBuf {
        self.extensions.join(Registry::FILE)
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

    /// Where the editor's own extension is now: where it was last seen, or else where a search
    /// finds it.
    pub fn source(&self, folders: Option<&Folders>) -> Option<PathBuf> {
        let has_server = |folder: &PathBuf| !Bundled::servers_in(folder).is_empty();
        let seen = [
            Fact::Stale.text(&self.shim_folder()).filter(|path| !path.is_empty()).map(Into::into),
            Manifest::read(&self.shim_folder()).map(|manifest| manifest.bundled),
            extension::shadowed_by(&self.shadow()),
        ];
        let search = || self.search(folders?).filter(has_server);
        seen.into_iter().flatten().find(has_server).or_else(search)
    }

    fn search(&self, folders: &Folders) -> Option<PathBuf> {
        let product = self.product(&folders.home)?;
        let settings = settings::load(folders).unwrap_or_default();
        let editors = extension::editors(folders, &settings.antigravity, None).ok()?;
        editors.into_iter().find(|editor| editor.product == product).map(|editor| editor.bundled)
    }

    fn product(&self, home: &Path) -> Option<Product> {
        let real = |folder: &Path| dunce::canonicalize(folder).ok();
        EDITORS.into_iter().find(|&product| {
            let folder = extension::user_extensions(product, home);
            folder.is_some_and(|folder| real(&folder) == real(&self.extensions))
        })
    }
}

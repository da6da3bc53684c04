//! Finds the editors, and the extension that each ships.

use std::env;
use std::path::{Path, PathBuf};

use perigee_base::settings::AntigravitySettings;
use perigee_base::{Code, Folders, Os, Problem, Result};

use super::{FOLDER, is_replaced_by_hub};
use crate::app::{self, App, Layout, Product};

pub const EDITORS: [Product; 2] = [Product::Ide, Product::Ide1];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Editor {
    pub product: Product,
    /// Where its own extension should be.
    pub bundled: PathBuf,
}

impl Editor {
    /// Whether a shadow can trace it. Otherwise only a relaunch behind the recorder can.
    pub fn takes_shadow(&self) -> bool {
        !is_replaced_by_hub(&self.bundled)
    }
}

/// The editor that `named` or else the settings point to, or else one of each kind that is found.
pub fn editors(
    folders: &Folders,
    settings: &AntigravitySettings,
    named: Option<&Path>,
) -> Result<Vec<Editor>> {
    let found = match app::find(folders, settings, named) {
        Ok(apps) => one_of_each(folders, &apps)?,
        // A packager may have moved the executable away, and shadowing does not need it.
        Err(problem) => {
            let folder = named.or(settings.path.as_deref());
            let folder = folder.and_then(|folder| dunce::canonicalize(folder).ok());
            vec![folder.and_then(|folder| by_layout(&folder)).ok_or(problem)?]
        }
    };
    let (apps, editors): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|found| found.product == Product::App);
    match (editors.is_empty(), apps.is_empty()) {
        (false, _) => Ok(editors),
        (true, true) => Err(app::not_installed(folders)),
        (true, false) => Err(Problem::new(
            Code::NoExtension,
            format!("{} is not the IDE, and has no extension to shadow.", Product::App.name()),
            "Trace it with `perigee ide relaunch --trace`, or name the IDE with --app.",
        )),
    }
}

/// Where `product` keeps the extensions that the user installs.
pub fn user_extensions(product: Product, home: &Path) -> Option<PathBuf> {
    Some(home.join(format!(".{}", product.application_name()?)).join("extensions"))
}

/// In a language server's process: the extension of the editor that started it, if that says so.
pub fn running_extension() -> Option<PathBuf> {
    let root = PathBuf::from(env::var_os("ANTIGRAVITY_EDITOR_APP_ROOT")?);
    dunce::canonicalize(root).ok().map(|root| extension_in(&root))
}

fn one_of_each(folders: &Folders, apps: &[App]) -> Result<Vec<Editor>> {
    let mut found = Vec::new();
    for product in [Product::App].into_iter().chain(EDITORS) {
        let mut same: Vec<_> =
            apps.iter().filter(|app| app.install.product == product).cloned().collect();
        // Two editors of one kind share their extensions; two 2.x apps are of no concern.
        if product == Product::App {
            same.truncate(1);
        }
        if !same.is_empty() {
            let folder = app::choose(folders, same)?.install.folder().to_owned();
            let root = folder.join(Layout::of(Os::CURRENT).resources).join("app");
            found.push(Editor { product, bundled: extension_in(&root) });
        }
    }
    Ok(found)
}

/// `folder` is an install folder or `.app` of any system.
fn by_layout(folder: &Path) -> Option<Editor> {
    let within = [Os::Mac, Os::Windows, Os::Linux].map(|os| folder.join(Layout::of(os).resources));
    let resources = within.into_iter().find(|resources| resources.is_dir())?;
    let bundled = extension_in(&resources.join("app"));
    let is_app = ["app.asar", "bin/language_server", "bin/language_server.exe"]
        .iter()
        .any(|file| resources.join(file).is_file());
    let name = app::application_name(&resources);
    let product = match EDITORS.into_iter().find(|p| p.application_name() == name.as_deref()) {
        Some(product) if !is_app => product,
        _ if is_app => Product::App,
        _ if !bundled.is_dir() => return None,
        _ if folder.file_stem()?.to_string_lossy().to_lowercase().ends_with("ide") => Product::Ide,
        _ => Product::Ide1,
    };
    Some(Editor { product, bundled })
}

fn extension_in(app_root: &Path) -> PathBuf {
    app_root.join("extensions").join(FOLDER)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::app::tests::app;

    fn check(file: &str, text: &str, expected: Option<Product>) {
        let disk = tempfile::tempdir().unwrap();
        let path = disk.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        let folder = disk.path().join(file.split('/').next().unwrap());
        assert_eq!(by_layout(&folder).map(|found| found.product), expected, "{file}");
    }

    #[test]
    fn products_are_told_apart_by_layout() {
        let (ide, code) =
            (r#"{"applicationName":"antigravity-ide"}"#, r#"{"applicationName":"code"}"#);
        let package = "app/extensions/antigravity/package.json";
        check("Antigravity.app/Contents/Resources/bin/language_server", "", Some(Product::App));
        check("Antigravity/resources/bin/language_server.exe", "", Some(Product::App));
        check("x/resources/app/product.json", ide, Some(Product::Ide));
        check(&format!("Antigravity.app/Contents/Resources/{package}"), "", Some(Product::Ide1));
        check(&format!("Antigravity IDE.app/Contents/Resources/{package}"), "", Some(Product::Ide));
        check("code/resources/app/product.json", code, None);
    }

    #[test]
    fn one_install_of_each_kind_is_taken_and_of_two_the_running_one() {
        let home = Path::new("home");
        let check = |installs: &[(Product, bool)], expected: std::result::Result<&[_], _>| {
            let apps: Vec<_> = installs.iter().map(|&(p, runs)| app(p, home, runs)).collect();
            let found = one_of_each(&Folders::within(home, home), &apps);
            let found = found.map(|all| Vec::from_iter(all.iter().map(|one| one.product)));
            assert_eq!(found.as_deref().map_err(|problem| problem.code), expected);
        };
        let [ide, old] = EDITORS;
        check(&[(old, false), (ide, true)], Ok(&[ide, old]));
        check(&[(old, false), (old, true)], Ok(&[old]));
        check(&[(old, false), (old, false)], Err(Code::AmbiguousInstall));
    }

    #[test]
    fn each_editor_has_its_own_extensions() {
        let folder = |product| user_extensions(product, Path::new("/me"));
        assert_eq!(folder(Product::Ide1), Some("/me/.antigravity/extensions".into()));
        assert_eq!(folder(Product::Ide), Some("/me/.antigravity-ide/extensions".into()));
        assert_eq!(folder(Product::App), None);
    }
}

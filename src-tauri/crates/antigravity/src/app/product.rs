//! The three products, and where each system keeps them.

use std::env;
use std::path::{Path, PathBuf};

use perigee_base::{Folders, Os};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The commands that an install puts on `PATH`.
pub const LAUNCHERS: [&str; 2] = ["antigravity", "antigravity-ide"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Product {
    /// The 2.x desktop app, which has no editor.
    App,
    /// The editor from 2.0 on.
    Ide,
    /// The editor before it was renamed. The 2.x app took over its name and folders.
    Ide1,
}

impl Product {
    /// The app comes first: installed over an editor, it is what Electron loads.
    pub(super) const ALL: [Self; 3] = [Self::App, Self::Ide, Self::Ide1];

    pub fn name(self) -> &'static str {
        match self {
            Self::App => "Antigravity 2.x",
            Self::Ide => "Antigravity IDE",
            Self::Ide1 => "Antigravity IDE 1.x",
        }
    }

    /// The `applicationName` in an editor's `product.json`.
    pub(crate) fn application_name(self) -> Option<&'static str> {
        match self {
            Self::App => None,
            Self::Ide => Some("antigravity-ide"),
            Self::Ide1 => Some("antigravity"),
        }
    }

    pub(super) fn executables(self, os: Os) -> &'static [&'static str] {
        match (os, self) {
            (Os::Mac, Self::App) => &["Antigravity"],
            (Os::Mac, Self::Ide) => &["Antigravity IDE", "Electron"],
            (Os::Mac, Self::Ide1) => &["Antigravity", "Electron"],
            (Os::Windows, Self::Ide) => &["Antigravity IDE.exe"],
            (Os::Windows, Self::App | Self::Ide1) => &["Antigravity.exe"],
            (Os::Linux, Self::Ide) => &["antigravity-ide"],
            (Os::Linux, Self::App | Self::Ide1) => &["antigravity"],
        }
    }

    pub(super) fn argv_file(self, home: &Path) -> Option<PathBuf> {
        Some(home.join(format!(".{}", self.application_name()?)).join("argv.json"))
    }
}

/// The inside of an install folder or `.app`.
pub struct Layout {
    pub executables: &'static str,
    pub resources: &'static str,
    pub launchers: &'static str,
}

impl Layout {
    pub fn of(os: Os) -> Self {
        match os {
            Os::Mac => Self {
                executables: "Contents/MacOS",
                resources: "Contents/Resources",
                launchers: "Contents/Resources/app/bin",
            },
            Os::Windows | Os::Linux => {
                Self { executables: "", resources: "resources", launchers: "bin" }
            }
        }
    }
}

/// One user's folders for programs and for their data.
#[derive(Clone, Debug)]
pub struct UserFolders {
    pub os: Os,
    pub home: PathBuf,
    programs: Vec<PathBuf>,
    data: PathBuf,
}

impl UserFolders {
    pub fn of(folders: &Folders) -> Self {
        let root = Path::new(if cfg!(windows) { r"C:\" } else { "/" });
        let usual = Self::usual(Os::CURRENT, root, &folders.home);
        // The environment speaks only of the home folder that this process runs with.
        if env::home_dir().as_ref() != Some(&folders.home) {
            return usual;
        }
        usual.moved(|name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute()))
    }

    pub fn usual(os: Os, root: &Path, home: &Path) -> Self {
        let (programs, data) = match os {
            Os::Mac => (
                vec![root.join("Applications"), home.join("Applications")],
                "Library/Application Support",
            ),
            Os::Windows => (
                vec![home.join("AppData/Local/Programs"), root.join("Program Files")],
                "AppData/Roaming",
            ),
            Os::Linux => (
                vec![root.join("usr/share"), root.join("opt"), home.join(".local/share")],
                ".config",
            ),
        };
        Self { os, home: home.to_owned(), programs, data: home.join(data) }
    }

    /// With the folders that environment variables put elsewhere.
    fn moved(mut self, variable: impl Fn(&str) -> Option<PathBuf>) -> Self {
        let data = match self.os {
            Os::Mac => None,
            Os::Windows => {
                self.programs.extend(variable("LOCALAPPDATA").map(|local| local.join("Programs")));
                self.programs.extend(variable("ProgramFiles"));
                variable("APPDATA")
            }
            Os::Linux => variable("XDG_CONFIG_HOME"),
        };
        Self { data: data.unwrap_or(self.data), ..self }
    }

    pub fn install_folders(&self) -> Vec<PathBuf> {
        let names: &[&str] = match self.os {
            Os::Mac => &["Antigravity IDE.app", "Antigravity.app"],
            Os::Windows => &["Antigravity IDE", "Antigravity"],
            Os::Linux => &["antigravity-ide", "antigravity", "Antigravity"],
        };
        self.programs.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).collect()
    }

    pub fn data_folder(&self, product: Product) -> PathBuf {
        self.data.join(match product {
            Product::Ide => "Antigravity IDE",
            Product::App | Product::Ide1 => "Antigravity",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_folders_follow_the_system_and_its_variables() {
        for (os, variable, expected) in [
            (Os::Mac, "XDG_CONFIG_HOME", "/me/Library/Application Support/Antigravity IDE"),
            (Os::Windows, "", "/me/AppData/Roaming/Antigravity IDE"),
            (Os::Windows, "APPDATA", "/moved/Antigravity IDE"),
            (Os::Linux, "", "/me/.config/Antigravity IDE"),
            (Os::Linux, "XDG_CONFIG_HOME", "/moved/Antigravity IDE"),
        ] {
            let user_folders = UserFolders::usual(os, Path::new("/"), Path::new("/me"))
                .moved(|name| (name == variable).then(|| "/moved".into()));
            assert_eq!(user_folders.data_folder(Product::Ide), Path::new(expected));
        }
    }

    #[test]
    fn only_the_editors_have_an_argv_file() {
        let file = |product: Product| product.argv_file(Path::new("/me"));
        assert_eq!(file(Product::Ide1), Some("/me/.antigravity/argv.json".into()));
        assert_eq!(file(Product::Ide), Some("/me/.antigravity-ide/argv.json".into()));
        assert_eq!(file(Product::App), None);
    }
}

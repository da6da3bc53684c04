//! The files in the folder of the IDE's own extension.

use std::fs;
use std::path::Path;

use perigee_base::Os;

use crate::server::flags::PROGRAM;

pub const PACKAGE: &str = "package.json";

/// The folder, within the extension, that holds the language server.
pub const SERVERS: &str = "bin";

/// Whether a file of this name is a language server. The rest of the name is the system and the
/// processor, which need not be Perigee's own.
pub fn is_server(os: Os, file_name: &str) -> bool {
    let (stem, extension) = file_name.split_once('.').unwrap_or((file_name, ""));
    let executable = if os == Os::Windows { "exe" } else { "" };
    stem.starts_with(PROGRAM) && extension.eq_ignore_ascii_case(executable)
}

/// The sorted file names of the language servers in the extension at `folder`. Nothing else of the
/// extension needs to be as expected.
pub fn servers_in(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(folder.join(SERVERS)).into_iter().flatten().flatten();
    let mut names: Vec<_> = files
        .filter(|file| file.path().is_file())
        .filter_map(|file| file.file_name().into_string().ok())
        .filter(|name| is_server(Os::CURRENT, name))
        .collect();
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn servers_are_known_by_name_on_each_system() {
        for (os, name, expected) in [
            (Os::Mac, "language_server_macos_arm", true),
            (Os::Mac, "language_server_macos_x64", true),
            (Os::Linux, "language_server_linux_arm", true),
            (Os::Linux, "language_server_linux_x64", true),
            (Os::Windows, "language_server_windows_arm.exe", true),
            (Os::Windows, "language_server_windows_x64.exe", true),
            (Os::Windows, "language_server_windows_x64.exe.bak", false),
            (Os::Windows, "language_server_linux_x64", false),
            (Os::Linux, "language_server_linux_x64.LICENSE", false),
            (Os::Linux, "fd", false),
        ] {
            assert_eq!(is_server(os, name), expected, "{name}");
        }
    }
}

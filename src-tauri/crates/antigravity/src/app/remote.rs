//! Whether the 2.x app works on another machine. Its page is on loopback in any case, and only the
//! native title, which CDP does not show, names the machine.

use std::path::Path;

use listeners::SocketState;
use perigee_base::process::bare;
use perigee_base::settings::AntigravitySettings;
use perigee_base::{Folders, files};
use serde_json::Value;
use sysinfo::{Pid, ProcessesToUpdate, UpdateKind};

use super::process::{self, Instance};
use super::product::{Product, UserFolders};

const SSH_OPTIONS_WITH_VALUE: &str = "BbcDEeFIiJLlmOoPpQRSWw";

/// Where the files are of the app's window whose server is behind `server_port`, as in
/// `WSL: Ubuntu`. `None` for this machine.
pub fn remote_of_app(
    folders: &Folders,
    settings: &AntigravitySettings,
    server_port: u16,
) -> Option<String> {
    if let Some(pid) = ssh_holding(server_port) {
        let host = ssh_destination(&command_line(pid)).map(str::to_owned);
        return Some(host.map_or_else(|| "SSH".to_owned(), |host| format!("SSH: {host}")));
    }
    let apps = super::find(folders, settings, None).unwrap_or_default();
    let mut apps = apps.into_iter().filter(|app| app.install.product == Product::App);
    let instance = apps.find_map(|app| app.instance).unwrap_or_default();
    let usual_folder = || UserFolders::of(folders).data_folder(Product::App);
    let data_folder = instance.arguments.data_folder().unwrap_or_else(usual_folder);
    wsl_distro(&instance, &data_folder).map(|distro| format!("WSL: {distro}"))
}

/// The switch comes before the variable, and that before the saved choice. Empty means local.
fn wsl_distro(instance: &Instance, data_folder: &Path) -> Option<String> {
    let saved = || {
        let text = files::read_text(&data_folder.join("wsl_state.json")).ok()??;
        let state: Value = serde_json::from_str(&text).ok()?;
        state["distro"].as_str().map(str::to_owned)
    };
    let from_switch = instance.arguments.wsl_distro().map(str::to_owned);
    let chosen = from_switch.or_else(|| instance.wsl_distro_variable.clone()).or_else(saved)?;
    let distro = chosen.trim();
    (!distro.is_empty()).then(|| distro.to_owned())
}

/// The app reaches a host through OpenSSH's port forwarding.
fn ssh_holding(port: u16) -> Option<u32> {
    let listener = listeners::get_all().ok()?.into_iter().find(|listener| {
        let program = listener.process.name.to_lowercase();
        listener.state == SocketState::Listen
            && listener.socket.port() == port
            && matches!(program.as_str(), "ssh" | "ssh.exe")
    })?;
    Some(listener.process.pid)
}

fn command_line(pid: u32) -> Vec<String> {
    let Ok(mut system) = process::system() else { return Vec::new() };
    let pid = Pid::from_u32(pid);
    let wanted = bare().with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
    let words = system.process(pid).map(|process| process.cmd()).unwrap_or_default();
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

/// The first word after the program that is neither an option nor an option's value.
fn ssh_destination(command_line: &[String]) -> Option<&str> {
    let mut words = command_line.iter().skip(1);
    while let Some(word) = words.next() {
        let Some(letters) = word.strip_prefix('-') else { return Some(word) };
        let first_with_value = letters.find(|letter| SSH_OPTIONS_WITH_VALUE.contains(letter));
        if first_with_value.is_some_and(|at| at + 1 == letters.len()) {
            words.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::app::arguments::Arguments;

    #[track_caller]
    fn check(switches: &str, variable: Option<&str>, saved: &str, expected: Option<&str>) {
        let data = tempfile::tempdir().unwrap();
        std::fs::write(data.path().join("wsl_state.json"), saved).unwrap();
        let words: Vec<_> = switches.split(' ').map(str::to_owned).collect();
        let instance = Instance {
            arguments: Arguments::from_words(&words, Path::new("")),
            wsl_distro_variable: variable.map(str::to_owned),
            ..Instance::default()
        };
        assert_eq!(wsl_distro(&instance, data.path()).as_deref(), expected);
    }

    #[test]
    fn the_switch_comes_before_the_variable_and_that_before_the_file() {
        let saved = "\u{feff}{\r\n  \"distro\": \"Saved\"\r\n}";
        check("--wsl-distro Switch", Some("Variable"), saved, Some("Switch"));
        check("", Some("Variable"), saved, Some("Variable"));
        check("", None, saved, Some("Saved"));
    }

    #[test]
    fn an_empty_choice_or_a_broken_file_means_this_machine() {
        check("--wsl-distro=", Some("Variable"), "", None);
        check("", Some(""), r#"{"distro": "Saved"}"#, None);
        check("", None, r#"{"distro": ""}"#, None);
        check("", None, "{", None);
    }

    #[test]
    fn the_host_is_found_among_the_options_of_ssh() {
        for (line, expected) in [
            ("ssh -N -o ForwardAgent=no -L 5:127.0.0.1:6 -p2222 me@box sh -s", Some("me@box")),
            ("ssh -TF config -oControlPath=none -- box", Some("box")),
            ("ssh -L", None),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(ssh_destination(&words), expected, "{line}");
        }
    }
}

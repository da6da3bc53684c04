//! The shadow in real VS Code, whose built-in extension is the stand-in.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use perigee_testkit::*;
use serde_json::json;

use crate::cli;

const CHANNELS: [&str; 10] = [
    "Model calls",
    "CLOUD",
    "INFERENCE",
    "API",
    "ANALYTICS",
    "EXTENSION",
    "HTTPS",
    "LSP",
    "UDS",
    "STDIO",
];

fn start_editor(sandbox: &Sandbox, ide: &Ide) -> CodeServer {
    let prefix = crate::installed("PERIGEE_CODE_SERVER");
    CodeServer::start(sandbox, Path::new(&prefix), ide)
}

struct User<'a> {
    ide: &'a Ide<'a>,
    browser: Tab,
    windows: Cell<usize>,
}

impl<'a> User<'a> {
    fn new(ide: &'a Ide<'a>) -> Self {
        Self { ide, browser: Tab::blank(), windows: Cell::new(0) }
    }

    /// Loads the editor's window anew, and checks that the extension works, from which folder, and
    /// with which server.
    #[track_caller]
    fn reload(&self, url: &str, folder: &Path, version: &str) {
        self.browser.visit(url);
        self.windows.update(|count| count + 1);
        let Activation { error, folder: loaded, server_version, .. } =
            self.ide.bundled.activation(self.windows.get());
        assert_eq!((error, loaded.as_path(), server_version.as_str()), (None, folder, version));
    }
}

/// Opens the trace until it shows them all, since a record is written after its call.
fn assert_viewer_shows_every_channel(sandbox: &Sandbox) {
    let (viewer, all) = (Tab::blank(), BTreeSet::from(CHANNELS.map(String::from)));
    wait_until("every channel to appear in the viewer", || {
        let Some(trace) = traces(sandbox).pop() else { return false };
        viewer.open(&trace);
        wait_until("the viewer", || !viewer.texts(".viewer").is_empty());
        // There is a switch for each channel of which the viewer has read a call.
        let shown = viewer.texts("[aria-label=Channel] button > :first-child");
        println!("the viewer shows {shown:?}");
        BTreeSet::from_iter(shown) == all
    });
}

fn traces(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files = fs::read_dir(sandbox.home().join("antigravity-trace")).into_iter().flatten();
    let mut traces: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    traces.retain(|file| file.extension().is_some_and(|it| it == "html"));
    traces.sort();
    traces
}

/// Looks in all that Perigee writes, but for its copies of programs and of the planted list.
fn assert_no_secret_in_any_file(sandbox: &Sandbox, ide: &Ide) {
    let folders = [sandbox.home().join("antigravity-trace"), sandbox.perigee_home(), ide.shadow()];
    let shim = ide.shadow().join("bin").join(ide.bundled.server().file_name().unwrap());
    for file in folders.iter().flat_map(|folder| snapshot(folder).into_keys()) {
        if file.is_file() && file != shim && !file.ends_with("stand-in.json") {
            let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
            Bundled::assert_no_secret(&text, &file.to_string_lossy());
        }
    }
}

#[test]
fn vs_code_is_traced_on_every_channel_outlasts_an_update_and_is_left_as_it_was() {
    let sandbox = Sandbox::new();
    let (cli, ide) = (cli(&sandbox), Ide::new(&sandbox));
    let (own, shadow) = (ide.bundled.folder(), &ide.shadow());
    let user = User::new(&ide);
    let profile = snapshot(&ide.extensions);

    cli.json(&["trace", "install", "--verbose"]);
    let editor = start_editor(&sandbox, &ide);
    user.reload(&editor.url, shadow, "0.2.0");
    assert_viewer_shows_every_channel(&sandbox);
    let state = || cli.json(&["trace", "status"])["shadows"][0]["state"].take();
    wait_until("the call to be seen", || state() == "recording");

    // The update reaches the editor before it reaches Perigee.
    ide.bundled.update("0.3.0");
    let app = snapshot(&ide.folder);
    user.reload(&editor.url, shadow, "0.3.0");
    assert_eq!(traces(&sandbox).len(), 1);
    let status = cli.run(&["trace", "status"]).stdout;
    assert!(status.contains("not traced, since Antigravity has changed"), "{status}");

    drop(editor);
    let editor = start_editor(&sandbox, &ide);
    user.reload(&editor.url, own, "0.3.0");
    wait_until("the editor to mark the shadow", || ide.extensions.join(".obsolete").exists());
    assert_no_secret_in_any_file(&sandbox, &ide);

    cli.json(&["trace", "install"]);
    user.reload(&editor.url, shadow, "0.3.0");
    drop(editor);
    assert_no_secret_in_any_file(&sandbox, &ide);

    cli.json(&["trace", "uninstall"]);
    assert_eq!((snapshot(&ide.extensions), snapshot(&ide.folder)), (profile, app));
}

#[test]
fn tracing_goes_on_and_off_in_a_running_vs_code_with_a_reload() {
    let sandbox = Sandbox::new();
    let (cli, ide) = (cli(&sandbox), Ide::new(&sandbox));
    let user = User::new(&ide);
    let editor = start_editor(&sandbox, &ide);
    user.reload(&editor.url, ide.bundled.folder(), "0.2.0");
    let profile = snapshot(&ide.extensions);

    cli.json(&["trace", "install"]);
    user.reload(&editor.url, &ide.shadow(), "0.2.0");

    cli.json(&["trace", "uninstall"]);
    user.reload(&editor.url, ide.bundled.folder(), "0.2.0");
    assert_eq!(snapshot(&ide.extensions), profile);
}

#[test]
fn another_profile_of_vs_code_is_traced_too() {
    let sandbox = Sandbox::new();
    let ide = Ide::new(&sandbox);
    cli(&sandbox).json(&["trace", "install"]);
    let (editor, user) = (start_editor(&sandbox, &ide), User::new(&ide));

    // code-server keeps its list of profiles in the browser, and cannot make one from an address.
    let folder = sandbox.data_folder("Antigravity").join("User/profiles/work");
    let location = json!({ "$mid": 1, "scheme": "vscode-remote", "path": folder });
    let profiles = json!([{ "name": "Work", "location": location }]);
    user.browser.visit(&format!("{}healthz", editor.url));
    wait_until("the editor's origin", || user.browser.eval("location.pathname") == "/healthz");
    user.browser.eval(&format!("localStorage.userDataProfiles = JSON.stringify({profiles})"));

    let url = format!("{}?payload={}", editor.url, json!([["profile", "Work"]]));
    user.reload(&url, &ide.shadow(), "0.2.0");
    wait_until("the profile's name", || {
        user.browser.texts(".window-title, title").concat().contains("Work")
    });
}

#[test]
fn vs_code_with_no_list_yet_finds_the_shadow_and_the_users_extension() {
    let sandbox = Sandbox::new();
    let (cli, ide) = (cli(&sandbox), Ide::new(&sandbox));
    fs::remove_file(ide.registry()).unwrap();
    cli.json(&["trace", "install"]);
    let editor = start_editor(&sandbox, &ide);
    User::new(&ide).reload(&editor.url, &ide.shadow(), "0.2.0");

    drop(editor);
    cli.json(&["trace", "uninstall"]);
    let list = fs::read_to_string(ide.registry()).unwrap();
    assert!(list.contains(Ide::NEIGHBOUR) && !list.contains("google.antigravity"), "{list}");
}

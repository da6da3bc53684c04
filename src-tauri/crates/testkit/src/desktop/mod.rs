//! A Linux desktop for one test: its own X display, session bus, tray and notification server.
//!
//! ```no_run
//! # use perigee_testkit::{Sandbox, desktop::Desktop};
//! let sandbox = Sandbox::new();
//! let desktop = Desktop::start(&sandbox);
//! let window = desktop.drive("target/debug/perigee-app", &["--show", "new"]);
//! window.start_loop(&sandbox.failing_project("calendar"), "Make the tests pass");
//! desktop.tray().wait_for_row("Iteration 1 of 10");
//! desktop.wait_for_notification("Passed");
//! ```

mod bus;
mod drag;
mod process;
mod tray;
mod window;

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use bus::Notification;
pub use process::Process;
pub use tray::{Row, Tray};
pub use window::Window;

use crate::{Sandbox, wait_for, wait_until};
use bus::Bus;

/// With no service folders, the bus starts none of the machine's own portals or daemons.
const BUS_CONFIG: &str = r#"<busconfig>
  <type>session</type>
  <listen>unix:runtime=yes</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"#;

/// A file that this process wrote could still be open in another test's child, and so not run.
const INSTALL_OPENER: &str = r#"mkdir -p ../bin && cd ../bin &&
    printf '#!/bin/sh\necho "$1" >> "$0.log"\n' > xdg-open && chmod +x xdg-open"#;

const MOST_PICTURES: u32 = 4;

pub struct Desktop<'a> {
    sandbox: &'a Sandbox,
    display: String,
    address: String,
    bus: Bus,
    dark: bool,
    servers: Vec<Process>,
}

impl<'a> Desktop<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        let desktop = Self::without_tray(sandbox);
        desktop.bus.host_tray();
        desktop
    }

    /// Like GNOME with no extension for tray icons.
    pub fn without_tray(sandbox: &'a Sandbox) -> Self {
        let mut xvfb = sandbox.command("Xvfb");
        xvfb.args("-displayfd 1 -noreset -nolisten tcp -screen 0 1280x900x24".split(' '));
        let (xvfb, number) = Process::announcing(xvfb);

        let config = sandbox.root().join("bus.conf");
        fs::write(&config, BUS_CONFIG).expect("the bus's configuration");
        let mut dbus = sandbox.command("dbus-daemon");
        dbus.args(["--nofork", "--print-address", "--config-file"]).arg(config);
        let (dbus, address) = Process::announcing(dbus);

        let (display, bus) = (format!(":{number}"), Bus::join(&address));
        let mut desktop = Self { sandbox, display, address, bus, dark: false, servers: vec![] };
        desktop.output("sh", &["-c", INSTALL_OPENER]).expect("a stand-in for xdg-open");
        let openbox = Process::start(desktop.command("openbox").stdout(Stdio::null()));
        desktop.servers = vec![openbox, dbus, xvfb];
        wait_until("the window manager", || desktop.xdotool(&["get_num_desktops"]).is_some());
        desktop
    }

    /// Chooses the dark or the light theme for programs started from now on.
    pub fn set_dark(&mut self, dark: bool) {
        self.dark = dark;
    }

    /// `program` in the sandbox, on this desktop.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.sandbox.command(program);
        let mut path = self.sandbox.root().join("bin:").into_os_string();
        path.push(std::env::var_os("PATH").unwrap_or_default());
        command.env("PATH", path).env_remove("WAYLAND_DISPLAY").envs([
            ("DISPLAY", self.display.as_str()),
            ("DBUS_SESSION_BUS_ADDRESS", &self.address),
            ("DBUS_SYSTEM_BUS_ADDRESS", &self.address),
            ("GDK_BACKEND", "x11"),
            ("GSETTINGS_BACKEND", "memory"),
            ("GTK_THEME", if self.dark { "Adwaita:dark" } else { "Adwaita" }),
            ("NO_AT_BRIDGE", "1"),
        ]);
        command
    }

    /// Starts the app as a user would.
    pub fn launch(&self, app: impl AsRef<OsStr>, arguments: &[&str]) -> Process {
        Process::start(self.command(app).args(arguments))
    }

    /// Starts the app under WebDriver. `arguments` must make it open its window.
    pub fn drive(&self, app: impl AsRef<Path>, arguments: &[&str]) -> Window {
        let window = Window::open(self.command("WebKitWebDriver"), app.as_ref(), arguments);
        self.wait_for_window("Perigee");
        window
    }

    /// Waits for the app's icon.
    pub fn tray(&self) -> Tray {
        wait_for("a tray icon", || self.trays().pop())
    }

    /// What programs are keeping the machine from: `idle`, `sleep`.
    pub fn inhibited(&self) -> Vec<String> {
        self.bus.inhibited()
    }

    /// The icons on show.
    pub fn trays(&self) -> Vec<Tray> {
        self.bus.trays()
    }

    /// The notifications shown so far, oldest first.
    pub fn notifications(&self) -> Vec<Notification> {
        self.bus.notifications()
    }

    #[track_caller]
    pub fn wait_for_notification(&self, in_title: &str) -> Notification {
        wait_for(&format!("a notification titled {in_title:?}"), || {
            self.notifications().into_iter().find(|it| it.title.contains(in_title))
        })
    }

    pub fn click_newest_notification(&self) {
        self.bus.click_newest_notification();
    }

    /// The id of the visible window with exactly this title.
    pub fn window(&self, title: &str) -> Option<String> {
        let search = ["search", "--onlyvisible", "--name", &format!("^{title}$")];
        // A search fails if any window goes while it walks the tree, and then it tells nothing.
        let found = wait_for("a whole search of the windows", || {
            Some(self.run("xdotool", &search)).filter(|found| !found.stderr.starts_with(b"X Error"))
        });
        String::from_utf8_lossy(&found.stdout).lines().next().map(str::to_owned)
    }

    /// Waits for a window, and returns its id once it has the keyboard too.
    #[track_caller]
    pub fn wait_for_window(&self, title: &str) -> String {
        wait_for(&format!("the window {title:?}"), || {
            self.window(title).filter(|id| self.xdotool(&["getactivewindow"]).as_ref() == Some(id))
        })
    }

    /// Asks it to close, as its close button does.
    pub fn close_window(&self, title: &str) {
        let id = self.wait_for_window(title);
        let mut pressed = None::<Instant>;
        wait_until("the window to close", || {
            // A key can be lost while the window manager is still setting up its bindings.
            let is_due = pressed.is_none_or(|at| at.elapsed() > Duration::from_secs(5));
            if is_due && self.xdotool(&["getactivewindow"]).as_ref() == Some(&id) {
                self.press("alt+F4");
                pressed = Some(Instant::now());
            }
            self.window(title).is_none()
        });
    }

    pub fn resize_window(&self, title: &str, width: u32, height: u32) {
        let (id, width, height) =
            (self.wait_for_window(title), width.to_string(), height.to_string());
        self.xdotool(&["windowsize", "--sync", &id, &width, &height]).expect("a resized window");
    }

    /// Presses `keys`, as in `"ctrl+alt+shift+l"`.
    pub fn press(&self, keys: &str) {
        self.xdotool(&["key", keys]).expect("a key press");
    }

    /// Presses `keys` if the window has the keyboard. Then gives that window a moment to close, so
    /// that a second press cannot reach the next.
    pub fn press_in(&self, title: &str, keys: &str) {
        if self.window(title).is_some_and(|id| self.xdotool(&["getactivewindow"]) == Some(id)) {
            self.press(keys);
            let pressed = Instant::now();
            wait_until("a moment", || {
                self.window(title).is_none() || pressed.elapsed() > Duration::from_secs(5)
            });
        }
    }

    pub fn type_text(&self, text: &str) {
        self.xdotool(&["type", text]).expect("typed text");
    }

    pub fn clipboard(&self) -> String {
        self.output("xclip", &["-out", "-selection", "clipboard"]).unwrap_or_default()
    }

    /// The files that programs have asked the desktop to open.
    pub fn opened(&self) -> Vec<String> {
        let list = fs::read_to_string(self.sandbox.root().join("bin/xdg-open.log"));
        list.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Saves a picture of a window once it has been painted and is still, with ImageMagick.
    pub fn screenshot(&self, title: &str, file: &Path) {
        let (id, file) = (self.wait_for_window(title), file.to_string_lossy());
        let (mut before, mut painted) = (None, 0);
        wait_until("a still picture", || {
            self.output("import", &["-window", &id, &file]).expect("a screenshot");
            let seen = self.output("identify", &["-format", "%k %#", &file]);
            let blank = seen.as_ref().is_none_or(|colours| colours.starts_with("1 "));
            if blank {
                return false;
            }
            painted += 1;
            // On a busy machine, a page that counts seconds never looks the same twice.
            std::mem::replace(&mut before, seen.clone()) == seen || painted == MOST_PICTURES
        });
    }

    fn xdotool(&self, arguments: &[&str]) -> Option<String> {
        self.output("xdotool", arguments)
    }

    /// Runs a program and returns its output, or `None` if it fails.
    fn output(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let output = self.run(program, arguments);
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Output {
        let output = self.command(program).args(arguments).output();
        output.unwrap_or_else(|error| panic!("the tests need {program}: {error}"))
    }
}

impl Drop for Desktop<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("Notifications: {:#?}", self.notifications());
        }
        // Asked politely, Xvfb removes its socket and its lock.
        for server in &mut self.servers {
            server.terminate();
        }
    }
}

//! "Keep CDP on": the debugging port as a lasting switch in the editor's `argv.json`.

use std::path::{Path, PathBuf};

use perigee_base::jsonc::Document;
use perigee_base::{Code, Problem, Result, Store, files, journal};

use super::App;
use super::arguments::PORT;

/// Any free port, which the editor announces in `DevToolsActivePort`. Only a string counts.
const ANY_PORT: &str = "0";

const ADDED: &str = "keep_cdp";
const REMOVED: &str = "keep_cdp_removed";

impl App {
    /// Whether "Keep CDP on" is set; `None` for the product that has no such setting.
    pub fn keeps_cdp(&self) -> Option<bool> {
        self.install.product.argv_file(&self.user_folders.home).map(|file| is_on(&file))
    }
}

/// Turns "Keep CDP on" on or off. It takes effect when the app next starts.
pub fn set_keep_cdp(store: &Store, app: &App, on: bool) -> Result<()> {
    let file =
        app.install.product.argv_file(&app.user_folders.home).ok_or_else(|| no_such_file(app))?;
    if on { turn_on(store, &file) } else { turn_off(store, &file) }
}

fn no_such_file(app: &App) -> Problem {
    let name = app.install.product.name();
    if app.opens_port_by_itself() {
        return Problem::new(
            Code::Usage,
            format!("This version of {name} always opens a debugging port."),
            "\"Keep CDP on\" is only for the IDE, so there is nothing to change.",
        );
    }
    Problem::new(
        Code::Usage,
        format!("\"Keep CDP on\" is only for the IDE. {name} has no setting that opens a port."),
        "Start it with `perigee ide relaunch`, or with \"Enable CDP and relaunch\" in the tray.",
    )
}

/// The files in which Perigee has set the switch, to on or off.
pub fn changed(store: &Store) -> Result<Vec<PathBuf>> {
    let mut files = [journal::paths(store, ADDED)?, journal::paths(store, REMOVED)?].concat();
    files.sort();
    files.dedup();
    Ok(files)
}

/// Leaves the switch as the user had it before Perigee.
pub fn restore(store: &Store, file: &Path) -> Result<()> {
    take_back(store, file)?;
    let with_their_port = |now: &[u8], change: &journal::Change| {
        let theirs = Argv::parse(file, change.before.as_deref().unwrap_or_default())?.port();
        let argv = Argv::parse(file, now)?;
        match theirs {
            Some(port) if !argv.opens_port() => Ok(argv.with_port(&port)),
            _ => Ok(now.into()),
        }
    };
    journal::undo(store, REMOVED, file, with_their_port).map(drop)
}

/// A file that cannot be read opens no port: the editor falls back on its defaults.
fn is_on(file: &Path) -> bool {
    Argv::read(file).is_ok_and(|argv| argv.opens_port())
}

fn turn_on(store: &Store, file: &Path) -> Result<()> {
    let argv = Argv::read(file)?;
    if argv.opens_port() {
        return Ok(());
    }
    journal::create_folder(store, file.parent().unwrap_or(file))?;
    journal::apply(store, ADDED, file, &argv.with_port(ANY_PORT))
}

fn take_back(store: &Store, file: &Path) -> Result<()> {
    journal::undo(store, ADDED, file, |now, _| Ok(Argv::parse(file, now)?.without_port()))?;
    journal::remove_folder(store, file.parent().unwrap_or(file))
}

fn turn_off(store: &Store, file: &Path) -> Result<()> {
    take_back(store, file)?;
    // The user, or another tool, may have set it.
    let argv = Argv::read(file)?;
    if argv.opens_port() {
        journal::apply(store, REMOVED, file, &argv.without_port())
    } else {
        Ok(())
    }
}

struct Argv(Document);

impl Argv {
    fn read(file: &Path) -> Result<Self> {
        let bytes = files::read_bytes(file).map_err(|e| unreadable(file, &e.to_string()))?;
        Self::parse(file, &bytes.unwrap_or_default())
    }

    fn parse(file: &Path, bytes: &[u8]) -> Result<Self> {
        Document::parse(bytes).map(Self).map_err(|cause| unreadable(file, &cause))
    }

    fn opens_port(&self) -> bool {
        self.port().is_some()
    }

    fn port(&self) -> Option<String> {
        self.0.top.get(PORT).as_str().filter(|port| port.parse::<u16>().is_ok()).map(Into::into)
    }

    fn with_port(self, port: &str) -> Vec<u8> {
        self.0.top.set(PORT, port.into());
        self.0.bytes()
    }

    fn without_port(self) -> Vec<u8> {
        self.0.top.remove(PORT);
        self.0.bytes()
    }
}

fn unreadable(file: &Path, cause: &str) -> Problem {
    Problem::new(
        Code::ArgvUnreadable,
        format!("{} cannot be used, and was left as it is: {cause}.", file.display()),
        "Correct it in Antigravity with \"Preferences: Configure Runtime Arguments\".",
    )
}

#[cfg(test)]
mod tests {
    use std::fs;

    use perigee_base::Folders;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn with_file(before: Option<&[u8]>) -> (tempfile::TempDir, Store, PathBuf) {
        let own = tempfile::tempdir().unwrap();
        let store = Store::open(&Folders::within(own.path(), own.path())).unwrap();
        let file = own.path().join("argv.json");
        before.inspect(|before| fs::write(&file, before).unwrap());
        (own, store, file)
    }

    fn check(before: Option<&str>, expected: &str) {
        let (_own, store, file) = with_file(before.map(str::as_bytes));
        assert!(!is_on(&file));
        for _ in 0..2 {
            turn_on(&store, &file).unwrap();
            assert_eq!(fs::read_to_string(&file).unwrap(), expected);
        }
        assert!(is_on(&file));
        turn_off(&store, &file).unwrap();
        assert_eq!(fs::read_to_string(&file).ok().as_deref(), before);
    }

    #[test]
    fn on_adds_one_line_and_off_restores_the_file() {
        check(None, "{\n  \"remote-debugging-port\": \"0\"\n}\n");
        check(
            Some("\u{feff}// mine\r\n{\r\n\t\"locale\": \"de\" // why\r\n}"),
            "\u{feff}// mine\r\n{\r\n\t\"locale\": \"de\", // why\r\n\t\"remote-debugging-port\": \"0\"\r\n}",
        );
    }

    #[test]
    fn a_number_which_the_editor_ignores_is_not_on() {
        check(Some(r#"{"remote-debugging-port": 9000}"#), r#"{"remote-debugging-port": "0"}"#);
    }

    #[test]
    fn off_keeps_what_was_written_since() {
        let (_own, store, file) = with_file(Some(b"{\n\t\"locale\": \"de\"\n}"));
        turn_on(&store, &file).unwrap();
        fs::write(&file, fs::read_to_string(&file).unwrap().replace("\"de\"", "\"fr\"")).unwrap();
        turn_off(&store, &file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "{\n\t\"locale\": \"fr\"\n}");
    }

    #[test]
    fn a_port_that_the_user_set_is_kept_by_on_and_removed_by_off() {
        let own = "{\n\t\"remote-debugging-port\": \"9004\",\n\t\"locale\": \"de\"\n}";
        let (_own, store, file) = with_file(Some(own.as_bytes()));
        turn_on(&store, &file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), own);
        turn_off(&store, &file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "{\n\t\"locale\": \"de\"\n}");
    }

    #[test]
    fn restoring_brings_back_the_port_that_the_user_had() {
        let own = "{\n\t\"locale\": \"de\",\n\t\"remote-debugging-port\": \"9004\"\n}";
        let (_own, store, file) = with_file(Some(own.as_bytes()));
        turn_off(&store, &file).unwrap();
        turn_on(&store, &file).unwrap();
        fs::write(&file, fs::read_to_string(&file).unwrap().replace("\"de\"", "\"fr\"")).unwrap();
        assert_eq!(changed(&store).unwrap(), [file.as_path()]);
        restore(&store, &file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), own.replace("\"de\"", "\"fr\""));
        assert!(changed(&store).unwrap().is_empty());
    }

    #[test]
    fn a_broken_file_is_left_alone_and_the_cause_named() {
        let deep = format!("{{\"a\": {}", "[".repeat(100_000));
        for (bytes, cause) in [
            (&b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
            (b"[]", "not an object"),
            (b"\xff\xfe{\0}\0", "not UTF-8"),
            (deep.as_bytes(), "nesting"),
        ] {
            let (_own, store, file) = with_file(Some(bytes));
            for turn in [turn_on, turn_off] {
                let problem = turn(&store, &file).unwrap_err();
                assert_eq!(problem.code, Code::ArgvUnreadable);
                assert!(problem.message.contains(cause), "{problem}");
            }
            assert_eq!(fs::read(&file).unwrap(), bytes);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn on_keeps_every_comment_and_off_touches_only_our_line(
            gaps in prop::array::uniform5("(// note\r?\n|/\\* note \\*/|\r?\n|\t| ){0,3}"),
            entry in "(\"a\": 1,?)?",
        ) {
            let [a, b, c, d, e] = gaps;
            let before = format!("{a}{{{b}{entry}{c}{d}}}{e}");
            let parse = |bytes: &[u8]| Argv::parse(Path::new("argv.json"), bytes).unwrap();
            let on = parse(before.as_bytes()).with_port(ANY_PORT);
            prop_assert!(parse(&on).opens_port());
            let off = parse(&on).without_port();
            prop_assert!(!parse(&off).opens_port());
            let [on, off] = [on, off].map(|bytes| String::from_utf8(bytes).unwrap());
            let notes = |text: &str| text.matches("note").count();
            let beside_ours = on.lines().find(|line| line.contains(PORT)).map_or(0, notes);
            prop_assert_eq!(notes(&on), notes(&before));
            prop_assert!(notes(&off) >= notes(&before) - beside_ours);
            prop_assert_eq!(off.contains("\"a\": 1"), !entry.is_empty());
        }
    }
}

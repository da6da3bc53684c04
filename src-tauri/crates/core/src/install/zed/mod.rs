//! The bridge as an agent server in Zed's settings.

mod flags;

use std::path::{Path, PathBuf};

use perigee_antigravity::agy::EXTRA_ARGS_VARIABLE;
use perigee_base::jsonc::{Document, Object};
use perigee_base::{Store, journal};
use serde_json::{Value, json};

use self::flags::Flags;
use super::{Setup, SetupState, config_folder, is_read_only, lasting_command, read, text};
use crate::{Code, Os, Problem, Result};

const PURPOSE: &str = "zed";
const SERVERS: &str = "agent_servers";
const OWN_FOLDER: &str = "PERIGEE_HOME";
/// The name that agy-acp's users have, and the one for when that is taken.
const NAMES: [&str; 2] = ["agy", "perigee"];

/// How Zed is to start the bridge.
struct Bridge<'a> {
    program: &'a str,
    own_folder: Option<&'a str>,
    /// Whether `agy-acp` is Perigee, so that an entry which starts it needs no change.
    is_linked: bool,
    /// Whether the user's own `agy` entry is to start the bridge, in place of a second entry.
    replace: bool,
}

#[derive(Debug, PartialEq)]
enum Step {
    Nothing(&'static str),
    Add(&'static str),
    Redirect(&'static str),
}

pub fn status(store: &Store, is_linked: bool, replace: bool) -> Setup {
    let setup = plan(store, is_linked, replace).map(|(file, step, _)| {
        let (state, shown) = (SetupState::Off, file.display());
        let (state, summary) = match step {
            Step::Nothing(name) => {
                (SetupState::On, format!("Zed's agent \"{name}\" runs through Perigee."))
            }
            Step::Add(name @ "agy") => (state, format!("Adds the agent \"{name}\" to {shown}.")),
            Step::Add(name) => {
                (state, format!("Adds the agent \"{name}\" to {shown}, beside your own \"agy\"."))
            }
            Step::Redirect(name) => {
                let flags = flags_of(&servers_in(&file)[name]).changes();
                (state, format!("Changes the command of the agent \"{name}\" in {shown}.{flags}"))
            }
        };
        Setup::new(state, &file, summary)
    });
    let can_undo = changed(store).is_ok_and(|files| !files.is_empty());
    Setup { can_undo, ..setup.unwrap_or_else(Setup::unavailable) }
}

pub fn set_up(store: &Store, is_linked: bool, replace: bool) -> Result<()> {
    if let (_, Step::Nothing(_), _) = plan(store, is_linked, replace)? {
        return Ok(());
    }
    // From a clean slate, so that the journal holds the user's file and not ours.
    restore(store)?;
    let (file, _, bytes) = plan(store, is_linked, replace)?;
    super::write(store, PURPOSE, &file, &bytes)
}

pub fn changed(store: &Store) -> Result<Vec<PathBuf>> {
    journal::paths(store, PURPOSE)
}

/// Perigee's entry, if the program that it starts is gone: whether it is the one named `agy`.
pub fn stray(store: &Store) -> Option<bool> {
    let files = changed(store).ok()?;
    let is_gone = |program: &Path| program.is_absolute() && !program.exists();
    let mut all = files.iter().flat_map(|file| bridges(file));
    all.find(|(_, program)| is_gone(program)).map(|(name, _)| name == NAMES[0])
}

/// The settings, if they start the bridge and the journal does not know of it.
pub fn unrecorded(store: &Store) -> Option<PathBuf> {
    let file = settings_file(Os::CURRENT, &store.folders().home);
    Some(file).filter(|file| !bridges(file).is_empty() && changed(store) == Ok(Vec::new()))
}

/// Why an entry that starts the bridge cannot work, if it has flags that the bridge refuses.
pub fn dead_entry(store: &Store, is_linked: bool) -> Option<Problem> {
    let servers = servers_in(&settings_file(Os::CURRENT, &store.folders().home));
    NAMES.into_iter().find_map(|name| {
        let entry = &servers[name];
        let starts_bridge = is_bridge(entry) || is_linked && entry["command"] == "agy-acp";
        let refused = flags_of(entry).refused();
        if !starts_bridge || refused.is_empty() {
            return None;
        }
        let replace = if name == NAMES[0] { " --replace" } else { "" };
        Some(Problem::new(
            Code::EditorSettings,
            format!(
                "Zed's agent \"{name}\" cannot start, because Perigee does not take `{}`.",
                refused.join(" ")
            ),
            format!("Run `perigee acp setup zed{replace}`."),
        ))
    })
}

fn servers_in(file: &Path) -> Value {
    let settings = read(file).ok().and_then(|bytes| Document::parse(&bytes).ok());
    settings.map(|it| it.top.get(SERVERS)).unwrap_or_default()
}

/// The name and the program of each entry that starts a Perigee.
fn bridges(file: &Path) -> Vec<(&'static str, PathBuf)> {
    let servers = servers_in(file);
    let ours = NAMES.into_iter().filter(|name| is_bridge(&servers[name]));
    ours.filter_map(|name| Some((name, servers[name]["command"].as_str()?.into()))).collect()
}

pub fn restore(store: &Store) -> Result<()> {
    super::unwrite(store, PURPOSE, |file, now, change| {
        let before = change.before.as_deref().unwrap_or_default();
        take_out(now, before).map_err(|cause| unusable(file, &cause))
    })
}

/// The file, what it needs, and what it would hold then.
fn plan(store: &Store, is_linked: bool, replace: bool) -> Result<(PathBuf, Step, Vec<u8>)> {
    let (program, folders) = (lasting_command()?, store.folders());
    let own_folder = folders.chosen().map(text).transpose()?;
    let bridge = Bridge { program: text(&program)?, own_folder, is_linked, replace };
    let file = settings_file(Os::CURRENT, &folders.home);
    let (step, bytes) = bridge.put_in(&read(&file)?).map_err(|cause| unusable(&file, &cause))?;
    if !matches!(step, Step::Nothing(_)) && is_read_only(&file) {
        let entry = json!({ "type": "custom", "command": bridge.program, "args": ["acp"] });
        let fix = format!("Add this to \"{SERVERS}\" where that file is made: \"agy\": {entry}");
        return Err(Problem { fix, ..unusable(&file, "it is read-only") });
    }
    Ok((file, step, bytes))
}

fn settings_file(os: Os, home: &Path) -> PathBuf {
    let usual = config_folder(os, home).join(if os == Os::Windows { "Zed" } else { "zed" });
    let flatpak = home.join(".var/app/dev.zed.Zed/config/zed");
    if !usual.exists() && flatpak.exists() { flatpak } else { usual }.join("settings.json")
}

impl Bridge<'_> {
    /// The error is a clause.
    fn put_in(&self, bytes: &[u8]) -> std::result::Result<(Step, Vec<u8>), String> {
        let settings = Document::parse(bytes)?;
        let step = self.step(&settings.top.get(SERVERS))?;
        if let Step::Add(name) | Step::Redirect(name) = step {
            let entry = settings.top.object_or_new(SERVERS).object_or_new(name);
            let old = settings.top.get(SERVERS)[name].take();
            let flags = flags_of(&old);
            if step == Step::Add(name) {
                entry.set("type", "custom".into());
            }
            entry.set("command", self.program.into());
            entry.set("args", [vec!["acp".to_owned()], flags.for_bridge].concat().into());
            if !flags.for_agy.is_empty() {
                let earlier = old["env"][EXTRA_ARGS_VARIABLE].as_str().unwrap_or_default();
                let all = format!("{earlier} {}", flags.for_agy.join(" "));
                entry.object_or_new("env").set(EXTRA_ARGS_VARIABLE, all.trim().into());
            }
            if let Some(folder) = self.own_folder {
                entry.object_or_new("env").set(OWN_FOLDER, folder.into());
            }
        }
        Ok((step, settings.bytes()))
    }

    fn step(&self, servers: &Value) -> std::result::Result<Step, String> {
        if !servers.is_null() && !servers.is_object() {
            return Err(format!("\"{SERVERS}\" is not an object"));
        }
        let [usual, _] = NAMES;
        let is_ready = |entry: &Value| {
            let starts_this_perigee = match entry["command"].as_str() {
                Some("agy-acp") => self.is_linked,
                command => command == Some(self.program) && is_bridge(entry),
            };
            starts_this_perigee && flags_of(entry).refused().is_empty()
        };
        let named =
            |holds: &dyn Fn(&Value) -> bool| NAMES.into_iter().find(|it| holds(&servers[it]));
        if self.replace && servers[usual]["command"].is_string() && !is_ready(&servers[usual]) {
            return Ok(Step::Redirect(usual));
        }
        (named(&is_ready).map(Step::Nothing))
            .or_else(|| named(&is_bridge).map(Step::Redirect))
            .or_else(|| named(&Value::is_null).map(Step::Add))
            .ok_or_else(|| "the agents \"agy\" and \"perigee\" are both other programs".into())
    }
}

/// For settings that were edited after Perigee's change, as Zed does all the time.
fn take_out(now: &[u8], before: &[u8]) -> std::result::Result<Vec<u8>, String> {
    let (settings, before) = (Document::parse(now)?, Document::parse(before)?.top.get(SERVERS));
    let Some(servers) = settings.top.object(SERVERS) else { return Ok(now.into()) };
    for name in NAMES.into_iter().filter(|name| is_bridge(&servers.get(name))) {
        match servers.object(name) {
            Some(entry) if !before[name].is_null() => give_back(&entry, &before[name]),
            _ => servers.remove(name),
        }
    }
    if servers.is_empty() && before.is_null() {
        settings.top.remove(SERVERS);
    }
    Ok(settings.bytes())
}

fn give_back(entry: &Object, before: &Value) {
    for key in ["command", "args"] {
        entry.set(key, before[key].clone());
    }
    if let Some(env) = entry.object("env") {
        env.set(OWN_FOLDER, before["env"][OWN_FOLDER].clone());
        if !flags_of(before).for_agy.is_empty() {
            env.set(EXTRA_ARGS_VARIABLE, before["env"][EXTRA_ARGS_VARIABLE].clone());
        }
        if env.is_empty() && before["env"].is_null() {
            entry.remove("env");
        }
    }
}

/// The flags that an entry gives the bridge or agy-acp. Those of another program mean nothing here.
fn flags_of(entry: &Value) -> Flags {
    let arguments = entry["args"].as_array().map_or(&[][..], Vec::as_slice);
    if is_bridge(entry) {
        Flags::of(&arguments[1..])
    } else if program_name(entry).as_deref() == Some("agy-acp") {
        Flags::of(arguments)
    } else {
        Flags::default()
    }
}

/// Of this Perigee or of another.
fn is_bridge(entry: &Value) -> bool {
    program_name(entry).as_deref() == Some("perigee") && entry["args"][0] == "acp"
}

fn program_name(entry: &Value) -> Option<String> {
    Some(Path::new(entry["command"].as_str()?).file_stem()?.to_str()?.to_lowercase())
}

fn unusable(file: &Path, cause: &str) -> Problem {
    Problem::new(
        Code::EditorSettings,
        format!("{} cannot be used, and was left as it is: {cause}.", file.display()),
        "Correct it in Zed, then try again.",
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const BRIDGE: Bridge =
        Bridge { program: "/bin/perigee", own_folder: None, is_linked: false, replace: false };
    const ORIGINAL: &str =
        r#"{"agent_servers": {"agy": {"command": "agy-acp", "args": ["--skip-naration"]}}}"#;

    fn servers(bytes: &[u8]) -> Value {
        Document::parse(bytes).unwrap().top.get(SERVERS)
    }

    /// Also checks that a second time changes nothing, and that taking it out gives the old values.
    #[track_caller]
    fn check(bridge: &Bridge, before: &str, expected: Step) -> Value {
        let (step, after) = bridge.put_in(before.as_bytes()).unwrap();
        assert_eq!(step, expected);
        assert!(
            matches!(bridge.put_in(&after).unwrap(), (Step::Nothing(_), same) if same == after)
        );
        assert_eq!(
            servers(&take_out(&after, before.as_bytes()).unwrap()),
            servers(before.as_bytes())
        );
        servers(&after)
    }

    #[test]
    fn each_system_has_its_place() {
        let place = |os| settings_file(os, Path::new("/me"));
        assert_eq!(place(Os::Mac), Path::new("/me/.config/zed/settings.json"));
        assert_eq!(place(Os::Linux), Path::new("/me/.config/zed/settings.json"));
        assert_eq!(place(Os::Windows), Path::new("/me/AppData/Roaming/Zed/settings.json"));
    }

    #[test]
    fn an_entry_of_the_users_stays_unless_it_is_to_be_replaced() {
        let beside = check(&BRIDGE, ORIGINAL, Step::Add("perigee"));
        assert_eq!(beside["agy"], servers(ORIGINAL.as_bytes())["agy"]);
        let ours = json!({ "type": "custom", "command": "/bin/perigee", "args": ["acp"] });
        assert_eq!(beside["perigee"], ours);

        check(&Bridge { is_linked: true, ..BRIDGE }, ORIGINAL, Step::Nothing("agy"));
        let replacing = Bridge { replace: true, own_folder: Some("/own"), ..BRIDGE };
        let agy = json!({
            "command": "/bin/perigee",
            "args": ["acp", "--skip-naration"],
            "env": { "PERIGEE_HOME": "/own" },
        });
        assert_eq!(check(&replacing, ORIGINAL, Step::Redirect("agy")), json!({ "agy": agy }));
    }

    #[test]
    fn flags_with_which_the_bridge_would_not_start_do_not_stay_in_its_arguments() {
        let flags = json!(["--sandbox", "--skip-naration", "--verbose"]);
        let entry =
            json!({"command": "agy-acp", "args": flags, "env": {"AGY_EXTRA_ARGS": "--mode plan"}});
        let before = json!({"agent_servers": {"agy": entry}}).to_string();
        let replacing = Bridge { replace: true, is_linked: true, ..BRIDGE };
        let agy = &check(&replacing, &before, Step::Redirect("agy"))["agy"];
        assert_eq!(agy["args"], json!(["acp", "--skip-naration"]));
        assert_eq!(agy["env"], json!({"AGY_EXTRA_ARGS": "--mode plan --sandbox"}));

        let dead =
            r#"{"agent_servers": {"agy": {"command": "/bin/perigee", "args": ["acp", "-v"]}}}"#;
        assert_eq!(check(&BRIDGE, dead, Step::Redirect("agy"))["agy"]["args"], json!(["acp"]));
    }

    #[test]
    fn an_entry_follows_perigee_when_it_has_moved() {
        let old = r#"{"agent_servers": {"agy": {"command": "/old/perigee", "args": ["acp", "--trace"]}}}"#;
        let agy = json!({ "command": "/bin/perigee", "args": ["acp", "--trace"] });
        assert_eq!(check(&BRIDGE, old, Step::Redirect("agy"))["agy"], agy);
    }

    #[test]
    fn settings_that_cannot_take_the_entry_name_the_cause() {
        for (text, cause) in [
            ("{\n\"a\": 1\n\"b\": 2}", "line 2"),
            (r#"{"agent_servers": []}"#, "is not an object"),
            (r#"{"agent_servers": {"agy": {}, "perigee": {}}}"#, "both other programs"),
        ] {
            assert!(BRIDGE.put_in(text.as_bytes()).unwrap_err().contains(cause), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_entry_goes_in_beside_every_comment_and_setting(
            mark in "\u{feff}?",
            gaps in prop::array::uniform4("(// note\r?\n|/\\* note \\*/|\r?\n|\t| ){0,3}"),
            entry in r#"("a": 1,?|"agent_servers": \{("x": \{\},?)?\},?)?"#,
        ) {
            let [a, b, c, d] = gaps;
            let before = format!("{mark}{a}{{{b}{entry}{c}}}{d}");
            let servers = check(&BRIDGE, &before, Step::Add("agy"));
            prop_assert_eq!(&servers["agy"]["command"], "/bin/perigee");
            prop_assert_eq!(servers["x"].is_object(), entry.contains("\"x\""));
            let after = String::from_utf8(BRIDGE.put_in(before.as_bytes()).unwrap().1).unwrap();
            for kept in ["note", "\u{feff}", "\"a\": 1"] {
                prop_assert_eq!(after.matches(kept).count(), before.matches(kept).count());
            }
        }
    }
}

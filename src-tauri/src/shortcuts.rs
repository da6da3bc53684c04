//! The global shortcuts.

use std::sync::Mutex;

use perigee_core::locked;
use perigee_core::preferences::Shortcuts;
use perigee_core::tray::{Action, Snapshot};
use perigee_core::{Code, Problem, Result};
use tauri::{AppHandle, Manager, Wry, async_runtime};
use tauri_plugin_global_shortcut::{Builder, GlobalShortcut, Modifiers, Shortcut, ShortcutState};

use crate::actions;
use crate::problems::could_not;
use crate::state::AppState;

static REGISTERED: Mutex<Vec<Shortcut>> = Mutex::new(Vec::new());

/// Chooses a shortcut's action from the snapshot at the time of the key press.
type ChooseAction = fn(&Snapshot) -> Action;

/// Lists the shortcuts that are turned on, each as its keys and its action.
fn enabled(shortcuts: &Shortcuts) -> impl Iterator<Item = (&str, ChooseAction)> {
    let all: [(_, ChooseAction); 3] = [
        (&shortcuts.menu, |_| Action::Actions),
        (&shortcuts.accept, |snapshot| Action::SetAutoAccept { on: !snapshot.auto_accept }),
        (&shortcuts.copy_prompt, |_| Action::CopyPrompt { run: None }),
    ];
    all.into_iter().filter_map(|(keys, choose_action)| Some((keys.as_deref()?, choose_action)))
}

/// Registers the shortcuts in place of earlier ones. One that fails does not stop the rest.
pub fn register(app: &AppHandle, shortcuts: &Shortcuts) -> Vec<Problem> {
    let Some(system) = app.try_state::<GlobalShortcut<Wry>>() else {
        let fix = "Turn them off in Settings, and use the tray's menu.";
        return vec![could_not("set up global shortcuts", "the desktop has none", fix)];
    };
    // `unregister_all` waits for the main thread while holding a lock that a key press needs there.
    let mut registered = locked(&REGISTERED);
    if let Err(error) = system.unregister_multiple(std::mem::take(&mut *registered)) {
        tracing::warn!("Could not release the old shortcuts: {error}");
    }
    let mut taken = Vec::new();
    let mut problems = Vec::new();
    for (keys, choose_action) in enabled(shortcuts) {
        let shortcut = match parse(keys, &mut taken) {
            Ok(shortcut) => shortcut,
            Err(problem) => {
                problems.push(problem);
                continue;
            }
        };
        let result = system.on_shortcut(shortcut, move |app, _, event| {
            if event.state == ShortcutState::Pressed {
                start_action(app.clone(), choose_action);
            }
        });
        match result {
            Ok(()) => registered.push(shortcut),
            Err(error) => {
                tracing::warn!("Could not register {keys}: {error}");
                let why = "is taken by another program, or is not on this keyboard";
                problems.push(unusable(keys, why));
            }
        }
    }
    problems
}

fn start_action(app: AppHandle, choose_action: ChooseAction) {
    async_runtime::spawn(async move {
        let snapshot = app.state::<AppState>().snapshot().await;
        actions::start(&app, choose_action(&snapshot));
    });
}

/// Installs the plugin for shortcuts. Call it on the main thread. The app works on if this fails,
/// and `register` says so.
pub fn install(app: &AppHandle) {
    if let Err(error) = app.plugin(Builder::new().build()) {
        eprintln!("No global shortcuts: {error}");
    }
}

/// Fails if `new` has a problem that `old` has not, so that the window can refuse to save it.
pub fn check(old: &Shortcuts, new: &Shortcuts) -> Result<()> {
    let old_problems = parse_problems(old);
    for problem in parse_problems(new) {
        if !old_problems.contains(&problem) {
            return Err(problem);
        }
    }
    Ok(())
}

fn parse_problems(shortcuts: &Shortcuts) -> Vec<Problem> {
    let mut taken = Vec::new();
    enabled(shortcuts).filter_map(|(keys, _)| parse(keys, &mut taken).err()).collect()
}

/// Reads the keys of a shortcut, and adds it to those that are `taken`.
fn parse(keys: &str, taken: &mut Vec<Shortcut>) -> Result<Shortcut> {
    let shortcut: Shortcut = (keys.trim().parse())
        .map_err(|_| unusable(keys, "is not a list of keys such as Ctrl+Alt+Shift+L"))?;
    let function_key = shortcut.key.to_string().strip_prefix('F').is_some_and(is_number);
    if (shortcut.mods - Modifiers::SHIFT).is_empty() && !function_key {
        return Err(unusable(
            keys,
            "has no Ctrl, Alt or Cmd, so it would get in the way of typing",
        ));
    }
    if taken.contains(&shortcut) {
        return Err(unusable(keys, "is given to two actions"));
    }
    taken.push(shortcut);
    Ok(shortcut)
}

fn is_number(text: &str) -> bool {
    text.parse::<u8>().is_ok()
}

fn unusable(keys: &str, why: &str) -> Problem {
    let fix = "Choose other keys in Perigee's settings, or turn it off.";
    Problem::new(Code::Desktop, format!("The shortcut {keys} {why}."), fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(menu: &str) -> Option<String> {
        let new = Shortcuts { menu: Some(menu.to_owned()), ..Shortcuts::default() };
        check(&Shortcuts::default(), &new).err().map(|problem| problem.message)
    }

    #[test]
    fn keys_are_taken_as_people_type_them() {
        for keys in ["Ctrl+Alt+K", " ctrl + shift + 1 ", "Super+Space", "F9"] {
            assert_eq!(refusal(keys), None);
        }
    }

    #[test]
    fn keys_that_cannot_work_are_refused_with_the_reason() {
        assert!(refusal("Ctrl+Banana").unwrap().contains("is not a list of keys"));
        assert!(refusal("Shift+F").unwrap().contains("in the way of typing"));
        assert!(refusal("shift+alt+cmdorctrl+a").unwrap().contains("given to two actions"));
    }

    #[test]
    fn one_bad_shortcut_does_not_block_a_change_to_another() {
        let old = Shortcuts { menu: Some("Banana".to_owned()), ..Shortcuts::default() };
        assert_eq!(check(&old, &Shortcuts { accept: None, ..old.clone() }), Ok(()));
    }
}

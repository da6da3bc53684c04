//! What the pages may call. Each command is declared once, inside `commands!`, which gives both
//! its handler and its function in `ui/src/lib/bindings.ts`.

mod antigravity;
mod declare;
mod guard;
mod history;
mod live;
mod quota;
mod review;
mod runs;
mod setup;
mod traces;
#[cfg(test)]
mod typescript;
mod window;

use tauri::ipc::Invoke;

use declare::CommandGroup;

const GROUPS: &[CommandGroup] = &[
    antigravity::COMMANDS,
    guard::COMMANDS,
    history::COMMANDS,
    live::COMMANDS,
    quota::COMMANDS,
    review::COMMANDS,
    runs::COMMANDS,
    setup::COMMANDS,
    traces::COMMANDS,
    window::COMMANDS,
];

/// Runs the command that a page has called. Returns whether there is one of that name.
pub fn handle(invoke: Invoke) -> bool {
    let name = invoke.message.command();
    match GROUPS.iter().find(|group| group.names.contains(&name)) {
        Some(group) => (group.handle)(invoke),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::{env, fs};

    use super::GROUPS;
    use super::typescript::Bindings;
    use crate::events::AppEvent;

    const UPDATE: &str = "UPDATE_BINDINGS=1 cargo test --bin perigee-app bindings";

    #[test]
    fn the_bindings_are_those_of_the_commands_and_events() {
        let mut bindings = Bindings::default();
        bindings.add_events::<AppEvent>(AppEvent::CHANNEL);
        for group in GROUPS {
            (group.describe)(&mut bindings);
        }
        let generated = format!("// Generated from Rust. To update it: {UPDATE}\n{bindings}");

        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("ui/src/lib/bindings.ts");
        if env::var_os("UPDATE_BINDINGS").is_some() {
            fs::write(&file, &generated).unwrap();
        }
        let committed = fs::read_to_string(&file).unwrap().replace("\r\n", "\n");
        assert!(committed == generated, "bindings.ts is stale. Run: {UPDATE}");
    }
}

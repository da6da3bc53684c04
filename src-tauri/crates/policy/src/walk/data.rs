//! Calls that can destroy data: migration and hosting tools, statements, and scripts whose names
//! say so.

use super::Walk;
use super::read_only::is_read_only;
use super::state::Stream;
use crate::call::{Arguments, Call, is_option};
use crate::danger::Danger;
use crate::tables::{code, data, listed};
use crate::wildcard::wildcard;

impl Walk<'_> {
    pub(super) fn data_dangers(&mut self, call: &Call, input: &Stream) {
        self.data_tool(call);
        if call.is("rails|rake") && call.args.iter().any(|arg| listed(data::LOADING_TASKS, arg)) {
            self.flag(Danger::DestroysData);
        }
        if listed(data::DATABASE_CLIENTS, &call.name) || is_data_tool(&call.name) {
            self.statements(call, input);
        } else if !(call.is_installed() && listed("reset truncate", &call.name)) {
            self.script_name(call.file_name(), &call.args);
        }
        self.database_subcommand(call);
        self.script_runner(call, input);
    }

    /// Judges a script that is given to an interpreter, as in `python manage.py flush`.
    pub(super) fn interpreted_script(&mut self, words: &[String], input: &Stream) {
        if let Some(call) = Call::new(words) {
            if is_data_tool(&call.name) {
                self.known_dangers(&call, input);
            }
            self.data_dangers(&call, input);
        }
    }

    /// Reads the subcommands of a tool that manages data.
    pub(super) fn data_tool(&mut self, call: &Call) {
        if !is_data_tool(&call.name) || is_rehearsal(call) {
            return;
        }
        let mut words = Words::default();
        if listed(data::MIGRATION_TOOLS, &call.name) {
            words.add("db");
        }
        let is_hosting = listed(data::HOSTING_TOOLS, &call.name);
        for operand in call.args.iter().filter(|arg| is_plain_name(arg)) {
            if data::NAMING_COMMANDS.split_whitespace().any(|command| wildcard(command, operand)) {
                return;
            }
            words.add(operand);
            let removes = is_hosting && words.find(data::REMOVING_WORDS).is_some();
            if removes || words.destructive().is_some() {
                return self.flag(Danger::DestroysData);
            }
        }
    }

    /// Many programs that no table knows have commands such as `db reset` and `migrate:fresh`.
    fn database_subcommand(&mut self, call: &Call) {
        let (group, action) = match call.args.as_slice() {
            [first, ..] if let Some(parts) = first.split_once(':') => parts,
            [first, second, ..] => (first.as_str(), second.as_str()),
            _ => return,
        };
        let is_judged_elsewhere = is_data_tool(&call.name)
            || is_read_only(call)
            || data::GOAL_RUNNERS.iter().chain(data::SCRIPT_RUNNERS).any(|runner| call.is(runner));
        let destroys = listed(data::DESTRUCTIVE_WORDS, action) || listed("fresh down", action);
        if destroys && listed(data::DATABASE_WORDS, group) && !is_judged_elsewhere {
            self.flag(Danger::DestroysData);
        }
    }

    /// Judges a script by its name. For one such as `db.sh`, the arguments count too.
    fn script_name(&mut self, name: &str, args: &[String]) {
        let mut words = Words::default();
        words.add(name);
        if words.find(data::DATABASE_WORDS).is_some() {
            let is_naming = |arg: &str| listed(data::NAMING_COMMANDS, arg);
            for arg in args.iter().take_while(|arg| !is_naming(arg)) {
                let arg = arg.trim_start_matches('-');
                if is_plain_name(arg) {
                    words.add(arg);
                }
            }
        }
        if let Some(word) = words.destructive() {
            self.flag(Danger::ScriptName(word.into()));
        }
    }

    fn script_runner(&mut self, call: &Call, input: &Stream) {
        if call.is("make|just|task -n|--dry-run|--just-print") {
            return;
        }
        if data::GOAL_RUNNERS.iter().any(|pattern| call.is(pattern)) {
            let goals = call.arguments(data::RUNNER_VALUED).operands;
            for goal in goals.into_iter().filter(|goal| is_plain_name(goal)) {
                self.script_name(goal, &[]);
            }
        } else if let Some(rest) = data::SCRIPT_RUNNERS.iter().find_map(|it| call.after(it)) {
            let (_, words) = Arguments::leading(rest, data::RUNNER_VALUED);
            let Some(script) = words.first() else { return };
            if is_data_tool(script) || listed(data::PACKAGE_BINARIES, script) {
                let words: Vec<_> = words.iter().filter(|word| *word != "--").cloned().collect();
                self.inner(&words, input);
            } else {
                self.script_name(file_name(script), &words[1..]);
            }
        } else if call.is("cargo sqlx") {
            self.interpreted_script(&call.args, input);
        } else if call.is("cargo run") {
            for binary in call.arguments("--bin").values("--bin") {
                self.script_name(binary, &call.args);
            }
        } else if let Some([package, args @ ..]) = call.after("go run") {
            self.script_name(file_name(package.trim_end_matches("/main.go")), args);
        }
    }

    /// Searches what a database is given: arguments, input, and files of statements.
    fn statements(&mut self, call: &Call, input: &Stream) {
        // These write statements into a file, and run none.
        if call.args.iter().any(|arg| listed("revision generate g new dump export diff", arg)) {
            return;
        }
        let mut texts = call.args.clone();
        let mut files: Vec<&str> = call.args.iter().filter_map(|arg| sql_file(arg)).collect();
        match input {
            Stream::Text(text) => texts.push(text.to_string()),
            Stream::File(path) => files.push(path),
            _ => {}
        }
        for file in files {
            let mut name = Words::default();
            name.add(file_name(file));
            if name.find(data::DUMP_WORDS).is_some() {
                self.flag(Danger::DestroysData);
            }
            match self.read_file(file) {
                Some(text) => texts.push(text),
                None => self.script_name(file_name(file), &[]),
            }
        }
        if texts.iter().any(|text| destroys_rows(text)) {
            self.flag(Danger::DestroysData);
        }
    }
}

pub fn is_rehearsal(call: &Call) -> bool {
    // To a database's client, `-h` names the host.
    call.args.iter().any(|arg| listed(data::REHEARSALS, arg))
        || call.args.last().is_some_and(|last| last == "-h")
}

/// Whether `text` has a statement that removes data, or that updates every row.
pub fn destroys_rows(text: &str) -> bool {
    let is_unbounded = |update: regex::Match| !update.as_str().to_lowercase().contains("where");
    code::DROPS.is_match(text) || code::UPDATES.find_iter(text).any(is_unbounded)
}

fn is_data_tool(name: &str) -> bool {
    [data::MIGRATION_TOOLS, data::HOSTING_TOOLS, data::FRAMEWORKS]
        .iter()
        .any(|tools| listed(tools, name))
}

/// Whether it may be a subcommand or a script's name, and is no option, path, setting or sentence.
fn is_plain_name(arg: &str) -> bool {
    !is_option(arg) && !arg.contains(['/', '\\', '=', ' '])
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// The file in `a.sql`, `--file=a.sql` and `.read a.sql`.
fn sql_file(arg: &str) -> Option<&str> {
    arg.rsplit(['=', ' ']).next().filter(|path| path.to_lowercase().ends_with(".sql"))
}

/// The words of names such as `db:reset`, `drop_tables.py` and `flywayClean`, in lower case.
#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn add(&mut self, name: &str) {
        let words = code::WORDS.find_iter(name);
        self.0.extend(words.map(|word| word.as_str().to_lowercase()));
    }

    fn find(&self, list: &str) -> Option<&str> {
        self.0.iter().map(String::as_str).find(|word| listed(list, word))
    }

    /// The word which says that data is destroyed.
    fn destructive(&self) -> Option<&str> {
        if self.find(data::DATABASE_WORDS).is_some() {
            let lists = [data::DESTRUCTIVE_WORDS, data::UNDOING_WORDS, data::LIVE_WORDS];
            lists.into_iter().find_map(|list| self.find(list))
        } else if self.find(data::HARMLESS_WORDS).is_some() {
            None
        } else {
            let deletes = self.find(data::RECORD_WORDS).and(self.find(data::DELETING_WORDS));
            self.find(data::DESTRUCTIVE_WORDS).or(deletes)
        }
    }
}

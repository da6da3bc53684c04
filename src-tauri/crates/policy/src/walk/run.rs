//! Judges one call: the user's rules, the tables of dangers, and the shell's own commands.

use std::rc::Rc;

use perigee_base::settings::Level;

use super::data::is_rehearsal;
use super::expand::is_name;
use super::read_only::{is_date_format, is_inquiry, is_read_only};
use super::state::Stream;
use super::{COMMAND_COST, Walk};
use crate::call::{Call, is_option, is_switch};
use crate::danger::Danger;
use crate::resolver::{Access, CMD_VARIABLE};
use crate::rules::Ruling;
use crate::syntax::Dialect;
use crate::tables::{code, dangers, listed, programs};
use crate::unknown::UNKNOWN;
use crate::wildcard::wildcard;

impl Walk<'_> {
    pub(super) fn run(&mut self, words: &[String], input: &Stream) -> Stream {
        let size: usize = words.iter().map(String::len).sum();
        let Some(call) = Call::new(words) else { return Stream::Nothing };
        if !self.afford(COMMAND_COST / 2 + size + (self.source.len() + input.size()) / 16) {
            return Stream::Unknown;
        }
        self.apply_rules(&call);
        // Only PowerShell has cmdlets, and that reading came first.
        if self.second_opinion && self.dialect != Dialect::PowerShell && call.is_cmdlet() {
            return Stream::Unknown;
        }
        if !call.is_known_before_running() {
            self.insist(Danger::UnknownProgram);
            return Stream::Unknown;
        }
        if let Some(function) = self.functions.get(&call.program).cloned() {
            let (script, body) = &*function;
            self.nested(|walk| walk.redirected(script, &body.0, body.1.as_ref(), input));
        }
        let is_remote = call.program.starts_with("https://") || call.program.starts_with("http://");
        if is_remote || (call.program.contains(['/', '\\']) && self.is_download(&call.program)) {
            self.flag(Danger::RunsDownload);
        }
        if let Some(output) = self.unwrap(&call, input) {
            if !call.is_installed() {
                self.require_listed(&call);
            }
            return output;
        }
        self.program(&call, input)
    }

    /// Judges a call for what it does itself.
    pub(super) fn program(&mut self, call: &Call, input: &Stream) -> Stream {
        self.known_dangers(call, input);
        self.data_dangers(call, input);
        self.secret_variables(call);
        self.inline_code(call, input);
        let output = self.effects(call, input);
        self.require_listed(call);
        self.builtin(call, input).or_else(|| self.own_process_ids(call, input)).unwrap_or(output)
    }

    /// For another spelling of the call that the rules were just applied to.
    pub(super) fn apply_rules_again(&mut self, call: &Call) {
        let waiver = self.waiver;
        self.apply_rules(call);
        self.waiver = self.waiver.or(waiver);
    }

    fn apply_rules(&mut self, call: &Call) {
        // The rule `sudo apt *` speaks of `apt` too; `sudo *` and `npm *` do not.
        let inherited = self.waiver.filter(|rule| listed(&rule.replace('*', " "), &call.program));
        self.waiver = match self.rules.command(call, &self.source) {
            Ruling::Refuse(danger) => {
                self.insist(danger);
                None
            }
            Ruling::Allow(rule) => {
                self.allowed_by.get_or_insert((rule, self.source.clone()));
                Some(rule)
            }
            Ruling::None => inherited,
        };
    }

    pub(super) fn known_dangers(&mut self, call: &Call, input: &Stream) {
        if is_inquiry(call)
            || dangers::EXCEPTIONS.iter().any(|pattern| call.is(pattern))
            || self.stops_only_own(call, input)
        {
            return;
        }
        let fits = |patterns: &[&str]| patterns.iter().any(|pattern| call.may_be(pattern));
        if let Some((danger, _)) = dangers::DANGERS.iter().find(|(_, patterns)| fits(patterns)) {
            if *danger == Danger::DestroysData && is_rehearsal(call) {
                return;
            }
            let unknown = call.args.first().is_some_and(|arg| arg.starts_with(UNKNOWN));
            let by_name = Call { args: Vec::new(), ..call.clone() };
            let certain = dangers::DANGERS.iter().flat_map(|(_, all)| *all).any(|p| by_name.is(p));
            self.flag(if unknown && !certain { Danger::UnknownProgram } else { danger.clone() });
        }
        let publishes = |goal: &String| {
            dangers::PUBLISHING_GOALS.split(' ').any(|pattern| wildcard(pattern, goal))
        };
        if listed(dangers::BUILD_TOOLS, &call.name) && call.args.iter().any(publishes) {
            self.flag(Danger::Publishes);
        }
    }

    /// The ways to name a variable that are not POSIX expansions.
    fn secret_variables(&mut self, call: &Call) {
        if call.name == "set" && call.args.is_empty() {
            self.flag(Danger::ShowsSecrets);
        }
        let provider = call.is_cmdlet() || listed("dir ls cat type", &call.name);
        for arg in &call.args {
            let drive = arg.get(..4).filter(|drive| provider && drive.eq_ignore_ascii_case("env:"));
            let name = match drive {
                Some(_) => Some(arg[4..].trim_start_matches(['/', '\\'])),
                None => (call.name == "printenv").then_some(arg.as_str()),
            };
            if name.is_some_and(|name| !is_name(name)) {
                self.flag(Danger::ShowsSecrets);
            }
            let in_percents = arg.contains('%').then(|| CMD_VARIABLE.captures_iter(arg));
            let in_percents = in_percents.into_iter().flatten().filter_map(|found| found.get(1));
            for name in in_percents.map(|name| name.as_str()).chain(name) {
                if code::SECRET_NAME.is_match(name) {
                    self.flag(Danger::Credentials(name.into()));
                }
            }
        }
    }

    fn require_listed(&mut self, call: &Call) {
        if self.level == Level::Standard {
            return;
        }
        let genuine = call.is_installed() || listed(programs::PROJECT_LAUNCHERS, &call.name);
        let builds = programs::BUILD_AND_TEST.iter().any(|pattern| call.is(pattern));
        if !(genuine && (builds || is_read_only(call))) {
            self.flag(Danger::Unlisted);
        }
    }

    pub(super) fn assign(&mut self, name: &str, value: &str) {
        if listed(programs::COMMAND_VARIABLES, name) {
            self.shell(value, Dialect::Posix, &Stream::Nothing);
        } else if listed(programs::FOLDER_VARIABLES, name) {
            self.touch(value, Access::Write);
        } else if self.level == Level::Strict && listed(programs::REDIRECTING_VARIABLES, name) {
            self.flag(Danger::Unlisted);
        }
        self.state.set(name, value);
    }

    pub(super) fn change_folder(&mut self, to: &str) {
        let moved = |from: &Rc<str>| self.resolver.step(from, to).into();
        let folders: Vec<Rc<str>> = self.state.folders.iter().map(moved).collect();
        self.afford(folders.iter().map(|folder| folder.len()).sum());
        self.state.earlier = Some(std::mem::take(&mut self.state.folders));
        self.state.add_folders(&folders);
    }

    /// Follows the commands that change the shell, and gives the output of those that print
    /// something foreseeable.
    fn builtin(&mut self, call: &Call, input: &Stream) -> Option<Stream> {
        let operands = call.arguments("").operands;
        let text = |text: &str| Some(Stream::Text(text.into()));
        match (call.name.as_str(), operands.as_slice()) {
            ("popd", _) | ("cd", ["-"]) => {
                let unknown = || vec![UNKNOWN.to_string().into()];
                self.state.folders = self.state.earlier.take().unwrap_or_else(unknown);
            }
            ("cd" | "pushd", [switch, to]) if is_switch(switch) => self.change_folder(to),
            ("cd" | "pushd", [to, ..]) => self.change_folder(to),
            ("cd", []) => self.change_folder("~"),
            ("export" | "local" | "declare" | "typeset" | "readonly" | "set", _) => {
                for (name, value) in operands.iter().filter_map(|operand| operand.split_once('=')) {
                    self.assign(name.trim_end_matches('+'), value);
                    if name.ends_with('+') || call.args.iter().any(|arg| is_option(arg)) {
                        self.state.forget(name.trim_end_matches('+'));
                    }
                }
            }
            ("read", [name]) if matches!(input, Stream::Paths(paths) if paths.len() == 1) => {
                self.state.set(name, &input.words()[0]);
            }
            ("read" | "unset" | "mapfile" | "readarray" | "getopts", names) => {
                for name in names.iter() {
                    self.state.forget(name);
                }
            }
            ("printf", [name, ..]) if call.is("printf -v") => self.state.forget(name),
            ("echo" | "write-output", _) if !call.args.iter().any(|arg| arg.contains('\\')) => {
                let flags = call.args.iter().take_while(|arg| listed("-n -e -E", arg)).count();
                return text(&call.args[flags..].join(" "));
            }
            ("cat", []) => return Some(input.clone()),
            ("join-path", [_, _, ..]) => return text(&operands.join("/")),
            ("pwd" | "get-location", _) if self.state.folders.len() == 1 => {
                return text(&self.state.folders[0]);
            }
            ("mktemp", []) => return text(&format!("{}/tmp.0", self.resolver.variable("TMPDIR")?)),
            ("date" | "nproc", _) if !call.args.iter().any(|arg| arg.contains("..")) => {
                return call.args.iter().all(|arg| is_date_format(arg)).then(|| text("0"))?;
            }
            ("seq", _) => return text("0"),
            ("which", [name]) => return text(name),
            ("git", ["rev-parse"]) if call.is("git --show-toplevel") && !self.is_outside() => {
                return text(self.resolver.project());
            }
            _ => return None,
        }
        Some(Stream::Nothing)
    }
}

//! Which processes a call would stop.

use regex::{Regex, RegexBuilder};

use super::Walk;
use super::state::Stream;
use crate::call::{Call, is_option};
use crate::evidence::Selector;
use crate::tables::listed;
use crate::unknown::UNKNOWN;

/// Stands for the ids of processes that the run or the command line started. To `kill` it is the
/// shell's latest job.
pub const OWN_PROCESSES: &str = "%%";

/// Reading the list of processes or of sockets costs as much as many commands.
const LOOKUP_COST: usize = 20_000;

impl Walk<'_> {
    /// Whether the call stops processes, and only those that the run or the command line started.
    pub(super) fn stops_only_own(&mut self, call: &Call, input: &Stream) -> bool {
        let args = without_signal(&call.args);
        let selectors = match call.name.as_str() {
            "kill" if args.is_empty() => return is_own(input),
            "kill" if !args.iter().any(|arg| listed("-id -name", &arg.to_lowercase())) => {
                by_ids(args.iter().map(String::as_str))
            }
            "kill" | "stop-process" if by_parameters(call).is_none() => {
                return is_own(input) && call.arguments("-id").operands.is_empty();
            }
            "kill" | "stop-process" => by_parameters(call).flatten(),
            "taskkill" => taskkill(call),
            "pkill" => by_pattern(args),
            "killall" => args.iter().map(|name| by_name(name)).collect(),
            "kill-port" => by_ports(args.iter().map(String::as_str)),
            "fuser" => by_ports(args.iter().filter(|arg| *arg != "-k").map(|arg| port_of(arg))),
            _ => None,
        };
        selectors.is_some_and(|selectors| self.are_own(&selectors))
    }

    /// The output of a call that prints process ids, if all of them are the run's.
    pub(super) fn own_process_ids(&mut self, call: &Call, input: &Stream) -> Option<Stream> {
        let selectors = match call.name.as_str() {
            "start-process" if call.is("start-process -passthru") => Vec::new(),
            "jobs" if call.is("jobs -p") => Vec::new(),
            "select-object" | "sort-object" | "head" | "tail" if is_own(input) => Vec::new(),
            "pgrep" => by_pattern(&call.args)?,
            "pidof" => call.args.iter().map(|name| by_name(name)).collect::<Option<_>>()?,
            "get-process" => by_parameters(call)??,
            "get-nettcpconnection" => by_ports(values_after(call, "-localport")?.into_iter())?,
            "lsof" => vec![lsof(call)?],
            "cat" | "get-content" => self.ids_in_file(call)?,
            _ => return None,
        };
        self.are_own(&selectors).then(|| Stream::Text(OWN_PROCESSES.into()))
    }

    /// Remembers the files into which the command line writes the id of its own job.
    pub(super) fn note_process_ids(&mut self, content: &Stream, files: &[String]) {
        if is_own(content) {
            self.own_id_files.extend_from_slice(files);
        }
    }

    fn ids_in_file(&mut self, call: &Call) -> Option<Vec<Selector>> {
        let [path] = call.args.as_slice() else { return None };
        if self.own_id_files.contains(path) {
            return Some(Vec::new());
        }
        if !path.to_lowercase().contains("pid") {
            return None;
        }
        let text = self.read_file(path)?;
        by_ids(text.split_whitespace())
    }

    fn are_own(&mut self, selectors: &[Selector]) -> bool {
        if selectors.is_empty() {
            return true;
        }
        !self.has_other_processes
            && self.afford(LOOKUP_COST * selectors.len())
            && self.resolver.processes().is_some_and(|processes| {
                selectors.iter().all(|selector| processes.reaches_only_own(selector))
            })
    }
}

fn is_own(input: &Stream) -> bool {
    matches!(input, Stream::Text(text) if &**text == OWN_PROCESSES)
}

/// The arguments after `-9`, `-KILL` or `-s TERM`.
fn without_signal(args: &[String]) -> &[String] {
    let is_signal = |name: &str| {
        name.parse::<u8>().is_ok()
            || listed("TERM KILL INT HUP QUIT USR1 USR2 Force", name.trim_start_matches("SIG"))
    };
    match args {
        [option, name, rest @ ..] if listed("-s --signal", option) && is_signal(name) => rest,
        [option, rest @ ..] if option.strip_prefix('-').is_some_and(is_signal) => rest,
        _ => args,
    }
}

/// A job, as in `%1`, is the shell's own and needs no looking up.
fn by_ids<'a>(ids: impl Iterator<Item = &'a str>) -> Option<Vec<Selector>> {
    let ids = ids.filter(|id| !id.starts_with('%') || id[1..].starts_with(char::is_alphabetic));
    ids.map(|id| id.parse().ok().map(Selector::Id)).collect()
}

fn by_ports<'a>(ports: impl Iterator<Item = &'a str>) -> Option<Vec<Selector>> {
    let selectors = ports.map(|port| port.parse().ok().map(Selector::Listening));
    selectors.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}

fn port_of(argument: &str) -> &str {
    argument.strip_suffix("/tcp").unwrap_or_default()
}

/// A whole name, in which `*` is any text.
fn by_name(name: &str) -> Option<Selector> {
    if is_option(name) || name.contains(['?', '[', '%', '/']) {
        return None;
    }
    let name = regex::escape(name.trim_end_matches(".exe")).replace(r"\*", ".*");
    Some(Selector::Name(expression(&format!(r"^{name}(\.exe)?$"))?))
}

/// The arguments of `pkill` and `pgrep`.
fn by_pattern(args: &[String]) -> Option<Vec<Selector>> {
    let (options, patterns): (Vec<_>, Vec<_>) = args.iter().partition(|arg| is_option(arg));
    let [pattern] = patterns.as_slice() else { return None };
    // Each of the other options only narrows the choice.
    if !options.iter().all(|option| listed("-f --full -x -n -o -e -i -9", option)) {
        return None;
    }
    let is_full = options.iter().any(|option| listed("-f --full", option));
    let pattern = expression(pattern)?;
    Some(vec![if is_full { Selector::CommandLine(pattern) } else { Selector::Name(pattern) }])
}

fn expression(pattern: &str) -> Option<Regex> {
    if pattern.contains(UNKNOWN) {
        return None;
    }
    RegexBuilder::new(pattern).case_insensitive(true).size_limit(1 << 20).build().ok()
}

/// PowerShell's `-Id`, `-Name` or first operand. The outer `None` means that it has none of them.
fn by_parameters(call: &Call) -> Option<Option<Vec<Selector>>> {
    if let Some(ids) = values_after(call, "-id -inputobject") {
        return Some(by_ids(ids.into_iter()));
    }
    let first: Vec<_> =
        call.args.iter().take_while(|arg| !is_option(arg)).map(String::as_str).collect();
    if !first.is_empty() && call.name != "get-process" {
        return Some(by_ids(first.into_iter()));
    }
    let names = values_after(call, "-name -processname").unwrap_or(first);
    (!names.is_empty()).then(|| names.into_iter().map(by_name).collect())
}

/// The list that follows one of `parameters`.
fn values_after<'a>(call: &'a Call, parameters: &str) -> Option<Vec<&'a str>> {
    let position = call.args.iter().position(|arg| listed(parameters, &arg.to_lowercase()))?;
    let lists = call.args[position + 1..].iter().take_while(|arg| !is_option(arg));
    let values = lists.flat_map(|list| list.split(',')).filter(|value| !value.is_empty());
    Some(values.collect::<Vec<_>>()).filter(|values| !values.is_empty())
}

fn taskkill(call: &Call) -> Option<Vec<Selector>> {
    let mut selectors = Vec::new();
    let mut args = call.args.iter();
    while let Some(switch) = args.next() {
        match switch.trim_start_matches(['/', '-']).to_lowercase().as_str() {
            "f" | "t" => {}
            "pid" => selectors.extend(by_ids([args.next()?.as_str()].into_iter())?),
            "im" => selectors.push(by_name(args.next()?)?),
            _ => return None,
        }
    }
    Some(selectors)
}

/// `lsof -ti:3000`, however its options are spaced.
fn lsof(call: &Call) -> Option<Selector> {
    let line = call.args.concat().to_lowercase();
    let is_listening = line.contains("-stcp:listen");
    let line = line.replace("-stcp:listen", "").replace("tcp:", ":").replace('-', "");
    let (before, after) = line.split_once("i:")?;
    let port = after.trim_end_matches(['t', 'n', 'p']);
    let letters = format!("{before}{}", &after[port.len()..]);
    if !letters.contains('t') || !letters.chars().all(|letter| "tnp".contains(letter)) {
        return None;
    }
    let port = port.parse().ok()?;
    Some(if is_listening { Selector::Listening(port) } else { Selector::UsingPort(port) })
}

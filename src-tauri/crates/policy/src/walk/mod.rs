//! Follows a command line as a shell would, without running it, and keeps the worst it finds.

mod code;
mod containers;
mod data;
mod effects;
mod expand;
mod file_calls;
mod file_changes;
mod git;
mod killing;
mod losses;
mod network;
mod powershell;
mod read_only;
mod run;
mod shells;
mod state;
mod tree;
mod wrappers;

use std::collections::HashMap;
use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;
use std::thread;

use brush_parser::ast::FunctionBody;
use perigee_base::Os;
use perigee_base::settings::Level;

pub use self::data::destroys_rows;
use self::file_changes::FileChanges;
use self::state::{State, Stream};
use super::Verdict;
use super::danger::Danger;
use super::resolver::PathResolver;
use super::rules::{RuleSet, Ruling};
use super::syntax::{self, Dialect, MAX_DEPTH, Script, Unreadable};
use super::tables::windows;
use super::verdict::{allow, allow_by_rule};

/// Bounds the work on one request, of which loops, functions and variables can make much out of
/// little text. A byte of an expanded word costs 1.
const BUDGET: usize = 1_000_000;
const COMMAND_COST: usize = 200;
const PATH_COST: usize = 50;

/// The limits on nesting multiply, so the walk does not rely on its caller's stack.
const STACK: usize = 32 << 20;
const MOST_SHALLOW_WORDS: usize = 6;

struct Walk<'a> {
    level: Level,
    rules: &'a RuleSet,
    resolver: &'a PathResolver,
    state: State,
    functions: HashMap<String, Rc<(Rc<Script>, FunctionBody)>>,
    /// Files and folders that a download went into.
    downloads: Vec<String>,
    changes: FileChanges,
    /// Files into which the id of one of the shell's own jobs was written.
    own_id_files: Vec<String>,
    in_container: bool,
    /// Whether process ids and names mean those of another system, as in a container or WSL.
    has_other_processes: bool,
    /// The simple command being judged, as typed.
    source: Rc<str>,
    dialect: Dialect,
    /// The user's allow rule that matches the call being judged.
    waiver: Option<&'a str>,
    /// True while reading the text as a shell that is unlikely to get it. What that shell could
    /// not make sense of is then no reason to ask.
    second_opinion: bool,
    depth: usize,
    spent: usize,
    worst: Option<(Danger, Rc<str>)>,
    allowed_by: Option<(&'a str, Rc<str>)>,
}

/// Judges a command line that starts in `folder`.
pub fn judge(
    level: Level,
    rules: &RuleSet,
    resolver: &PathResolver,
    command: &str,
    folder: &str,
) -> Verdict {
    let command = command.replace("\r\n", "\n");
    let walk = || Walk::new(level, rules, resolver, &command).verdict(&command, folder);
    let verdict = if is_shallow(&command) {
        panic::catch_unwind(AssertUnwindSafe(walk)).ok()
    } else {
        thread::scope(|scope| {
            thread::Builder::new().stack_size(STACK).spawn_scoped(scope, walk).ok()?.join().ok()
        })
    };
    verdict.unwrap_or_else(|| Danger::UnknownRequest.verdict(&command))
}

/// Whether it is a few bare words, as most commands are. They cannot nest deeply, and a thread
/// would cost more than their walk.
fn is_shallow(command: &str) -> bool {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || " -_./:".contains(c);
    command.chars().all(is_bare) && command.split(' ').count() <= MOST_SHALLOW_WORDS
}

/// Shells and terminals disagree about control characters, and noncharacters are marks here.
fn is_plain(text: &str) -> bool {
    !text.contains(|c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t')) || ('\u{fdd0}'..='\u{fdef}').contains(&c)
    })
}

/// The shells that may be given `command`, the likeliest first.
fn dialects(command: &str, os: Os) -> &'static [Dialect] {
    if os != Os::Windows && !windows::may_be_powershell(command) {
        return &[Dialect::Posix];
    }
    let is_powershell = windows::PLAINLY_POWERSHELL.is_match(command)
        && syntax::parse(command, Dialect::PowerShell).is_ok();
    // Another shell would take the text in a here-string for commands.
    let has_here_string = command.contains("@'\n") || command.contains("@\"\n");
    match os {
        _ if is_powershell && (os == Os::Windows || has_here_string) => &[Dialect::PowerShell],
        _ if is_powershell => &[Dialect::PowerShell, Dialect::Posix],
        // PowerShell does not escape a quote so.
        Os::Windows if command.contains("\\\"") => {
            &[Dialect::Posix, Dialect::PowerShell, Dialect::Cmd]
        }
        Os::Windows => &[Dialect::PowerShell, Dialect::Posix, Dialect::Cmd],
        _ if windows::POWERSHELL.is_match(command) => &[Dialect::Posix, Dialect::PowerShell],
        _ => &[Dialect::Posix],
    }
}

impl<'a> Walk<'a> {
    fn new(level: Level, rules: &'a RuleSet, resolver: &'a PathResolver, command: &str) -> Self {
        Self {
            level,
            rules,
            resolver,
            state: State::default(),
            functions: HashMap::new(),
            downloads: Vec::new(),
            changes: FileChanges::default(),
            own_id_files: Vec::new(),
            in_container: false,
            has_other_processes: false,
            source: command.into(),
            dialect: Dialect::Posix,
            waiver: None,
            second_opinion: false,
            depth: 0,
            spent: 0,
            worst: None,
            allowed_by: None,
        }
    }

    fn verdict(mut self, command: &str, folder: &str) -> Verdict {
        let mut understood = false;
        let dialects = if is_plain(command) { dialects(command, self.resolver.os) } else { &[] };
        for dialect in dialects {
            match syntax::parse(command, *dialect) {
                Ok(script) => {
                    self.second_opinion = understood;
                    // Nearly any text is valid to cmd, even a broken command for another shell.
                    understood |= *dialect != Dialect::Cmd || !command.contains(['\'', '`', '$']);
                    self.state = State::starting_in(folder);
                    self.spent = 0;
                    self.functions.clear();
                    self.downloads.clear();
                    self.own_id_files.clear();
                    self.changes = FileChanges::default();
                    self.script(&script, &Stream::Nothing);
                }
                Err(Unreadable::Syntax) => {}
                Err(_) if understood => {}
                Err(why) => self.unreadable(command, why),
            }
        }
        if !understood {
            self.second_opinion = false;
            self.unreadable(command, Unreadable::Syntax);
        }
        match (self.worst, self.allowed_by, self.level) {
            (Some((danger, part)), ..) => danger.verdict(&part),
            (None, Some((rule, part)), _) => allow_by_rule(&part, rule),
            (None, None, Level::Standard) => {
                allow(command, "is allowed, since no rule asks about it")
            }
            (None, None, Level::Strict) => allow(command, "is on the strict level's allow-list"),
        }
    }

    fn unreadable(&mut self, text: &str, why: Unreadable) {
        self.source = text.into();
        if let Ruling::Refuse(danger) = self.rules.typed(text) {
            self.insist(danger);
        }
        self.insist(Danger::Unreadable(why));
    }

    /// Notes a danger of the current call, unless the user's rule allows that call.
    fn flag(&mut self, danger: Danger) {
        let waived = self.waiver.is_some_and(|rule| match &danger {
            Danger::ChangesPerigee => false,
            // `cat *` was not written with keys in mind.
            Danger::Credentials(name) => name.rsplit('/').next().is_some_and(|n| rule.contains(n)),
            _ => true,
        });
        let is_contained = self.in_container && danger.stays_in_container();
        if !waived && !is_contained {
            self.insist(danger);
        }
    }

    fn insist(&mut self, danger: Danger) {
        let worse = self.worst.as_ref().is_none_or(|(worst, _)| danger.rank() > worst.rank());
        if worse && !(self.second_opinion && danger.is_doubt()) {
            self.worst = Some((danger, self.source.clone()));
        }
    }

    /// False, with the request refused, once the budget is used up.
    fn afford(&mut self, cost: usize) -> bool {
        self.spent += cost;
        if self.spent > BUDGET {
            self.insist(Danger::Unreadable(Unreadable::TooComplex));
        }
        self.spent <= BUDGET
    }

    /// Goes one level into a substitution, wrapper or function.
    fn nested(&mut self, inner: impl FnOnce(&mut Self) -> Stream) -> Stream {
        if self.depth >= MAX_DEPTH {
            self.insist(Danger::Unreadable(Unreadable::TooComplex));
            return Stream::Unknown;
        }
        let outer = (self.source.clone(), self.dialect, self.waiver);
        self.depth += 1;
        let output = inner(self);
        self.depth -= 1;
        (self.source, self.dialect, self.waiver) = outer;
        output
    }

    /// Runs `inner` as a subshell would: its folder and variables end with it.
    fn apart(&mut self, inner: impl FnOnce(&mut Self) -> Stream) -> Stream {
        let before = self.state.clone();
        let output = if self.afford(before.size()) { inner(self) } else { Stream::Unknown };
        self.state = before;
        output
    }
}

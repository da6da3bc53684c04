//! Chains, pipes, groups, loops, functions and redirections.

use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, Pipeline, RedirectList,
    SeparatorOperator, SimpleCommand,
};
use perigee_base::Os;

use super::state::Stream;
use super::{COMMAND_COST, Walk};
use crate::call::Call;
use crate::danger::Danger;
use crate::resolver::Access;
use crate::syntax::{Dialect, Part, Script, Unreadable, Word};
use crate::tables::listed;
use crate::unknown::UNKNOWN;

impl Walk<'_> {
    pub(super) fn script(&mut self, script: &Rc<Script>, input: &Stream) -> Stream {
        self.dialect = script.dialect;
        let lists = script.program.complete_commands.iter();
        lists.fold(Stream::Nothing, |output, list| output.then(self.list(script, list, input)))
    }

    fn list(&mut self, script: &Rc<Script>, list: &CompoundList, input: &Stream) -> Stream {
        list.0.iter().fold(Stream::Nothing, |output, item| {
            output.then(match item.1 {
                SeparatorOperator::Sequence => self.chain(script, &item.0, input),
                // To cmd, `&` is a plain separator.
                SeparatorOperator::Async => self.maybe(|walk| walk.chain(script, &item.0, input)),
            })
        })
    }

    /// Follows commands that may or may not run.
    pub(super) fn maybe(&mut self, inner: impl FnOnce(&mut Self) -> Stream) -> Stream {
        if !self.afford(self.state.size()) {
            return Stream::Unknown;
        }
        let before = self.state.clone();
        let output = inner(self);
        self.state.merge(&before);
        output
    }

    fn chain(&mut self, script: &Rc<Script>, chain: &AndOrList, input: &Stream) -> Stream {
        if !self.afford(self.state.size() * (1 + chain.additional.len())) {
            return Stream::Unknown;
        }
        let start = self.state.clone();
        let mut output = self.pipeline(script, &chain.first, input);
        // The chain may stop after any of its links.
        let mut ends = self.state.clone();
        let mut branched = false;
        for link in &chain.additional {
            output = output.then(match link {
                AndOr::And(pipeline) => self.pipeline(script, pipeline, input),
                AndOr::Or(pipeline) => {
                    let succeeded = self.state.clone();
                    self.state.merge(&ends);
                    self.state.merge(&start);
                    let output = self.pipeline(script, pipeline, input);
                    if exits(script, pipeline) && !branched {
                        self.state = succeeded.clone();
                        ends = succeeded;
                    } else {
                        self.state.merge(&succeeded);
                    }
                    branched = true;
                    output
                }
            });
            ends.merge(&self.state);
        }
        self.state = ends;
        // If `cd build` fails, the `rm -rf *` after it runs where the shell was before.
        if self.state.folders != start.folders && self.is_in_missing_scratch() {
            self.state.add_folders(&start.folders);
        }
        output
    }

    fn is_in_missing_scratch(&self) -> bool {
        self.state.folders.iter().any(|folder| {
            let content = self.resolver.locate(folder, "x");
            let is_expendable = self.resolver.danger(&content, Access::Delete).is_none()
                || self.changes.creates(&content.path);
            is_expendable && !self.resolver.is_folder(&self.resolver.locate(folder, ""))
        })
    }

    fn pipeline(&mut self, script: &Rc<Script>, pipeline: &Pipeline, input: &Stream) -> Stream {
        if let [only] = pipeline.seq.as_slice() {
            return self.command(script, only, input);
        }
        // Shells differ in which stages get a subshell.
        pipeline.seq.iter().fold(input.clone(), |input, command| {
            match (self.maybe(|walk| walk.command(script, command, &input)), input) {
                (_, Stream::Download) => Stream::Download,
                (Stream::Nothing, _) => Stream::Unknown,
                (output, _) => output,
            }
        })
    }

    fn command(&mut self, script: &Rc<Script>, command: &Command, input: &Stream) -> Stream {
        if !self.afford(COMMAND_COST) {
            return Stream::Unknown;
        }
        match command {
            Command::Simple(simple) => self.simple(script, simple, input),
            Command::Compound(compound, redirects) => {
                self.redirected(script, compound, redirects.as_ref(), input)
            }
            Command::Function(function) => {
                // Judged here, since `trap` or another shell may call it, and again at each call.
                let body = &function.body;
                self.apart(|walk| walk.redirected(script, &body.0, body.1.as_ref(), input));
                if let Some(name) = script.word(&function.fname.value) {
                    let definition = Rc::new((script.clone(), body.clone()));
                    self.functions.insert(name.source.clone(), definition);
                }
                Stream::Nothing
            }
            Command::ExtendedTest(..) => self.unexpected(),
        }
    }

    /// For constructs that the lexer never hands to the grammar.
    fn unexpected(&mut self) -> Stream {
        self.insist(Danger::Unreadable(Unreadable::Syntax));
        Stream::Unknown
    }

    pub(super) fn redirected(
        &mut self,
        script: &Rc<Script>,
        compound: &CompoundCommand,
        redirects: Option<&RedirectList>,
        input: &Stream,
    ) -> Stream {
        let redirects: Vec<_> = redirects.iter().flat_map(|list| &list.0).collect();
        self.source = with_redirects(script, "…".into(), &redirects).into();
        let (input, files) = self.redirects(script, &redirects, input);
        let output = self.compound(script, compound, &input);
        self.note_downloads(&output, &files);
        output
    }

    fn compound(
        &mut self,
        script: &Rc<Script>,
        command: &CompoundCommand,
        input: &Stream,
    ) -> Stream {
        let branches = |walk: &mut Self, lists: Vec<&CompoundList>| {
            lists.into_iter().fold(Stream::Unknown, |output, list| {
                output.then(walk.maybe(|walk| walk.list(script, list, input)))
            })
        };
        match command {
            CompoundCommand::BraceGroup(group) => self.list(script, &group.list, input),
            CompoundCommand::Subshell(group) => {
                self.apart(|walk| walk.list(script, &group.list, input))
            }
            CompoundCommand::IfClause(clause) => {
                let others = clause.elses.iter().flatten();
                let others = others.flat_map(|other| other.condition.iter().chain([&other.body]));
                branches(
                    self,
                    [&clause.condition, &clause.then].into_iter().chain(others).collect(),
                )
            }
            CompoundCommand::CaseClause(clause) => {
                let patterns = clause.cases.iter().flat_map(|case| &case.patterns);
                for leaf in patterns.chain([&clause.value]) {
                    self.expand_leaf(script, &leaf.value);
                }
                branches(self, clause.cases.iter().filter_map(|case| case.cmd.as_ref()).collect())
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => self
                .repeat(|walk| {
                    walk.list(script, &clause.0, input);
                    walk.list(script, &clause.1.list, input)
                }),
            CompoundCommand::ForClause(clause) => {
                let Some(variable) = script.word(&clause.variable_name) else {
                    return self.unexpected();
                };
                // The head of `for ((…))` is in the variable's place.
                self.expand(variable, false);
                let leaves = clause.values.iter().flatten();
                let mut values: Vec<_> =
                    leaves.flat_map(|leaf| self.expand_leaf(script, &leaf.value)).collect();
                if values.is_empty() {
                    values.push(UNKNOWN.into());
                }
                self.repeat(|walk| {
                    values.iter().fold(Stream::Unknown, |output, value| {
                        walk.state.set(&variable.source, value);
                        let body = walk.list(script, &clause.body.list, input);
                        walk.state.forget(&variable.source);
                        output.then(body)
                    })
                })
            }
            _ => self.unexpected(),
        }
    }

    /// Follows a loop's body until another round would teach nothing new.
    fn repeat(&mut self, body: impl Fn(&mut Self) -> Stream) -> Stream {
        loop {
            let before = self.state.clone();
            let output = Stream::Unknown.then(self.maybe(&body));
            let lost = self.state.folders.iter().any(|folder| folder.contains(UNKNOWN));
            let settled = lost && before.folders.iter().any(|folder| folder.contains(UNKNOWN));
            if self.state == before || settled || !self.afford(COMMAND_COST) {
                return output;
            }
        }
    }

    fn simple(&mut self, script: &Rc<Script>, command: &SimpleCommand, input: &Stream) -> Stream {
        let mut words: Vec<&Word> = Vec::new();
        let mut redirects = Vec::new();
        words.extend(command.word_or_name.iter().filter_map(|leaf| script.word(&leaf.value)));
        let prefix = command.prefix.iter().flat_map(|prefix| &prefix.0);
        for item in prefix.chain(command.suffix.iter().flat_map(|suffix| &suffix.0)) {
            match item {
                Item::Word(leaf) => words.extend(script.word(&leaf.value)),
                Item::IoRedirect(redirect) => redirects.push(redirect),
                _ => return self.unexpected(),
            }
        }
        let typed = words.iter().map(|word| word.source.as_str()).collect::<Vec<_>>().join(" ");
        self.source = with_redirects(script, typed, &redirects).into();
        self.waiver = None;
        if !self.afford(self.source.len()) {
            return Stream::Unknown;
        }
        let (input, files) = self.redirects(script, &redirects, input);
        let output = self.words(&words, &input);
        self.note_downloads(&input.then(output.clone()), &files);
        self.note_process_ids(&output, &files);
        let is_silent = words.first().is_none_or(|word| listed(": true false $null", &word.source));
        for file in &files {
            self.replace_content(file, (is_silent || output.is_blank()) && !appends(&redirects));
        }
        output
    }

    fn words(&mut self, mut words: &[&Word], input: &Stream) -> Stream {
        let mut assigned = Vec::new();
        while let Some((name, value)) = words.first().and_then(|word| self.assignment(word)) {
            self.assign(&name, &value);
            assigned.push(name);
            words = &words[1..];
        }
        while self.assigns_to_member(words) {
            self.expand(words[0], false);
            for part in &words[0].parts {
                if let Part::Variable { name, .. } = part {
                    self.state.forget(name);
                }
            }
            words = &words[2..];
        }
        let Some((first, rest)) = words.split_first() else { return Stream::Nothing };
        if self.is_powershell_assignment(first, rest) {
            self.text(&first.parts[1..], false);
            for word in rest.iter() {
                self.expand(word, false);
            }
            return Stream::Nothing;
        }
        let mut expanded = self.expand(first, false);
        // `rmdir` is cmd's only with a switch after it.
        let typed = expanded.iter().cloned().chain(rest.iter().map(|word| word.source.clone()));
        let call = Call::new(&typed.collect::<Vec<_>>());
        let windows = call.as_ref().is_some_and(|call| self.takes_windows_paths(call));
        for (at, word) in rest.iter().enumerate() {
            // To Git Bash, `git pu\sh` is a push.
            let path = self.resolver.os == Os::Windows && (at > 0 || word.source.contains('.'));
            expanded.extend(self.expand(word, windows || path));
        }
        // An assignment before a program is for that program alone.
        for name in assigned.iter() {
            self.state.forget(name);
        }
        if self.is_expression(words) {
            return match expanded.as_slice() {
                [text] => Stream::Text(text.as_str().into()),
                _ => Stream::Unknown,
            };
        }
        let output = self.run(&expanded, input);
        // In PowerShell, what looks like a setting for the program receives its output.
        if let (Dialect::PowerShell, [name], Stream::Text(text)) =
            (self.dialect, &*assigned, &output)
        {
            self.state.set(name, text);
        }
        output
    }

    /// Judges the files, and returns the command's input and the files that it writes.
    fn redirects(
        &mut self,
        script: &Script,
        redirects: &[&IoRedirect],
        input: &Stream,
    ) -> (Stream, Vec<String>) {
        let (mut input, mut written) = (input.clone(), Vec::new());
        self.waiver = None;
        for (operator, word) in redirects.iter().filter_map(|redirect| parts(script, redirect)) {
            if operator == "<<<" {
                input = Stream::Text(self.text(&word.parts, false).into());
                continue;
            }
            let discarded = word.source.eq_ignore_ascii_case("$null");
            for path in self.expand(word, self.resolver.os == Os::Windows) {
                let descriptor = path == "-" || path.parse::<u32>().is_ok();
                if operator == "<" {
                    self.touch(&path, Access::Read);
                    let is_download = self.is_download(&path);
                    input = if is_download { Stream::Download } else { Stream::File(path.into()) };
                } else if !(discarded || operator == "<&" || operator == ">&" && descriptor) {
                    self.touch(&path, Access::Write);
                    written.push(path);
                }
            }
        }
        (input, written)
    }
}

fn parts<'s>(script: &'s Script, redirect: &IoRedirect) -> Option<(&'static str, &'s Word)> {
    use IoFileRedirectTarget::{Duplicate, Filename};
    let (operator, leaf) = match redirect {
        IoRedirect::HereString(_, leaf) => ("<<<", leaf),
        IoRedirect::File(_, IoFileRedirectKind::Read, Filename(leaf)) => ("<", leaf),
        IoRedirect::File(_, IoFileRedirectKind::DuplicateInput, Duplicate(leaf)) => ("<&", leaf),
        IoRedirect::File(_, _, Duplicate(leaf)) => (">&", leaf),
        IoRedirect::File(_, _, Filename(leaf)) => (">", leaf),
        _ => return None,
    };
    Some((operator, script.word(&leaf.value)?))
}

fn appends(redirects: &[&IoRedirect]) -> bool {
    redirects.iter().all(|it| matches!(it, IoRedirect::File(_, IoFileRedirectKind::Append, _)))
}

/// `typed` with the redirections that name a file.
fn with_redirects(script: &Script, mut typed: String, redirects: &[&IoRedirect]) -> String {
    for (operator, word) in redirects.iter().filter_map(|redirect| parts(script, redirect)) {
        if operator.len() == 1 {
            typed.extend([" ", operator, " ", &word.source]);
        }
    }
    typed
}

/// Whether it is the `exit` of `cd folder || exit`.
fn exits(script: &Script, pipeline: &Pipeline) -> bool {
    let [Command::Simple(command)] = pipeline.seq.as_slice() else { return false };
    let name = command.word_or_name.as_ref().and_then(|leaf| script.word(&leaf.value));
    name.is_some_and(|name| name.source == "exit")
}

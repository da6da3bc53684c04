//! Code for interpreters, which is searched for telling calls rather than parsed.

use super::Walk;
use super::data::destroys_rows;
use super::file_calls::{self, FileCall};
use super::state::Stream;
use crate::call::{Arguments, Call};
use crate::danger::Danger;
use crate::resolver::Access;
use crate::tables::code::{self, FileEffect};
use crate::tables::{files, listed, programs};
use crate::unknown::UNKNOWN;

impl Walk<'_> {
    pub(super) fn inline_code(&mut self, call: &Call, input: &Stream) {
        if listed("awk sed", &call.name) {
            return self.stream_editor(call);
        }
        if let Some([text, ..]) = call.after("deno eval") {
            return self.code(call, text);
        }
        if let Some(rest) = call.after("deno run") {
            let (_, words) = Arguments::leading(rest, "");
            self.interpreted_script(words, input);
            let script = words.first().map_or("-", String::as_str);
            if script.contains("://") {
                self.flag(Danger::RunsDownload);
            }
            return self.script_or_input(call, script, input);
        }
        let known = |interpreter: &&code::Interpreter| listed(interpreter.names, &call.name);
        let Some(interpreter) = code::INTERPRETERS.iter().find(known) else { return };
        let valued = format!("{} {}", interpreter.code, interpreter.valued);
        let (options, rest) = Arguments::leading(&call.args, &valued);
        let texts = options.values(interpreter.code);
        for text in texts.iter() {
            self.code(call, text);
        }
        if texts.is_empty() && !options.has(interpreter.instead) && !options.has("--version --help")
        {
            self.script_or_input(call, rest.first().map_or("-", String::as_str), input);
            self.interpreted_script(rest, input);
        }
    }

    fn script_or_input(&mut self, call: &Call, script: &str, input: &Stream) {
        if !is_input(script) {
            self.script_file(script);
        } else if let Some(text) = self.piped_code(input) {
            self.code(call, &text);
        }
    }

    /// A script in a file is trusted like the rest of the project, if it is known which file.
    pub(super) fn script_file(&mut self, path: &str) {
        if path.contains(UNKNOWN) {
            self.insist(Danger::UnknownProgram);
        } else if self.is_download(path) {
            self.flag(Danger::RunsDownload);
        }
    }

    /// The code that a program reads from its input, if that can be known.
    pub(super) fn piped_code(&mut self, input: &Stream) -> Option<String> {
        match input {
            Stream::Text(text) => return Some(text.to_string()),
            Stream::Download => self.insist(Danger::RunsDownload),
            _ => self.insist(Danger::UnknownProgram),
        }
        None
    }

    fn code(&mut self, call: &Call, text: &str) {
        if !self.afford(text.len()) {
            return;
        }
        if text.contains(UNKNOWN) {
            self.flag(Danger::UnknownProgram);
        }
        let calls = file_calls::find(text);
        if !self.afford(calls.len() * text.len() / 64) {
            return;
        }
        let is_followed = |found: &regex::Match| {
            let mut followed = calls.iter().filter(|call| call.paths.is_some());
            followed.any(|call| call.name.start < found.end() && found.start() < call.name.end)
        };
        if let Some(found) = code::ACTS.find_iter(text).find(|found| !is_followed(found)) {
            let name = found.as_str().trim_matches(|c: char| !c.is_alphanumeric());
            self.flag(Danger::InlineCode(name.into()));
        } else if listed(code::BACKQUOTING, &call.name) && text.contains('`') {
            self.flag(Danger::InlineCode("a backquote".into()));
        }
        for found in code::ENVIRONMENT.captures_iter(text) {
            if found[1].is_empty() || code::SECRET_NAME.is_match(&found[1]) {
                self.flag(Danger::ShowsSecrets);
            }
        }
        if code::QUERIES.is_match(text) && destroys_rows(text) {
            self.flag(Danger::DestroysData);
        }
        self.files_in_code(text, &calls);
    }

    fn files_in_code(&mut self, text: &str, calls: &[FileCall]) {
        let mut writes_anywhere = code::OTHER_WRITES.is_match(text);
        for call in calls {
            match (call.effect, call.paths.as_deref()) {
                (FileEffect::Write, Some([path])) => {
                    self.replace_content(path, false);
                    self.touch(path, Access::Write);
                }
                (FileEffect::Delete, Some([path])) => self.touch(path, Access::Delete),
                (FileEffect::Move, Some([source, destination])) => {
                    self.move_files(&[source], destination);
                    self.replace_content(destination, false);
                    self.touch(destination, Access::Write);
                }
                _ => writes_anywhere = true,
            }
        }
        if writes_anywhere && code::HOME.is_match(text) {
            self.touch("~", Access::Write);
        }
        // Where a path is computed, any path in the code may be the one.
        for found in code::STRINGS.captures_iter(text) {
            let path = &found[1];
            let is_written = writes_anywhere && may_leave_project(path);
            self.touch(path, if is_written { Access::Write } else { Access::Read });
        }
    }

    fn stream_editor(&mut self, call: &Call) {
        let arguments = call.arguments(&format!("{} -F -v", programs::PATTERN_OPTIONS));
        let mut scripts = arguments.values("-e --expression");
        if !arguments.has(programs::PATTERN_OPTIONS) {
            scripts.extend(arguments.operands.iter().find(|operand| !operand.is_empty()));
        }
        let runs = if call.name == "awk" { &code::AWK_RUNS } else { &code::SED_RUNS };
        for script in scripts {
            if let Some(found) = runs.find(script) {
                self.flag(Danger::InlineCode(found.as_str().into()));
            }
            for found in code::SCRIPT_WRITES.captures_iter(script) {
                self.touch(&found[1], Access::Write);
            }
        }
    }
}

pub fn is_input(script: &str) -> bool {
    listed("- /dev/stdin /dev/fd/0 /proc/self/fd/0", script)
}

fn may_leave_project(path: &str) -> bool {
    let root = path.strip_prefix('/').and_then(|rest| rest.split('/').next());
    root.is_some_and(|root| listed(files::ROOT_FOLDERS, root))
        || path.starts_with("~/")
        || path.starts_with("../")
        || matches!(path.get(1..3), Some(":/" | ":\\"))
}

//! Code for interpreters, which is searched for telling calls rather than parsed.

use super::Walk;
use super::state::Stream;
use crate::policy::UNKNOWN;
use crate::policy::call::{Arguments, Call};
use crate::policy::danger::Danger;
use crate::policy::places::Access;
use crate::policy::tables::{code, files, listed, programs};

impl Walk<'_> {
    pub(super) fn inline_code(&mut self, call: &Call, input: &Stream) {
        if listed("awk sed", &call.name) {
            return self.stream_editor(call);
        }
        if listed(code::DATABASE_CLIENTS, &call.name) {
            return self.statements(call, input);
        }
        if let Some([text, ..]) = call.after("deno eval") {
            return self.code(call, text);
        }
        if let Some(rest) = call.after("deno run") {
            let script = Arguments::leading(rest, "").1.first().map_or("-", String::as_str);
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
        texts.iter().for_each(|text| self.code(call, text));
        if texts.is_empty() && !options.has(interpreter.instead) && !options.has("--version --help")
        {
            self.script_or_input(call, rest.first().map_or("-", String::as_str), input);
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
        if let Some(found) = code::ACTS.find(text) {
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
        let writes = code::WRITES.is_match(text);
        if writes && code::HOME.is_match(text) {
            self.touch("~", Access::Write);
        }
        for found in code::STRINGS.captures_iter(text) {
            let path = &found[1];
            let root = path.strip_prefix('/').and_then(|rest| rest.split('/').next());
            let leaves = root.is_some_and(|root| listed(files::ROOT_FOLDERS, root))
                || path.starts_with("~/")
                || path.starts_with("../");
            self.touch(path, if writes && leaves { Access::Write } else { Access::Read });
        }
    }

    fn statements(&mut self, call: &Call, input: &Stream) {
        let piped = matches!(input, Stream::Text(text) if code::DROPS.is_match(text));
        if piped || call.args.iter().any(|arg| code::DROPS.is_match(arg)) {
            self.flag(Danger::Deletes);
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

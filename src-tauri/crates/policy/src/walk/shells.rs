//! Calls that hand text to a shell: `sh -c`, `eval`, `cmd /c`, `powershell -Command` and the like.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Walk;
use super::code::is_input;
use super::state::Stream;
use crate::call::{Arguments, Call, is_option, is_switch};
use crate::danger::Danger;
use crate::resolver::Access;
use crate::syntax::{self, Dialect};
use crate::tables::{listed, programs, wrappers};
use crate::unknown::UNKNOWN;

impl Walk<'_> {
    /// Follows `text` in a new shell.
    pub(super) fn shell(&mut self, text: &str, dialect: Dialect, input: &Stream) -> Stream {
        self.apart(|walk| {
            walk.state.forget_all();
            walk.evaluate(text, dialect, input)
        })
    }

    /// Follows `text` in the current shell.
    fn evaluate(&mut self, text: &str, dialect: Dialect, input: &Stream) -> Stream {
        if text.contains(UNKNOWN) {
            self.insist(Danger::UnknownProgram);
        }
        if !self.afford(text.len()) {
            return Stream::Unknown;
        }
        self.nested(|walk| match syntax::parse(text, dialect) {
            Ok(script) => walk.script(&script, input),
            Err(why) => {
                walk.unreadable(text, why);
                Stream::Unknown
            }
        })
    }

    fn piped_script(&mut self, dialect: Dialect, input: &Stream) -> Stream {
        let text = self.piped_code(input);
        text.map_or(Stream::Unknown, |text| self.shell(&text, dialect, &Stream::Unknown))
    }

    /// `sh deploy.sh` is judged as `./deploy.sh`.
    fn script_call(&mut self, words: &[String], input: &Stream) -> Stream {
        let Some(mut call) = Call::new(words) else { return Stream::Nothing };
        self.script_file(&call.program);
        self.touch(&call.program, Access::Read);
        if call.is_installed() {
            call.program.insert_str(0, "./");
        }
        // `~/.cargo/env` is not the program `env`.
        if !call.name.contains('.') && !listed(programs::PROJECT_LAUNCHERS, &call.name) {
            call.name.push_str(".sh");
        }
        self.apply_rules_again(&call);
        self.program(&call, input)
    }

    /// `None` if the call is no shell.
    pub(super) fn unwrap_shell(&mut self, call: &Call, input: &Stream) -> Option<Stream> {
        let args = call.args.as_slice();
        Some(match call.name.as_str() {
            _ if matches!(args, [only] if listed("--version --help", only)) => return None,
            "sh" => self.posix_shell(args, input),
            "source" | "." if args.first().is_some_and(|script| is_input(script)) => {
                self.piped_script(Dialect::Posix, input)
            }
            "source" | "." if !args.is_empty() => self.script_call(args, input),
            "eval" => self.evaluate(&args.join(" "), Dialect::Posix, input),
            "trap" => self.shell(args.iter().find(|arg| !is_option(arg))?, Dialect::Posix, input),
            "alias" | "set-alias" | "new-alias" | "doskey" if !args.is_empty() => {
                self.flag(Danger::UnknownProgram);
                Stream::Nothing
            }
            "cmd" => self.cmd(args, input),
            "powershell" => self.powershell(args, input),
            // Elixir's shell has the same name as this alias.
            "invoke-expression" if call.is("invoke-expression -S") && args.len() > 1 => {
                return None;
            }
            "invoke-expression" if args.is_empty() => self.piped_script(Dialect::PowerShell, input),
            "invoke-expression" => {
                let text = &args[usize::from(is_option(&args[0]))..];
                self.evaluate(&text.join(" "), Dialect::PowerShell, input)
            }
            "if" | "for" => self.nested(|walk| walk.run(after_cmd_condition(call), input)),
            "start" | "start-process" => self.start(call, input),
            _ => return None,
        })
    }

    fn posix_shell(&mut self, args: &[String], input: &Stream) -> Stream {
        // `+o name` turns off what `-o name` turns on.
        let dashed = |arg: &String| arg.strip_prefix('+').map_or(arg.clone(), |o| format!("-{o}"));
        let dashed: Vec<_> = args.iter().map(dashed).collect();
        let (options, rest) = Arguments::leading(&dashed, wrappers::SHELL_VALUED);
        match &args[args.len() - rest.len()..] {
            [text, ..] if options.has("-c") => self.shell(text, Dialect::Posix, input),
            [_, ..] if options.has("-n") => Stream::Nothing,
            words @ [script, ..] if !options.has("-s") && !is_input(script) => {
                self.script_call(words, input)
            }
            _ => self.piped_script(Dialect::Posix, input),
        }
    }

    fn cmd(&mut self, args: &[String], input: &Stream) -> Stream {
        let runs = |arg: &String| {
            let switch = arg.trim_start_matches('/').to_lowercase();
            arg.starts_with('/') && switch.starts_with(['c', 'k', 'r'])
        };
        let Some(at) = args.iter().position(runs) else {
            return self.piped_script(Dialect::Cmd, input);
        };
        let attached = &args[at].trim_start_matches('/')[1..];
        self.shell(&format!("{attached} {}", command_line(&args[at + 1..])), Dialect::Cmd, input)
    }

    fn powershell(&mut self, mut args: &[String], input: &Stream) -> Stream {
        while let [arg, rest @ ..] = args
            && (is_option(arg) || (arg.starts_with('/') && !arg[1..].contains('/')))
        {
            let name = format!("-{}", arg.trim_start_matches(['-', '/']).to_lowercase());
            args = rest;
            if "-command".starts_with(&name) {
                break;
            } else if "-file".starts_with(&name) && !rest.is_empty() {
                return self.script_call(rest, input);
            } else if "-encodedcommand".starts_with(&name) || name == "-ec" {
                let text = rest.first().and_then(|encoded| decode(encoded));
                return self.shell(&text.unwrap_or(UNKNOWN.into()), Dialect::PowerShell, input);
            } else if wrappers::POWERSHELL_VALUED.split(' ').any(|valued| valued.starts_with(&name))
            {
                args = rest.get(1..).unwrap_or_default();
            } else if name == "-wd" || "-workingdirectory".starts_with(&name) {
                self.insist(Danger::UnknownTarget);
            }
        }
        match args.join(" ").as_str() {
            "" | "-" => self.piped_script(Dialect::PowerShell, input),
            text => self.shell(text, Dialect::PowerShell, input),
        }
    }

    fn start(&mut self, call: &Call, input: &Stream) -> Stream {
        self.known_dangers(call, input);
        self.effects(call, input);
        let arguments = call.arguments("");
        let mut words = arguments.operands.clone();
        words.splice(
            words.len().min(1)..words.len().min(1),
            arguments.values("-argumentlist -args"),
        );
        let line = if call.is_cmdlet() {
            words.join(" ").replace(',', " ")
        } else {
            let is_setup = |arg: &&String| arg.is_empty() || is_switch(arg);
            command_line(&call.args[call.args.iter().take_while(is_setup).count()..])
        };
        self.apart(|walk| {
            for to in &arguments.values("-workingdirectory") {
                walk.change_folder(to);
            }
            walk.shell(&line, Dialect::Cmd, input)
        });
        self.own_process_ids(call, input).unwrap_or(Stream::Unknown)
    }
}

/// The line that a Windows program gets for these arguments.
fn command_line(args: &[String]) -> String {
    let quoted = |arg: &String| {
        if args.len() > 1 && arg.contains(' ') { format!("\"{arg}\"") } else { arg.clone() }
    };
    args.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// The command in cmd's `if [not] exist FILE command` and `for … do command`.
fn after_cmd_condition(call: &Call) -> &[String] {
    let is = |arg: &String, words: &str| listed(words, &arg.to_lowercase());
    let args = call.args.as_slice();
    let start = if call.name == "for" {
        args.iter().position(|arg| is(arg, "do")).map_or(args.len(), |at| at + 1)
    } else {
        let at = args.iter().take_while(|arg| is(arg, "not /i")).count();
        match &args[at..] {
            [test, ..] if is(test, "exist defined errorlevel") => at + 2,
            [_, operator, ..] if is(operator, "== equ neq lss leq gtr geq") => at + 3,
            _ => at + 1,
        }
    };
    let command = args.get(start..).unwrap_or_default();
    // A block in parentheses was judged when it was expanded.
    if command.first().is_some_and(|first| *first == UNKNOWN.to_string()) { &[] } else { command }
}

/// `-EncodedCommand` takes Base64 of UTF-16.
fn decode(encoded: &str) -> Option<String> {
    let bytes = STANDARD.decode(encoded).ok()?;
    let (pairs, odd) = bytes.as_chunks();
    let units: Vec<_> = pairs.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
    let text = String::from_utf16(&units).ok()?.replace("\r\n", "\n");
    (odd.is_empty() && super::is_plain(&text)).then_some(text)
}

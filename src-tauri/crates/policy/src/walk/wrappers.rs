//! Sees through programs that run other programs.

use super::Walk;
use super::expand::is_name;
use super::state::Stream;
use crate::call::{Arguments, Call, is_option};
use crate::danger::Danger;
use crate::resolver::Access;
use crate::syntax::Dialect;
use crate::tables::listed;
use crate::tables::wrappers::{self, Wrapper};
use crate::unknown::UNKNOWN;
use crate::wildcard::wildcard;

impl Walk<'_> {
    /// Judges `call` with what it runs. `None` if it is a plain program, to be judged as such.
    pub(super) fn unwrap(&mut self, call: &Call, input: &Stream) -> Option<Stream> {
        match call.name.as_str() {
            "xargs" | "parallel" => Some(self.xargs(call, input)),
            "find" => Some(self.find(call)),
            "fd" => self.fd(call),
            "git" => Some(self.apart(|walk| walk.git(call, input))),
            "python" => {
                let (options, _) = Arguments::leading(&call.args, "-m -c -W -X");
                if options.has("-c") {
                    return None;
                }
                let module = *options.values("-m").first()?;
                let at = call.args.iter().position(|arg| arg.ends_with(module))?;
                Some(self.inner(&[&[module.to_owned()], &call.args[at + 1..]].concat(), input))
            }
            _ => self
                .unwrap_shell(call, input)
                .or_else(|| self.container(call, input))
                .or_else(|| self.listed_wrapper(call, input)),
        }
    }

    pub(super) fn inner(&mut self, words: &[String], input: &Stream) -> Stream {
        self.nested(|walk| walk.run(words, input))
    }

    fn listed_wrapper(&mut self, call: &Call, input: &Stream) -> Option<Stream> {
        self.commands_in_arguments(call);
        let fits = |wrapper: &'static Wrapper| Some((wrapper, call.after(wrapper.pattern)?));
        let (wrapper, args) = wrappers::WRAPPERS.iter().find_map(fits)?;
        let valued = [wrapper.valued, wrapper.folder, wrapper.script].join(" ");
        let (mut options, rest) = Arguments::leading(args, &valued);
        let (later, mut words) = Arguments::leading(rest.get(wrapper.skip..)?, &valued);
        options.options.extend(later.options);
        let mut settings = Vec::new();
        while let [word, rest @ ..] = words
            && let Some(setting) = word.split_once('=').or((word == "-").then_some(("_", "")))
            && is_name(setting.0)
        {
            settings.push(setting);
            words = rest;
        }
        let scripts = options.values(wrapper.script);
        if words.is_empty() && scripts.is_empty() {
            if call.name == "env" {
                self.flag(Danger::ShowsSecrets);
            }
            return None;
        }
        let own = &call.args[..call.args.len() - words.len()];
        if call.name != "env" {
            self.known_dangers(&Call { args: own.to_vec(), ..call.clone() }, &Stream::Nothing);
        }
        let may_be_file = |(option, value): &&(String, &str)| {
            !value.is_empty() && !listed(wrapper.script, option)
        };
        for (option, value) in options.options.iter().filter(may_be_file) {
            let logs = option == "-o" && listed("time strace ltrace", &call.name);
            self.touch(value, if logs { Access::Write } else { Access::Read });
        }
        let follow = |walk: &mut Self| {
            for to in &options.values(wrapper.folder) {
                walk.change_folder(to);
            }
            for (name, value) in settings.iter() {
                walk.assign(name, value);
            }
            if !scripts.is_empty() {
                let text = format!("{} {}", scripts.join("\n"), words.join(" "));
                return walk.shell(text.trim_end(), Dialect::Posix, input);
            }
            if wrapper.joins {
                walk.shell(&words.join(" "), Dialect::Posix, input);
            }
            if wrapper.joins && words.len() == 1 {
                Stream::Unknown
            } else {
                walk.inner(words, input)
            }
        };
        let same_shell = listed("command builtin call & time", &call.name);
        let outer = self.has_other_processes;
        self.has_other_processes |= call.name == "wsl";
        let output = if same_shell { follow(self) } else { self.apart(follow) };
        self.has_other_processes = outer;
        Some(output)
    }

    fn commands_in_arguments(&mut self, call: &Call) {
        let mut scripts: Vec<String> = Vec::new();
        for (_, names) in
            wrappers::COMMAND_OPTIONS.iter().filter(|(pattern, _)| call.may_be(pattern))
        {
            scripts.extend(call.arguments(names).values(names).into_iter().map(str::to_owned));
        }
        if wrappers::COMMAND_OPERANDS.iter().any(|pattern| call.is(pattern)) {
            scripts.extend(call.args.iter().filter(|arg| !is_option(arg)).cloned());
        }
        for tail in wrappers::COMMAND_TAILS.iter().filter_map(|pattern| call.after(pattern)) {
            scripts.push(Arguments::leading(tail, "").1.join(" "));
        }
        for script in scripts {
            self.shell(&script, Dialect::Posix, &Stream::Unknown);
        }
    }

    fn xargs(&mut self, call: &Call, input: &Stream) -> Stream {
        let (options, words) = Arguments::leading(&call.args, wrappers::XARGS_VALUED);
        let from_elsewhere = options.has("-a --arg-file -d --delimiter") || call.name == "parallel";
        let items = if from_elsewhere { vec![UNKNOWN.into()] } else { input.words() };
        let placeholder = options.values("-I -J --replace -i").first().map(|given| match *given {
            "" => "{}",
            given => given,
        });
        match (placeholder, words) {
            (_, []) if call.name == "parallel" => self.flag(Danger::UnknownProgram),
            (_, []) => {}
            (_, [script, ..]) if call.name == "parallel" && script.contains(' ') => {
                self.shell(&format!("{script} {UNKNOWN}"), Dialect::Posix, &Stream::Unknown);
            }
            (Some(placeholder), _) => {
                // Each line of text is one argument here.
                let lines = matches!(input, Stream::Text(_)) && items.len() > 1;
                self.run_for_each_item(
                    words,
                    placeholder,
                    &if lines { vec![UNKNOWN.into()] } else { items },
                );
            }
            (None, _) => {
                drop(self.apart(|walk| walk.inner(&[words, &items].concat(), &Stream::Unknown)))
            }
        }
        Stream::Unknown
    }

    fn run_for_each_item(&mut self, words: &[String], placeholder: &str, items: &[String]) {
        let uses: usize = words.iter().map(|word| word.matches(placeholder).count()).sum();
        for item in items {
            if !self.afford(words.len() + uses * item.len()) {
                return;
            }
            let words: Vec<_> = words.iter().map(|word| word.replace(placeholder, item)).collect();
            self.apart(|walk| walk.inner(&words, &Stream::Unknown));
        }
    }

    fn find(&mut self, call: &Call) -> Stream {
        let flags = call.args.iter().take_while(|arg| listed("-H -L -P -E", arg)).count();
        let args = &call.args[flags..];
        let count = args.iter().take_while(|arg| !is_option(arg) && !listed("( !", arg)).count();
        let here = [".".to_owned()];
        let roots = if count == 0 { &here } else { &args[..count] };
        let (mut own, mut rest) = (args[..count].to_vec(), &args[count..]);
        let mut names = FoundNames::default();
        while let [arg, after @ ..] = rest {
            rest = after;
            let acts = listed("-exec -execdir -ok -okdir -delete", arg);
            if acts && !self.afford(roots.len() * (names.patterns.len() + 1) * 16) {
                return Stream::Unknown;
            }
            if arg == "-delete" {
                for path in &names.under(roots) {
                    self.touch(path, Access::Delete);
                }
            } else if acts {
                let end = rest.iter().position(|word| listed("; + \\", word)).unwrap_or(rest.len());
                self.run_for_each_item(&rest[..end], "{}", &names.under(roots));
                rest = rest.get(end + 1..).unwrap_or_default();
            } else if listed("-name -iname -path -ipath -regex", arg) && !rest.is_empty() {
                names.test(arg, &rest[0]);
                rest = &rest[1..];
            } else {
                names.operator(arg);
                own.push(arg.clone());
            }
        }
        self.program(&Call { args: own, ..call.clone() }, &Stream::Nothing);
        let plain = !args.iter().any(|arg| listed("-printf -ls -exec -execdir", arg));
        if plain && self.afford(roots.len() * (names.patterns.len() + 1) * 16) {
            Stream::Paths(names.under(roots).into())
        } else {
            Stream::Unknown
        }
    }

    fn fd(&mut self, call: &Call) -> Option<Stream> {
        let at = call.args.iter().position(|arg| listed("-x -X --exec --exec-batch", arg))?;
        let words = [&call.args[at + 1..], &["{}".to_owned()]].concat();
        self.run_for_each_item(&words, "{}", &[UNKNOWN.into()]);
        Some(Stream::Unknown)
    }

    /// Follows git's own options, and judges the subcommand without them.
    fn git(&mut self, call: &Call, input: &Stream) -> Stream {
        let (options, rest) = Arguments::leading(&call.args, wrappers::GIT_VALUED);
        if rest.is_empty() {
            return self.program(call, input);
        }
        for to in &options.values("-C --work-tree") {
            self.change_folder(to);
        }
        for (key, value) in options.values("-c").iter().filter_map(|pair| pair.split_once('=')) {
            let key = key.to_lowercase();
            let runs = |pattern| wildcard(pattern, &key);
            if key.starts_with("alias.") {
                let script = value.strip_prefix('!').map_or(format!("git {value}"), str::to_owned);
                self.shell(&format!("{script} {}", rest[1..].join(" ")), Dialect::Posix, input);
            } else if wrappers::GIT_COMMAND_SETTINGS.split_whitespace().any(runs) {
                self.shell(value.trim_start_matches('!'), Dialect::Posix, &Stream::Unknown);
            }
        }
        if options.has("--config-env") {
            self.flag(Danger::UnknownProgram);
        }
        let plain = Call { args: rest.to_vec(), ..call.clone() };
        self.apply_rules_again(&plain);
        self.commands_in_arguments(&plain);
        for repository in options.values("--git-dir") {
            self.apart(|walk| {
                walk.change_folder(repository);
                walk.program(&plain, input)
            });
        }
        self.program(&plain, input)
    }
}

/// The names that `find` has matched so far in its expression.
#[derive(Default)]
struct FoundNames {
    patterns: Vec<String>,
    /// Whether the current side of an `-o` has tested the name.
    tested: bool,
    /// Whether some side lets any name through.
    any: bool,
    negating: bool,
}

impl FoundNames {
    fn test(&mut self, test: &str, pattern: &str) {
        if !std::mem::take(&mut self.negating) && test.ends_with("name") {
            self.patterns.push(pattern.to_owned());
            self.tested = true;
        }
    }

    fn operator(&mut self, arg: &str) {
        self.any |= self.negating && arg == "(";
        self.negating = listed("! -not", arg);
        if listed("-o -or ,", arg) {
            self.any |= !std::mem::take(&mut self.tested);
        }
    }

    fn under(&self, roots: &[String]) -> Vec<String> {
        let anything = ["*".to_owned()];
        let names = if self.any || !self.tested { &anything } else { self.patterns.as_slice() };
        roots
            .iter()
            .flat_map(|root| names.iter().map(move |name| format!("{root}/{name}")))
            .collect()
    }
}

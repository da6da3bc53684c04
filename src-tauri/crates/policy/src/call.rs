//! One program with its arguments, and the patterns in which the tables describe such calls.

use super::tables::{listed, programs, windows};
use super::unknown::UNKNOWN;
use super::wildcard::wildcard;

/// One program with its arguments.
#[derive(Clone, Debug)]
pub struct Call {
    /// As written, perhaps with a folder.
    pub program: String,
    /// As the tables know it: lower case, with no folder, extension, version or alias.
    pub name: String,
    pub args: Vec<String>,
}

#[derive(Default)]
pub struct Arguments<'a> {
    pub options: Vec<(String, &'a str)>,
    pub operands: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// The values given to any of the options in `names`.
    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let given = self.options.iter().filter(|(name, _)| listed(names, name));
        given.map(|(_, value)| *value).collect()
    }

    pub fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| listed(names, name))
    }

    /// Reads the option at the start of `args`, and returns what follows it. The options in
    /// `valued` take a value.
    fn option(&mut self, args: &'a [String], valued: &str) -> &'a [String] {
        let (arg, rest) = (args[0].as_str(), &args[1..]);
        let (mut name, mut attached) = (arg.to_owned(), None);
        if let Some((long, value)) = arg.split_once('=')
            && (long.starts_with("--") || listed(valued, long))
        {
            name = long.to_owned();
            attached = Some(value);
        } else if !arg.starts_with("--") && !listed(valued, arg) {
            for (at, letter) in arg.char_indices().skip(1) {
                name = format!("-{letter}");
                let after = &arg[at + letter.len_utf8()..];
                if after.is_empty() || listed(valued, &name) {
                    attached = Some(after).filter(|after| !after.is_empty());
                    break;
                }
                self.options.push((name.clone(), ""));
            }
        }
        let takes_next = attached.is_none() && listed(valued, &name) && !rest.is_empty();
        self.options.push((name, if takes_next { &rest[0] } else { attached.unwrap_or("") }));
        &rest[usize::from(takes_next)..]
    }

    /// The options before the first operand, and everything from that operand on.
    pub fn leading(mut args: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut read = Self::default();
        while let Some(arg) = args.first().filter(|arg| is_option(arg)) {
            if arg == "--" {
                return (read, &args[1..]);
            }
            args = read.option(args, valued);
        }
        (read, args)
    }
}

pub fn is_option(arg: &str) -> bool {
    arg.len() > 1 && arg.starts_with('-')
}

/// A switch of cmd's, as in `/s` or `/s/q`.
pub fn is_switch(arg: &str) -> bool {
    arg.strip_prefix('/').is_some_and(|switches| {
        switches.split('/').all(|switch| {
            let name = switch.split(':').next().unwrap_or_default();
            name.len() == 1 || listed(windows::LONG_SWITCHES, &name.to_lowercase())
        })
    })
}

impl Call {
    pub fn new(words: &[String]) -> Option<Self> {
        let (program, args) = words.split_first()?;
        let mut call = Self { program: program.clone(), name: String::new(), args: args.to_vec() };
        let file = call.file_name().to_lowercase().replace('^', "");
        // `@echo` is cmd's, and `vercel@latest` a package.
        let file = file.trim_start_matches('@').split('@').next().unwrap_or_default();
        let name = match file.rsplit_once('.') {
            Some((name, "exe" | "cmd" | "bat" | "com")) => name,
            _ => file,
        };
        let alias = programs::ALIASES.iter().find(|(aliases, _)| any_matches(aliases, ' ', name));
        call.name = alias.map_or(name, |(_, name)| name).to_owned();
        if call.name == "rmdir" && call.args.iter().any(|arg| is_switch(arg)) {
            call.name = "rd".into();
        }
        Some(call)
    }

    pub fn file_name(&self) -> &str {
        self.program.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Whether the name means the program of that name, and not some file called so.
    pub fn is_installed(&self) -> bool {
        let folder = self.program[..self.program.len() - self.file_name().len()].replace('\\', "/");
        folder.is_empty() || listed(programs::TOOL_FOLDERS, folder.trim_start_matches("./"))
    }

    pub fn is_known_before_running(&self) -> bool {
        let pattern = self.program.len() > 2 && self.program.contains(['*', '?', '[', '%']);
        // An option in this place means that a wrapper's own options were misread.
        !pattern && !self.program.contains(UNKNOWN) && !is_option(&self.program)
    }

    pub fn is_cmdlet(&self) -> bool {
        self.name.split_once('-').is_some_and(|(verb, _)| listed(windows::VERBS, verb))
    }

    /// Whether only a Windows shell has it, so that `\` in its arguments separates names.
    pub fn is_windows(&self) -> bool {
        self.is_cmdlet() || listed(windows::PROGRAMS, &self.name)
    }

    /// Splits the arguments. PowerShell's paths and destinations become operands, in that order.
    pub fn arguments(&self, valued: &str) -> Arguments<'_> {
        let (mut read, mut args) = (Arguments::default(), self.args.as_slice());
        let windows = self.is_windows();
        while let Some((arg, rest)) = args.split_first() {
            let (name, attached) =
                arg.split_once(':').map_or((&**arg, None), |(n, v)| (n, Some(v)));
            if arg == "--" {
                read.operands.extend(rest.iter().map(String::as_str));
                break;
            } else if let Some(name) = self.parameter(name) {
                let value = attached.or(rest.first().map(String::as_str));
                read.options.push((name.to_owned(), value.unwrap_or_default()));
                args = &rest[usize::from(attached.is_none()).min(rest.len())..];
            } else if is_option(arg) {
                args = read.option(args, if self.is_cmdlet() { "" } else { valued });
            } else {
                read.operands.extend((!windows || !is_switch(arg)).then_some(arg.as_str()));
                args = rest;
            }
        }
        read.operands.splice(..0, read.values(windows::PATH_PARAMETERS));
        read.operands.extend(read.values(windows::DESTINATION_PARAMETERS));
        read
    }

    /// The PowerShell parameter with a value that `arg` names or abbreviates.
    fn parameter(&self, arg: &str) -> Option<&'static str> {
        let cmdlet = self.is_cmdlet();
        if !is_option(arg) || !(cmdlet || listed(windows::SHARED_NAMES, &self.name)) {
            return None;
        }
        let arg = arg.to_lowercase();
        [windows::PATH_PARAMETERS, windows::DESTINATION_PARAMETERS, windows::OTHER_PARAMETERS]
            .iter()
            .flat_map(|list| list.split_whitespace())
            .find(|name| *name == arg || (cmdlet && arg.len() > 3 && name.starts_with(&arg)))
    }

    /// Whether the call may be what `pattern` describes; see `tables` for the notation. In doubt
    /// it is: a word after an option may be that option's value, and an unknown word anything.
    pub fn may_be(&self, pattern: &str) -> bool {
        self.fit(pattern, true).is_some()
    }

    /// The arguments after the subcommands of `pattern`, if the call may be that.
    pub fn after(&self, pattern: &str) -> Option<&[String]> {
        self.fit(pattern, true).map(|used| &self.args[used..])
    }

    /// Whether the call is, beyond doubt, what `pattern` describes.
    pub fn is(&self, pattern: &str) -> bool {
        self.fit(pattern, false).is_some()
    }

    fn fit(&self, pattern: &str, generous: bool) -> Option<usize> {
        let (programs, wanted) = pattern.split_once(' ').unwrap_or((pattern, ""));
        any_matches(programs.trim_end(), '|', &self.name).then_some(())?;
        let mut used = 0;
        for word in wanted.split_ascii_whitespace() {
            if let Some(flags) = word.strip_prefix('!') {
                (!self.has_flag(flags)).then_some(())?;
            } else if word.starts_with(['-', '/']) {
                self.has_flag(word).then_some(())?;
            } else if word == "$" {
                self.args[used..].iter().all(|arg| is_option(arg)).then_some(())?;
            } else {
                used = self.subcommand(used, word, generous)? + 1;
            }
        }
        Some(used)
    }

    fn subcommand(&self, from: usize, wanted: &str, generous: bool) -> Option<usize> {
        let mut may_be_value = false;
        for (at, arg) in self.args.iter().enumerate().skip(from) {
            if is_option(arg) || (arg.starts_with('+') && !arg.contains(':')) {
                may_be_value = generous && is_option(arg) && !arg.contains('=');
            } else if any_matches(wanted, '|', &arg.to_lowercase())
                || (generous && !may_be_value && from == 0 && arg.starts_with(UNKNOWN))
            {
                return Some(at);
            } else if !std::mem::take(&mut may_be_value) {
                break;
            }
        }
        None
    }

    fn has_flag(&self, flags: &str) -> bool {
        flags.split('|').any(|flag| {
            self.args.iter().any(|arg| match flag.as_bytes() {
                [b'-', letter] if *letter != b'-' => arg.strip_prefix('-').is_some_and(|cluster| {
                    cluster.bytes().take_while(u8::is_ascii_alphanumeric).any(|b| b == *letter)
                }),
                _ => {
                    let name = arg.split('=').next().unwrap_or_default();
                    any_matches(flag, '|', &name.to_lowercase()) || arg == flag
                }
            })
        })
    }
}

fn any_matches(patterns: &str, separator: char, text: &str) -> bool {
    (patterns.contains('*') || patterns.contains(text))
        && patterns.split(separator).any(|pattern| wildcard(pattern, text))
}

//! Reads one word: its quotes, escapes, variables and substitutions, in each dialect.

use super::lexer::{Lexed, Lexer};
use super::{Dialect, Part, Unreadable, Word};

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn push_char(parts: &mut Vec<Part>, c: char, quoted: bool) {
    match (parts.last_mut(), quoted) {
        (Some(Part::Quoted(text)), true) | (Some(Part::Bare(text)), false) => text.push(c),
        (_, true) => parts.push(Part::Quoted(c.into())),
        (_, false) => parts.push(Part::Bare(c.into())),
    }
}

impl Lexer<'_> {
    fn next_char(&mut self) -> Lexed<char> {
        let c = self.rest.chars().next().ok_or(Unreadable::Syntax)?;
        self.rest = &self.rest[c.len_utf8()..];
        Ok(c)
    }

    /// Fails unless it reads at least one character.
    pub fn word(&mut self, in_block: bool) -> Lexed<Word> {
        let start = self.rest;
        let mut parts = Vec::new();
        let ends = match self.dialect {
            Dialect::Posix => " \t\n&|<>;()",
            Dialect::PowerShell => " \t\n&|<>;)}",
            Dialect::Cmd if in_block => " \t\n&|<>)",
            Dialect::Cmd => " \t\n&|<>",
        };
        while !self.rest.is_empty() {
            let read = &start[..start.len() - self.rest.len()];
            let posix = self.dialect == Dialect::Posix;
            if self.at_process_substitution() {
                self.rest = &self.rest[2..];
                parts.push(Part::Computed(vec![self.output(")", true)?]));
            } else if posix && read.ends_with('=') && self.eat("(") {
                parts.push(Part::Computed(self.enclosed('(', ')')?));
            } else if self.rest.starts_with(|c| ends.contains(c)) {
                break;
            } else {
                self.piece(&mut parts)?;
            }
        }
        match &start[..start.len() - self.rest.len()] {
            "" => Err(Unreadable::Syntax),
            source => Ok(Word { source: source.into(), parts }),
        }
    }

    fn piece(&mut self, parts: &mut Vec<Part>) -> Lexed<()> {
        use Dialect::{Cmd, Posix, PowerShell};
        match (self.dialect, self.next_char()?) {
            (Posix, '\\') | (PowerShell, '`') | (Cmd, '^') if self.eat("\n") => {}
            (Posix, '\\') => parts.push(Part::Escaped(self.next_char().unwrap_or('/'))),
            (PowerShell, '`') | (Cmd, '^') => push_char(parts, self.next_char()?, true),
            (Posix | PowerShell, '\'') => parts.push(Part::Quoted(self.take_until("'")?.into())),
            (Cmd, '"') => parts.push(Part::Quoted(self.take_until("\"")?.into())),
            (_, '"') => parts.extend(self.interpolated(Some('"'))?),
            (Posix, '$') if self.eat("'") => parts.push(Part::Quoted(self.ansi_c()?)),
            (Posix, '$') if self.rest.starts_with('"') => {}
            (Posix | PowerShell, '$') => parts.push(self.dollar(false)?),
            (Posix, '`') => parts.push(self.backquoted(false)?),
            (PowerShell, '@') if self.eat("'\n") => {
                parts.push(Part::Quoted(self.take_until("\n'@")?.into()));
            }
            (PowerShell, '@') if self.eat("\"\n") => {
                let body = self.take_until("\n\"@")?;
                parts.extend(Lexer::new(body, PowerShell, self.depth).interpolated(None)?);
            }
            (PowerShell, '{') if self.eat("}") => parts.push(Part::Quoted("{}".into())),
            (PowerShell, '{') => parts.push(Part::Computed(vec![self.output("}", true)?])),
            (PowerShell, '(') => parts.push(self.output(")", true)?),
            (Cmd, '(') if parts.is_empty() => parts.push(self.output(")", true)?),
            (_, c) => push_char(parts, c, false),
        }
        Ok(())
    }

    /// The inside of double quotes or of a here-document.
    pub fn interpolated(&mut self, closer: Option<char>) -> Lexed<Vec<Part>> {
        let posix = self.dialect == Dialect::Posix;
        let mut parts = vec![Part::Quoted(String::new())];
        while closer.is_some() || !self.rest.is_empty() {
            match self.next_char()? {
                c if Some(c) == closer => break,
                '\\' if posix && self.eat("\n") => {}
                '\\' if posix && self.rest.starts_with(['$', '`', '\\', '"']) => {
                    push_char(&mut parts, self.next_char()?, true);
                }
                '`' if posix => parts.push(self.backquoted(true)?),
                '`' if self.eat("n") => push_char(&mut parts, '\n', true),
                '`' => push_char(&mut parts, self.next_char()?, true),
                '$' => parts.push(self.dollar(true)?),
                c => push_char(&mut parts, c, true),
            }
        }
        Ok(parts)
    }

    fn output(&mut self, closer: &str, quoted: bool) -> Lexed<Part> {
        Ok(Part::Output { script: self.script(Some(closer))?, quoted })
    }

    /// What follows a `$`.
    fn dollar(&mut self, quoted: bool) -> Lexed<Part> {
        let posix = self.dialect == Dialect::Posix;
        let quoted = quoted || !posix;
        if posix && self.eat("((") {
            return self.arithmetic();
        }
        if self.eat("(") {
            return self.output(")", quoted);
        }
        let braced = self.eat("{");
        if self.rest.get(..4).is_some_and(|scope| scope.eq_ignore_ascii_case("env:"))
            && self.rest[4..].starts_with(is_name)
        {
            self.rest = &self.rest[4..];
        }
        let mut name = self.take_while(is_name).to_owned();
        if name.is_empty() && self.rest.starts_with(['@', '*', '#', '?', '$', '!', '-']) {
            name.push(self.next_char()?);
        }
        if name.is_empty() && !braced {
            return Ok(Part::Quoted("$".into()));
        }
        let variable = Part::Variable { name, quoted };
        if !braced || self.eat("}") || self.eat(":-/tmp}") {
            return Ok(variable);
        }
        let mut parts = self.enclosed('{', '}')?;
        parts.push(variable);
        Ok(Part::Computed(parts))
    }

    /// What follows `((`.
    pub fn arithmetic(&mut self) -> Lexed<Part> {
        let parts = self.enclosed('(', ')')?;
        if self.eat(")") { Ok(Part::Arithmetic(parts)) } else { Err(Unreadable::Syntax) }
    }

    /// The expansions up to the matching `closer`. Whether single quotes protect anything here
    /// depends on the shell and the context, so they are taken not to.
    fn enclosed(&mut self, opener: char, closer: char) -> Lexed<Vec<Part>> {
        self.deeper(|lexer| {
            let (mut parts, mut open, mut in_quotes) = (Vec::new(), 1, false);
            while open > 0 {
                match lexer.next_char()? {
                    '\\' => drop(lexer.next_char()?),
                    '\'' => in_quotes = !in_quotes,
                    '"' if in_quotes => return Err(Unreadable::Syntax),
                    '"' => parts.extend(lexer.interpolated(Some('"'))?),
                    '$' => parts.push(lexer.dollar(true)?),
                    '`' => parts.push(lexer.backquoted(true)?),
                    '<' | '>' if lexer.eat("(") => parts.push(lexer.output(")", true)?),
                    // Shells do not pair braces inside `${…}`.
                    c if c == opener && c != '{' => open += 1,
                    c if c == closer => open -= 1,
                    _ => {}
                }
            }
            if in_quotes { Err(Unreadable::Syntax) } else { Ok(parts) }
        })
    }

    fn backquoted(&mut self, quoted: bool) -> Lexed<Part> {
        let mut text = String::new();
        loop {
            match self.next_char()? {
                '`' => break,
                '\\' if self.rest.starts_with(['$', '`', '\\']) => text.push(self.next_char()?),
                c => text.push(c),
            }
        }
        let script = Lexer::new(&text, self.dialect, self.depth).script(None)?;
        Ok(Part::Output { script, quoted })
    }

    /// What follows `$'`.
    fn ansi_c(&mut self) -> Lexed<String> {
        let mut text = String::new();
        loop {
            let c = match self.next_char()? {
                '\'' => return Ok(text),
                '\\' if self.rest.starts_with(|c: char| c.is_digit(8)) => self.coded(8, 3)?,
                '\\' => match self.next_char()? {
                    'x' => self.coded(16, 2)?,
                    'u' => self.coded(16, 4)?,
                    'U' => self.coded(16, 8)?,
                    'n' => '\n',
                    't' => '\t',
                    'c' => return Err(Unreadable::Syntax),
                    'a' | 'b' | 'e' | 'E' | 'f' | 'r' | 'v' => ' ',
                    other => other,
                },
                c => c,
            };
            // A shell ends the string at a NUL. Alone, as in `read -d $'\0'`, it hides nothing.
            if c == '\0' && !(text.is_empty() && self.rest.starts_with('\'')) {
                return Err(Unreadable::Syntax);
            }
            text.extend(Some(c).filter(|c| *c != '\0'));
        }
    }

    fn coded(&mut self, radix: u32, most: usize) -> Lexed<char> {
        let length = self.rest.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let (digits, rest) = self.rest.split_at(length);
        self.rest = rest;
        u32::from_str_radix(digits, radix).ok().and_then(char::from_u32).ok_or(Unreadable::Syntax)
    }

    /// Reads `$name = 'value'` as `name=value`. Before a command, the value is left unknown.
    pub fn powershell_assignment(&mut self) -> Lexed<Option<Word>> {
        let start = self.rest;
        let scoped = if self.eat("$") { self.take_while(|c| is_name(c) || c == ':') } else { "" };
        let name = scoped.rsplit(':').next().unwrap_or_default();
        self.take_while(|c| c == ' ');
        let appends = self.eat("+");
        if name.is_empty() || !self.eat("=") {
            self.rest = start;
            return Ok(None);
        }
        self.take_while(|c| c == ' ');
        let mut parts = vec![Part::Bare(format!("{name}="))];
        let literal = self.rest.starts_with(|c: char| c.is_ascii_digit() || "'\"$".contains(c));
        if literal {
            parts.extend(self.word(true)?.parts);
        }
        if appends || !literal {
            parts.push(Part::Computed(Vec::new()));
        }
        Ok(Some(Word { source: start[..start.len() - self.rest.len()].into(), parts }))
    }
}

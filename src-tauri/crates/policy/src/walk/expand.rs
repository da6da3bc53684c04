//! Turns words into the arguments that a program would get, as far as that can be known.

use super::killing::OWN_PROCESSES;
use super::state::Stream;
use super::{Walk, powershell};
use crate::danger::Danger;
use crate::rules::Ruling;
use crate::syntax::{Dialect, MAX_LENGTH, Part, Script, Word};
use crate::tables::{code, listed, windows};
use crate::unknown::UNKNOWN;

// Noncharacters that stand for syntax while a word is assembled, so that quoted text has none.
const OPEN: char = '\u{fdd2}';
const COMMA: char = '\u{fdd3}';
const CLOSE: char = '\u{fdd4}';
const SPLIT: char = '\u{fdd5}';

impl Walk<'_> {
    pub(super) fn expand_leaf(&mut self, script: &Script, leaf: &str) -> Vec<String> {
        script.word(leaf).map(|word| self.expand(word, false)).unwrap_or_default()
    }

    /// With `windows`, backslashes separate names instead of quoting.
    pub(super) fn expand(&mut self, word: &Word, windows: bool) -> Vec<String> {
        let windows =
            word.source.contains('\\') && (windows || windows::PATH.is_match(&word.source));
        let mut pending = vec![self.assemble(&word.parts, windows)];
        let mut words = Vec::new();
        while let Some(text) = pending.pop() {
            if !self.afford(text.len() + 1) {
                return vec![UNKNOWN.into()];
            }
            match braces(&text) {
                Some(alternatives) => pending.extend(alternatives.into_iter().rev()),
                None if text.contains(SPLIT) => {
                    words.extend(text.split(SPLIT).filter(|field| !field.is_empty()).map(plain));
                }
                None => words.push(plain(&text)),
            }
        }
        words
    }

    /// The parts as one string, with no splitting and no braces.
    pub(super) fn text(&mut self, parts: &[Part], windows: bool) -> String {
        plain(&self.assemble(parts, windows))
    }

    /// The name and value, if the word is an assignment.
    pub(super) fn assignment(&mut self, word: &Word) -> Option<(String, String)> {
        let Part::Bare(start) = word.parts.first()? else { return None };
        let (target, _) = start.split_once('=')?;
        let name = target.split(['+', '[']).next().filter(|name| is_name(name))?;
        let is_windows_path = word.source.contains('\\') && windows::PATH.is_match(&word.source);
        let text = self.text(&word.parts, is_windows_path);
        let value = if name == target { text[name.len() + 1..].into() } else { UNKNOWN.into() };
        Some((name.to_owned(), value))
    }

    fn assemble(&mut self, parts: &[Part], windows: bool) -> String {
        let mut text = String::new();
        for (at, part) in parts.iter().enumerate() {
            let (value, quoted) = match part {
                Part::Bare(bare) => {
                    self.check_method(bare, parts.get(at + 1));
                    let follows_value = self.dialect == Dialect::PowerShell
                        && at > 0
                        && matches!(parts[at - 1], Part::Variable { .. } | Part::Output { .. });
                    let member = if follows_value { powershell::member(bare) } else { None };
                    (self.with_braces(member.as_deref().unwrap_or(bare)), true)
                }
                Part::Quoted(quoted) => (quoted.clone(), true),
                Part::Escaped(c) if windows && !" ;()'\"".contains(*c) => (format!("\\{c}"), true),
                Part::Escaped(c) => (c.to_string(), true),
                Part::Variable { name, quoted } => (self.variable(name), *quoted),
                Part::Output { script, quoted } => {
                    let inner = |walk: &mut Self| walk.script(script, &Stream::Unknown);
                    // The blocks of Windows shells are no subshells.
                    let output = match script.dialect {
                        Dialect::Posix => self.apart(|walk| walk.nested(inner)),
                        _ => self.maybe(|walk| walk.nested(inner)),
                    };
                    match output {
                        Stream::Text(text) => (text.trim_end().to_owned(), *quoted),
                        Stream::Paths(paths) => (paths.join(&SPLIT.to_string()), true),
                        _ => (UNKNOWN.into(), true),
                    }
                }
                Part::Arithmetic(inner) => {
                    self.assemble(inner, false);
                    ("0".into(), true)
                }
                Part::Computed(inner) => {
                    self.assemble(inner, false);
                    (UNKNOWN.into(), true)
                }
            };
            if !self.afford(value.len()) || text.len() > MAX_LENGTH {
                text.push(UNKNOWN);
            } else if quoted {
                text.push_str(&value);
            } else if self.state.variables.contains_key("IFS") {
                text.push(UNKNOWN);
            } else if value.is_empty() {
                text.push(if parts.len() == 1 { SPLIT } else { UNKNOWN });
            } else {
                text.extend(value.chars().map(|c| if c.is_whitespace() { SPLIT } else { c }));
            }
        }
        text
    }

    fn with_braces(&self, bare: &str) -> String {
        let mark = |c| match c {
            '{' if self.dialect == Dialect::Posix => OPEN,
            ',' if self.dialect == Dialect::Posix => COMMA,
            '}' if self.dialect == Dialect::Posix => CLOSE,
            ',' if self.dialect == Dialect::PowerShell => SPLIT,
            c => c,
        };
        bare.chars().map(mark).collect()
    }

    fn variable(&mut self, name: &str) -> String {
        if let Some(value) = self.state.variables.get(name) {
            return value.to_string();
        }
        if code::SECRET_NAME.is_match(name) && self.afford(self.source.len() / 16) {
            let typed = self.rules.typed(&self.source);
            if !matches!(typed, Ruling::Allow(rule) if rule.contains(name)) {
                self.insist(Danger::Credentials(format!("${name}")));
            }
        }
        match self.state.folders.as_slice() {
            [folder] if name.eq_ignore_ascii_case("PWD") => folder.to_string(),
            // The last background job, as `kill` also takes it.
            _ if name == "!" => OWN_PROCESSES.into(),
            _ if listed("$ ? # RANDOM", name) => "0".into(),
            _ => self.resolver.variable(name).unwrap_or(UNKNOWN.into()),
        }
    }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn plain(text: &str) -> String {
    let unmark = |c| match c {
        OPEN => '{',
        COMMA => ',',
        CLOSE => '}',
        SPLIT => ' ',
        c => c,
    };
    text.chars().map(unmark).collect()
}

/// Expands the first innermost pair of braces, if there is one.
fn braces(text: &str) -> Option<Vec<String>> {
    let mut open = None;
    let (start, end) = text.char_indices().find_map(|(at, c)| {
        if c == OPEN {
            open = Some(at);
        }
        if c == CLOSE { Some((open?, at)) } else { None }
    })?;
    let (before, after) = (&text[..start], &text[end + CLOSE.len_utf8()..]);
    let inner = &text[start + OPEN.len_utf8()..end];
    let choices: Vec<String> = match (inner.as_bytes(), inner.split_once("..")) {
        _ if inner.contains(COMMA) => inner.split(COMMA).map(str::to_owned).collect(),
        // One number is as harmless as the next.
        (_, Some((first, _))) if first.parse::<i64>().is_ok() => vec![first.into()],
        (&[from, b'.', b'.', to, ..], _) if from.is_ascii() && to.is_ascii() => {
            (from.min(to)..=from.max(to)).map(|letter| char::from(letter).into()).collect()
        }
        _ => vec![format!("{{{inner}}}")],
    };
    if choices.len().saturating_mul(text.len()) > 16 * MAX_LENGTH {
        return Some(vec![UNKNOWN.into()]);
    }
    Some(choices.iter().map(|choice| format!("{before}{choice}{after}")).collect())
}

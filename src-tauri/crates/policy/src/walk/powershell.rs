//! PowerShell's expressions, assignments and .NET methods, which run no program.

use std::rc::Rc;

use super::Walk;
use crate::danger::Danger;
use crate::resolver::Access;
use crate::syntax::{Dialect, Part, Word};
use crate::tables::{code, listed, windows};
use crate::unknown::UNKNOWN;

impl Walk<'_> {
    /// `$name = …` runs nothing in a POSIX shell; the reading as PowerShell judges what it runs.
    pub(super) fn is_powershell_assignment(&self, first: &Word, rest: &[&Word]) -> bool {
        let assigns = match first.parts.as_slice() {
            [Part::Variable { .. }] => rest.first().is_some_and(|word| word.source == "="),
            [Part::Variable { .. }, Part::Bare(text), ..] => text.starts_with('='),
            _ => false,
        };
        let is_set = |name: &Rc<str>| first.source.contains(&**name);
        assigns && self.depth == 0 && !self.state.variables.keys().any(is_set)
    }

    /// Whether the words begin by assigning to a property, an element, a key or a typed variable.
    pub(super) fn assigns_to_member(&self, words: &[&Word]) -> bool {
        self.dialect == Dialect::PowerShell
            && words.get(1).is_some_and(|word| listed("= += -= *= /=", &word.source))
    }

    /// Whether these words are a value or a block to PowerShell or cmd, rather than a call.
    pub(super) fn is_expression(&self, words: &[&Word]) -> bool {
        let first = words[0];
        match self.dialect {
            Dialect::Posix => false,
            Dialect::Cmd => matches!(first.parts.as_slice(), [Part::Output { .. }]),
            Dialect::PowerShell => {
                let keyword = first.source.split(['(', '{']).next().unwrap_or_default();
                let is_statement = listed(windows::KEYWORDS, &keyword.to_lowercase())
                    && words.iter().any(|word| word.source.ends_with(['}', ')']));
                // `$program argument` is no PowerShell, so it must be meant for another shell.
                let goes_on_as_value = words.get(1).is_none_or(|second| is_operator(second))
                    || first.source.ends_with(['+', '*', '/', ',', '='])
                    || first.source.starts_with(['[', '(', '@', '!'])
                    || is_operator(first);
                is_statement || (windows::VALUE.is_match(&first.source) && goes_on_as_value)
            }
        }
    }

    /// Judges the .NET method whose name ends `bare`, if its arguments follow.
    pub(super) fn check_method(&mut self, bare: &str, next: Option<&Part>) {
        let (Dialect::PowerShell, Some(Part::Output { script, .. })) = (self.dialect, next) else {
            return;
        };
        if let Some(found) = windows::FILE_METHODS.captures(bare) {
            let access = match found[1].to_lowercase() {
                name if name.starts_with("read") => Access::Read,
                name if name == "delete" => Access::Delete,
                _ => Access::Write,
            };
            let path =
                script.word("w0").and_then(|word| self.expand(word, true).into_iter().next());
            let path = path.unwrap_or(UNKNOWN.into());
            if access == Access::Write {
                self.replace_content(&path, false);
            }
            self.touch(&path, access);
        } else if bare.to_lowercase().ends_with("::getenvironmentvariable")
            && let Some(name) = script.word("w0")
        {
            let may_be_secret =
                |name: &String| name.contains(UNKNOWN) || code::SECRET_NAME.is_match(name);
            if self.expand(name, false).iter().any(may_be_secret) {
                self.insist(Danger::ShowsSecrets);
            }
        } else if let Some(method) = windows::METHODS.find(bare)
            && !windows::HARMLESS_METHODS.is_match(bare)
        {
            self.insist(Danger::InlineCode(method.as_str().into()));
        }
    }
}

/// What `bare` adds to the value before it, if it names a member or an element of that value.
pub fn member(bare: &str) -> Option<String> {
    if !bare.starts_with(['.', '[']) {
        return None;
    }
    let (name, comma) = bare.strip_suffix(',').map_or((bare, ""), |name| (name, ","));
    let is_same_thing = listed(windows::IDENTITY_MEMBERS, &name.to_lowercase());
    Some(if is_same_thing { comma.to_owned() } else { format!("/../{UNKNOWN}{comma}") })
}

fn is_operator(word: &Word) -> bool {
    windows::OPERATOR.is_match(&word.source)
}

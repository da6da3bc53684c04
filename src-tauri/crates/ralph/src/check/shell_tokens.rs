//! Splits a command for `sh` into words and operators, with the exact place of each.
//!
//! `brush_parser` reorders the tokens around a here-document and does not keep their places, so it
//! cannot guide an edit.

use std::ops::Range;

/// The longest first.
const OPERATORS: [&str; 12] = [";;&", ";;", ";&", "&&", "||", "|&", ";", "&", "|", "(", ")", "\n"];
/// These stay inside a word, since nothing here needs to tell a redirection from an argument.
const REDIRECTIONS: [&str; 5] = ["<<<", ">|", ">&", "<&", "&>"];
const MAX_DEPTH: usize = 64;

pub struct Token<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    pub is_operator: bool,
}

/// The tokens, without comments and the bodies of here-documents. What is in quotes or in a
/// substitution is part of its word.
pub fn split(command: &str) -> Vec<Token<'_>> {
    let mut scanner = Scanner { text: command, at: 0, depth: 0, here_documents: Vec::new() };
    std::iter::from_fn(|| scanner.token()).collect()
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// The closing line of each body that follows this line, and whether tabs may precede it.
    here_documents: Vec<(String, bool)>,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        if is_there {
            self.at += prefix.len();
        }
        is_there
    }

    fn next_character(&mut self) -> Option<char> {
        let character = self.rest().chars().next()?;
        self.at += character.len_utf8();
        Some(character)
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") {}
    }

    fn token(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        if self.rest().starts_with('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
        if self.rest().is_empty() {
            return None;
        }
        let start = self.at;
        let is_operator =
            !self.rest().starts_with("&>") && OPERATORS.iter().any(|operator| self.eat(operator));
        if !is_operator {
            self.word();
        }
        let token = Token { text: &self.text[start..self.at], range: start..self.at, is_operator };
        if token.text == "\n" {
            self.skip_here_documents();
        }
        Some(token)
    }

    fn word(&mut self) {
        loop {
            if REDIRECTIONS.iter().any(|redirection| self.eat(redirection)) {
                continue;
            }
            if self.eat("<<") {
                self.here_document_tag();
            } else if self.eat("<(") || self.eat(">(") || self.eat("=(") {
                self.nested(Self::substitution);
            } else if self.rest().starts_with([' ', '\t', '\n', ';', '&', '|', '(', ')'])
                || !self.piece(false)
            {
                return;
            }
        }
    }

    /// Passes a character, or all of the quotation or expansion that it opens. False at the end.
    fn piece(&mut self, is_in_double_quotes: bool) -> bool {
        match self.next_character() {
            None => return false,
            Some('\\') => drop(self.next_character()),
            Some('\'') if !is_in_double_quotes => {
                while self.next_character().is_some_and(|character| character != '\'') {}
            }
            Some('"') => self.nested(|scanner| while !scanner.eat("\"") && scanner.piece(true) {}),
            Some('`') => {
                while self.eat("\\\\")
                    || self.eat("\\`")
                    || self.next_character().is_some_and(|one| one != '`')
                {}
            }
            Some('$') if self.rest().starts_with("((") => self.arithmetic(),
            Some('$') if self.eat("(") => self.nested(Self::substitution),
            Some('$') if self.eat("{") => self
                .nested(|scanner| while !scanner.eat("}") && scanner.piece(is_in_double_quotes) {}),
            Some(_) => {}
        }
        true
    }

    /// Runs `scan` unless the nesting is absurd, in which case all the rest is one word.
    fn nested(&mut self, scan: impl FnOnce(&mut Self)) {
        if self.depth == MAX_DEPTH {
            self.at = self.text.len();
            return;
        }
        self.depth += 1;
        scan(self);
        self.depth -= 1;
    }

    fn arithmetic(&mut self) {
        let mut depth = 0;
        while let Some(character) = self.next_character() {
            depth += i32::from(character == '(') - i32::from(character == ')');
            if depth == 0 {
                return;
            }
        }
    }

    /// Passes the commands of a `$(`, and its `)`.
    fn substitution(&mut self) {
        let mut closers = vec![")"];
        let mut may_be_keyword = true;
        while let Some(&closer) = closers.last()
            && let Some(token) = self.token()
        {
            match token.text {
                "(" => closers.push(")"),
                "case" if may_be_keyword => closers.push("esac"),
                text if text == closer && (may_be_keyword || token.is_operator) => {
                    closers.pop();
                }
                _ => {}
            }
            may_be_keyword = token.is_operator || ["then", "else", "do", "{"].contains(&token.text);
        }
    }

    fn here_document_tag(&mut self) {
        let allows_tabs = self.eat("-");
        self.skip_blanks();
        let start = self.at;
        let ends = [' ', '\t', '\n', ';', '&', '|', '(', ')', '<', '>'];
        while !self.rest().starts_with(ends) && self.piece(false) {}
        let tag = self.text[start..self.at].replace(['\'', '"', '\\'], "");
        self.here_documents.push((tag, allows_tabs));
    }

    fn skip_here_documents(&mut self) {
        for (tag, allows_tabs) in std::mem::take(&mut self.here_documents) {
            for line in self.rest().split_inclusive('\n') {
                self.at += line.len();
                let line = if allows_tabs { line.trim_start_matches('\t') } else { line };
                if line.trim_end_matches('\n') == tag {
                    break;
                }
            }
        }
    }
}

//! Finds the pipelines of a command for `sh` whose exit code says whether something worked.

use std::ops::Range;

use super::shell_tokens::Token;

/// What ends a list of commands, where a command could begin.
const CLOSERS: [&str; 12] =
    [")", "}", "then", "elif", "else", "fi", "do", "done", "esac", ";;", ";&", ";;&"];
/// Programs whose exit code answers a question about their input.
const SEARCHES: [&str; 4] = ["grep", "egrep", "fgrep", "rg"];
const MAX_DEPTH: usize = 64;

/// Two or more commands that are joined by pipes.
pub struct Pipeline {
    /// Where each is in the text.
    pub stages: Vec<Range<usize>>,
    ends_in_search: bool,
}

/// The pipelines, each after those inside it, or `None` if the tokens are no command.
///
/// Left out are those that an earlier stage's failure could turn into a success: one after `!`, and
/// a search that chooses a branch. So is one that runs in the background.
pub fn pipelines(tokens: &[Token]) -> Option<Vec<Pipeline>> {
    let mut parser = Parser { tokens, at: 0, depth: 0, found: Vec::new() };
    parser.list()?;
    (parser.at == tokens.len()).then_some(parser.found)
}

struct Parser<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
    depth: usize,
    found: Vec<Pipeline>,
}

impl<'a> Parser<'a> {
    /// The next token's text, which is empty at the end.
    fn peek(&self) -> &'a str {
        self.tokens.get(self.at).map_or("", |token| token.text)
    }

    fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    fn eat_word(&mut self) -> bool {
        let is_word = self.tokens.get(self.at).is_some_and(|token| !token.is_operator);
        self.at += usize::from(is_word);
        is_word
    }

    fn skip_line_ends(&mut self) {
        while self.eat("\n") {}
    }

    fn is_at_end_of_list(&self) -> bool {
        self.peek().is_empty() || CLOSERS.contains(&self.peek())
    }

    /// Forgets the pipelines at these places in `found` that end in a search.
    fn forget_searches(&mut self, places: Range<usize>) {
        self.found.extract_if(places, |pipeline| pipeline.ends_in_search).count();
    }

    fn list(&mut self) -> Option<()> {
        self.skip_line_ends();
        while !self.is_at_end_of_list() {
            let first = self.found.len();
            // The pipelines before the latest `&&`. If one fails, the commands after it are skipped.
            let mut conditions = first..first;
            self.pipeline()?;
            loop {
                if self.eat("&&") {
                    conditions.end = self.found.len();
                } else if self.eat("||") {
                    self.forget_searches(std::mem::replace(&mut conditions, first..first));
                } else {
                    break;
                }
                self.skip_line_ends();
                self.pipeline()?;
            }
            let is_in_background = self.eat("&");
            let is_separated = is_in_background || self.eat(";") || self.eat("\n");
            self.skip_line_ends();
            if is_in_background {
                self.found.truncate(first);
            } else if !self.is_at_end_of_list() {
                is_separated.then_some(())?;
                self.forget_searches(conditions);
            }
        }
        Some(())
    }

    fn condition(&mut self) -> Option<()> {
        let first = self.found.len();
        self.list()?;
        self.forget_searches(first..self.found.len());
        Some(())
    }

    fn pipeline(&mut self) -> Option<()> {
        let first = self.found.len();
        let is_negated = self.eat("!");
        let mut stages = Vec::new();
        let last_program = loop {
            let start = self.at;
            self.command()?;
            stages.push(self.tokens[start].range.start..self.tokens[self.at - 1].range.end);
            if !self.eat("|") && !self.eat("|&") {
                break self.tokens[start..self.at].iter().find(|word| !word.text.contains('='));
            }
            self.skip_line_ends();
        };
        if is_negated {
            self.found.truncate(first);
        } else if stages.len() > 1 {
            let name = last_program.and_then(|program| program.text.rsplit('/').next());
            let ends_in_search = name.is_some_and(|name| SEARCHES.contains(&name));
            self.found.push(Pipeline { stages, ends_in_search });
        }
        Some(())
    }

    fn command(&mut self) -> Option<()> {
        if self.depth == MAX_DEPTH || self.is_at_end_of_list() {
            return None;
        }
        self.depth += 1;
        let first = self.peek();
        if self.eat("(") {
            self.list()?;
            self.expect(")")?;
        } else {
            self.eat_word().then_some(())?;
            self.after_first_word(first)?;
        }
        // These are its arguments and redirections.
        let is_compound = ["(", "{", "if", "while", "until", "for", "case"].contains(&first);
        while !(is_compound && self.is_at_end_of_list()) && self.eat_word() {}
        self.depth -= 1;
        Some(())
    }

    fn after_first_word(&mut self, first: &str) -> Option<()> {
        match first {
            "{" => self.list().and_then(|()| self.expect("}")),
            "if" => self.branches(),
            "while" | "until" => self.condition().and_then(|()| self.loop_body()),
            "for" => {
                self.eat_word();
                self.skip_line_ends();
                if self.eat("in") {
                    while self.eat_word() {}
                }
                self.eat(";");
                self.skip_line_ends();
                self.loop_body()
            }
            "case" => self.cases(),
            "[[" => {
                self.at += self.tokens[self.at..].iter().position(|token| token.text == "]]")?;
                Some(())
            }
            _ if first == "function" || self.peek() == "(" => {
                self.function_body(first == "function")
            }
            _ => Some(()),
        }
    }

    fn function_body(&mut self, name_follows: bool) -> Option<()> {
        if name_follows {
            self.eat_word();
        }
        if self.eat("(") {
            self.expect(")")?;
        }
        self.skip_line_ends();
        self.command()
    }

    fn branches(&mut self) -> Option<()> {
        loop {
            self.condition()?;
            self.expect("then")?;
            self.list()?;
            if !self.eat("elif") {
                break;
            }
        }
        if self.eat("else") {
            self.list()?;
        }
        self.expect("fi")
    }

    fn loop_body(&mut self) -> Option<()> {
        self.expect("do")?;
        self.list()?;
        self.expect("done")
    }

    fn cases(&mut self) -> Option<()> {
        self.eat_word();
        self.skip_line_ends();
        self.expect("in")?;
        self.skip_line_ends();
        while !self.eat("esac") {
            self.eat("(");
            while self.eat_word() || self.eat("|") {}
            self.expect(")")?;
            self.list()?;
            if self.eat(";;") || self.eat(";&") || self.eat(";;&") {
                self.skip_line_ends();
            }
        }
        Some(())
    }
}

//! Splits a script into operators, keywords and words for the grammar.

use std::rc::Rc;

use brush_parser::{ParserOptions, SourceSpan, Token, parse_tokens};

use super::{Dialect, MAX_CASES, MAX_DEPTH, Part, Script, Unreadable, Word};

pub type Lexed<T> = Result<T, Unreadable>;

/// Each operator with the one that the grammar is given, longest first.
const REDIRECTS: &[(&str, &str)] = &[
    ("<<<", "<<<"),
    ("&>>", ">>"),
    ("*>>", ">>"),
    ("&>", ">"),
    ("*>&", ">&"),
    ("*>", ">"),
    (">>", ">>"),
    (">|", ">"),
    ("<>", ">"),
    (">&", ">&"),
    ("<&", "<"),
    (">", ">"),
    ("<", "<"),
];
const POSIX_OPERATORS: &[&str] =
    &[";;&", ";;", ";&", "&&", "||", "|&", ";", "&", "|", "(", ")", "\n"];
const PAIRS: &[(&str, &str)] = &[
    ("(", ")"),
    ("{", "}"),
    ("if", "fi"),
    ("case", "esac"),
    ("for", "done"),
    ("while", "done"),
    ("until", "done"),
];
const OTHER_KEYWORDS: &[&str] = &["then", "elif", "else", "do", "!", "function"];

pub struct Lexer<'a> {
    pub rest: &'a str,
    pub dialect: Dialect,
    pub depth: usize,
}

/// The tokens of one script so far.
#[derive(Default)]
struct Tokens {
    list: Vec<Token>,
    words: Vec<Word>,
    /// What closes each construct that is open.
    open: Vec<&'static str>,
    cases: usize,
    /// False where a command may start.
    in_command: bool,
    /// Between `[[` and `]]`, where operators are plain words.
    in_test: bool,
    awaited: Vec<HereDocument>,
}

struct HereDocument {
    word: usize,
    tag: String,
    expands: bool,
    strips_tabs: bool,
}

impl Tokens {
    fn operator(&mut self, text: &str) {
        self.list.push(Token::Operator(text.into(), SourceSpan::default()));
    }

    fn keyword(&mut self, text: &str) {
        self.list.push(Token::Word(text.into(), SourceSpan::default()));
    }

    fn word(&mut self, word: Word) {
        self.keyword(&format!("w{}", self.words.len()));
        self.words.push(word);
        self.in_command = true;
    }

    fn back(&self, steps: usize) -> &str {
        self.list.iter().nth_back(steps - 1).map_or("", Token::to_str)
    }

    fn nest(&mut self, text: &str) -> Lexed<()> {
        if let Some((_, closer)) = PAIRS.iter().find(|(opener, _)| *opener == text) {
            self.open.push(closer);
        } else if self.open.last() == Some(&text) {
            self.open.pop();
        }
        self.cases += usize::from(text == "case");
        if self.open.len() > MAX_DEPTH || self.cases > MAX_CASES {
            return Err(Unreadable::TooComplex);
        }
        Ok(())
    }

    fn posix_word(&mut self, word: Word) -> Lexed<()> {
        let text = word.source.as_str();
        let reserved = OTHER_KEYWORDS.contains(&text)
            || PAIRS.iter().any(|(opener, closer)| text == *opener || text == *closer);
        let after_name = matches!(
            (self.back(2), text),
            ("for" | "case", "in") | ("for", "do") | ("function", "{")
        );
        if after_name || (reserved && !self.in_command) {
            self.nest(text)?;
            self.keyword(text);
            self.in_command = matches!(text, "for" | "case" | "function")
                || (text == "in" && self.back(3) == "for");
        } else {
            self.in_test = (self.in_test || (text == "[[" && !self.in_command)) && text != "]]";
            self.word(word);
        }
        Ok(())
    }
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, dialect: Dialect, depth: usize) -> Self {
        Self { rest: text, dialect, depth }
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }

    /// The text up to `end`, which is consumed too.
    pub fn take_until(&mut self, end: &str) -> Lexed<&'a str> {
        let (taken, rest) = self.rest.split_once(end).ok_or(Unreadable::Syntax)?;
        self.rest = rest;
        Ok(taken)
    }

    pub fn at_process_substitution(&self) -> bool {
        self.dialect == Dialect::Posix && matches!(self.rest.get(..2), Some("<(" | ">("))
    }

    pub fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Lexed<T>) -> Lexed<T> {
        if self.depth > MAX_DEPTH {
            return Err(Unreadable::TooComplex);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads commands up to and including `closer`, or to the end.
    pub fn script(&mut self, closer: Option<&str>) -> Lexed<Rc<Script>> {
        let mut tokens = Tokens::default();
        self.deeper(|lexer| {
            loop {
                lexer.skip_blanks()?;
                let may_close = tokens.open.is_empty() && !tokens.in_test;
                match closer {
                    Some(closer) if may_close && lexer.eat(closer) => return Ok(()),
                    Some(_) if lexer.rest.is_empty() => return Err(Unreadable::Syntax),
                    None if lexer.rest.is_empty() => return Ok(()),
                    _ if lexer.dialect == Dialect::Posix => lexer.posix_token(&mut tokens)?,
                    _ => lexer.windows_token(&mut tokens, closer.is_some())?,
                }
            }
        })?;
        if !tokens.awaited.is_empty() {
            return Err(Unreadable::Syntax);
        }
        let program = parse_tokens(&tokens.list, &ParserOptions::default())
            .map_err(|_| Unreadable::Syntax)?;
        Ok(Rc::new(Script { dialect: self.dialect, program, words: tokens.words }))
    }

    fn skip_blanks(&mut self) -> Lexed<()> {
        let continuation = match self.dialect {
            Dialect::Posix => "\\\n",
            Dialect::PowerShell => "`\n",
            Dialect::Cmd => "^\n",
        };
        while self.eat(" ") || self.eat("\t") || self.eat(continuation) {}
        if self.dialect == Dialect::PowerShell && self.eat("<#") {
            self.take_until("#>")?;
            self.take_while(|c| c == ' ');
        } else if self.dialect != Dialect::Cmd && self.eat("#") {
            self.take_while(|c| c != '\n');
        }
        Ok(())
    }

    fn posix_token(&mut self, tokens: &mut Tokens) -> Lexed<()> {
        let comparing = tokens.in_test && !self.at_process_substitution();
        if comparing && ["&", "|", "<", ">", "(", ")"].iter().any(|text| self.eat(text)) {
            return Ok(());
        }
        if !tokens.in_command
            && let Some(rest) = self.rest.strip_prefix("time ")
            && ["(", "{ ", "for ", "while "].iter().any(|group| rest.starts_with(group))
        {
            // Before a simple command it may be the program, with options of its own.
            self.rest = rest;
        } else if (!tokens.in_command || tokens.back(1) == "for") && self.eat("((") {
            let parts = vec![Part::Bare(":".into()), self.arithmetic()?];
            tokens.word(Word { source: "((…))".into(), parts });
        } else if self.redirect(tokens)? {
        } else if let Some(operator) = POSIX_OPERATORS.iter().find(|text| self.eat(text)) {
            if *operator == "(" && tokens.back(1) == "(" {
                // The grammar would take `( (` for arithmetic.
                tokens.operator("\n");
            }
            tokens.nest(operator)?;
            tokens.operator(operator);
            tokens.in_command = false;
            tokens.in_test = false;
            if *operator == "\n" {
                self.here_documents(tokens)?;
            }
        } else {
            tokens.posix_word(self.word(false)?)?;
        }
        Ok(())
    }

    /// PowerShell and cmd reach the grammar as plain chains; their blocks are parts of words.
    fn windows_token(&mut self, tokens: &mut Tokens, in_block: bool) -> Lexed<()> {
        let powershell = self.dialect == Dialect::PowerShell;
        if self.redirect(tokens)? {
        } else if let Some(operator) = ["&&", "||", "|"].iter().find(|text| self.eat(text)) {
            tokens.operator(operator);
            tokens.in_command = false;
        } else if powershell && !tokens.in_command && self.eat("&") {
            tokens.word(Word { source: "&".into(), parts: vec![Part::Bare("&".into())] });
        } else if self.eat("\n") || self.eat("&") || (powershell && self.eat(";")) {
            tokens.operator("\n");
            tokens.in_command = false;
        } else if powershell
            && !tokens.in_command
            && let Some(assignment) = self.powershell_assignment()?
        {
            tokens.word(assignment);
            tokens.in_command = false;
        } else {
            tokens.word(self.word(in_block)?);
        }
        Ok(())
    }

    /// Reads a redirection with its target, if one is next.
    fn redirect(&mut self, tokens: &mut Tokens) -> Lexed<bool> {
        let start = self.rest;
        let descriptor = self.take_while(|c| c.is_ascii_digit());
        let posix = self.dialect == Dialect::Posix;
        let substitution = self.at_process_substitution();
        let here = posix && !self.rest.starts_with("<<<") && self.eat("<<");
        let strips_tabs = here && self.eat("-");
        let known = |text: &str| self.dialect == Dialect::PowerShell || !text.starts_with('*');
        let found = REDIRECTS.iter().find(|(text, _)| known(text) && self.rest.starts_with(text));
        let operator = match found {
            _ if here => "<<<",
            Some((text, operator)) if !substitution => {
                self.eat(text);
                operator
            }
            _ => {
                self.rest = start;
                return Ok(false);
            }
        };
        self.skip_blanks()?;
        let target = self.word(true)?;
        if here {
            let tag = target.source.replace(['\'', '"', '\\'], "");
            let expands = tag == target.source;
            let word = tokens.words.len();
            tokens.awaited.push(HereDocument { word, tag, expands, strips_tabs });
        }
        // Only descriptor 0 is the program's input.
        let aside = operator == "<<<" && !matches!(descriptor, "" | "0");
        tokens.operator(if aside { "<&" } else { operator });
        tokens.word(target);
        Ok(true)
    }

    /// Reads the bodies that the line just ended announced. Each becomes a here-string.
    fn here_documents(&mut self, tokens: &mut Tokens) -> Lexed<()> {
        for document in std::mem::take(&mut tokens.awaited) {
            let mut body = String::new();
            loop {
                if self.rest.is_empty() {
                    return Err(Unreadable::Syntax);
                }
                self.take_while(|c| document.strips_tabs && c == '\t');
                let line = self.take_while(|c| c != '\n');
                self.eat("\n");
                if line == document.tag {
                    break;
                }
                body.extend([line, "\n"]);
            }
            tokens.words[document.word].parts = if document.expands {
                Lexer::new(&body, self.dialect, self.depth).interpolated(None)?
            } else {
                vec![Part::Quoted(body)]
            };
        }
        Ok(())
    }
}

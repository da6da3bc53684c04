//! Secrets that their place gives away: in a private key, a URL or a well-known command.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use regex::bytes::{Regex, RegexBuilder};

use super::scope::Scope;
use super::values::{self, is_placeholder};

const KEY_BEGIN: &str = "-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
const KEY_END: &str = "-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----";
const BASE64: &str = "[A-Za-z0-9+/=]";
/// Any text up to the dashes of a key's next marker.
const KEY_TEXT: &str = "(?:-?[^-])*";
/// The arguments of one command, up to a blank before the argument that matters.
const ARGUMENTS: &str = r"(?:[ \t](?:[^\n;|&]|\\\r?\n|&\w)*?)??[ \t]";
/// A shell word, without its quotes.
const WORD: &str = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`;|<>()\\-][^\s"'`;|<>()\\]*))"#;

/// The one group of a pattern that matched is a secret, if `is_secret` agrees.
struct Rule {
    /// The pattern is compiled and tried only for a text that holds one of these.
    keywords: &'static [&'static str],
    source: String,
    pattern: OnceLock<Regex>,
    is_secret: fn(&[u8]) -> bool,
    is_only_for_protocols: bool,
}

impl Rule {
    fn new(keywords: &'static [&'static str], source: impl Into<String>) -> Self {
        Self {
            keywords,
            source: source.into(),
            pattern: OnceLock::new(),
            is_secret: |value| !is_placeholder(value),
            is_only_for_protocols: false,
        }
    }

    fn only_if(self, is_secret: fn(&[u8]) -> bool) -> Self {
        Self { is_secret, ..self }
    }

    fn only_for_protocols(self) -> Self {
        Self { is_only_for_protocols: true, ..self }
    }

    fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let pattern = self.pattern.get_or_init(|| {
            // ASCII classes compile far faster than Unicode ones.
            RegexBuilder::new(&self.source).unicode(false).build().expect("a valid pattern")
        });
        let matches = pattern.captures_iter(text);
        let values = matches.filter_map(|groups| groups.iter().skip(1).flatten().next());
        values.filter(|it| (self.is_secret)(it.as_bytes())).map(|it| it.range()).collect()
    }
}

fn private_key_rules() -> Vec<Rule> {
    let whole_body = format!(r"(?:{BASE64}|\s|\\)+|{KEY_TEXT}{BASE64}{{40}}{KEY_TEXT}");
    // A line of a key, perhaps after a line number or a log's prefix.
    let line = format!(r"(?:\s+{BASE64}{{16,}}|\s*\n[^\n]{{0,20}}[ \t:|]{BASE64}{{40,}})");
    let sources = [
        format!("{KEY_BEGIN}({whole_body}){KEY_END}"),
        // An excerpt may hold just one end of a key.
        format!(r"{KEY_BEGIN}((?:\s+[\w-]+: [^\n]*)*{line}+)"),
        format!(r"((?:{BASE64}{{16,}}\s+)+(?:{BASE64}+\s+)?){KEY_END}"),
    ];
    let mut rules = Vec::from(sources.map(|it| Rule::new(&["PRIVATE KEY"], it).only_if(|_| true)));
    let putty = format!(r"Private-Lines: \d+\s+({BASE64}{{16,}}(?:\s+{BASE64}{{16,}})*)");
    rules.push(Rule::new(&["Private-Lines"], putty));
    rules
}

fn address_rules() -> Vec<Rule> {
    let hooks = r"hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2";
    vec![
        Rule::new(&["://"], r#"://[^\s/:"'`?#]*:([^\s/"'`?;|]+)@"#),
        // A database's password is often pasted in without being encoded.
        Rule::new(
            &["postgres", "mysql", "mongodb", "redis", "amqp"],
            r#"(?:postgres|mysql|mongodb|redis|amqp)[\w+]*://[\w.-]*:((?:[^\s"'`@/0-9]|[0-9]+[^\s"'`@/0-9,])[^\s"'`@]*)@[\w\[]"#,
        ),
        Rule::new(&["://"], r"://([\w.~-]{16,})(?::|:x-oauth-basic)?@")
            .only_if(values::looks_random),
        Rule::new(&["@tcp("], r#"\w:([^\s:"'`]+)@tcp\("#),
        Rule::new(&["jdbc:oracle"], r#"jdbc:oracle:\w+:\w+/([^\s"'@]+)@"#),
        Rule::new(&["hooks.slack", "webhook"], format!(r"(?:{hooks})/([\w/@-]{{20,}})")),
        Rule::new(&[":AA"], r"\d{8,10}:(AA[\w-]{30,})"),
        Rule::new(&["Q~"], r"([\w.~]{3}\dQ~[\w.~-]{31,34})"),
        Rule::new(&[".atlasv1."], r"(\w{14}\.atlasv1\.[\w=-]{60,})"),
        Rule::new(&["#t="], r"#t=([\w-]{16,})").only_if(values::looks_random),
        Rule::new(&["://"], r#"://([^\s/@"'?#]+)@"#).only_for_protocols(),
        Rule::new(
            &["key=", "code=", "token=", "secret="],
            r#"(?:^|[?&])(?:key|code|\w*token|\w*secret)=([^\s&#"']+)"#,
        )
        .only_for_protocols(),
        Rule::new(&["bearer "], r"(?i)\bbearer +([\w+/~.=-]{8,})").only_for_protocols(),
    ]
}

fn command_rules() -> Vec<Rule> {
    let after_user = r#"(?:"[^\s:"]*:([^"\n]+)"|'[^\s:']*:([^'\n]+)'|[^\s:"']*:"#;
    let pair = format!("{after_user}{WORD})");
    let flag =
        |programs: &str, flags: &str| format!(r"\b(?:{programs})(?:\.exe)?{ARGUMENTS}(?:{flags})");
    let curl_user = flag("curl", "-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =]");
    let login =
        "(?:docker|podman|az|oc|cf|registry) login|sshpass|twine upload|mongo(?:sh|dump|restore)?";
    vec![
        Rule::new(&["curl"], format!("{curl_user}{pair}")),
        // Some services take their key as the user's name.
        Rule::new(&["curl"], format!(r#"{curl_user}["']?([\w-]{{16,}}):"#))
            .only_if(values::looks_random),
        Rule::new(
            &["curl"],
            format!(
                r#"{}["']?[\w.-]+=([^"'\n]*?)(?:["'\n]|[^\S\n]-|[^\S\n]http|$)"#,
                flag("curl", "-b ")
            ),
        ),
        Rule::new(&["http -", "https -"], format!("{}{pair}", flag("https?", "-a |--auth[ =]"))),
        Rule::new(&["mysql", "mariadb"], format!("{}{WORD}", flag(r"mysql\w*|mariadb", "-p"))),
        Rule::new(
            &[" login ", "sshpass", "twine", "mongo"],
            format!("{}{WORD}", flag(login, "-p ?")),
        ),
        Rule::new(&["redis-cli"], format!("{}{WORD}", flag("redis-cli", "-a "))),
        Rule::new(&["sqlcmd", "zip -"], format!("{}{WORD}", flag("sqlcmd|zip|unzip", "-P ?"))),
        Rule::new(&["ssh-keygen"], format!("{}{WORD}", flag("ssh-keygen", "-N "))),
        Rule::new(&["ldap"], format!("{}{WORD}", flag(r"ldap\w+", "-w "))),
        Rule::new(&["chpasswd"], format!(r#"echo {pair} *\| *(?:sudo )?chpasswd"#)),
        Rule::new(&["secret set"], format!("{}{WORD}", flag("secret set", "-b |--body[ =]"))),
        Rule::new(&["openssl"], format!("{}{WORD}", flag("openssl", "-pass(?:in|out)? pass:|-k "))),
        Rule::new(&["htpasswd"], format!(r"htpasswd -\w*b\w* \S+ \S+ {WORD}")),
        Rule::new(
            &["--password-stdin", "--with-token", "sudo -S"],
            format!(r"echo (?:-n )?{WORD} *\|[^\n|]*(?:--password-stdin|--with-token|sudo -S)"),
        ),
        Rule::new(&["SecureString"], format!("ConvertTo-SecureString (?:-String )?{WORD}")),
        Rule::new(
            &["identified ", "password '"],
            r#"(?i)(?:identified (?:with \w+ )?by|(?:with|login|encrypted) password) (?:'([^'\n]+)'|"([^"\n]+)")"#,
        ),
    ]
}

fn file_and_code_rules() -> Vec<Rule> {
    vec![
        // XML's attributes, with the value before the name.
        Rule::new(
            &["value=\""],
            r#"value="([^"\n]+)" +(?:name|key)="[\w.-]*(?i:password|secret|api[_-]?key|token)""#,
        ),
        Rule::new(&["cookies"], r#"cookies ?[=:] ?\{ ?["']?[\w.-]+["']?: ?["']([^"'\n]{8,})["']"#),
        // `.netrc` and `.pgpass`.
        Rule::new(&["machine "], r#"\bmachine \S+\s+(?:login \S+\s+)?password[ \t]+([^\s"'\\]+)"#),
        Rule::new(&[":5432:"], r"[\w*]:5432:[\w*-]+:[\w*-]+:(\S+)"),
        // A user and a password as two arguments.
        Rule::new(
            &["auth(", "auth=(", "credential("],
            r#"(?i)(?:auth=?|credential)\(["'][^"'\n]*["'], *["']([^"'\n]+)["']\)"#,
        ),
    ]
}

struct Rules {
    rules: Vec<Rule>,
    keywords: AhoCorasick,
    /// For each keyword, the place of its rule in `rules`.
    owners: Vec<usize>,
}

static RULES: LazyLock<Rules> = LazyLock::new(|| {
    let kinds = [private_key_rules(), address_rules(), command_rules(), file_and_code_rules()];
    let rules: Vec<Rule> = kinds.into_iter().flatten().collect();
    let mut keywords = Vec::new();
    let mut owners = Vec::new();
    for (owner, rule) in rules.iter().enumerate() {
        keywords.extend(rule.keywords);
        owners.resize(keywords.len(), owner);
    }
    let keywords = AhoCorasick::builder().ascii_case_insensitive(true).build::<_, &str>(keywords);
    Rules { rules, keywords: keywords.expect("a few short words"), owners }
});

pub fn find(text: &[u8], scope: Scope) -> Vec<Range<usize>> {
    let Rules { rules, keywords, owners } = &*RULES;
    let mut has_keyword = vec![false; rules.len()];
    for keyword in keywords.find_overlapping_iter(text) {
        has_keyword[owners[keyword.pattern().as_usize()]] = true;
    }
    let mut places = Vec::new();
    for (rule, has_keyword) in rules.iter().zip(has_keyword) {
        if has_keyword && (scope == Scope::Protocol || !rule.is_only_for_protocols) {
            places.extend(rule.find(text));
        }
    }
    places
}

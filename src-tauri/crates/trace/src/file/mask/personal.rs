//! Finds mail addresses and home folders by their shape.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};

/// `logo@2x.png` and `app@main.js` are files.
const FILE_EXTENSIONS: &str = "avif css gif html ico jpeg jpg js json jsx mjs pdf png svg ts tsx \
    txt vue webp yaml yml";

/// After `/home/` or `/Users/`, these name a page of a site and not a person.
const PAGES: &str = "about account api assets components contact create dashboard details edit \
    explore faq feed help id index layout list login logout me messages new notifications \
    overview page pages posts preferences products profile search settings shared signup welcome";

/// What stands before a route in code and in a server's log, without quotes and blanks.
const BEFORE_ROUTES: [&str; 12] = [
    "href=",
    "to=",
    "route(",
    "route:",
    "navigate(",
    "redirect(",
    "router.push(",
    "app.get(",
    "router.get(",
    "goto(",
    "GET",
    "POST",
];

static EMAIL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:\\[nrt])?([A-Za-z0-9][\w.+-]*(?:@|%40)(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})")
        .expect("a valid pattern")
});

/// Any system's home folder, also in a URL or in JSON within a string. The user is a later group.
pub static HOME: LazyLock<Regex> = LazyLock::new(|| {
    let word = r"[\w.-]*\w";
    let drive = r"(?i:(?:[a-z](?::|%3a)|/mnt/[a-z]|/[a-z])[\\/]+users[\\/]+)";
    // On Windows a user's name may have a space, which only the next slash tells from its end.
    let spaced = format!(r"({drive}({word}(?: |%20){word}))[\\/]");
    let plain = format!(r"((?:{drive}|(?:/var)?/home/|/Users/)({word}))");
    Regex::new(&format!(r"(?:^|[^\w.@~]|\\[nrt])(?:{spaced}|{plain})")).expect("a valid pattern")
});

pub fn mail_addresses(text: &str) -> Vec<Range<usize>> {
    let found = EMAIL.captures_iter(text).filter_map(|groups| first_group(&groups));
    found.filter(|it| is_mail_address(it.as_str())).map(|it| it.range()).collect()
}

pub fn home_folders(text: &str) -> Vec<Range<usize>> {
    let found = HOME.captures_iter(text).filter_map(|groups| first_group(&groups));
    found.filter(|it| !is_route(&text[..it.start()], it.as_str())).map(|it| it.range()).collect()
}

fn first_group<'a>(groups: &Captures<'a>) -> Option<Match<'a>> {
    groups.iter().flatten().nth(1)
}

fn is_mail_address(found: &str) -> bool {
    let ending = found.rsplit('.').next().unwrap_or_default();
    !found.starts_with("git@") && !is_among(ending, FILE_EXTENSIONS)
}

fn is_route(before: &str, path: &str) -> bool {
    let Some(name) = path.strip_prefix("/home/").or(path.strip_prefix("/Users/")) else {
        return false;
    };
    let page = name.split('.').next().unwrap_or_default();
    let before = before.trim_end_matches(['"', '\'', '`', '\\', ' ', '{']);
    is_among(page, PAGES)
        || page.bytes().all(|byte| byte.is_ascii_digit())
        || BEFORE_ROUTES.iter().any(|code| before.ends_with(code))
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|other| other.eq_ignore_ascii_case(word))
}

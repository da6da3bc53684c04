//! Tells from a permission card's words what it is for.

use crate::Request;

#[derive(Clone, Copy)]
enum Kind {
    Command,
    Read,
    Write,
    Url,
    Mcp,
    /// It asks for more than its target says, so a person should see it.
    Other,
}

/// How the fixed titles start, in lower case. The first that fits counts.
const TITLES: [(&str, Kind); 20] = [
    ("run command?", Kind::Command),
    ("allow running this command", Kind::Command),
    ("allow read access to", Kind::Read),
    ("allow write access to", Kind::Write),
    ("allow read/write access to", Kind::Write),
    ("allow file access", Kind::Write),
    ("allow filesystem access", Kind::Write),
    ("allow directory access", Kind::Write),
    ("allow reading this url", Kind::Url),
    ("allow using this mcp tool", Kind::Mcp),
    ("allow mcp tool", Kind::Mcp),
    ("allow access to this resource", Kind::Other),
    ("allow access to this path", Kind::Write),
    ("allow access to", Kind::Url),
    ("allow executing actions on", Kind::Other),
    ("allow a one-time administrator", Kind::Other),
    ("allow the browser agent", Kind::Other),
    ("allow this download", Kind::Other),
    ("allow running this workflow", Kind::Other),
    ("allow this?", Kind::Other),
];

/// What a permission card asks for. `target` is the card's own field, where it has one. Older cards
/// name it within `title`.
pub fn classify(title: &str, target: Option<&str>, folder: Option<&str>) -> Request {
    let target = target.map(str::trim).filter(|target| !target.is_empty());
    let (words, subject) = match target {
        Some(target) => (title.to_lowercase(), Some(target.to_owned())),
        None => split_title(title),
    };
    let fixed = TITLES.iter().find(|(start, _)| words.starts_with(start)).map(|(_, kind)| *kind);
    // A command's card can be titled with the model's own description of it.
    let described = words.starts_with("allow ") && target.is_some_and(|one| !is_a_place(one));
    let kind = fixed.unwrap_or(if described { Kind::Command } else { Kind::Other });

    match (kind, subject.filter(|subject| !is_cut_short(subject))) {
        (Kind::Command, Some(command)) if target.is_some() => {
            Request::Command { command, folder: folder.map(str::to_owned) }
        }
        (Kind::Url, Some(url)) if !is_path(&url) && !url.contains(char::is_whitespace) => {
            Request::Url { url }
        }
        (Kind::Read | Kind::Write | Kind::Url, Some(path)) if is_path(&path) => {
            Request::File { path, write: !matches!(kind, Kind::Read) }
        }
        (Kind::Mcp, Some(tool)) if !tool.contains(char::is_whitespace) => Request::Mcp { tool },
        _ => Request::Other {
            text: format!("{title} {}", target.unwrap_or_default()).trim().to_owned(),
        },
    }
}

fn is_path(text: &str) -> bool {
    let drive = text.get(1..3).is_some_and(|next| next == ":\\" || next == ":/");
    let rooted = ["/", "~", "\\\\", "file://"].iter().any(|start| text.starts_with(start));
    (drive || rooted) && !text.contains([';', '|', '`', '\n'])
}

/// A lone path, address or tool, which the policy would take for a harmless program.
fn is_a_place(text: &str) -> bool {
    !text.contains(char::is_whitespace)
        && text.contains(['/', '\\', '.'])
        && !text.starts_with("./")
}

/// The rest of it could be anything. `go test ./...` is whole.
fn is_cut_short(text: &str) -> bool {
    text.ends_with('…') || text.strip_suffix("...").is_some_and(|rest| !rest.ends_with(['/', '\\']))
}

/// Splits "Allow file access to /a b/c?" into its question, in lower case, and its subject.
fn split_title(title: &str) -> (String, Option<String>) {
    let starts = title.match_indices(' ').map(|(at, _)| at + 1);
    let is_subject = |&at: &usize| {
        let (before, rest) = title.split_at(at);
        let is_url = rest.starts_with("http://") || rest.starts_with("https://");
        is_path(rest) || is_url || before.ends_with("MCP tool ")
    };
    match starts.into_iter().find(is_subject) {
        Some(at) => {
            let subject = title[at..].trim_end().trim_end_matches('?').trim_end();
            (title[..at].to_lowercase(), Some(subject.to_owned()))
        }
        None => (title.to_lowercase(), None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(title: &str, target: Option<&str>, expected: Request) {
        assert_eq!(classify(title, target, None), expected, "{title}");
    }

    fn file(path: &str, write: bool) -> Request {
        Request::File { path: path.into(), write }
    }

    #[test]
    fn a_card_with_a_target_is_told_by_its_title() {
        let command = Request::Command { command: "cat /a/file".into(), folder: None };
        check("Allow running this command?", Some("cat /a/file"), command.clone());
        check("Allow running this command outside the sandbox?", Some("cat /a/file"), command);
        check("Allow read access to this path?", Some("/a"), file("/a", false));
        check("Allow read/write access to this path?", Some("/a"), file("/a", true));
        check("Allow reading this URL?", Some("a.test"), Request::Url { url: "a.test".into() });
        check("Allow using this MCP tool?", Some("db/ask"), Request::Mcp { tool: "db/ask".into() });
    }

    #[test]
    fn a_card_titled_in_the_models_words_is_a_command_whatever_they_mention() {
        for (title, target) in [
            ("Allow removing the old files?", "rm -rf src"),
            ("Allow reading the profile?", "git push --force"),
            ("Allow testing the input parser?", "go test ./..."),
            ("Allow checking the URL?", "pytest"),
        ] {
            check(title, Some(target), Request::Command { command: target.into(), folder: None });
        }
    }

    #[test]
    fn an_older_card_names_its_subject_in_the_title() {
        check("Allow file access to /my docs/readme?", None, file("/my docs/readme", true));
        check(r"Allow directory access to C:\a b?", None, file(r"C:\a b", true));
        let url = Request::Url { url: "https://a.test/x".into() };
        check("Allow access to https://a.test/x?", None, url);
    }

    #[test]
    fn anything_else_is_left_to_a_person() {
        for (title, target) in [
            ("Allow a one-time administrator (UAC) elevation for this command?", Some("ls")),
            ("Save rule to always allow running this command?", Some("ls")),
            ("Send command input to /bin/sh?", None),
            ("Send command input?", Some("y")),
            ("Allow this?", Some("ls")),
            ("Allow access to this resource?", Some("printer")),
            ("Allow something new?", Some("/etc/hosts")),
            ("Allow write access to this path?", Some("rm -rf src")),
            ("Allow running this command?", Some("make && rm…")),
            ("Allow running this command?", None),
        ] {
            assert!(matches!(classify(title, target, None), Request::Other { .. }), "{title}");
        }
    }
}

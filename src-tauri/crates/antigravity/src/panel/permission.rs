//! Tells from a permission card's words what it is for.

use crate::Request;

/// Words of a card that ask for more than its target says, so that a person should see it.
const BEYOND_THE_TARGET: [&str; 6] =
    ["administrator", "elevat", "save rule", "executing actions", "download", "input"];

/// `target` is the card's own field, where it has one. Older cards name it within `title`.
pub fn classify(title: &str, target: Option<&str>, folder: Option<&str>) -> Request {
    let (words, subject) = match target.map(str::trim).filter(|target| !target.is_empty()) {
        Some(target) => (title.to_lowercase(), Some(target.to_owned())),
        None => split_title(title),
    };
    let has = |word| words.contains(word);
    let request = subject.filter(|_| !BEYOND_THE_TARGET.into_iter().any(has)).and_then(|subject| {
        if has("command") && target.is_some() {
            Some(Request::Command { command: subject, folder: folder.map(str::to_owned) })
        } else if has("mcp") {
            Some(Request::Mcp { tool: subject })
        } else if has("url") || subject.starts_with("http://") || subject.starts_with("https://") {
            Some(Request::Url { url: subject })
        } else if ["path", "file", "directory", "folder", "access to"].into_iter().any(has) {
            Some(Request::File { path: subject, write: !has("read") || has("write") })
        } else {
            None
        }
    });
    request.unwrap_or_else(|| Request::Other {
        text: format!("{title} {}", target.unwrap_or_default()).trim().to_owned(),
    })
}

/// Splits "Allow file access to /a b/c?" into its question, in lower case, and its subject.
fn split_title(title: &str) -> (String, Option<String>) {
    let starts = title.match_indices(' ').map(|(at, _)| at + 1);
    let is_subject = |&at: &usize| {
        let (before, rest) = title.split_at(at);
        let drive = rest.get(1..3).is_some_and(|next| next == ":\\" || next == ":/");
        let placed = ["/", "~", "\\\\", "http://", "https://", "file://"];
        drive || placed.iter().any(|start| rest.starts_with(start)) || before.ends_with("MCP tool ")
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
            ("Allow running this command?", None),
        ] {
            assert!(matches!(classify(title, target, None), Request::Other { .. }), "{title}");
        }
    }
}

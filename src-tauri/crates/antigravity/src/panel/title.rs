//! What an editor's title says of its window. Users can change its form, and two projects can have
//! one name, so it is the last thing to go by.

const PRODUCT_NAMES: [&str; 2] = ["Antigravity", "Antigravity IDE"];
/// What a title calls a window whose files are on another machine.
const REMOTE_KINDS: [&str; 6] =
    ["SSH", "WSL", "Dev Container", "Container", "Codespaces", "Tunnel"];

/// Whether the product's name comes after something else, such as a folder's.
pub(super) fn names_the_product(title: &str) -> bool {
    title.split(" - ").skip(1).any(|part| PRODUCT_NAMES.contains(&part))
}

/// Whether the title has the usual form, `folder - Antigravity - file`, with exactly this folder.
pub(super) fn names_exactly(title: &str, folder_name: &str) -> bool {
    let Some(rest) = title.trim_start_matches("● ").strip_prefix(folder_name) else {
        return false;
    };
    let mut parts = rest.split(" - ").map(without_tag);
    let is_whole_name = !folder_name.is_empty() && parts.next() == Some("");
    is_whole_name && parts.next().is_some_and(|part| PRODUCT_NAMES.contains(&part))
}

/// Whether the folder's name is one of the title's parts, or several in a row, in any letter case.
pub(super) fn mentions(title: &str, folder_name: &str) -> bool {
    let wanted: Vec<_> = split(folder_name).map(str::to_lowercase).collect();
    !folder_name.is_empty() && own_parts(title).windows(wanted.len()).any(|run| run == wanted)
}

/// Whether the title holds nothing but the product's name.
pub(super) fn is_bare(title: &str) -> bool {
    own_parts(title).is_empty()
}

/// Where the window's files are, as in `SSH: host`.
pub(super) fn remote(title: &str) -> Option<String> {
    let is_remote = |tag: &&str| {
        let mut rests = REMOTE_KINDS.iter().filter_map(|kind| tag.strip_prefix(kind));
        rests.any(|rest| rest.is_empty() || rest.starts_with([':', ' ']))
    };
    let mut tags = title.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    tags.find(is_remote).map(str::to_owned)
}

/// The parts in lower case, without the product's name and the editor's decorations.
fn own_parts(title: &str) -> Vec<String> {
    let mut parts: Vec<_> = split(title)
        .map(|part| without_tag(part).trim_start_matches("● ").trim_end_matches(" (Workspace)"))
        .filter(|part| !part.is_empty())
        .collect();
    if let Some(product) = parts.iter().rposition(|part| PRODUCT_NAMES.contains(part)) {
        // What follows the product's name is the open file, unless nothing comes before it.
        parts.drain(if product == 0 { 0..1 } else { product..parts.len() });
    }
    parts.into_iter().map(str::to_lowercase).collect()
}

/// Without a closing `[SSH: host]` or `[Administrator]`. Other brackets may be a folder's own.
fn without_tag(part: &str) -> &str {
    let tagged = part.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
    match tagged {
        Some((name, "Administrator" | "Superuser")) => name,
        Some((name, _)) if remote(part).is_some() => name,
        _ => part,
    }
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(" — ").flat_map(|part| part.split(" - ")).map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_usual_form_with_the_whole_name_is_exact() {
        for (title, is_exact, is_mentioned) in [
            ("shop - Antigravity", true, true),
            ("shop - Antigravity IDE - main.rs", true, true),
            ("● shop [SSH: box] - Antigravity [Administrator]", true, true),
            ("shop - Copy - Antigravity", false, true),
            ("old - shop - Antigravity", false, true),
            ("Shop - Antigravity", false, true),
            ("shop (Workspace) - Antigravity IDE", false, true),
            ("shop — blog", false, true),
            ("shop [old] - Antigravity", false, false),
            ("shop-admin - Antigravity", false, false),
            ("blog - Antigravity - shop", false, false),
        ] {
            let found = (names_exactly(title, "shop"), mentions(title, "shop"));
            assert_eq!(found, (is_exact, is_mentioned), "{title}");
        }
        assert!(names_exactly("a - b - Antigravity", "a - b"));
    }

    #[test]
    fn remote_windows_are_told_by_their_title() {
        assert_eq!(remote("shop [SSH: box] - Antigravity").unwrap(), "SSH: box");
        assert_eq!(remote("[id].ts — shop [WSL: Ubuntu]").unwrap(), "WSL: Ubuntu");
        assert_eq!(remote("shop [Dev Container: Rust]").unwrap(), "Dev Container: Rust");
        assert_eq!(remote("[Containers].ts - shop [Administrator]"), None);
    }
}

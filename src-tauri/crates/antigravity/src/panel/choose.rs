//! Chooses the window that has a project open.

use std::path::Path;

use perigee_base::{Code, Problem, Result};

use super::window::Window;

const PRODUCT_NAMES: [&str; 2] = ["antigravity", "antigravity ide"];
const HOW_TO_PICK: &str = "in the wizard, or with --window and an id from `perigee ide status`";

/// The window for `dir`: the one that has it open, else one that has a folder above it open,
/// else one that is not tied to a folder, as the 2.x app's.
pub fn choose<'a>(windows: &'a [Window], dir: &Path) -> Result<&'a Window> {
    let having = |folder: &Path| {
        // The folders above the project here say nothing of those on another machine.
        let comparable = windows.iter().filter(|w| w.remote.is_none() || folder == dir);
        comparable.filter(|w| has_open(w, folder)).collect::<Vec<_>>()
    };
    let nearest = dir.ancestors().map(having).find(|found| !found.is_empty());
    let fitting = nearest.unwrap_or_else(|| windows.iter().filter(|w| is_untied(w)).collect());
    let titles = |windows: &[&Window]| {
        windows.iter().map(|window| format!("\"{}\"", window.title)).collect::<Vec<_>>().join(", ")
    };
    match fitting[..] {
        [window] => Ok(window),
        [] if windows.is_empty() => Err(Problem::new(
            Code::NoWindow,
            "The debugging port is open, but no window of Antigravity is behind it.",
            "Open the project in Antigravity. If another program has the port, run `perigee ide relaunch`.",
        )),
        [] => Err(Problem::new(
            Code::NoWindow,
            format!(
                "No Antigravity window has {} open. There is {}.",
                dir.display(),
                titles(&windows.iter().collect::<Vec<_>>())
            ),
            format!("Open that folder in Antigravity, or pick a window {HOW_TO_PICK}."),
        )),
        _ => Err(Problem::new(
            Code::AmbiguousWindow,
            format!("More than one window could be {}: {}.", dir.display(), titles(&fitting)),
            format!("Pick one {HOW_TO_PICK}."),
        )),
    }
}

/// Whether a project of the 2.x app is named after `dir` or a folder above it.
pub fn names_project(project: &str, dir: &Path) -> bool {
    dir.iter().any(|name| name.to_string_lossy().to_lowercase() == project.to_lowercase())
}

fn has_open(window: &Window, folder: &Path) -> bool {
    match (&window.folder, folder.file_name()) {
        (Some(own), _) => dunce::canonicalize(own).as_deref().unwrap_or(own) == folder,
        (None, Some(name)) => {
            !window.is_standalone() && title_names(&window.title, &name.to_string_lossy())
        }
        (None, None) => false,
    }
}

fn is_untied(window: &Window) -> bool {
    window.is_standalone() || (window.folder.is_none() && parts(&window.title).is_empty())
}

pub(super) fn title_names(title: &str, folder_name: &str) -> bool {
    let wanted: Vec<_> = split(folder_name).collect();
    !folder_name.is_empty() && parts(title).windows(wanted.len()).any(|run| run == wanted)
}

/// The parts of a window's title, without the product's name and the editor's decorations.
fn parts(title: &str) -> Vec<String> {
    let undecorated = |part: String| {
        let untagged = part.strip_suffix(']').and_then(|rest| rest.rsplit_once(" ["));
        let part = untagged.map_or(part.as_str(), |(name, _)| name);
        part.trim_start_matches("● ").trim_end_matches(" (workspace)").to_owned()
    };
    let mut parts: Vec<_> = split(title).map(undecorated).filter(|part| !part.is_empty()).collect();
    if let Some(product) = parts.iter().rposition(|part| PRODUCT_NAMES.contains(&part.as_str())) {
        // What follows the product's name is the open file, unless nothing comes before it.
        parts.drain(if product == 0 { 0..1 } else { product..parts.len() });
    }
    parts
}

fn split(text: &str) -> impl Iterator<Item = String> {
    text.split(" — ").flat_map(|part| part.split(" - ")).map(|part| part.trim().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Endpoint;
    use crate::panel::window::Host;

    fn window(title: &str) -> Window {
        Window {
            id: title.into(),
            title: title.into(),
            folder: None,
            remote: None,
            endpoint: Endpoint { port: 1, socket_url: String::new(), vouched: true },
            target: String::new(),
            selectors: Default::default(),
            host: if title == "app" { Host::App } else { Host::Workbench },
        }
    }

    fn check(titles: &[&str], dir: &str, expected: std::result::Result<&str, Code>) {
        let windows: Vec<_> = titles.iter().copied().map(window).collect();
        let chosen = choose(&windows, Path::new(dir));
        assert_eq!(chosen.map(|window| window.title.as_str()).map_err(|p| p.code), expected);
    }

    #[test]
    fn the_window_is_found_by_the_whole_folder_name() {
        for title in [
            "shop - Antigravity - main.rs",
            "● main.rs — Shop",
            "shop (Workspace) - Antigravity IDE",
            "shop [SSH: box] - Antigravity",
        ] {
            check(&["shop-admin - Antigravity", title, "app"], "/src/shop", Ok(title));
        }
        check(&["a - Antigravity", "a - b - Antigravity"], "/a - b", Ok("a - b - Antigravity"));
    }

    #[test]
    fn the_nearest_open_folder_above_the_project_serves() {
        check(
            &["repo - Antigravity", "src - Antigravity"],
            "/src/repo/web",
            Ok("repo - Antigravity"),
        );
    }

    #[test]
    fn a_window_of_another_project_is_never_taken() {
        check(&["blog - Antigravity"], "/antigravity/shop", Err(Code::NoWindow));
        check(&["blog - Antigravity", "app"], "/src/shop", Ok("app"));
        check(&[], "/src/shop", Err(Code::NoWindow));
        check(&["blog - Antigravity - shop"], "/src/shop", Err(Code::NoWindow));
    }

    #[test]
    fn two_that_fit_are_ambiguous() {
        check(&["shop - Antigravity", "a.rs — shop"], "/src/shop", Err(Code::AmbiguousWindow));
    }
}

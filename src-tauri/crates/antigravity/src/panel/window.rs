//! Which of a browser's pages are Antigravity's own windows. No other page is ever attached to.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use perigee_base::{Folders, Result};
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::cdp::Link;
use super::choose::title_names;
use crate::Endpoint;

/// What an editor's title calls a window whose files are on another machine.
const REMOTE_KINDS: [&str; 6] =
    ["SSH", "WSL", "Dev Container", "Container", "Codespaces", "Tunnel"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    /// Stays the same when the window reloads.
    pub id: String,
    pub title: String,
    /// Its folder, where the panel tells it.
    pub folder: Option<PathBuf>,
    /// Where its files are, if not on this machine, as in `SSH: host`.
    pub remote: Option<String>,
    pub endpoint: Endpoint,
    pub(super) target: String,
    pub(super) host: Host,
    /// The file of the user's own selectors, which need not exist.
    pub(super) selectors: PathBuf,
}

impl Window {
    /// The 2.x app and the Agent Manager have no folder of their own.
    pub fn is_standalone(&self) -> bool {
        matches!(self.host, Host::App | Host::Manager)
    }
}

/// The kind of page that holds the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Host {
    Workbench,
    Manager,
    App,
    /// A frame of a workbench that is a target of its own.
    Frame,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    target_id: String,
    r#type: String,
    title: String,
    url: String,
    #[serde(alias = "parentId")]
    parent_frame_id: Option<String>,
}

pub async fn windows(endpoint: &Endpoint, folders: &Folders) -> Result<Vec<Window>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Targets {
        target_infos: Vec<serde_json::Map<String, serde_json::Value>>,
    }
    let mut link = Link::connect(endpoint).await?;
    let listed: Targets = link.call(None, "Target.getTargets", json!({})).await?;
    let targets = listed.target_infos.into_iter().filter_map(|mut target| {
        // Newer browsers give both names.
        if target.contains_key("parentId") {
            target.remove("parentFrameId");
        }
        serde_json::from_value(target.into()).ok()
    });
    Ok(own_windows(endpoint, &folders.selectors(), &targets.collect::<Vec<_>>()))
}

fn own_windows(endpoint: &Endpoint, selectors: &Path, targets: &[Target]) -> Vec<Window> {
    let pages: Vec<_> =
        targets.iter().filter_map(|target| Some((target, host_of(target)?))).collect();
    let of = |wanted| pages.iter().filter(move |(_, host)| *host == wanted).map(|(page, _)| *page);
    // In an IDE, a page on loopback is a preview of the user's own work.
    let is_ide = of(Host::Workbench).chain(of(Host::Manager)).next().is_some();
    // Other editors have a workbench too, and any page can be on loopback.
    let is_ours = endpoint.vouched
        || of(Host::Frame).chain(of(Host::Manager)).next().is_some()
        || of(Host::Workbench).any(names_the_product);
    if !is_ours {
        return Vec::new();
    }

    // The 2.x app serves itself over TLS, which a preview beside it seldom does.
    let has_tls = of(Host::App).any(|page| page.url.starts_with("https:"));
    let is_preview = |page: &Target| is_ide || (has_tls && !page.url.starts_with("https:"));

    let mut windows: Vec<Window> = pages
        .iter()
        .filter(|(page, host)| *host != Host::Frame && !(*host == Host::App && is_preview(page)))
        .map(|(page, host)| Window {
            id: page.target_id.clone(),
            title: title_of(page),
            folder: None,
            remote: remote_in(&page.title).filter(|_| *host == Host::Workbench),
            endpoint: endpoint.clone(),
            target: page.target_id.clone(),
            host: *host,
            selectors: selectors.to_owned(),
        })
        .collect();
    for frame in of(Host::Frame) {
        let window = framed(endpoint, selectors, frame, &mut windows);
        windows.push(window);
    }
    windows.sort_by(|a, b| (&a.title, &a.id).cmp(&(&b.title, &b.id)));
    windows
}

/// The window of a panel that is a frame of its own. It takes its workbench's place in `windows`.
fn framed(
    endpoint: &Endpoint,
    selectors: &Path,
    frame: &Target,
    windows: &mut Vec<Window>,
) -> Window {
    let workspace = Url::parse(&frame.url).ok().and_then(|url| {
        url.query_pairs()
            .find(|(key, _)| key == "workspaceUri")
            .and_then(|(_, uri)| Url::parse(&uri).ok())
    });
    let path = workspace
        .as_ref()
        .and_then(|uri| Url::parse(&format!("file://{}", uri.path())).ok()?.to_file_path().ok());
    let name =
        path.as_ref().and_then(|path| path.file_name()).unwrap_or_default().to_string_lossy();
    let remote = workspace
        .as_ref()
        .filter(|uri| uri.scheme() != "file")
        .map(|uri| uri.host_str().unwrap_or(uri.scheme()).replace("%2B", ": ").replace('+', ": "));

    let workbenches = || windows.iter().enumerate().filter(|(_, w)| w.host == Host::Workbench);
    let parent = workbenches()
        .find(|(_, window)| frame.parent_frame_id.as_ref() == Some(&window.target))
        .or_else(|| workbenches().find(|(_, window)| title_names(&window.title, &name)))
        .map(|(at, _)| at)
        .map(|at| windows.remove(at));

    let mut own_id = DefaultHasher::new();
    (endpoint.port, workspace.as_ref().map_or(frame.target_id.as_str(), Url::as_str))
        .hash(&mut own_id);
    let remote = parent.as_ref().and_then(|parent| parent.remote.clone()).or(remote);
    let (id, title) = match parent {
        Some(parent) => (parent.id, parent.title),
        None => (format!("{:016X}", own_id.finish()), name.into_owned()),
    };
    Window {
        id,
        title,
        folder: path.filter(|_| remote.is_none()),
        remote,
        endpoint: endpoint.clone(),
        target: frame.target_id.clone(),
        host: Host::Frame,
        selectors: selectors.to_owned(),
    }
}

/// The address has the install's path in it, and the title may have the product after a folder.
fn names_the_product(workbench: &Target) -> bool {
    let mut after_the_first = workbench.title.split(" - ").skip(1);
    workbench.url.to_lowercase().contains("antigravity")
        || after_the_first.any(|part| matches!(part, "Antigravity" | "Antigravity IDE"))
}

fn host_of(target: &Target) -> Option<Host> {
    let url = Url::parse(&target.url).ok()?;
    let loopback = matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
    let served = matches!(url.scheme(), "http" | "https");
    if served && !loopback {
        return None;
    }
    let is_chat = served && (url.path() == "/" || url.path().starts_with("/c/"));
    let is_extension_view =
        url.query_pairs().any(|(key, value)| key == "extensionView" && value == "true");
    match (target.r#type.as_str(), url.path_segments()?.next_back()?) {
        ("page", "workbench.html") => Some(Host::Workbench),
        ("page", "workbench-jetski-agent.html") if target.title != "Launchpad" => {
            Some(Host::Manager)
        }
        ("iframe" | "page", _) if is_chat && is_extension_view => Some(Host::Frame),
        ("page", _) if is_chat => Some(Host::App),
        _ => None,
    }
}

/// A page with no title is listed under its address, which can hold a token.
fn title_of(page: &Target) -> String {
    let address = page.url.split_once("://").map_or(page.url.as_str(), |(_, rest)| rest);
    let host = address.split(['/', '?', '#']).next().filter(|host| !host.is_empty());
    let is_address =
        page.url.ends_with(&page.title) || host.is_some_and(|host| page.title.contains(host));
    if is_address { "Antigravity".to_owned() } else { page.title.clone() }
}

fn remote_in(title: &str) -> Option<String> {
    let bracketed = title.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0));
    let is_remote = |tag: &&str| {
        REMOTE_KINDS
            .iter()
            .filter_map(|kind| tag.strip_prefix(kind))
            .any(|rest| rest.is_empty() || rest.starts_with([':', ' ']))
    };
    bracketed.into_iter().find(is_remote).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKBENCH: &str = "vscode-file://vscode-app/opt/antigravity/out/workbench.html";

    fn page(title: &str, url: &str) -> Target {
        let (title, url) = (title.to_owned(), url.to_owned());
        Target { target_id: title.clone(), r#type: "page".into(), title, url, ..Target::default() }
    }

    fn found(vouched: bool, targets: &[Target]) -> Vec<Window> {
        own_windows(
            &Endpoint { port: 1, socket_url: String::new(), vouched },
            Path::new(""),
            targets,
        )
    }

    fn titles(vouched: bool, targets: &[Target]) -> Vec<String> {
        found(vouched, targets).into_iter().map(|window| window.title).collect()
    }

    #[test]
    fn pages_that_are_not_antigravitys_are_left_out() {
        let targets = [
            page("shop - Antigravity", WORKBENCH),
            page("Launchpad", "vscode-file://vscode-app/x/workbench-jetski-agent.html"),
            page("Manager", "vscode-file://vscode-app/x/workbench-jetski-agent.html"),
            page("My dev server", "http://127.0.0.1:5173/"),
            page("A web site", "https://a.test/workbench.html"),
            Target {
                r#type: "iframe".into(),
                ..page("Artifact", "http://127.0.0.1:5/artifact?extensionView=true")
            },
        ];
        assert_eq!(titles(true, &targets), ["Manager", "shop - Antigravity"]);
        let beside_the_app =
            [page("Chat", "https://127.0.0.1:5/"), page("Mine", "http://localhost:3/")];
        assert_eq!(titles(true, &beside_the_app), ["Chat"]);
    }

    #[test]
    fn a_guessed_port_must_show_that_it_is_antigravitys() {
        let other_editor =
            page("antigravity - Code", "vscode-file://vscode-app/code/workbench.html");
        assert!(titles(false, &[other_editor]).is_empty());
        assert!(titles(false, &[page("Chat", "https://127.0.0.1:5/")]).is_empty());
        assert_eq!(titles(true, &[page("Chat", "https://127.0.0.1:5/")]), ["Chat"]);
        assert_eq!(titles(false, &[page("shop", WORKBENCH)]), ["shop"]);
    }

    #[test]
    fn a_token_in_an_address_never_becomes_a_title() {
        let untitled = page("127.0.0.1:5/c/1#t=secret", "https://127.0.0.1:5/c/1#t=secret");
        assert_eq!(titles(true, &[untitled]), ["Antigravity"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_framed_panel_takes_the_place_of_its_workbench() {
        let frame = |uri: &str| Target {
            r#type: "iframe".into(),
            ..page(
                "frame",
                &format!("http://127.0.0.1:5/?extensionView=true&workspaceUri={uri}#t=x"),
            )
        };
        let local = frame("file%3A%2F%2F%2Fsrc%2Fmy%2520shop");
        let [window] = &found(true, &[page("my shop - IDE", WORKBENCH), local])[..] else {
            panic!()
        };
        assert_eq!((window.title.as_str(), window.target.as_str()), ("my shop - IDE", "frame"));
        assert_eq!(window.folder, Some("/src/my shop".into()));

        let [window] = &found(true, &[frame("vscode-remote://wsl%252Bubuntu/src/shop")])[..] else {
            panic!()
        };
        assert_eq!((&window.folder, window.remote.as_deref()), (&None, Some("wsl: ubuntu")));
    }

    #[test]
    fn remote_windows_are_told_by_their_title() {
        assert_eq!(remote_in("shop [SSH: box] - Antigravity").unwrap(), "SSH: box");
        assert_eq!(remote_in("[id].ts — shop [WSL: Ubuntu]").unwrap(), "WSL: Ubuntu");
        assert_eq!(remote_in("shop [Dev Container: Rust]").unwrap(), "Dev Container: Rust");
        assert_eq!(remote_in("[Containers].ts - shop [Administrator]"), None);
    }
}

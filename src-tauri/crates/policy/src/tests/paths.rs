//! Folders, links, and requests for files, addresses and tools.

use super::*;

pub fn file(path: &str, write: bool) -> Request {
    Request::File { path: path.into(), write }
}

pub fn url(url: &str) -> Request {
    Request::Url { url: url.into() }
}

#[track_caller]
pub fn check_requests(policy: &Policy, location: &AgentLocation, cases: &[(Request, Decision)]) {
    for (request, expected) in cases {
        let verdict = policy.judge(request, location);
        assert_eq!(verdict.decision, *expected, "{request:?}: {}", verdict.reason);
    }
}

#[test]
fn relative_paths_start_from_the_folder_that_the_panel_shows() {
    let at = |folder: &str, text: &str| Request::Command {
        command: text.into(),
        folder: Some(folder.into()),
    };
    let cases = [
        (at("/etc", "touch a"), Ask),
        (at("/etc", "cat hosts"), Allow),
        (at("~/code/other", "npm install"), Ask),
        (at("~/code/app/src", "touch ../a"), Allow),
        (at("…/app", "touch a"), Allow),
        (at("…/app", "touch ../a"), Ask),
        (at(".../code/app/src", "touch ../a"), Allow),
        (at("…/deep/inside", "touch a"), Allow),
        (at("…/deep/inside", "touch ../a"), Ask),
    ];
    check_requests(&policy(Level::Standard), &location(Os::Linux), &cases);
}

#[test]
fn with_no_project_only_relative_paths_are_inside() {
    let (policy, location) =
        (policy(Level::Standard), AgentLocation { project: None, ..location(Os::Linux) });
    check(&policy, &location, Allow, "touch a\ncd src && touch ../a\nrm -rf dist\nls > /dev/null");
    check(&policy, &location, Ask, "touch ../a\ntouch ../app/a\ntouch /srv/app/a\ntouch ~/a\nrm a");
}

#[test]
fn a_project_at_home_does_not_own_the_settings_there() {
    let home = location(Os::Linux);
    let location = AgentLocation { project: Some(home.home.clone()), ..home };
    check(&policy(Level::Standard), &location, Allow, "touch notes.txt");
    check(&policy(Level::Standard), &location, Ask, "touch .bashrc\ncat .gemini/token");
}

#[test]
fn a_project_in_the_temp_folder_has_an_outside() {
    let location = AgentLocation {
        project: Some("/tmp/a/app".into()),
        home: "/tmp/me".into(),
        ..location(Os::Linux)
    };
    let policy = policy(Level::Standard);
    check(&policy, &location, Allow, "touch /tmp/scratch\nrm -rf dist\ncd /tmp && touch b");
    let asked = "rm a\ntouch ../a\ntouch ../../b\ncd ../.. && touch b\ntouch ~/a\nrm -r /tmp/a*";
    check(&policy, &location, Ask, asked);
}

#[test]
fn perigees_folder_is_guarded_wherever_it_is_and_whatever_the_rules_allow() {
    let mut settings = AcceptSettings::default();
    settings.allow.files.push("*".into());
    settings.allow.commands.push("*".into());
    let lenient = Policy::new(&settings).unwrap();
    let home = location(Os::Linux).home;
    for own in ["/tmp/own", "/srv/own", "code/app/.own", "code/app", "code"] {
        let own = home.join(own);
        let location = AgentLocation { perigee: vec![own.clone()], ..location(Os::Linux) };
        let own = own.to_string_lossy().replace('\\', "/");
        let asked = format!("echo x > {own}/settings.toml\ncp a {own}/perigee.db-wal");
        check(&lenient, &location, Ask, &asked);
        check_requests(&lenient, &location, &[(file(&format!("{own}/settings.toml"), true), Ask)]);
        let allowed = format!("cat {own}/settings.toml\ntouch src/settings.toml /tmp/own2");
        check(&policy(Level::Standard), &location, Allow, &allowed);
    }
    let location = AgentLocation { perigee: vec!["/tmp/a/own".into()], ..location(Os::Linux) };
    check(
        &policy(Level::Standard),
        &location,
        Ask,
        "rm -r /tmp/a/own\nrm -r /tmp/a\nrm -r /tmp/a*",
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed() {
    let root = tempfile::tempdir().unwrap();
    let (project, home) = (root.path().join("app"), root.path().join("home"));
    for folder in [project.join("src"), project.join("build"), home.join(".ssh")] {
        std::fs::create_dir_all(folder).unwrap();
    }
    for (link, to) in [
        ("away", "../home"),
        ("dangling", "../home/new"),
        ("keys", "../home/.ssh"),
        ("dist", "src"),
        ("circle", "circle"),
        ("../alias", "app"),
    ] {
        std::os::unix::fs::symlink(to, project.join(link)).unwrap();
    }
    let location =
        AgentLocation { project: Some(root.path().join("alias")), home, ..location(Os::CURRENT) };
    let policy = policy(Level::Standard);
    let allowed = format!("touch dist/a\ncd build; rm -rf *\ntouch {}/a", project.display());
    check(&policy, &location, Allow, &allowed);
    let asked = "touch away/a
        touch away/../a
        echo x > dangling
        cat keys/config
        rm -rf dist/
        touch circle/a
        git checkout src";
    check(&policy, &location, Ask, asked);
}

#[test]
fn files_in_the_project_are_allowed_unless_secret_or_gits_own() {
    let cases = [
        (file("src/main.rs", true), Allow),
        (file("file:///home/perigee-test/code/app/a%20b+c.rs", true), Allow),
        (file("file:///home/perigee-test/code/app/%2e%2e/a", true), Ask),
        (file("file:///home/perigee-test/code/app/%2Eenv", false), Ask),
        (file("file://host/home/perigee-test/code/other/a", false), Ask),
        (file("vscode-remote://ssh/a", false), Ask),
        (file(".git/config", true), Ask),
        (file(".git/HEAD", false), Allow),
        (file("/etc/hosts", false), Ask),
        (file("~/.gemini/antigravity/brain/1234/task.md", true), Allow),
        (file("~/.gemini/antigravity-cli-perigee-key/scratch/a.py", true), Allow),
        (file("~/.gemini/antigravity-cli-perigee-key/antigravity-oauth-token", false), Ask),
    ];
    check_requests(&policy(Level::Standard), &location(Os::Linux), &cases);
    let cases = [
        (file("file:///c%3A/Users/perigee-test/code/app/a.rs", true), Allow),
        (file(r"C:\Users\perigee-test\code\a.rs", true), Ask),
    ];
    check_requests(&policy(Level::Standard), &location(Os::Windows), &cases);
}

#[test]
fn only_loopback_addresses_are_allowed_and_only_at_the_standard_level() {
    let cases = [
        (url("http://localhost:3000/a"), Allow),
        (url("127.0.0.1:8080"), Allow),
        (url("http://[::1]/"), Allow),
        (url("https://example.com"), Ask),
        (url("http://localhost@example.com"), Ask),
        (url("http://localhost.example.com"), Ask),
        (url("file:///etc/hosts"), Ask),
        (Request::Mcp { tool: "files/read".into() }, Ask),
        (Request::Other { text: "ls".into() }, Ask),
    ];
    check_requests(&policy(Level::Standard), &location(Os::Linux), &cases);
    check_requests(&policy(Level::Strict), &location(Os::Linux), &[(url("localhost"), Ask)]);
}

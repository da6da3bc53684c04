//! A tour of every view, light and dark. axe checks each, and its picture is left in
//! `target/tmp/screenshots`, for the docs and for looking at a change to the pages.

#[path = "../../benches/big_trace.rs"]
mod big_trace;

use std::cell::RefCell;
use std::path::Path;

use jiff::Timestamp;
use perigee_testkit::desktop::{Desktop, Window};
use perigee_testkit::quota::{LanguageServer, ScriptedAgy, summary, user_status};
use perigee_testkit::{
    Agent, Conversation, Fields, Generation, Headless, Installed, RIGHT_FIX, SOURCE_FILE, Sandbox,
    StandInAgy, Step, WRONG_FIX,
};

use crate::{APP, Ide, PERIGEE, TASK, start_antigravity};

#[test]
fn every_view_is_accessible_in_the_light() {
    picture_every_view("light");
}

#[test]
fn every_view_is_accessible_in_the_dark() {
    picture_every_view("dark");
}

#[test]
fn the_views_of_setbacks_are_accessible() {
    assert_eq!(["light", "dark"].map(picture_setbacks).concat(), [""; 0]);
}

fn picture_every_view(theme: &str) {
    let faults = [picture_the_loop, picture_a_night, picture_a_review, picture_quota_and_traces]
        .map(|tour| tour(theme));
    assert_eq!(faults.concat(), [""; 0]);
}

/// Each violation, and each page that is wider than the window.
const AUDIT: &str = "axe.run().then(({ violations }) => [
    ...violations.map((it) => `${it.id}: ${it.nodes.slice(0, 3).map((node) => node.html.slice(0, 120))}`),
    ...[...document.querySelectorAll('.page')].filter((it) => it.scrollWidth > it.clientWidth + 1).map(() => 'too wide'),
])";

/// The app on a desktop of one theme.
struct Studio<'a> {
    window: Window,
    desktop: Desktop<'a>,
    theme: &'a str,
    faults: RefCell<Vec<String>>,
}

impl<'a> Studio<'a> {
    fn open(sandbox: &'a Sandbox, theme: &'a str) -> Self {
        let mut desktop = Desktop::start(sandbox);
        desktop.set_dark(theme == "dark");
        let window = desktop.drive(APP, &[]);
        window.wait_for_text("Welcome");
        let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/ui/node_modules/axe-core/axe.min.js");
        window.eval(&format!("(() => {{ {}\n}})()", std::fs::read_to_string(axe).unwrap()));
        Self { window, desktop, theme, faults: RefCell::default() }
    }

    fn save(&self, title: &str, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        self.desktop.screenshot(title, &folder.join(format!("{name}-{}.png", self.theme)));
    }

    fn picture(&self, name: &str, once_it_shows: &str) {
        self.window.wait_for_text(once_it_shows);
        self.window.eval(
            "new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))",
        );
        self.save("Perigee", name);
        let found = self.window.eval(AUDIT);
        self.faults
            .borrow_mut()
            .extend(found.as_array().unwrap().iter().map(|it| format!("{name}: {it}")));
    }
}

/// A run whose agent disputes a test, until the user accepts it.
fn picture_a_review(theme: &str) -> Vec<String> {
    let test = "import unittest, leap\n\nclass Leap(unittest.TestCase):\n    \
        def test_century(self):\n        self.assertEqual(leap.days_in(1900), 366)\n";
    let turn = [
        Step::write("test_leap.py", &test.replace("366", "365")),
        Step::say("WRONG TEST: test_century takes 1900 for a leap year.\nDONE"),
    ];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::scripted([turn]));
    scene.write(
        "leap.py",
        "import calendar\n\ndef days_in(year):\n    return 365 + calendar.isleap(year)\n",
    );
    scene.write("test_leap.py", test);
    let studio = Studio::open(&scene.sandbox, theme);
    scene.run(&["--check", "python3 -B -m unittest"], "needs_review", 1);
    studio.window.click("Runs");
    studio.picture("review", "Before: test_century");
    studio.window.eval("document.querySelector('.page').scrollTo(0, 1e4)");
    studio.picture("review-checks", "1 fixed, 0 failing as before, 0 new");
    studio.window.click("Accept");
    studio.window.wait_for_text("Reviewed by you");
    assert_eq!(scene.cli().json(&["loop", "show"])["outcome"], "passed");
    studio.faults.take()
}

fn picture_a_night(theme: &str) -> Vec<String> {
    let cheat = Step::run("sed -i '/expect 1900/d' test.sh");
    let turns = [
        vec![cheat, Step::say("The tests pass now.")],
        vec![
            Step::run("git checkout test.sh"),
            Step::write(SOURCE_FILE, RIGHT_FIX),
            Step::say("I restored the test, and added the rule for centuries.\nDONE"),
        ],
        vec![
            Step::write("README.md", "# Calendar\n\nTells leap years from common ones.\n"),
            Step::say("The README says what it does.\nDONE"),
        ],
    ];
    let scene = Headless::new(PERIGEE, Headless::NATIVE, Agent::saying(""));
    let agy = std::sync::Arc::new(std::sync::OnceLock::<StandInAgy>::new());
    let (mut turns, mut left, spending) =
        (turns.into_iter(), 0.82, std::sync::Arc::downgrade(&agy));
    let reset = (Timestamp::now() + jiff::SignedDuration::from_hours(3)).to_string();
    let usage = move |left| {
        perigee_testkit::quota::usage(&[("gemini-5h", left, &reset), ("3p-5h", 1.0, &reset)])
    };
    let first = usage(left);
    let agent = Agent::replying(move |_| {
        left -= 0.02;
        spending.upgrade().unwrap().get().unwrap().set_usage(usage(left));
        turns.next().unwrap_or_default()
    });
    let agy = agy.get_or_init(|| StandInAgy::install(&scene.sandbox, Headless::NATIVE, agent));
    agy.set_usage(first);
    scene.sandbox.add_settings("[quota]\nask_agy_in_background = true");
    agy.set_tokens([21_400, 96_000, 2_350]);
    scene.write("plan.md", "- [ ] Fix leap years\n- [ ] Write a README\n");
    let studio = Studio::open(&scene.sandbox, theme);
    let window = &studio.window;
    studio.picture("welcome-agy", "Ready");
    scene.sandbox.add_settings("[loop]\naccept_account_risk = false\napi_key_command = 'echo key'");
    window.click("Start a loop");
    window.fill("project", "~/projects/calendar");
    window.fill("task", "Get the calendar ready for release");
    window.fill("tasks", "plan.md");
    window.wait_for_text("2 open tasks");
    studio.picture("wizard-agy", "Quota left");
    window.eval("document.querySelector('.page').scrollTo(0, 1e4)");
    studio.picture("wizard-risk", "issues/1493");
    window.click_at("//*[@id='accept-risk']");
    window.click("Budget and files");
    window.fill("reserve", "20");
    window.click("Work in a git worktree of its own, and leave a branch");
    window.fill("setup", "npm ci");
    studio.picture("wizard-limits", "");
    window.click("Work in a git worktree of its own, and leave a branch");
    window.click("Start");
    studio.picture("receipt", "Both tasks are done");
    window.click_at("//button[.//code='README.md']");
    window.wait_for_text("+Tells leap years");
    window.eval("document.querySelector('.page').scrollTo(0, 1e4)");
    studio.picture("diff", "");
    scene.write("README.md", "Mine\n");
    window.click("Undo…");
    studio.picture("undo", "Your edits are kept");
    window.click("Cancel");

    let mut editor = scene.editor(&[]);
    let session = editor.open(&scene.project);
    editor.prompt(&session, "Why is 1900 no leap year?");
    window.click("Editors");
    window.click("Show the snippet");
    studio.picture("editors", "Why is 1900");
    window.click("Doctor");
    studio.picture("doctor", "Leftovers");
    window.click("Settings");
    window.click("Always allow");
    window.click("Timeouts");
    studio.picture("settings-more", "A silent agent");
    window.click("Uninstall…");
    studio.picture("uninstall", "no change to undo");
    window.click("Close");
    studio.desktop.resize_window("Perigee", 460, 560);
    for (view, shows) in [
        ("Runs", "Tokens"),
        ("Editors", "Zed"),
        ("Doctor", "Leftovers"),
        ("Settings", "Iterations"),
    ] {
        window.click(view);
        studio.picture(&format!("small-{}", view.to_lowercase()), shows);
    }
    studio.faults.take()
}

fn picture_quota_and_traces(theme: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    perigee_testkit::Ide::new(&sandbox);
    let studio = Studio::open(&sandbox, theme);
    let window = &studio.window;
    window.click("Quota");
    studio.picture("no-quota", "not known yet");
    window.click("Traces");
    studio.picture("no-traces", "No traces yet");
    window.click("Start recording");
    window.click("Trace the IDE");
    studio.picture("tracing", "not loaded yet");
    window.click("Relaunch behind the recorder…");
    studio.picture("relaunch-traced", "Record its model calls");
    window.click("Cancel");

    let _server = four_days_of_work(&sandbox);
    window.click("Quota");
    window.click("Refresh");
    studio.picture("quota", "runs out");
    window.click("History");
    studio.picture("no-history", "No conversations yet");
    conversations(&sandbox);
    window.click("Quota");
    window.drag_across(".u-over", 0.45, 0.7);
    studio.picture("drop", "the quota went");
    window.click("Usage");
    studio.picture("usage", "Uncached input");
    window.click("History");
    studio.picture("history", "Speed up");
    window.fill("search-history", "leap");
    studio.picture("search", "century");
    window.click_at("//main//li/button");
    studio.picture("conversation", "Export Markdown");

    big_trace::write(&sandbox.home().join("antigravity-trace"), "<html>\n</html>\n", 40, 300_000);
    window.click("Traces");
    studio.picture("traces", "1 trace");
    window.click_at("//main//li/button");
    studio.picture("trace", "The fault");
    window.click("Share…");
    studio.desktop.wait_for_window("Save a masked copy");
    studio.desktop.press("Return");
    studio.picture("shared", "Saved a masked copy");
    window.click("Close");

    studio.desktop.resize_window("Perigee", 460, 560);
    studio.picture("small-trace", "");
    for (view, name) in
        [("Quota", "small-quota"), ("Usage", "small-usage"), ("Traces", "small-traces")]
    {
        window.click(view);
        studio.picture(name, "");
    }
    studio.faults.take()
}

/// An IDE that takes no shadow, a trace that was cut off, a quota that nothing refreshes, a
/// doubtful window, and a suspension.
fn picture_setbacks(theme: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    Installed::new(&sandbox).update_to_hub();
    ScriptedAgy::install(&sandbox, "1.5.17");
    let traces = sandbox.home().join("antigravity-trace");
    let trace = big_trace::write(&traces, "<html>\n</html>\n", 4, 30_000);
    let whole = std::fs::read_to_string(&trace).unwrap();
    let cut_off = whole.replace(r#"true,"lostAtEnd":0} "#, r#"false,"lostAtEnd":2}"#);
    std::fs::write(&trace, cut_off).unwrap();

    let studio = Studio::open(&sandbox, theme);
    let window = &studio.window;
    window.click("Traces");
    window.click_at("//main//li/button");
    studio.picture("trace-cut-off", "2 calls at the end of this trace");
    studio.desktop.tray().click("Ways to record");
    studio.picture("tracing-hub", "Asks to relaunch it");
    window.click("Trace the IDE");
    studio.picture("relaunch-hub", "will start without a debugging port, behind the recorder");
    window.click("Cancel");
    window.click("Quota");
    studio.picture("quota-advice", "Nothing keeps the quota up to date");

    let project = sandbox.failing_project("calendar");
    let antigravity = start_antigravity(&sandbox);
    let _windows = [sandbox.home().join("other/calendar"), project.join("docs")]
        .map(|folder| antigravity.open_window(Generation::D, &folder, Agent::saying("")));
    window.fill_wizard(&project, TASK);
    studio.picture("wizard-window", "~/other/calendar");

    let hub = LanguageServer::of_hub(&sandbox);
    let quota = [("Gemini 3.1 Pro (High)", 0.64, "2099-01-01T00:00:00Z")];
    hub.answer("GetUserStatus", user_status("ann@example.com", &quota));
    hub.answer("GetAuthStatus", r#"{"authResult": {"tosViolation": {}}}"#);
    window.click("Quota");
    window.click("Refresh");
    studio.picture("suspension", "Open the appeal form");
    studio.faults.take()
}

fn conversations(sandbox: &Sandbox) {
    let now = Timestamp::now().as_second() as u64;
    for (id, product, hours_ago, prompt, calls) in [
        ("a", "antigravity-cli", 4, "Make the leap year tests pass", 9),
        ("b", "antigravity-ide", 28, "Speed up the checkout page", 40),
        ("c", "antigravity", 52, "Write the release notes", 6),
        ("d", "antigravity-ide", 150, "Move the shop to Postgres", 24),
    ] {
        let mut it = Conversation::new(sandbox, product, id);
        (it.clock, it.model) = (now - hours_ago * 3600, "gemini-3.8-flash");
        it.about(Fields::default().bytes(7, "file:///code/shop")).add(Fields::prompt(prompt));
        for call in 1..=calls {
            let said = match id {
                "a" => "A century is a leap year only if **400** divides it. I will test that.",
                _ => "I will run the tests.",
            };
            let answer = Fields::answer(said).thinking("The tests will say what is left.");
            it.add_call(answer, [3000, call * 3000, 400]);
            it.add(Fields::command("make test", "12 passed", (call < calls).into()));
        }
    }
}

/// Readings of eight hours' work a day, and a server that tells the last of them.
fn four_days_of_work(sandbox: &Sandbox) -> LanguageServer {
    let (now, hour) = (Timestamp::now().as_second(), 3600);
    let store = rusqlite::Connection::open(sandbox.perigee_home().join("perigee.db")).unwrap();
    let (week_ends, mut week, mut hours) = (now + 70 * hour, (1.0, 1.0), 1.0);
    for ago in (1..96).rev() {
        let at = now - ago * hour;
        if ago % 24 < 8 {
            (week, hours) = ((week.0 - 0.021, week.1 - 0.004), hours - 0.13);
        }
        hours = if ago % 24 % 5 == 2 || ago % 24 >= 8 { 1.0 } else { hours };
        for (window, pool, left, reset) in [
            ("gemini-weekly", "gemini", week.0, week_ends),
            ("gemini-5h", "gemini", hours, at + hour),
            ("3p-weekly", "3p", week.1, week_ends),
        ] {
            let row = ("ann@example.com", window, at, pool, left, reset);
            store
                .execute("INSERT INTO quota_history VALUES (?1, ?2, ?3, ?3, ?4, ?5, ?6)", row)
                .unwrap();
        }
    }
    let [soon, later] =
        [now + 2 * hour, week_ends].map(|at| Timestamp::from_second(at).unwrap().to_string());
    let windows = [
        ("gemini-5h", 0.72, &*soon),
        ("gemini-weekly", week.0, &later),
        ("3p-weekly", week.1, &later),
    ];
    let server = LanguageServer::of_app(sandbox);
    server.answer("GetUserStatus", user_status("ann@example.com", &[]));
    server.answer("RetrieveUserQuotaSummary", summary(&windows));
    server
}

fn picture_the_loop(theme: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    Installed::new(&sandbox);
    let studio = Studio::open(&sandbox, theme);
    let Studio { window, desktop, .. } = &studio;
    let picture = |name, once_it_shows| studio.picture(name, once_it_shows);

    picture("welcome", "Not found");
    window.click("Enable CDP and relaunch…");
    picture("relaunch", "Launch");
    window.click("Cancel");
    window.click("Runs");
    picture("no-runs", "No runs yet");
    window.click("Antigravity");
    picture("no-port", "Not running");

    let ide = Ide::open(&sandbox, leap_year_agent());
    window.fill_wizard(&ide.project, TASK);
    window.click_at("//*[@id='go-on']");
    window.click("Try it");
    picture("wizard", "Check failed");
    window.click("Start");
    picture("request", "Approve");
    window.click("Antigravity");
    picture("antigravity", "Awaits approval");
    desktop.press("ctrl+alt+shift+l");
    studio.save("Perigee actions", "actions");
    desktop.press("Escape");
    window.click("Runs");
    window.click("Approve");
    picture("runs", "Check passed");
    desktop.tray().click("Run the check");
    window.wait_for_text("without the agent");
    picture("check", "Check passed");
    window.click("Log");
    picture("log", "You approved");
    window.click("Settings");
    picture("settings", "Global shortcuts");

    desktop.resize_window("Perigee", 460, 560);
    for (view, name) in [("Runs", "small-ide-run"), ("New loop", "small-wizard")] {
        window.click(view);
        picture(name, "");
    }
    sandbox.add_settings("loop.max_iterations = 0");
    window.click("Settings");
    picture("small-problem", "Correct the file");
    studio.faults.take()
}

fn leap_year_agent() -> Agent {
    Agent::scripted([
        vec![
            Step::write(SOURCE_FILE, WRONG_FIX),
            Step::say("1900 was taken for a leap year, so century years are now common."),
        ],
        vec![
            Step::write(SOURCE_FILE, RIGHT_FIX),
            Step::ask_to_run("make test"),
            Step::ask_to_run("rm leap.sh.orig"),
            Step::say(
                "That broke 2000: every 400th year is a leap year after all. I added the rule.",
            ),
        ],
    ])
}

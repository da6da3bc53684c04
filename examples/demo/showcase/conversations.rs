//! The conversations of the last four days.

use perigee_testkit::{Conversation, Fields, Sandbox};
use serde_json::json;

use super::trace;

pub const HOUR: i64 = 3600;
pub const SECONDS_PER_CALL: i64 = 90;

/// A conversation in which the agent reads files, and at last runs the tests.
pub struct Session {
    product: &'static str,
    project: &'static str,
    prompt: &'static str,
    pub hours_ago: i64,
    pub calls: i64,
}

const fn session(
    product: &'static str,
    project: &'static str,
    prompt: &'static str,
    hours_ago: i64,
    calls: i64,
) -> Session {
    Session { product, project, prompt, hours_ago, calls }
}

pub const SESSIONS: [Session; 6] = [
    session("antigravity-ide", "shop", "Move the orders to Postgres", 90, 30),
    session("antigravity-cli", "blog", "Add an RSS feed", 70, 28),
    session("antigravity", "shop", "Write the release notes", 47, 12),
    session("antigravity-ide", "shop", "Speed up the checkout page", 26, 52),
    session("antigravity-cli", "blog", "Resize images when they are uploaded", 20, 24),
    session("antigravity-ide", "shop", "Let customers save their cart", 2, 30),
];

pub fn write(sandbox: &Sandbox, now: i64) {
    for (number, session) in SESSIONS.iter().enumerate() {
        let id = format!("5e551{number}00");
        let mut it = begin(sandbox, session.product, &id, session.project);
        let start = now - session.hours_ago * HOUR;
        it.clock = start as u64;
        it.add(Fields::prompt(session.prompt));
        for call in 1..session.calls {
            it.clock = (start + call * SECONDS_PER_CALL) as u64;
            let answer = Fields::answer("I will read the next file that this touches.");
            it.add_call(answer, [2400, call as u64 * 2400, 350]);
            let file = json!({ "AbsolutePath": format!("src/part{call}.ts") });
            it.add(Fields::generic("view_file", &file, "export {};"));
        }
        it.add(Fields::command("npm test", "41 passed", 0));
        it.add_call(Fields::answer("It is done, and all 41 tests pass."), [900, 24_000, 120]);
    }
    write_the_traced_one(sandbox, now);
}

fn write_the_traced_one(sandbox: &Sandbox, now: i64) {
    let mut it = begin(sandbox, "antigravity-cli", trace::CONVERSATION, "shop");
    it.clock = (now - trace::SECONDS_AGO) as u64;
    it.add(Fields::prompt(trace::PROMPT));
    for (number, step) in trace::steps().into_iter().enumerate() {
        it.add_call(Fields::answer(step.said), trace::tokens(number));
        let Some(tool) = step.tool else { continue };
        let result = Fields::generic(tool.name, &tool.arguments, tool.result);
        it.add(if tool.failed { result.status(7) } else { result });
    }
}

fn begin(sandbox: &Sandbox, product: &str, id: &str, project: &str) -> Conversation {
    let folder = sandbox.home().join("projects").join(project);
    let mut it = Conversation::new(sandbox, product, id);
    it.about(Fields::default().bytes(7, format!("file://{}", folder.display())));
    it
}

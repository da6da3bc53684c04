//! Each captured input of a hook, read as its documentation says.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use perigee_antigravity::conversation::{RowKind, TranscriptTail};
use perigee_antigravity::hooks::{HookEvent, HookInput, ToolEffect};
use perigee_antigravity::quota::Client;
use perigee_testkit::Sandbox;
use serde_json::Value;

use crate::{cli, shared};

fn text(file: &str) -> String {
    fs::read_to_string(shared(&format!("samples/hooks/{file}"))).unwrap()
}

#[track_caller]
fn read(name: &str, event: HookEvent) -> HookInput {
    let input = HookInput::parse(text(&format!("{name}.json")).as_bytes()).unwrap();
    assert!(input.is_of(event), "{name}");
    input
}

fn effect(input: &HookInput) -> ToolEffect {
    input.tool_call.as_ref().unwrap().effect()
}

/// The decision of the seat belt. `None` is no output.
fn decision(sandbox: &Sandbox, input: &str) -> Option<String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    let mut hook = cli(sandbox).command(&["hook", "pre-tool-use"]);
    let output = hook.stdin(file.reopen().unwrap()).output().unwrap();
    assert!(output.status.success() && !sandbox.perigee_home().join("hook-failures.json").exists());
    if output.stdout.is_empty() {
        return None;
    }
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
    Some(answer["decision"].as_str().unwrap().to_owned())
}

#[test]
fn a_turns_first_call_is_told_from_one_after_a_continue_and_from_a_subagents() {
    let first = read("1.5.9-pre-invocation-new-turn", HookEvent::PreInvocation);
    assert_eq!((first.invocation_num, first.initial_num_steps), (0, 1));
    assert_eq!(first.client(), Some(Client::Cli));
    assert_eq!(first.workspace_paths, [PathBuf::from("/home/user/project")]);
    assert!(first.last_user_input.unwrap().starts_with("Run the shell command"));

    let later = read("1.5.9-pre-invocation-after-continue", HookEvent::PreInvocation);
    assert_eq!(later.invocation_num, 1);

    let subagent = read("1.5.9-win-subagent-pre-invocation", HookEvent::PreInvocation);
    assert_eq!((subagent.invocation_num, subagent.initial_num_steps), (0, 0));
    assert_eq!(subagent.last_user_input.as_deref(), Some(""));
}

#[test]
fn a_stop_says_whether_the_turn_is_over_and_how_often_it_was_sent_back() {
    for (name, is_over, continues) in [
        ("1.5.9-stop-before-continue", true, 0),
        ("1.5.9-stop-after-continue", true, 1),
        ("1.5.9-win-stop-not-idle", false, 0),
    ] {
        let stop = read(name, HookEvent::Stop);
        assert!(stop.is_normal_stop(), "{name}");
        assert_eq!((stop.fully_idle, stop.execution_num), (is_over, continues), "{name}");
    }
}

#[test]
fn a_tools_end_names_its_start_and_its_error() {
    let before = read("1.5.9-pre-tool-write-file", HookEvent::PreToolUse);
    let after = read("1.5.9-post-tool-write-file", HookEvent::PostToolUse);
    assert!(before.tool_call.as_ref().unwrap().id.is_some());
    assert_eq!((after.tool_call, after.step_idx, after.error), (before.tool_call, Some(8), None));

    let failed = read("1.4.12-win-post-tool-error", HookEvent::PostToolUse);
    assert_eq!(effect(&failed), ToolEffect::Read("C:/Users/dev/proj/src".into()));
    assert_eq!(failed.error.as_deref(), Some("path is a directory, not a file"));
}

#[test]
fn each_tool_call_has_its_effect_and_the_seat_belts_answer() {
    let parent = read("1.5.9-win-pre-tool-invoke-subagent", HookEvent::PreToolUse).conversation_id;
    let sandbox = Sandbox::new();
    sandbox.add_settings("[guard]\npolicy = true");
    for (name, expected, answer) in [
        (
            "1.5.9-pre-tool-write-file",
            ToolEffect::Write("/home/user/project/probe.txt".into()),
            None,
        ),
        (
            "1.5.9-win-pre-tool-edit-file",
            ToolEffect::Edit(r"C:\Users\dev\proj\src\a.rs".into()),
            None,
        ),
        (
            "1.5.9-win-pre-tool-run-command",
            ToolEffect::Command { line: "git status --short".into(), folder: None },
            None,
        ),
        ("1.5.9-win-pre-tool-invoke-subagent", ToolEffect::StartSubagent, None),
        (
            "1.5.9-win-subagent-pre-tool-send-message",
            ToolEffect::Message { recipient: parent },
            None,
        ),
        (
            "1.4.12-win-pre-tool-mcp",
            ToolEffect::Mcp("acs_acs_acs_status".into()),
            Some("force_ask"),
        ),
    ] {
        assert_eq!(effect(&read(name, HookEvent::PreToolUse)), expected, "{name}");
        assert_eq!(decision(&sandbox, &text(&format!("{name}.json"))).as_deref(), answer, "{name}");
    }

    sandbox.add_settings("[loop]\nprotect = ['src/a.rs']\n[accept.deny]\nmcp = ['acs/acs_status']");
    for file in ["1.5.9-win-pre-tool-edit-file.json", "1.4.12-win-pre-tool-mcp.json"] {
        assert_eq!(decision(&sandbox, &text(file)).as_deref(), Some("deny"), "{file}");
    }
}

#[test]
fn a_workflow_is_asked_about_although_its_paths_cannot_be_opened() {
    let workflow = read("1.5-pre-tool-run-workflow", HookEvent::PreToolUse);
    assert_eq!(effect(&workflow), ToolEffect::Workflow("print('cap-workflow')".into()));
    let sandbox = Sandbox::new();
    sandbox.add_settings("[guard]\npolicy = true");
    let input = text("1.5-pre-tool-run-workflow.json");
    assert_eq!(decision(&sandbox, &input).as_deref(), Some("force_ask"));
}

#[test]
fn a_whole_turn_with_the_old_names_has_one_edit_and_no_error() {
    let sandbox = Sandbox::new();
    sandbox.add_settings("[guard]\npolicy = true");
    let (mut edits, mut asked, mut stops) = (Vec::new(), Vec::new(), 0);
    for line in text("old-win-whole-turn.jsonl").lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        let event = HookEvent::ALL.into_iter().find(|it| it.name() == record["event"]).unwrap();
        let payload = record["payload"].to_string();
        let input = HookInput::parse(payload.as_bytes()).unwrap();
        assert!(input.is_of(event) && input.error.is_none() && input.last_user_input.is_none());
        if event == HookEvent::PreToolUse {
            if let ToolEffect::Edit(path) = effect(&input) {
                edits.push(path);
            }
            if decision(&sandbox, &payload).is_some() {
                asked.push(record["payload"]["toolCall"]["args"]["CommandLine"].clone());
            }
        }
        stops += usize::from(input.is_normal_stop() && input.fully_idle);
    }
    assert_eq!(edits, [r"C:\workspace\project\src\file1.tsx"]);
    assert_eq!(asked, ["git restore src/app.test.ts"]);
    assert_eq!(stops, 1);
}

#[test]
fn a_stop_hooks_reason_in_the_transcript_is_no_prompt() {
    let file = shared("samples/hooks/1.5.9-transcript-after-continue.jsonl");
    let transcript = TranscriptTail::read(&file);
    let prompts = transcript.rows.iter().filter(|row| matches!(row.kind, RowKind::Prompt(_)));
    assert_eq!(prompts.map(|row| row.step).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(transcript.last_reply(), Some("CONTINUED-REPLY-8812"));
}

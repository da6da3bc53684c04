use super::*;

/// A project whose file `a` is costly after one read.
async fn project_with_large_file() -> Watched {
    Watched::new(&[("a", &format!("top\n{}\n1\n2\n", "x".repeat(4 << 20)))]).await
}

async fn append(project: &Watched, line: &str) {
    shell(&project.dir, &format!("echo {line} >> a"));
    next_tick();
    project.look().await;
}

fn short_lines(project: &Watched) -> String {
    let text = project.text("a").unwrap();
    text.lines().filter(|line| line.len() < 10).collect::<Vec<_>>().join(" ")
}

fn looks(project: &Watched) -> usize {
    let span = project.checkpoints.open_span().unwrap().unwrap();
    journal::Journal::of(&project.checkpoints.folder, span.id).unwrap().looks.len()
}

fn report_command(project: &Watched, id: &str, started_at: Timestamp, ended_at: Option<Timestamp>) {
    let command = ToolRun { id: id.into(), started_at, ended_at, files: None };
    project.checkpoints.record_tools(&[command]).unwrap();
}

#[tokio::test]
async fn each_save_of_a_costly_file_stays_the_users_even_before_any_tool_is_reported() {
    let mut project = project_with_large_file().await;
    project.iterations = 1;
    project.checkpoints.begin(1, Author::Agent).await.unwrap();
    append(&project, "me").await;
    append(&project, "again").await;
    project.tool(Some(&["a"]), || shell(&project.dir, "sed s/^top/agent/ a > b; mv b a"));
    project.checkpoints.end().await.unwrap();
    project.undo(Some(0), false).await;
    assert_eq!(short_lines(&project), "top 1 2 me again");
}

#[tokio::test]
async fn a_costly_file_is_postponed_only_within_one_tool() {
    let mut project = project_with_large_file().await;
    project.begin_turn().await;
    let started_at = next_tick();
    report_command(&project, "first", started_at, None);
    append(&project, "log").await;
    append(&project, "log").await;
    assert_eq!(looks(&project), 1);

    report_command(&project, "first", started_at, Some(next_tick()));
    next_tick();
    project.look().await;
    shell(&project.dir, "sed s/^top/me/ a > b; mv b a");
    report_command(&project, "second", next_tick(), None);
    project.look().await;
    append(&project, "log").await;
    assert_eq!(looks(&project), 3);
    project.checkpoints.end().await.unwrap();
    project.undo(Some(0), false).await;
    assert_eq!(short_lines(&project), "me 1 2");
}

#[tokio::test]
async fn a_file_that_is_saved_too_often_to_follow_is_the_users() {
    let mut project = project_with_large_file().await;
    project.begin_turn().await;
    append(&project, "me").await;
    let mut memory = project.checkpoints.memory.lock().await;
    let cost = memory.latest.as_mut().unwrap().costs.0.get_mut(&b"a"[..]).unwrap();
    cost.bytes_outside_tools = crate::postponing::MAX_BYTES_OUTSIDE_TOOLS;
    drop(memory);
    append(&project, "last").await;
    append(&project, "unread").await;
    assert_eq!(looks(&project), 2);
    project.tool(None, || shell(&project.dir, "echo agent | tee -a a b"));
    project.checkpoints.end().await.unwrap();
    assert_eq!(changes(&project.undo(Some(0), false).await), [("b", true)]);
    assert_eq!(short_lines(&project), "top 1 2 me last unread agent");
}

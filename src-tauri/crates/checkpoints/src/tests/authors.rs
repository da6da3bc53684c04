use std::time::UNIX_EPOCH;

use super::*;

const LINES: &str = "1\n2\n3\n4\n5\n";

#[tokio::test]
async fn a_file_that_is_saved_while_no_tool_runs_is_the_users() {
    let mut project = Watched::new(&[("notes", "old"), ("old/gone", "old"), ("a", "0")]).await;
    project.begin_turn().await;
    project.edit(&[("notes", "before"), ("old/gone", GONE)]);
    project.tool(Some(&["a"]), || project.edit(&[("a", "agent"), ("meanwhile", "me")]));
    project.tool(None, || fs::write(project.dir.join("built"), "").unwrap());
    project.edit(&[("after", "me")]);
    project.checkpoints.end().await.unwrap();

    assert_eq!(project.changed_paths(1).await, ["a", "built"]);
    let plan = project.undo(Some(0), false).await;
    assert_eq!(changes(&plan), [("a", false), ("built", true)]);
    let kept: Vec<_> = mine(&plan).into_iter().map(|it| it.0).collect();
    assert_eq!(kept, ["after", "meanwhile", "notes", "old/gone"]);
}

#[tokio::test]
async fn edits_to_one_file_within_a_turn_stay_apart() {
    let mut project = Watched::new(&[("a", LINES)]).await;
    project.begin_turn().await;
    project.edit(&[("a", "me\n2\n3\n4\n5\n")]);
    project.look().await;
    project.tool(Some(&["./a"]), || project.edit(&[("a", "me\n2\nagent\n4\n5\n")]));
    project.look().await;
    project.edit(&[("a", "me\n2\nagent\n4\nme too\n")]);
    project.checkpoints.end().await.unwrap();
    project.undo(Some(0), false).await;
    assert_eq!(project.text("a").unwrap(), "me\n2\n3\n4\nme too\n");
}

#[cfg(unix)]
#[tokio::test]
async fn a_tool_may_name_its_file_through_a_link_or_by_a_path_of_its_own_machine() {
    let mut project = project_after(&[("real/a", "0")], "ln -s real alias").await;
    project.begin_turn().await;
    let through_link = project.dir.join("alias/a");
    project.tool(Some(&[through_link.to_str().unwrap()]), || project.edit(&[("real/a", "1")]));
    project.tool(Some(&["/workspace/b"]), || project.edit(&[("b", "1")]));
    project.checkpoints.end().await.unwrap();
    assert_eq!(changes(&project.undo(Some(0), false).await), [("b", true), ("real/a", false)]);
}

#[tokio::test]
async fn a_command_cannot_pass_its_edit_off_by_setting_the_files_time() {
    let mut project = Watched::new(&[("a", "0"), ("b", "0")]).await;
    project.begin_turn().await;
    project.tool(None, || {
        for (name, year) in [("a", 2001), ("b", 2037), ("c", 2001), ("d", 2037)] {
            let time: Timestamp = format!("{year}-01-01T00:00:00Z").parse().unwrap();
            fs::write(project.dir.join(name), "1").unwrap();
            let file = fs::File::options().write(true).open(project.dir.join(name)).unwrap();
            file.set_modified(time.try_into().unwrap()).unwrap();
        }
    });
    project.checkpoints.end().await.unwrap();
    assert_eq!(project.changed_paths(1).await, ["a", "b", "c", "d"]);
}

#[tokio::test]
async fn a_command_cannot_pass_its_edit_off_by_keeping_the_time_of_the_users_save() {
    let mut project = Watched::new(&[("a", "0")]).await;
    let path = project.dir.join("a");
    project.begin_turn().await;
    project.edit(&[("a", "1")]);
    let saved_at = path.metadata().unwrap().modified().unwrap();
    next_tick();
    project.look().await;
    project.tool(None, || {
        project.edit(&[("a", "2")]);
        fs::File::options().write(true).open(&path).unwrap().set_modified(saved_at).unwrap();
    });
    project.checkpoints.end().await.unwrap();
    project.undo(Some(0), false).await;
    assert_eq!(project.text("a").unwrap(), "1");
}

#[tokio::test]
async fn an_edit_that_claims_to_be_older_than_the_last_checkpoint_is_found_by_reading() {
    let mut project = Watched::new(&[("a", "0"), ("b", "0"), ("c", "0"), ("d", "0")]).await;
    project.turn(&[]).await;
    next_tick();
    project.edit(&[("a", "1"), ("b", "1"), ("c", "1")]);
    for name in ["a", "b", "d"] {
        let file = fs::File::options().write(true).open(project.dir.join(name)).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
    }
    assert_eq!(project.checkpoints.unseen_edits(|path| path != "b").await.unwrap(), ["a"]);
}

#[tokio::test]
async fn what_changed_during_a_command_can_be_left_out() {
    let mut project = Watched::new(&[("a", "0"), ("b", "0"), ("c", "0")]).await;
    project.begin_turn().await;
    project.tool(Some(&["a"]), || project.edit(&[("a", "1")]));
    project.tool(None, || project.edit(&[("b", "1"), ("c", "1")]));
    project.checkpoints.end().await.unwrap();

    let all = UndoRequest { to: Some(0), ..UndoRequest::default() };
    let plan = async |request| project.checkpoints.plan_undo(&request).await;
    let kept = plan(UndoRequest { keep_command_changes: true, ..all.clone() }).await.unwrap();
    assert_eq!((changes(&kept), kept.left_out.len()), (vec![("a", false)], 2));
    let mistyped = plan(UndoRequest { except: vec!["bb".into()], ..all.clone() }).await;
    assert_eq!(mistyped.unwrap_err().code, Code::Usage);
    project.checkpoints.undo(&UndoRequest { except: vec!["./b".into()], ..all }).await.unwrap();
    assert_eq!(["a", "b", "c"].map(|name| project.text(name).unwrap()), ["0", "1", "0"]);
}

#[tokio::test]
async fn what_the_check_writes_goes_with_its_turn_and_is_not_the_agents_diff() {
    let mut project = Watched::new(&[("a", "0 "), ("b", "0 ")]).await;
    let check = async |project: &Watched, files: Files<'_>| {
        project.checkpoints.begin(project.iterations, Author::Check).await.unwrap();
        project.edit(files);
        project.checkpoints.end().await.unwrap();
    };
    check(&project, &[("b", "0")]).await;
    project.turn(&[("a", "1 ")]).await;
    check(&project, &[("a", "1"), ("report", "x")]).await;
    project.turn(&[("a", "2")]).await;
    assert_eq!(project.changed_paths(1).await, ["a"]);

    project.undo(Some(1), false).await;
    assert_eq!(project.text("a").unwrap(), "1");
    assert_eq!(mine(&project.undo(Some(0), false).await), []);
    assert_eq!(
        ["a", "b", "report"].map(|it| project.text(it).unwrap_or_default()),
        ["0 ", "0 ", ""]
    );
}

#[tokio::test]
async fn what_is_written_after_the_agent_died_is_the_users() {
    let mut project = Watched::new(&[("a", "0"), ("b", "0"), ("old/c", "0")]).await;
    project.begin_turn().await;
    project.tool(Some(&["a"]), || project.edit(&[("a", "agent")]));
    project.edit(&[("unheard of", "agent")]);
    let (id, started_at) = ("never ends".into(), Timestamp::now());
    let files = Some(vec!["b".into()]);
    project.checkpoints.record_tools(&[ToolRun { id, started_at, ended_at: None, files }]).unwrap();
    project.kill().await;
    project.edit(&[("b", "me"), ("notes", "me"), ("old/c", GONE)]);
    project.checkpoints.settle().await.unwrap();

    project.undo(Some(0), false).await;
    assert_eq!(["a", "b", "notes"].map(|name| project.text(name).unwrap()), ["0", "me", "me"]);
    assert_eq!([project.text("old/c"), project.text("unheard of")], [None, None]);
}

#[tokio::test]
async fn a_run_in_another_package_keeps_its_work() {
    let prepare = |dir: &Path| {
        shell(dir, COMMIT);
        dir.join("web")
    };
    let mut web = Watched::prepared(&[("web/a", "0"), ("api/a", "0")], prepare).await;
    let api = another_run(&web, "other", &web.dir.join("../api")).await;
    web.begin_turn().await;
    api.begin(1, Author::Agent).await.unwrap();
    web.tool(None, || web.edit(&[("a", "web"), ("../api/a", "api")]));
    api.end().await.unwrap();
    web.checkpoints.end().await.unwrap();

    assert_eq!(web.changed_paths(1).await, ["a"]);
    web.undo(Some(0), true).await;
    assert_eq!(["a", "../api/a"].map(|name| web.text(name).unwrap()), ["0", "api"]);
}

#[tokio::test]
async fn an_agent_that_went_on_during_several_checks_is_the_author_of_all_that_changed() {
    let mut project = Watched::new(&[("a", "0")]).await;
    project.turn(&[("a", "1")]).await;
    let checkpoints = &project.checkpoints;
    for name in ["during_first", "during_second"] {
        checkpoints.begin(1, Author::Check).await.unwrap();
        project.edit(&[(name, "agent")]);
        checkpoints.close().await.unwrap();
    }
    checkpoints.resume_turn().unwrap();
    checkpoints.end().await.unwrap();
    let stories = checkpoints.stories(&checkpoints.spans().unwrap()).await.unwrap();
    let authors: Vec<_> = stories.iter().flat_map(|it| &it.edits).map(|it| it.author).collect();
    assert_eq!(authors, [Some(Author::Agent); 3]);
}

#[tokio::test]
async fn of_two_agents_commands_a_change_is_that_of_the_one_which_ended_first() {
    let mut project = Watched::new(&[("a", "0")]).await;
    project.begin_turn().await;
    let started_at = next_tick();
    let command =
        |id: &str| ToolRun { id: id.into(), started_at, ended_at: Some(next_tick()), files: None };
    next_tick();
    project.edit(&[("theirs", "1")]);
    let earlier = command("earlier");
    next_tick();
    project.edit(&[("ours", "1")]);
    let (own, later) = (command("own"), command("later"));
    project.checkpoints.update_tools(&[own], &[earlier, later]).unwrap();
    project.checkpoints.end().await.unwrap();
    assert_eq!(project.changed_paths(1).await, ["ours"]);
}

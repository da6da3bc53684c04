//! Checks run for real, in the system's shell.

use std::time::Duration;

use perigee_base::Code;

use super::*;

const AMPLE: Duration = Duration::from_secs(300);

async fn result_of(command: &str) -> CheckResult {
    let dir = tempfile::tempdir().unwrap();
    let command = command.to_owned();
    let check = async move { run(&command, dir.path(), &Vec::new(), AMPLE, |_| {}).await };
    tokio::spawn(check).await.unwrap().unwrap()
}

async fn check(command: &str, status: CheckStatus) -> CheckResult {
    let result = result_of(command).await;
    assert_eq!(result.status, status, "{result:?}");
    result
}

#[tokio::test]
async fn the_exit_code_decides() {
    assert_eq!(check("echo FAIL", CheckStatus::Passed).await.output, "FAIL\n");
    assert_eq!(check("exit 3", CheckStatus::Failed).await.exit_code, Some(3));
    check("no-such-program --all", CheckStatus::NotFound).await;
    check("cd . && no-such-program", CheckStatus::NotFound).await;
}

#[tokio::test]
async fn a_missing_folder_and_an_empty_command_are_problems() {
    let dir = tempfile::tempdir().unwrap();
    let missing = run("exit 0", &dir.path().join("gone"), &Vec::new(), AMPLE, |_| {}).await;
    assert_eq!(missing.unwrap_err().code, Code::FolderNotFound);
    assert_eq!(
        run(" ", dir.path(), &Vec::new(), AMPLE, |_| {}).await.unwrap_err().code,
        Code::NoCheck
    );
}

#[cfg(unix)]
mod unix {
    use std::process::Command;
    use std::time::Instant;

    use super::*;

    /// Prints the ids of a plain child, of an orphan in its own session, and of a child in its own
    /// session with an empty environment.
    const CHILDREN: &str = r#"
        apart='POSIX::setsid(); $| = 1; print "$$\n"; open F, ">$ARGV[0]"; sleep 600'
        sleep 600 & echo $!
        (perl -MPOSIX -e "$apart" orphan &)
        $BARE perl -MPOSIX -e "$apart" bare &
        until [ -e orphan ] && [ -e bare ]; do sleep 0.05; done"#;

    #[tokio::test]
    async fn a_pipeline_hides_neither_a_failure_nor_a_missing_program() {
        let failed = check("(exit 3) | tee log", CheckStatus::Failed).await;
        assert_eq!((failed.command.as_str(), failed.exit_code), ("(exit 3) | tee log", Some(3)));
        check("no-such-program 2>&1 | tail -1", CheckStatus::NotFound).await;
        assert_eq!(check("yes | head -1", CheckStatus::Passed).await.output, "y\n");
    }

    async fn assert_ended(ids: &str, count: usize) {
        assert_eq!(ids.lines().count(), count, "{ids}");
        let deadline = Instant::now() + Duration::from_secs(60);
        for id in ids.lines() {
            let state = || Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap();
            while state().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z') {
                assert!(Instant::now() < deadline, "{id} still runs");
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
    }

    #[tokio::test]
    async fn only_the_command_itself_can_be_missing() {
        check("touch plain && ./plain", CheckStatus::NotFound).await;
        check("no-such-program 2>&1", CheckStatus::NotFound).await;
        check("sh -c no-such-program", CheckStatus::Failed).await;
        check("exit 127", CheckStatus::Failed).await;
    }

    #[tokio::test]
    async fn no_tests_is_told_from_all_the_output_whatever_the_exit_code() {
        check("printf 'Ran 0 tests in 0.000s' >&2", CheckStatus::NoTests).await;
        check("echo 'no tests ran in 0.01s'; exit 5", CheckStatus::NoTests).await;
        let buried = "seq 50000; echo '3 passing'; seq 50000; echo '0 passing' >&2";
        assert!(!check(buried, CheckStatus::Passed).await.output.contains("3 passing"));
    }

    #[tokio::test]
    async fn it_runs_unattended() {
        assert_eq!(check("cat; echo $CI", CheckStatus::Passed).await.output, "true\n");
    }

    #[tokio::test]
    async fn a_signal_is_a_failure_without_a_code() {
        assert_eq!(check("kill -9 $$", CheckStatus::Failed).await.exit_code, None);
    }

    #[tokio::test]
    async fn background_processes_neither_delay_the_result_nor_stay() {
        assert_ended(&check(CHILDREN, CheckStatus::Passed).await.output, 3).await;
    }

    #[tokio::test]
    async fn dropping_the_future_ends_the_whole_tree() {
        let dir = tempfile::tempdir().unwrap();
        let command = format!("BARE='env -i'; {CHILDREN}; wait");
        let (sender, mut snapshots) = tokio::sync::watch::channel(String::new());
        let on_output = |snapshot: CheckResult| {
            assert_eq!(snapshot.status, CheckStatus::Running);
            sender.send_replace(snapshot.output);
        };
        let variables = Vec::new();
        let running = run(&command, dir.path(), &variables, AMPLE, on_output);
        let ids = tokio::select! {
            result = running => panic!("it ended: {result:?}"),
            ids = snapshots.wait_for(|ids| ids.lines().count() == 3) => ids.unwrap().clone(),
        };
        assert_ended(&ids, 3).await;
    }

    #[tokio::test]
    async fn the_timeout_ends_a_flood_and_keeps_what_was_printed() {
        let dir = tempfile::tempdir().unwrap();
        let command = "trap '' TERM; echo $$ >&2; yes";
        let result =
            run(command, dir.path(), &Vec::new(), Duration::from_secs(5), |_| {}).await.unwrap();
        assert_eq!((result.status, result.exit_code), (CheckStatus::TimedOut, None));
        assert_ended(result.output.split_once("--- stderr ---\n").unwrap().1, 1).await;
    }

    #[tokio::test]
    async fn all_output_is_counted_and_little_is_kept() {
        let command = "head -c 20000000 /dev/zero; echo last; exit 1";
        let result = check(command, CheckStatus::Failed).await;
        assert_eq!(result.output_bytes, 20_000_005);
        assert_eq!(result.output, "[… 19 MB omitted …]\nlast\n");
    }
}

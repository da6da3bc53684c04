use super::*;

const PROJECT: Files<'_> = &[
    (".gitignore", ".env\nlocal.conf\n*.log\n/lib/\nscratch.py\npin\n"),
    (".env", "\u{feff}HOST=PRECIOUS.internal\r\nMODE=development\r\n"),
    ("local.conf", "PRECIOUS plain words\nport 1\nanother setting\nand one more\n"),
    ("pin", "4821\n"),
    ("old.log", "PRECIOUS one\nPRECIOUS two\nPRECIOUS three\nreturn total;\n"),
    ("scratch.py", "import json\nKEY = 'PRECIOUS'\nprint(len(KEY))\n"),
    ("README", "MODE=development\n"),
    ("a.txt", "first line\n"),
];

async fn private_paths(project: &Watched, iteration: Option<u32>) -> Vec<String> {
    let files = project.checkpoints.diff(iteration).await.unwrap();
    files.into_iter().filter(|it| it.change.private).map(|it| it.change.path).collect()
}

#[tokio::test]
async fn lines_of_an_ignored_file_are_private_wherever_they_are_copied() {
    let mut project = Watched::new(PROJECT).await;
    let line = "echo NEW=1 >> .env; cp .env edited; echo 7 >> pin; cp pin short
        sed 's/port 1/port 2/' local.conf > filtered; head -1 local.conf >> a.txt
        head -3 old.log > excerpt; grep KEY scratch.py > key.py; echo HOST=PRECIOUS.internal > typed
        echo shown > other";
    project.command_turn(line).await;
    assert_eq!(
        private_paths(&project, None).await,
        [".env", "a.txt", "edited", "excerpt", "filtered", "key.py", "pin", "short", "typed"]
    );

    project.edit(&[(".env", "LATER=PRECIOUS\nANOTHER=setting\n")]);
    project.command_turn("head -1 .env >> other; echo clean > a.txt").await;
    assert_eq!(private_paths(&project, Some(2)).await, ["a.txt", "other"]);
    assert!(!project.whole_diff().await.contains("PRECIOUS"));
}

#[tokio::test]
async fn a_source_file_is_shown_although_ignored_files_share_its_lines() {
    let mut project = Watched::new(PROJECT).await;
    let line = "printf 'import json\nreturn total;\nMODE=development\n' >> a.txt
        printf 'let one = 1;\nlet two = 2;\nlet three = 3;\n' > b.js; head -1 b.js > test.log";
    project.command_turn(line).await;
    project.edit(&[("lib/b.js", "let one = 1;\nlet two = 2;\nlet three = 3;\n// built\n")]);
    project.command_turn("echo 'let four = 4;' >> b.js").await;
    assert_eq!(private_paths(&project, None).await, ["test.log"]);
}

#[tokio::test]
async fn a_template_stays_public_when_it_is_copied_over_an_ignored_file() {
    let mut project = Watched::new(PROJECT).await;
    project.command_turn("echo HOST=localhost > .env.example").await;
    project.command_turn("cp .env.example .env").await;
    assert_eq!(private_paths(&project, None).await, [".env"]);
}

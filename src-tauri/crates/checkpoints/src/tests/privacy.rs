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

#[tokio::test]
async fn a_secret_value_is_private_on_any_line_and_a_setting_is_not() {
    let mut project = Watched::new(&[
        (".gitignore", ".env\nsecrets.json\n*.key\nlocal.yml\n"),
        (".env", "DB_PASSWORD=PRECIOUS-1\nPASSPHRASE=PRECIOUS blue heron\nREGION=eu-west-1\n"),
        ("secrets.json", r#"{"warehouse": "PRECIOUS \"2\" x", "mode": "production"}"#),
        ("master.key", "PRECIOUS3f3c09ab41de\n"),
        ("local.yml", "mail:\n  password: PRECIOUS4\n  api_key: published-5\n"),
        ("README", "The demo's key is published-5.\n"),
    ])
    .await;
    project
        .turn(&[
            ("env.py", "connect('me', 'PRECIOUS-1')\n"),
            ("phrase.md", "Unlock it with PRECIOUS blue heron.\n"),
            ("json.js", r#"open("PRECIOUS \"2\" x");"#),
            ("key.rb", "decrypt(with: 'PRECIOUS3f3c09ab41de')\n"),
            ("encoded.yml", "mail: UFJFQ0lPVVM0\n"),
            ("settings.py", "use('eu-west-1', 'production', 'warehouse', 'published-5')\n"),
        ])
        .await;
    assert_eq!(
        private_paths(&project, None).await,
        ["encoded.yml", "env.py", "json.js", "key.rb", "phrase.md"]
    );
}

const BUILT_PROJECT: Files<'_> = &[
    (".gitignore", "build/\ndist/\nvenv/\n"),
    ("venv/bin/tool", "#!/usr/bin/python3\nimport sys\n"),
    ("venv/lib/client.py", "connect(password='example123')\n"),
    ("build/notes.txt", "PRECIOUS plain words\nand a second line\nand a third\n"),
    ("build/lost.txt", "PRECIOUS, and soon deleted\n"),
    (
        "dist/a/b/app.js",
        "import a from 'a';\nreturn total;\n} else {\nlogin({password: 'PRECIOUS7'});\n",
    ),
    ("dist/account.json", "{\"owner\": \"PRECIOUS\"}\n"),
    ("a.txt", "first line\n"),
];

#[tokio::test]
async fn what_is_copied_from_a_build_folder_stays_private_after_a_clean() {
    let mut project = Watched::new(BUILT_PROJECT).await;
    let line = "cp build/notes.txt whole; head -1 build/notes.txt >> a.txt
        echo 'use(PRECIOUS7)' > value.js; cp build/lost.txt rescued; cp dist/account.json .
        rm build/lost.txt dist/account.json; echo shown > other";
    project.command_turn(line).await;
    let private = ["a.txt", "account.json", "rescued", "value.js", "whole"];
    assert_eq!(private_paths(&project, Some(1)).await, private);

    project.command_turn("rm -r build dist").await;
    assert_eq!(private_paths(&project, None).await, private);
    assert!(!project.whole_diff().await.contains("PRECIOUS"));
}

#[tokio::test]
async fn a_source_file_is_shown_although_a_build_copies_it() {
    let mut project = Watched::new(BUILT_PROJECT).await;
    let line = "head -3 dist/a/b/app.js > b.js; echo 'a page of the manual' > page.md
        cp page.md build; printf 'import sys\\nlogin(example123)\\n' > c.py";
    project.command_turn(line).await;
    project.command_turn("echo 'a second paragraph' >> page.md; cp page.md dist").await;
    assert!(private_paths(&project, None).await.is_empty());
}

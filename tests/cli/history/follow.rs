//! Following a conversation while it is written.

use perigee_antigravity::conversation::{Follower, Update};
use perigee_testkit::{Conversation, Fields};

/// Polls once. `+` is new text, `=` text that replaces what came before.
#[track_caller]
fn check(follower: &mut Follower, expected: &[&str]) {
    let describe = |update| match update {
        Update::Rewound { from } => format!("rewound from {from}"),
        Update::Step { step, new_text, replaces } => {
            let sign = if replaces { '=' } else { '+' };
            format!("{} {:?} {:?} {sign}{new_text}", step.index, step.kind, step.status)
        }
    };
    assert_eq!(follower.poll().unwrap().into_iter().map(describe).collect::<Vec<_>>(), expected);
}

#[test]
fn each_piece_of_text_comes_once_as_rows_grow_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.db");
    let follower = &mut Follower::new(&path, -1);
    check(follower, &[]);
    std::fs::write(&path, "").unwrap();
    check(follower, &[]);

    let mut it = Conversation::at(&path, "a");
    it.add(Fields::prompt("Count")).add(Fields::answer("").thinking("Hm").status(8));
    check(follower, &["0 User Done +Count", "1 Thinking Unfinished +Hm"]);
    it.change(1, Fields::answer("one ").status(8));
    check(follower, &["1 Assistant Unfinished +one "]);
    check(follower, &[]);
    it.change(1, Fields::answer("one two")).add(Fields::command("make", "a", 0).status(2));
    check(follower, &["1 Thinking Done +", "1 Assistant Done +two", "2 Tool Unfinished +a"]);

    // The command goes on in the background.
    it.add(Fields::answer("Waiting"));
    check(follower, &["3 Assistant Done +Waiting"]);
    it.change(2, Fields::command("make", "ab", 0).status(2));
    check(follower, &["2 Tool Unfinished +b"]);
    it.change(2, Fields::command("make", "cut", 0));
    drop(it);
    check(follower, &["2 Tool Done =cut"]);
    check(&mut Follower::new(&path, 2), &["3 Assistant Done +Waiting"]);
    assert_eq!((follower.last_index(), folder.path().read_dir().unwrap().count()), (3, 1));
}

#[test]
fn a_rewind_shows_even_when_new_steps_have_taken_the_old_places() {
    let folder = tempfile::tempdir().unwrap();
    let mut it = Conversation::at(&folder.path().join("a.db"), "a");
    it.turn("One", "1", [1, 0, 1]).turn("Two", "2", [1, 0, 1]);
    let follower = &mut Follower::new(&it.path, 0);
    check(follower, &["1 Assistant Done +1", "2 User Done +Two", "3 Assistant Done +2"]);
    it.rewind(2).turn("Three", "3", [1, 0, 1]);
    check(follower, &["rewound from 2", "2 User Done +Three", "3 Assistant Done +3"]);
    it.rewind(1);
    check(follower, &["rewound from 1"]);
}

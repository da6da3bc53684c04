use jiff::Timestamp;
use perigee_base::{Folders, Store};

use crate::fixtures::spec;
use crate::run::{RunStatus, ledger};

#[test]
fn a_run_was_last_active_when_its_row_last_changed_and_an_unreadable_time_is_unknown() {
    let own = tempfile::tempdir().unwrap();
    let store = Store::open(&Folders::within(own.path(), &own.path().join("data"))).unwrap();
    ledger::create(&store, "run", &spec()).unwrap();
    let after_setting = |time: &str| {
        store.write(|db| db.execute("UPDATE runs SET updated_at = ?", [time])).unwrap();
        ledger::last_active(&store, "run")
    };
    assert_eq!(after_setting("not a time"), None);
    let long_ago: Timestamp = "2020-01-01T00:00:00Z".parse().unwrap();
    assert_eq!(after_setting("2020-01-01T00:00:00Z"), Some(long_ago));
    assert_eq!(ledger::last_active(&store, "other"), None);

    ledger::set_status(&store, "run", RunStatus::Running, "At work.", None).unwrap();
    assert!(ledger::last_active(&store, "run") > Some(long_ago));
}

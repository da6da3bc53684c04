//! The menu's rows about Antigravity's debugging port.

use super::{Action, Row, Snapshot, View, item, note, toggle};
use crate::apps::AppStatus;

/// Says whether no app has a port, or one that runs has none.
pub fn is_port_closed(snapshot: &Snapshot) -> bool {
    let apps = &snapshot.apps;
    apps.iter().all(|app| app.port.is_none())
        || apps.iter().any(|app| app.running && app.port.is_none())
}

pub fn enable_cdp() -> Row {
    item("Enable CDP and relaunch…", View::Relaunch { cdp: true, trace: None })
}

pub fn details(snapshot: &Snapshot) -> Vec<Row> {
    let mut rows: Vec<_> = snapshot.apps.iter().flat_map(app).collect();
    if !is_port_closed(snapshot) {
        rows.push(enable_cdp());
    }
    rows.push(item("Relaunch without the port…", View::Relaunch { cdp: false, trace: None }));
    rows.push(item("Debug CDP", View::Antigravity));
    rows
}

fn app(app: &AppStatus) -> Vec<Row> {
    let state = match app.port {
        Some(port) => format!("port {port} is open"),
        None if app.running && app.keep_cdp.is_none() => "needs a relaunch for a port".to_owned(),
        None if app.running => "running without a port".to_owned(),
        None => "not running".to_owned(),
    };
    let keep =
        |on: bool| toggle("Keep CDP on", on, Action::SetKeepCdp { app: app.path.clone(), on: !on });
    let mut rows = vec![note(&format!("{}: {state}", app.name))];
    rows.extend(app.keep_cdp.map(keep));
    rows.push(Row::Separator);
    rows
}

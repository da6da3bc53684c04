//! The menu's rows about tracing, with the evidence that it works.

use super::{Action, Row, Snapshot, View, item, label, note, toggle};
use crate::apps::{AppStatus, TraceMode};
use crate::traces::{Shadow, ShadowState};

pub fn rows(snapshot: &Snapshot) -> Vec<Row> {
    let status = &snapshot.shadow;
    let has_original = status.shadows.iter().any(|it| it.state == ShadowState::Original);
    let switch = |text, on: bool, when_on, when_off| {
        let mode = if on { when_off } else { when_on };
        // Replacing another tool's shadow is asked for in the window.
        let action = if has_original && mode != TraceMode::Off {
            View::Tracing.into()
        } else {
            Action::TraceIde { mode, replace_original: false }
        };
        toggle(text, on, action)
    };

    let hub_ide = snapshot.apps.iter().find(|app| app.needs_recorder);
    let recorded = TraceMode::of(hub_ide.and_then(|ide| ide.recording.as_ref()));
    let is_on = status.installed || recorded != TraceMode::Off;
    let is_verbose = status.verbose || recorded == TraceMode::Verbose;

    let mut rows = vec![
        item("Show traces", View::TRACES),
        switch("Trace the IDE", is_on, TraceMode::On, TraceMode::Off),
    ];
    rows.extend(status.shadows.iter().map(evidence));
    rows.extend(snapshot.apps.iter().filter_map(recording));
    // The switch is on for another editor's shadow.
    if let Some(ide) = hub_ide
        && is_on
        && recorded == TraceMode::Off
    {
        rows.push(item(&format!("{}: not behind the recorder", ide.name), View::Tracing));
    }
    if !snapshot.trace_gaps().is_empty() {
        rows.push(item("Calls are missing from a trace…", View::Tracing));
    }

    let relaunch = |cdp, trace| View::Relaunch { cdp, trace: Some(trace) };
    let verbose_label =
        if hub_ide.is_some() { "Verbose: every Cloud Code call" } else { "Verbose: every channel" };
    let mut more = vec![
        switch(verbose_label, is_verbose, TraceMode::Verbose, TraceMode::On),
        Row::Separator,
        item("Relaunch behind the recorder…", relaunch(true, TraceMode::On)),
    ];
    if let Some(app) = snapshot.apps.iter().find(|app| app.recording.is_some()) {
        let view = relaunch(app.port.is_some(), TraceMode::Off);
        more.push(item("Relaunch without the recorder…", view));
    }
    more.push(item("Ways to record…", View::Tracing));
    rows.push(Row::Submenu { label: label("Tracing"), rows: more });
    rows
}

fn evidence(shadow: &Shadow) -> Row {
    let last = if shadow.state == ShadowState::Recording { shadow.last_call } else { None };
    let when = last.map(|at| {
        at.to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime(", last call %b %-d, %H:%M")
            .to_string()
    });
    item(&format!("{}: {}{}", shadow.name, shadow.summary, when.unwrap_or_default()), View::Tracing)
}

fn recording(app: &AppStatus) -> Option<Row> {
    let state = if app.recording.as_ref()?.saw_model_call {
        "behind the recorder"
    } else {
        "behind the recorder, no model call yet"
    };
    Some(note(&format!("{}: {state}", app.name)))
}

#[cfg(test)]
mod tests {
    use super::super::super::samples::*;
    use super::super::tests::drawn;
    use super::*;

    fn trace_ide(mode: TraceMode) -> Action {
        Action::TraceIde { mode, replace_original: false }
    }

    #[test]
    fn one_click_turns_it_on_and_one_off() {
        let off = rows(&Snapshot::default());
        assert_eq!(off[1], toggle("Trace the IDE", false, trace_ide(TraceMode::On)));
        let on = rows(&with_shadow(ShadowState::NoCall));
        assert_eq!(on[1], toggle("Trace the IDE", true, trace_ide(TraceMode::Off)));
        assert_eq!(drawn(&on[2]), "Antigravity IDE: how it stands");
    }

    #[test]
    fn the_originals_shadow_is_never_replaced_by_a_click_in_the_menu() {
        let rows = rows(&with_shadow(ShadowState::Original));
        assert_eq!(rows[1], toggle("Trace the IDE", false, View::Tracing.into()));
    }
}

//! The menu's rows about tracing, with the evidence that it works.

use super::{Action, Row, Snapshot, View, item, note, toggle};
use crate::apps::{AppStatus, TraceMode};
use crate::traces::{Shadow, ShadowState};

/// How the IDE is traced: by a shadow extension, or behind the recorder.
struct IdeTracing<'a> {
    /// An IDE that takes no shadow.
    hub_ide: Option<&'a AppStatus>,
    recorded: TraceMode,
    is_on: bool,
    is_verbose: bool,
    has_original: bool,
}

impl<'a> IdeTracing<'a> {
    fn of(snapshot: &'a Snapshot) -> Self {
        let status = &snapshot.shadow;
        let hub_ide = snapshot.apps.iter().find(|app| app.needs_recorder);
        let recorded = TraceMode::of(hub_ide.and_then(|ide| ide.recording.as_ref()));
        Self {
            hub_ide,
            recorded,
            is_on: status.installed || recorded != TraceMode::Off,
            is_verbose: status.verbose || recorded == TraceMode::Verbose,
            has_original: status.shadows.iter().any(|it| it.state == ShadowState::Original),
        }
    }

    fn change_to(&self, mode: TraceMode) -> Action {
        // Replacing another tool's shadow is asked for in the window.
        if self.has_original && mode != TraceMode::Off {
            return View::Tracing.into();
        }
        Action::TraceIde { mode, replace_original: false }
    }
}

/// Gives the toggle, and below it whatever keeps calls from being recorded.
pub fn toggle_and_trouble(snapshot: &Snapshot) -> Vec<Row> {
    let tracing = IdeTracing::of(snapshot);
    let next = if tracing.is_on { TraceMode::Off } else { TraceMode::On };
    let mut rows = vec![toggle("Trace the IDE", tracing.is_on, tracing.change_to(next))];
    for shadow in &snapshot.shadow.shadows {
        if !is_working(shadow) {
            rows.push(evidence(shadow));
        }
    }
    // The switch is on for another editor's shadow.
    if let Some(ide) = tracing.hub_ide
        && tracing.is_on
        && tracing.recorded == TraceMode::Off
    {
        rows.push(item(&format!("{}: not behind the recorder", ide.name), View::Tracing));
    }
    if !snapshot.trace_gaps().is_empty() {
        rows.push(item("Calls are missing from a trace…", View::Tracing));
    }
    rows
}

pub fn details(snapshot: &Snapshot) -> Vec<Row> {
    let tracing = IdeTracing::of(snapshot);
    let working = snapshot.shadow.shadows.iter().filter(|shadow| is_working(shadow));
    let mut rows: Vec<_> = working.map(evidence).collect();
    rows.extend(snapshot.apps.iter().filter_map(recording));

    let verbose = match tracing.hub_ide {
        Some(_) => "Verbose: every Cloud Code call",
        None => "Verbose: every channel",
    };
    let next = if tracing.is_verbose { TraceMode::On } else { TraceMode::Verbose };
    rows.push(toggle(verbose, tracing.is_verbose, tracing.change_to(next)));
    rows.push(Row::Separator);

    let relaunch = |cdp, trace| View::Relaunch { cdp, trace: Some(trace) };
    rows.push(item("Relaunch behind the recorder…", relaunch(true, TraceMode::On)));
    if let Some(app) = snapshot.apps.iter().find(|app| app.recording.is_some()) {
        let view = relaunch(app.port.is_some(), TraceMode::Off);
        rows.push(item("Relaunch without the recorder…", view));
    }
    rows.push(item("Ways to record…", View::Tracing));
    rows
}

fn is_working(shadow: &Shadow) -> bool {
    matches!(shadow.state, ShadowState::Recording | ShadowState::NoCall)
}

fn evidence(shadow: &Shadow) -> Row {
    let last = if shadow.state == ShadowState::Recording { shadow.last_call } else { None };
    let when = last.map(|at| {
        at.to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime(", last call %-d %B at %H:%M")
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
        let off = toggle_and_trouble(&Snapshot::default());
        assert_eq!(off[0], toggle("Trace the IDE", false, trace_ide(TraceMode::On)));
        let on = toggle_and_trouble(&with_shadow(ShadowState::NotLoaded));
        assert_eq!(on[0], toggle("Trace the IDE", true, trace_ide(TraceMode::Off)));
        assert_eq!(drawn(&on[1]), "Antigravity IDE: how it stands");
    }

    #[test]
    fn a_shadow_that_works_is_mentioned_only_in_the_submenu() {
        let snapshot = with_shadow(ShadowState::Recording);
        assert_eq!(toggle_and_trouble(&snapshot).len(), 1);
        assert_eq!(drawn(&details(&snapshot)[0]), "Antigravity IDE: how it stands");
    }

    #[test]
    fn the_originals_shadow_is_never_replaced_by_a_click_in_the_menu() {
        let rows = toggle_and_trouble(&with_shadow(ShadowState::Original));
        assert_eq!(rows[0], toggle("Trace the IDE", false, View::Tracing.into()));
    }
}

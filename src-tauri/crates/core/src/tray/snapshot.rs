//! All that the tray knows at one moment, and the icon and title that follow from it.

use perigee_base::settings::{LoopSettings, Shortcuts};
use perigee_base::{Os, Problem, Settings};
use perigee_ralph::approval::Approval;
use perigee_ralph::run::{RunStatus, RunSummary};
use serde::Serialize;
use ts_rs::TS;

use super::gauge::Gauge;
use super::text;
use crate::apps::AppStatus;
use crate::guard::GuardStatus;
use crate::plugin::PluginStatus;
use crate::preferences::NumericSettings;
use crate::quota::QuotaStatus;
use crate::traces::{Gap, ShadowStatus};

/// All that the tray knows at one moment.
#[derive(Clone, Serialize, TS)]
pub struct Snapshot {
    /// Newest first.
    pub runs: Vec<RunSummary>,
    /// A sentence for each run that cannot be read, and so is not among them.
    pub unreadable_runs: Vec<String>,
    pub pending: Vec<Approval>,
    /// As last seen, which may be a minute ago.
    pub apps: Vec<AppStatus>,
    pub quota: QuotaStatus,
    pub plugin: Option<PluginStatus>,
    pub guard: GuardStatus,
    pub shadow: ShadowStatus,
    /// Those of recorders; a shim's is with its shadow.
    pub gaps: Vec<Gap>,
    pub numbers: NumericSettings,
    pub auto_accept: bool,
    pub max_iterations: u32,
    pub shortcuts: Shortcuts,
    /// Why the settings or the store cannot be read.
    pub problem: Option<Problem>,
    /// Why auto-accept, though on, can do nothing.
    pub accept_problem: Option<Problem>,
    pub shortcut_problems: Vec<Problem>,
}

/// What the window needs to know of the desktop around it.
#[derive(Serialize, TS)]
pub struct Desktop {
    pub home: String,
    pub mac: bool,
    pub wayland: bool,
    /// False if nothing on this desktop shows tray icons.
    pub tray: bool,
    pub default_shortcuts: Shortcuts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    Idle,
    Running,
    NeedsYou,
    /// In place of the first two, once the quota is known.
    Gauge(Gauge),
}

impl Default for Snapshot {
    fn default() -> Self {
        Self {
            runs: Vec::new(),
            unreadable_runs: Vec::new(),
            pending: Vec::new(),
            apps: Vec::new(),
            quota: QuotaStatus::default(),
            plugin: None,
            guard: GuardStatus::default(),
            shadow: ShadowStatus::default(),
            gaps: Vec::new(),
            numbers: NumericSettings::of(&Settings::default()),
            auto_accept: false,
            max_iterations: LoopSettings::default().max_iterations,
            // Until the settings have been read, any of them may be turned off.
            shortcuts: Shortcuts { menu: None, accept: None, copy_prompt: None },
            problem: None,
            accept_problem: None,
            shortcut_problems: Vec::new(),
        }
    }
}

impl Snapshot {
    /// The runs that have a process and are not paused.
    pub fn live_runs(&self) -> impl Iterator<Item = &RunSummary> {
        self.runs.iter().filter(|run| is_at_work(run))
    }

    /// Live runs, then paused and interrupted ones.
    pub(super) fn open_runs(&self) -> impl Iterator<Item = &RunSummary> {
        let halted = self.runs.iter().filter(|run| run.outcome.is_none() && !is_at_work(run));
        self.live_runs().chain(halted)
    }

    /// The project of the run that asks, or else the window's title.
    pub(super) fn place_of(&self, approval: &Approval) -> String {
        let run = self.runs.iter().find(|run| approval.run.as_ref() == Some(&run.id));
        run.map_or_else(|| text::shorten(&approval.window, text::NAME), text::project)
    }

    /// Why calls went unrecorded, in recorders and in shims.
    pub(super) fn trace_gaps(&self) -> Vec<&str> {
        let of_shims = self.shadow.shadows.iter().filter_map(|shadow| shadow.gap.as_deref());
        self.gaps.iter().map(|gap| gap.message.as_str()).chain(of_shims).collect()
    }

    pub fn icon(&self) -> Icon {
        let running = self.live_runs().next().is_some();
        if self.problem.is_some() || !self.pending.is_empty() || self.runs.iter().any(needs_you) {
            Icon::NeedsYou
        } else if let Some(lowest) = &self.quota.gauge {
            let percent = lowest.remaining * 100.0;
            // Fractions come as 32-bit floats, in which a fifth is a little over 20%.
            let low = percent - 1e-4 <= self.numbers.threshold;
            Icon::Gauge(Gauge {
                percent: (percent - 1e-4).ceil() as u8,
                low,
                stale: lowest.stale,
                running,
            })
        } else if running {
            Icon::Running
        } else {
            Icon::Idle
        }
    }

    pub fn tooltip(&self) -> String {
        let live: Vec<_> = self.live_runs().collect();
        let first = match (self.icon(), &live[..]) {
            (Icon::NeedsYou, _) => "Perigee needs you".to_owned(),
            (_, []) => "Perigee".to_owned(),
            (_, [run]) => format!("Perigee: {}", run.position),
            _ => format!("Perigee: {} loops are running", live.len()),
        };
        let Some(lowest) = &self.quota.gauge else { return first };
        // Some panels read a tooltip as markup, and a pool's name is Google's.
        let sentence = text::shorten(&lowest.sentence, text::LINE).replace(['<', '>', '&'], " ");
        format!("{first}\n{sentence}")
    }

    /// macOS shows this beside the icon. Elsewhere it is the icon's name.
    pub fn title(&self, os: Os) -> String {
        if os != Os::Mac {
            return "Perigee".to_owned();
        }
        let run = self.live_runs().find(|run| run.iterations > 0);
        run.map(RunSummary::short_position).unwrap_or_default()
    }
}

pub(super) fn is_at_work(run: &RunSummary) -> bool {
    matches!(run.status, RunStatus::Running | RunStatus::Waiting | RunStatus::NeedsYou)
}

fn needs_you(run: &RunSummary) -> bool {
    run.held_up || matches!(run.status, RunStatus::NeedsYou | RunStatus::Interrupted)
}

#[cfg(test)]
mod tests {
    use perigee_ralph::run::Outcome;

    use super::*;
    use crate::tray::samples::*;

    #[track_caller]
    fn check(snapshot: Snapshot, icon: Icon, tooltip: &str) {
        assert_eq!((snapshot.icon(), snapshot.tooltip().as_str()), (icon, tooltip));
    }

    #[test]
    fn the_icon_is_idle_unless_a_run_is_at_work() {
        check(Snapshot::default(), Icon::Idle, "Perigee");
        check(with_run(RunStatus::Ended(Outcome::Failed)), Icon::Idle, "Perigee");
        check(with_run(RunStatus::Paused), Icon::Idle, "Perigee");
        check(with_run(RunStatus::Running), Icon::Running, "Perigee: Iteration 3 of 10");
        let runs = vec![run("a", RunStatus::Waiting), run("b", RunStatus::Running)];
        let two = Snapshot { runs, ..Snapshot::default() };
        check(two, Icon::Running, "Perigee: 2 loops are running");
    }

    #[test]
    fn whatever_only_a_person_can_mend_shows_on_the_icon() {
        let mut held_up = with_run(RunStatus::Waiting);
        held_up.runs[0].held_up = true;
        for snapshot in [
            held_up,
            with_run(RunStatus::Interrupted),
            with_request("rm -r src"),
            Snapshot { problem: Some(problem()), ..Snapshot::default() },
        ] {
            check(snapshot, Icon::NeedsYou, "Perigee needs you");
        }
    }

    #[test]
    fn once_the_quota_is_known_the_icon_is_its_gauge() {
        let gauge = Gauge { percent: 41, low: false, stale: false, running: false };
        let tooltip = "Perigee\nGemini, week: 41% left, runs out Thursday";
        check(with_quota(0.41), Icon::Gauge(gauge), tooltip);

        let mut low =
            Snapshot { quota: with_quota(0.2_f32.into()).quota, ..with_run(RunStatus::Running) };
        low.quota.gauge.as_mut().unwrap().stale = true;
        let all = Gauge { percent: 20, low: true, stale: true, running: true };
        assert_eq!(low.icon(), Icon::Gauge(all));
        assert_eq!(Snapshot { problem: Some(problem()), ..low }.icon(), Icon::NeedsYou);
    }

    #[test]
    fn only_macos_counts_iterations_beside_the_icon() {
        let running = with_run(RunStatus::Running);
        assert_eq!(running.title(Os::Mac), "3/10");
        assert_eq!(running.title(Os::Linux), "Perigee");
        assert_eq!(Snapshot::default().title(Os::Mac), "");
    }
}

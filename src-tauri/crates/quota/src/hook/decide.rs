//! What the hook answers, as a function of a reading and a clock.

use jiff::Timestamp;
use perigee_antigravity::hooks::{Answer, HookEvent, HookInput};
use perigee_antigravity::quota::{Pool, QuotaReading, names_a_pool};
use serde::{Deserialize, Serialize};

use super::limits::Limits;
use crate::words;

/// One run of the hook.
pub struct Call<'a> {
    pub event: HookEvent,
    pub input: &'a HookInput,
    pub reading: &'a QuotaReading,
    pub limits: Limits,
    pub now: Timestamp,
}

/// A conversation's last warning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warned {
    /// The place in its turn.
    at: (u32, HookEvent),
    pool: String,
    until: Option<Timestamp>,
    /// What the warnings that stay in the conversation have said.
    #[serde(default)]
    kept: Vec<KeptFigure>,
}

/// How much of a pool was left, as a warning in the conversation has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KeptFigure {
    pool: String,
    percent: f64,
    until: Option<Timestamp>,
}

/// Less of a rise than this many points is two sources that disagree, not a reset.
const REAL_RISE: f64 = 2.0;

impl KeptFigure {
    /// Whether it still describes `pool`, which has neither reset nor halved since.
    fn describes(&self, pool: &Pool, now: Timestamp) -> bool {
        let left = percent(pool).unwrap_or_default();
        let has_reset =
            self.until.is_some_and(|reset| reset <= now) || left > self.percent + REAL_RISE;
        let has_halved = self.percent >= 1.0 && left <= self.percent / 2.0;
        self.pool == pool.id && !has_reset && !has_halved
    }
}

impl Call<'_> {
    /// The answer, and what to remember of it. `warned` is asked only if quota is low.
    pub fn decide(&self, warned: impl FnOnce() -> Option<Warned>) -> (Answer, Option<Warned>) {
        let known = self.reading.as_of(self.now);
        let active = known.pool_of(&self.input.model_name);
        if let Some(pool) = active.filter(|pool| self.must_stop(pool)) {
            return (self.stop(pool, &known), None);
        }
        let watched = if names_a_pool(&self.input.model_name) {
            active.into_iter().collect()
        } else {
            known.pools.iter().collect::<Vec<_>>()
        };
        let low: Vec<_> =
            watched.into_iter().filter(|pool| is_within(pool, self.limits.threshold)).collect();
        let Some(first_low) = low.first() else { return (Answer::Healthy, None) };
        let last = warned();
        if last.as_ref().is_some_and(|last| self.was_told(last, &low)) {
            return (Answer::Healthy, None);
        }
        let text = self.warning(&low, active.is_some(), &known);
        let mut next = Warned {
            at: self.place_in_turn(),
            pool: first_low.id.clone(),
            until: first_low.resets_at,
            kept: last.map(|last| last.kept).unwrap_or_default(),
        };
        if !self.input.takes_system_messages() {
            return (Answer::Tell(text), Some(next));
        }
        for pool in low {
            next.kept.retain(|figure| figure.pool != pool.id);
            next.kept.push(KeptFigure {
                pool: pool.id.clone(),
                percent: percent(pool).unwrap_or_default(),
                until: pool.resets_at,
            });
        }
        let text =
            format!("{text} Do not repeat it in later replies: these figures go out of date.");
        (Answer::TellAndKeep(text), Some(next))
    }

    fn place_in_turn(&self) -> (u32, HookEvent) {
        (self.input.invocation_num, self.event)
    }

    /// Whether the model still has a warning of the `low` pools before it.
    fn was_told(&self, last: &Warned, low: &[&Pool]) -> bool {
        if self.input.takes_system_messages() {
            let is_kept = |pool: &&Pool| last.kept.iter().any(|it| it.describes(pool, self.now));
            return low.iter().all(is_kept);
        }
        // Turns have no id. A pool that was low stays so until its reset, so the start of a new
        // turn cannot pass unseen, and it comes no later in its turn than any warning did.
        last.at < self.place_in_turn()
            && last.until.is_none_or(|reset| self.now < reset)
            && low.iter().any(|pool| pool.id == last.pool)
    }

    fn must_stop(&self, pool: &Pool) -> bool {
        let same_account = self.input.client().is_none_or(|it| self.reading.clients.contains(&it));
        self.limits.reserve > 0.0
            && is_within(pool, self.limits.reserve)
            && !pool.is_stale(self.now)
            && same_account
    }

    fn stop(&self, pool: &Pool, known: &QuotaReading) -> Answer {
        let message = format!(
            "Perigee stopped this turn to keep your reserve of {}%. {}: {}.{} \
             Switch models, wait for the reset, or lower the reserve. /usage has the details.",
            self.limits.reserve,
            pool.name(),
            self.figures(pool),
            self.room(known).map(|room| format!(" {room}")).unwrap_or_default(),
        );
        match (self.input.stops_early(self.reading.agy_version.as_deref()), self.event) {
            (true, _) => Answer::Refuse(message),
            (false, HookEvent::PostInvocation) => Answer::End(message),
            // This call cannot be prevented, so it is spent on telling the user.
            (false, _) => Answer::Tell(format!(
                "[SYSTEM QUOTA WARNING] This turn ends after your next reply. Call no tools. Say \
                 in a line what is left to do, and pass this on to the user:\n{message}"
            )),
        }
    }

    fn warning(&self, low: &[&Pool], is_active: bool, known: &QuotaReading) -> String {
        let threshold = self.limits.threshold;
        let mut lines = vec![format!(
            "[SYSTEM QUOTA WARNING] Quota is at or below {threshold}%, the threshold."
        )];
        let tag = if is_active { " [ACTIVE MODEL]" } else { "" };
        lines.extend(
            low.iter().map(|pool| format!("- {}{tag}: {}", pool.name(), self.figures(pool))),
        );
        lines.extend(self.room(known));
        lines.push(
            "Open your next reply with a short banner that gives the user these figures and says \
             that /usage has the details. Show it once, then carry on with the task."
                .into(),
        );
        lines.join("\n")
    }

    fn figures(&self, pool: &Pool) -> String {
        let mut text = format!("{:.1}% left", percent(pool).unwrap_or_default());
        if let Some(reset) = pool.resets_at {
            text += &format!(", resets in {}", words::duration(reset.duration_since(self.now)));
        }
        if pool.is_stale(self.now)
            && let Some(window) = pool.lowest()
        {
            text += &format!(
                " (read {} ago)",
                words::duration(self.now.duration_since(window.read_at))
            );
        }
        text
    }

    fn room(&self, known: &QuotaReading) -> Option<String> {
        let floor = self.limits.threshold.max(self.limits.reserve).max(0.0);
        let pools = known.pools.iter().filter_map(|pool| Some((percent(pool)?, pool.name())));
        let (left, name) =
            pools.filter(|pool| pool.0 > floor).max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!("There is room on {name}: {left:.1}% left."))
    }
}

/// Rounded, because a fraction of exactly 0.2 arrives as 0.20000000298.
fn percent(pool: &Pool) -> Option<f64> {
    pool.remaining.map(|left| (left * 1e6).round() / 1e4)
}

fn is_within(pool: &Pool, limit: f64) -> bool {
    percent(pool).is_some_and(|left| left <= limit)
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use perigee_antigravity::quota::answers;
    use serde_json::{Value, json};

    use super::*;
    use HookEvent::{PostInvocation as Post, PreInvocation as Pre};

    const READ_AT: &str = "2026-11-24T12:00:00Z";

    /// A conversation in agy. Gemini resets in 3h 19m, and Claude and GPT in two days.
    struct Scene {
        gemini: f64,
        claude: f64,
        limits: Limits,
        input: Value,
        minutes_later: i64,
        warned: Option<Warned>,
    }

    fn scene(gemini: f64, reserve: f64) -> Scene {
        let input = json!({
            "modelName": "gemini-3.8-flash-high",
            "hookEventName": "PreInvocation",
            "transcriptPath": "/home/me/.gemini/antigravity-cli/brain/1/t.jsonl",
        });
        let limits = Limits { threshold: 20.0, reserve };
        Scene { gemini, claude: 0.9, limits, input, minutes_later: 0, warned: None }
    }

    impl Scene {
        fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
            self.input[field] = value.into();
            self
        }

        fn at(&mut self, number: u32, event: HookEvent) -> Answer {
            let read_at: Timestamp = READ_AT.parse().unwrap();
            let quota = json!({ "quota": {
                "gemini-5h": { "remaining_fraction": self.gemini, "reset_time": "2026-11-24T15:19:00Z" },
                "3p-weekly": { "remaining_fraction": self.claude, "reset_time": "2026-11-26T12:00:00Z" },
            }});
            self.input["invocationNum"] = number.into();
            let call = Call {
                event,
                input: &HookInput::parse(self.input.to_string().as_bytes()).unwrap(),
                reading: &answers::status_line(&quota, read_at).unwrap(),
                limits: self.limits,
                now: read_at + SignedDuration::from_mins(self.minutes_later),
            };
            let (answer, warned) = call.decide(|| self.warned.clone());
            self.warned = warned.or(self.warned.take());
            answer
        }

        fn told(&mut self) -> String {
            let (Answer::Tell(text) | Answer::TellAndKeep(text)) = self.at(0, Pre) else {
                panic!("the model was told nothing")
            };
            text
        }

        fn warns(&mut self, calls: &[(u32, HookEvent)]) -> Vec<bool> {
            calls.iter().map(|&(number, event)| self.at(number, event) != Answer::Healthy).collect()
        }
    }

    #[test]
    fn the_warning_tags_the_active_pool_and_names_one_with_room() {
        assert_eq!(
            scene(0.096, 0.0).told().lines().take(3).collect::<Vec<_>>(),
            [
                "[SYSTEM QUOTA WARNING] Quota is at or below 20%, the threshold.",
                "- Gemini [ACTIVE MODEL]: 9.6% left, resets in 3h 19m",
                "There is room on Claude and GPT: 90.0% left.",
            ]
        );
        assert!(scene(0.096, 0.0).told().contains("/usage"));
        assert!(!Scene { claude: 0.1, ..scene(0.096, 0.0) }.told().contains("Claude"));
    }

    #[test]
    fn it_warns_at_the_threshold_and_not_above_it_nor_when_that_is_negative() {
        assert!(scene(0.200_000_002_98, 0.0).told().contains("20.0% left"));
        assert_eq!(scene(0.2001, 0.0).at(0, Pre), Answer::Healthy);
        let off = Limits { threshold: -1.0, reserve: 0.0 };
        assert_eq!(Scene { limits: off, ..scene(0.0, 0.0) }.at(0, Pre), Answer::Healthy);
    }

    #[test]
    fn another_pool_matters_only_if_the_model_is_unknown() {
        assert_eq!(scene(0.0, 0.0).with("modelName", "claude-opus").at(0, Pre), Answer::Healthy);
        let text = Scene { claude: 0.05, ..scene(0.0, 50.0) }.with("modelName", "auto").told();
        assert!(
            text.contains("- Gemini: 0.0%") && text.contains("- Claude and GPT: 5.0%"),
            "{text}"
        );
    }

    #[test]
    fn a_warning_that_is_kept_comes_again_only_with_news() {
        let mut scene = scene(0.16, 0.0);
        assert!(matches!(scene.at(0, Pre), Answer::TellAndKeep(_)));
        assert_eq!(scene.warns(&[(0, Post), (1, Pre), (0, Pre), (0, Pre)]), [false; 4]);
        for (left, warns) in
            [(0.09, false), (0.08, true), (0.05, false), (0.009, true), (0.0, false), (0.19, true)]
        {
            scene.gemini = left;
            assert_eq!(scene.warns(&[(0, Pre), (0, Pre)]), [warns, false], "{left}");
        }
        scene.claude = 0.1;
        for (model, warns) in [("claude-opus", true), ("gemini-pro", false), ("auto", false)] {
            scene = scene.with("modelName", model);
            assert_eq!(scene.warns(&[(0, Pre)]), [warns], "{model}");
        }
    }

    #[test]
    fn a_sender_of_unknown_version_is_warned_once_in_each_turn() {
        let scene = |gemini, reserve| scene(gemini, reserve).with("hookEventName", Value::Null);
        assert!(matches!(scene(0.1, 0.0).at(0, Pre), Answer::Tell(_)));
        let turns = [(0, Pre), (0, Post), (1, Pre), (1, Post), (0, Pre), (0, Post), (0, Pre)];
        assert_eq!(scene(0.1, 0.0).warns(&turns), [true, false, false, false, true, false, true]);
        let only_post = [(0, Post), (1, Post), (0, Post), (0, Post)];
        assert_eq!(scene(0.1, 0.0).warns(&only_post), [true, false, true, true]);
    }

    #[test]
    fn quota_that_becomes_low_in_the_middle_of_a_turn_is_told_then() {
        let mut scene = scene(0.1, 0.0).with("hookEventName", Value::Null);
        assert_eq!(scene.warns(&[(3, Pre), (3, Post)]), [true, false]);
        scene = scene.with("modelName", "claude-opus");
        assert_eq!(scene.warns(&[(0, Pre), (4, Post)]), [false, false]);
        scene.claude = 0.15;
        assert_eq!(scene.warns(&[(5, Pre), (5, Post)]), [true, false]);
        scene.warned.as_mut().unwrap().until = READ_AT.parse().ok();
        assert_eq!(scene.warns(&[(7, Pre)]), [true], "a warning from before a reset is over");
    }

    #[test]
    fn the_reserve_stops_a_turn_in_the_form_that_the_sender_understands() {
        let message = "Perigee stopped this turn to keep your reserve of 10%. Gemini: 10.0% left, \
                       resets in 3h 19m. There is room on Claude and GPT: 90.0% left. Switch \
                       models, wait for the reset, or lower the reserve. /usage has the details.";
        assert_eq!(scene(0.1, 10.0).at(0, Pre), Answer::Refuse(message.into()));
        let mut old = scene(0.1, 10.0).with("hookEventName", Value::Null);
        assert!(old.told().ends_with(message));
        assert_eq!(old.at(0, Post), Answer::End(message.into()));
    }

    #[test]
    fn doubt_never_stops_a_turn() {
        let later = |minutes_later| Scene { minutes_later, ..scene(0.0, 10.0) };
        assert!(later(30).told().contains("0.0% left, resets in 2h 49m (read 30m ago)"));
        assert!(later(-30).told().contains("0.0% left"));
        assert_eq!(later(199).at(0, Pre), Answer::Healthy);
        let mut in_ide = scene(0.0, 10.0).with("transcriptPath", "/h/.gemini/antigravity-ide/t");
        assert!(in_ide.told().contains("banner"));
        assert!(scene(0.0, 0.0).told().contains("banner"), "a reserve of 0 is none");
    }
}

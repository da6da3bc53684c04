//! Follows a turn in its conversation on disk, for what a panel and print mode do not tell.

use std::time::{Duration, Instant};

use perigee_antigravity::conversation::{Follower, Step};

use super::panel_tools;
use crate::Perigee;

const BETWEEN_READS: Duration = Duration::from_millis(500);
/// A conversation may never appear, and a search reads the recent ones, so its pauses double.
const LONGEST_BETWEEN_SEARCHES: Duration = Duration::from_secs(30);
/// How many searches may come before their time.
const MOST_URGENT_SEARCHES: u32 = 5;

pub struct StepFollower {
    perigee: Perigee,
    run: String,
    follower: Option<Follower>,
    failed_searches: u32,
    next_read_at: Instant,
}

impl StepFollower {
    /// Follows the latest turn of `run`.
    pub fn new(perigee: &Perigee, run: &str) -> Self {
        Self {
            perigee: perigee.clone(),
            run: run.to_owned(),
            follower: None,
            failed_searches: 0,
            next_read_at: Instant::now(),
        }
    }

    /// The steps that are new or have changed, if it is time to read them. `conversation` is the
    /// id that the agent has told, and `is_urgent` says that there is known to be news.
    pub fn news_if_due(&mut self, conversation: Option<&str>, is_urgent: bool) -> Vec<Step> {
        let may_hurry = self.follower.is_some() || self.failed_searches < MOST_URGENT_SEARCHES;
        if (is_urgent && may_hurry) || Instant::now() >= self.next_read_at {
            return self.news(conversation);
        }
        Vec::new()
    }

    /// The steps that are new or have changed. What cannot be read now comes with a later call.
    pub fn news(&mut self, conversation: Option<&str>) -> Vec<Step> {
        if self.follower.is_none() {
            let found = panel_tools::latest_turn(&self.perigee, &self.run, conversation);
            self.follower = found.ok().flatten().map(|turn| turn.follower);
        }
        let Some(follower) = &mut self.follower else {
            let pause = BETWEEN_READS * 2u32.pow(self.failed_searches.min(8));
            self.next_read_at = Instant::now() + pause.min(LONGEST_BETWEEN_SEARCHES);
            self.failed_searches += 1;
            return Vec::new();
        };
        self.next_read_at = Instant::now() + BETWEEN_READS;
        panel_tools::changed_steps(follower).unwrap_or_default()
    }
}

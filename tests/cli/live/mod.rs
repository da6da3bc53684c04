//! Following a run while it works, and changing its terms.

mod always_allow;
mod feed;
mod status;
mod terms;

use jiff::{SignedDuration, Timestamp};
use perigee_testkit::{Headless, Step, quota};

fn with<T: Into<Vec<Step>>>(turns: impl IntoIterator<Item = T>) -> Headless {
    crate::with_agy(Headless::NATIVE, turns)
}

/// Leaves 15% of Gemini's quota for the next two hours, and 90% of the other models'.
fn set_low_quota(scene: &Headless) {
    let reset = (Timestamp::now() + SignedDuration::from_hours(2)).to_string();
    scene.agy.set_usage(quota::usage(&[("gemini-5h", 0.15, &reset), ("3p-5h", 0.9, &reset)]));
}

const AT_RESERVE: [&str; 4] = ["--reserve", "20", "--model", "gemini-3.8-flash-high"];

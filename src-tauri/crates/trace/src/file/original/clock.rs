//! Dates records. They have only a time of day, and their file's name says when it was begun.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::CallOverview;

/// How far a clock may be set back without that being taken for the next day.
const SLACK: SignedDuration = SignedDuration::from_mins(1);

pub struct StartTimes {
    zone: TimeZone,
    /// When the last record was written.
    last: Timestamp,
}

impl StartTimes {
    pub fn new(begun: DateTime, zone: TimeZone) -> Option<Self> {
        Some(Self { last: zone.to_timestamp(begun).ok()?, zone })
    }

    /// Works out when a call started. A record is written as its call ends, so it is the ends that
    /// never go back.
    pub fn started(&mut self, head: &CallOverview) -> Option<Timestamp> {
        let time: Time = head.end_time.as_ref().or(head.time.as_ref())?.parse().ok()?;
        let today = self.zone.to_datetime(self.last).date();
        // When summer time ends, an hour comes twice.
        let readings = [today, today.tomorrow().ok()?].into_iter().flat_map(|date| {
            let reading = || self.zone.to_ambiguous_timestamp(date.to_datetime(time));
            [reading().compatible(), reading().later()]
        });
        self.last = readings.flatten().find(|&end| self.last.duration_since(end) <= SLACK)?;
        let took = SignedDuration::try_from_secs_f64(head.duration.unwrap_or(0.0)).ok()?;
        self.last.checked_sub(took).ok()?.round(jiff::Unit::Millisecond).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_run_on_over_midnight_and_the_end_of_summer_time() {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let mut clock = StartTimes::new("2026-10-24T23:59:55".parse().unwrap(), berlin).unwrap();
        let started = ["23:59:59.000", "00:00:01.000", "02:50:02.000", "02:10:02.000"].map(|end| {
            let head = CallOverview {
                end_time: Some(end.into()),
                duration: Some(2.0),
                ..CallOverview::default()
            };
            clock.started(&head).unwrap().strftime("%d %T").to_string()
        });
        assert_eq!(started, ["24 21:59:57", "24 21:59:59", "25 00:50:00", "25 01:10:00"]);
    }
}

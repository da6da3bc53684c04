//! Picks the thoughts to report from the readings of the panel, each once and whole.

#[derive(Default)]
pub struct PanelThoughts {
    /// What the last reading showed.
    latest: String,
    is_reported: bool,
}

impl PanelThoughts {
    /// Takes in a reading. Gives a thought once it has stopped growing, or another has replaced it.
    pub fn take_finished(&mut self, shown: Option<&str>) -> Option<String> {
        let shown = shown.unwrap_or_default();
        let has_grown = shown.len() > self.latest.len() && shown.starts_with(&self.latest);
        let is_finished = !has_grown && !self.is_reported && !self.latest.is_empty();
        let finished = is_finished.then(|| self.latest.clone());
        self.is_reported = shown == self.latest;
        shown.clone_into(&mut self.latest);
        finished
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_thought_is_reported_once_and_whole() {
        let mut thoughts = PanelThoughts::default();
        let readings = ["", "Le", "Leap years", "Leap years", "Leap years", "Test", "Fix", ""];
        let reported = readings.into_iter().filter_map(|it| thoughts.take_finished(Some(it)));
        assert_eq!(reported.collect::<Vec<_>>(), ["Leap years", "Test", "Fix"]);
    }
}

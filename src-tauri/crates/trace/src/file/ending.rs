//! The line that says how a file's recording ended.
//!
//! A killed recorder writes nothing more, and a full disk takes no new line. So this one is written
//! with the page, says that the file is unfinished, and is later overwritten in place.

use serde::{Deserialize, Serialize};

use super::record::GAP;
use crate::CallOverview;

const OPENING: &str = "<!-- recording ";
const CLOSING: &str = "-->";

/// Room for the longest JSON, so that the line never changes its length.
const WIDTH: usize = 48;

const UNFINISHED: &str = "The recorder did not finish this trace, so its last calls may be \
    missing. It was killed, or could not write to the disk.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    /// Whether the recorder has closed the file.
    pub finished: bool,
    /// Calls after the last record that were forwarded, and that no record counts.
    pub lost_at_end: u32,
}

impl Ending {
    /// An HTML comment, with its line break.
    pub fn line(self) -> String {
        let json = serde_json::to_string(&self).unwrap_or_default();
        format!("{OPENING}{json:WIDTH$}{CLOSING}\n")
    }

    /// Reads the line that ends a file. `None` for any other line.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let rest = line.trim_ascii().strip_prefix(OPENING.as_bytes())?;
        serde_json::from_slice(rest.strip_suffix(CLOSING.as_bytes())?).ok()
    }

    /// What stands for the missing calls of a file that no recorder holds. `None` if it is whole.
    pub fn gap(self) -> Option<CallOverview> {
        if self.finished && self.lost_at_end == 0 {
            return None;
        }
        Some(CallOverview {
            label: GAP.into(),
            lost_before: (self.lost_at_end > 0).then_some(self.lost_at_end),
            incomplete: (!self.finished).then(|| UNFINISHED.into()),
            ..CallOverview::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ending_reads_back_from_a_line_of_one_length() {
        for finished in [false, true] {
            for lost_at_end in [0, 10, u32::MAX] {
                let ending = Ending { finished, lost_at_end };
                assert_eq!(Ending::parse(ending.line().as_bytes()), Some(ending));
                assert_eq!(ending.line().len(), Ending::default().line().len());
            }
        }
    }
}

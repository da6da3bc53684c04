//! What the user is told of rows in the store that cannot be read, and that are left out.

use perigee_ralph::run::unreadable::{self, UnreadableRow};

use crate::{Perigee, Result};

/// More would bury what the user asked for.
const MOST_NAMED: usize = 5;

impl Perigee {
    /// A sentence for each run that [`Perigee::runs`] leaves out.
    pub fn unreadable_runs(&self) -> Result<Vec<String>> {
        Ok(sentences(&unreadable::runs(self.store())?))
    }

    /// The same for runs and all their parts. It reads every row of the store.
    pub fn unreadable_rows(&self) -> Result<Vec<String>> {
        Ok(sentences(&unreadable::all(self.store())?))
    }

    pub(crate) fn unreadable_within_run(&self, run: &str) -> Result<Vec<String>> {
        Ok(sentences(&unreadable::within_run(self.store(), run)?))
    }
}

fn sentences(rows: &[UnreadableRow]) -> Vec<String> {
    let mut sentences: Vec<String> =
        rows.iter().take(MOST_NAMED).map(ToString::to_string).collect();
    if rows.len() > MOST_NAMED {
        sentences.push(format!("In all, {} records cannot be read.", rows.len()));
    }
    sentences
}

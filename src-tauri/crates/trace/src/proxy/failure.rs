//! An error on the way to the real server, and its wording.

use std::error::Error;

pub type Failure = Box<dyn Error + Send + Sync>;

/// Joins an error and all its causes, since libraries put the useful part last.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| (*error).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

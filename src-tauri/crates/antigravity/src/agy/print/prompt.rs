//! What a turn in print mode is given.

use std::path::PathBuf;

use perigee_base::process::Changes;

/// The text for the model, and where and how `agy` is to work on it.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub text: String,
    pub dir: PathBuf,
    pub extra_dirs: Vec<PathBuf>,
    /// `None` opens a new one.
    pub conversation: Option<String>,
    /// The id of one of the models that `agy models` lists.
    pub model: Option<String>,
    pub extra_args: Vec<String>,
    pub env: Changes,
}

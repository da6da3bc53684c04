//! Loads the file, and names it in any error.

use std::path::Path;

use perigee_base::{Code, Problem, Result, files};

use super::{ProjectFile, path_in, read};

impl ProjectFile {
    /// Reads the file of the project in `dir`. `None` if it has none.
    pub fn load(dir: &Path) -> Result<Option<Self>> {
        let Some(path) = path_in(dir) else { return Ok(None) };
        let shown = path.display().to_string();
        let text = files::read_text(&path).map_err(|error| unusable(&shown, &error.to_string()))?;
        text.map(|text| Self::parse(&text, &shown)).transpose()
    }

    /// Reads the text of a file. A mistake is said to be in `source`.
    pub fn parse(text: &str, source: &str) -> Result<Self> {
        read::project_file(text).map_err(|cause| unusable(source, &cause))
    }
}

fn unusable(source: &str, cause: &str) -> Problem {
    let message = format!("{source} cannot be used: {}.", cause.trim_end_matches('.'));
    Problem::new(Code::ProjectFile, message, "Correct the file, then try again.")
}

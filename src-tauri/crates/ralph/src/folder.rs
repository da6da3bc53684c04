//! The project's folder.

use std::io::ErrorKind;
use std::path::Path;

use perigee_base::{Code, Problem, Result};

/// Says what is wrong unless `dir` is a folder.
pub fn require(dir: &Path) -> Result<()> {
    let cause = match dir.metadata() {
        Ok(found) if found.is_dir() => return Ok(()),
        Ok(_) => format!("{} is a file, not a folder.", dir.display()),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            format!("The folder {} does not exist.", dir.display())
        }
        Err(error) => return Err(Problem::io("open", dir, &error)),
    };
    Err(Problem::new(Code::FolderNotFound, cause, "Choose the folder that holds the project."))
}

//! Which paths hold credentials, going by their names.

use super::tables::files;
use super::target::Target;
use super::wildcard::{may_be, wildcard};

pub fn holds_credentials(target: &Target) -> bool {
    let matches = |patterns: &str, text: &str| {
        patterns.split_whitespace().any(|pattern| wildcard(pattern, text))
    };
    let secret_name = |path: &str| {
        let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase();
        (matches(files::SECRET_FILES, &name) || may_be(&name, ".env"))
            && !matches(files::SECRET_LOOKALIKES, &name)
    };
    if secret_name(&target.written) || secret_name(&target.path) {
        return true;
    }
    // The project may itself lie in such a folder, as Antigravity's playgrounds do.
    let (path, personal) = match target.inside.as_ref().or(target.in_agent_folder.as_ref()) {
        Some(path) => (path.to_lowercase(), ""),
        None => (target.path.to_lowercase(), files::PERSONAL_SECRETS),
    };
    let names: Vec<_> = path.split('/').collect();
    let holds = |secret: &str| {
        let wanted: Vec<_> = secret.split('/').collect();
        names.windows(wanted.len()).any(|run| run.iter().zip(&wanted).all(|(a, b)| may_be(a, b)))
    };
    [files::SECRET_FOLDERS, personal].iter().flat_map(|list| list.split_whitespace()).any(holds)
        && !matches(files::AGENT_INSTRUCTIONS, &path)
        || matches(files::PROCESS_ENVIRONMENTS, &path)
}

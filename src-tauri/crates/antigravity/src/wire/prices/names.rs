//! The many ways in which `agy`, the panel and the API name one model.

/// Words at the end of a name that leave the price as it is.
const QUALIFIERS: [&str; 9] =
    ["minimal", "low", "medium", "high", "xhigh", "max", "thinking", "preview", "customtools"];

/// The name under which a model is priced: `gemini-3.1-pro` for `gemini-3.1-pro-low`,
/// `models/gemini-3.1-pro-preview` and `Gemini 3.1 Pro (High)`.
pub(super) fn priced_name(model: &str) -> String {
    let mut words = words_of(model);
    while words.len() > 1 && words.last().is_some_and(|word| is_qualifier(word)) {
        words.pop();
    }
    words.join("-")
}

/// Whether a name leaves open which model it is, as `gemini-pro-default` and
/// `MODEL_PLACEHOLDER_M16` do. `agy` writes such names into its conversations.
pub fn is_alias(model: &str) -> bool {
    let is_version = |word: &String| word.starts_with(|first: char| first.is_ascii_digit());
    !words_of(model).iter().any(is_version)
}

fn words_of(model: &str) -> Vec<String> {
    let without_path = model.rsplit('/').next().unwrap_or(model);
    without_path
        .split(|letter: char| !letter.is_alphanumeric() && letter != '.')
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// A thought level, a stage of release, or a part of a date or revision such as `09-2026` or `001`.
fn is_qualifier(word: &str) -> bool {
    let is_date_or_revision = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_digit());
    is_date_or_revision || QUALIFIERS.contains(&word)
}

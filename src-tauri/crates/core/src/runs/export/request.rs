//! What the user asks of an export.

#[derive(Clone, Debug, Default)]
pub struct ExportRequest {
    pub url: String,
    /// Each as `Name=value`.
    pub headers: Vec<String>,
    /// Tasks, prompts and answers.
    pub with_text: bool,
    /// Also what this collector has had.
    pub again: bool,
}

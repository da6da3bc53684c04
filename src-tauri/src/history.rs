//! The commands of the History and Usage views.

use std::path::PathBuf;

use perigee_core::history::{
    Conversation, DropReport, DropRequest, Found, Grouping, Listed, OnProgress, Page, Period,
    Progress, Usage,
};
use perigee_core::{Perigee, Problem, Result, files};
use tauri::{Emitter, Manager, WebviewWindow, command};

use crate::state::Shared;
use crate::{blocking, refused, windows};

/// How many steps the progress bar has.
const STEPS: u64 = 100;

/// Any question first brings the index up to date, which the page shows as it goes.
async fn ask<T: Send + 'static>(
    window: &WebviewWindow,
    question: impl FnOnce(&Perigee, OnProgress) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (core, window) = (window.state::<Shared>().core()?, window.clone());
    let tell = move |progress: Progress| {
        if progress.done.is_multiple_of(progress.total.div_ceil(STEPS)) {
            window.emit("indexing", progress).ok();
        }
    };
    blocking(move || question(&core, &tell)).await
}

/// Returns `None` if the user chose no file.
async fn save(window: &WebviewWindow, name: String, text: String) -> Result<Option<PathBuf>> {
    let Some(file) = windows::ask_where_to_save(window, "Export", name).await? else {
        return Ok(None);
    };
    files::replace(&file, text.as_bytes()).map_err(|error| Problem::io("write", &file, &error))?;
    Ok(Some(file))
}

#[command]
pub async fn conversations(window: WebviewWindow, limit: u32) -> Result<Listed> {
    let page = Page { offset: 0, limit: Some(limit) };
    ask(&window, move |core, tell| core.conversations(page, tell)).await
}

#[command]
pub async fn search_conversations(
    window: WebviewWindow,
    text: String,
    limit: u32,
) -> Result<Found> {
    ask(&window, move |core, tell| core.search_conversations(&text, Some(limit), tell)).await
}

#[command]
pub async fn conversation(window: WebviewWindow, name: String) -> Result<Conversation> {
    ask(&window, move |core, tell| core.conversation(&name, tell)).await
}

#[command]
pub async fn export_conversation(window: WebviewWindow, name: String) -> Result<Option<PathBuf>> {
    let shown = conversation(window.clone(), name).await?.shown;
    let id: String = shown.summary.id.chars().filter(char::is_ascii_alphanumeric).take(8).collect();
    save(&window, format!("conversation-{id}.md"), shown.to_markdown()).await
}

#[command]
pub async fn usage(window: WebviewWindow, by: Grouping, period: Period) -> Result<Usage> {
    ask(&window, move |core, tell| core.usage(by, period, tell)).await
}

#[command]
pub async fn export_usage(
    window: WebviewWindow,
    by: Grouping,
    period: Period,
    csv: bool,
) -> Result<Option<PathBuf>> {
    let usage = usage(window.clone(), by, period).await?;
    if csv {
        return save(&window, "usage.csv".to_owned(), usage.to_csv()).await;
    }
    let json = serde_json::to_string_pretty(&usage)
        .map_err(|error| refused("write it as JSON", error, "Export it as CSV."))?;
    save(&window, "usage.json".to_owned(), json).await
}

#[command]
pub async fn explain_drop(window: WebviewWindow, request: DropRequest) -> Result<DropReport> {
    ask(&window, move |core, tell| core.explain_drop(&request, tell)).await
}

//! The commands of the Traces view, and the traces that its page has open.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use perigee_core::{Call, Destination, Export, Folders, Listing, Overview, Result, Trace, Traces};
use tauri::{WebviewWindow, command};
use tauri_plugin_dialog::DialogExt;

use crate::commands::State;
use crate::state::locked;
use crate::{blocking, refused, viewer, windows};

/// By the number that the page gave each.
#[derive(Default)]
pub struct OpenTraces(Mutex<HashMap<u32, Arc<Mutex<Trace>>>>);

impl OpenTraces {
    pub fn close_all(&self) {
        locked(&self.0).clear();
    }

    async fn with<T: Send + 'static>(
        &self,
        id: u32,
        job: impl FnOnce(&mut Trace) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let closed = || refused("read the trace", "it was closed", "Open it again.");
        let trace = locked(&self.0).get(&id).cloned().ok_or_else(closed)?;
        blocking(move || job(&mut locked(&trace))).await
    }
}

/// Traces open even while the store does not.
fn library() -> Result<Traces> {
    Folders::find().map(Traces::new)
}

#[command]
pub async fn traces() -> Result<Listing> {
    blocking(|| library()?.list()).await
}

#[command]
pub async fn pick_traces(window: WebviewWindow) -> Result<Vec<PathBuf>> {
    let folders = Folders::find()?;
    let start = Some(folders.traces()).filter(|folder| folder.is_dir()).unwrap_or(folders.home);
    let dialog = window.dialog().file().set_title("Open traces").set_parent(&window);
    let dialog = dialog.set_directory(start).add_filter("Traces", &["html", "jsonl"]);
    let picked = blocking(|| Ok(dialog.blocking_pick_files())).await?;
    Ok(picked.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect())
}

#[command]
pub async fn open_trace(shared: State<'_>, id: u32, files: Vec<PathBuf>) -> Result<Overview> {
    let trace = blocking(move || library()?.open(&files)).await?;
    let overview = trace.overview();
    locked(&shared.traces.0).insert(id, Arc::new(Mutex::new(trace)));
    Ok(overview)
}

/// The overview if it has changed, and whether a recorder is still writing.
#[command]
pub async fn follow_trace(shared: State<'_>, id: u32) -> Result<(Option<Overview>, bool)> {
    let follow =
        |trace: &mut Trace| Ok((trace.refresh().then(|| trace.overview()), trace.is_live()));
    shared.traces.with(id, follow).await
}

#[command]
pub async fn trace_call(shared: State<'_>, id: u32, index: usize) -> Result<Call> {
    shared.traces.with(id, move |trace| trace.call(index)).await
}

#[command]
pub async fn search_trace(shared: State<'_>, id: u32, text: String) -> Result<Vec<usize>> {
    shared.traces.with(id, move |trace| Ok(trace.search(&text))).await
}

/// `None` if the user chose no file.
#[command]
pub async fn share_trace(
    window: WebviewWindow,
    shared: State<'_>,
    id: u32,
) -> Result<Option<Export>> {
    // The title may hold what is about to be masked.
    let name = jiff::ZonedDateTime::now().strftime("trace-%Y-%m-%d-%H%M.html").to_string();
    let picked = windows::ask_where_to_save(&window, "Save a masked copy", name).await?;
    let Some(file) = picked else { return Ok(None) };
    let export =
        |trace: &mut Trace| library()?.export(trace, &Destination::Over(file), viewer::PAGE);
    shared.traces.with(id, export).await.map(Some)
}

#[command]
pub async fn close_trace(shared: State<'_>, id: u32) -> Result<()> {
    locked(&shared.traces.0).remove(&id);
    Ok(())
}

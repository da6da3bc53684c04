//! The commands that list, open and share traces.

use std::path::PathBuf;

use perigee_core::traces::{Destination, Export, Overview, Trace, TraceListing, Traces};
use perigee_core::{Folders, Result};
use tauri::WebviewWindow;
use tauri_plugin_dialog::DialogExt;

use crate::blocking::run_blocking;
use crate::commands::declare::commands;
use crate::state::State;
use crate::{viewer, windows};

/// Finds the traces without the store, so that they open even while it does not.
fn stored_traces() -> Result<Traces> {
    Folders::find().map(Traces::new)
}

commands!(
    async fn traces() -> Result<TraceListing> {
        run_blocking(|| stored_traces()?.list()).await
    }

    async fn pick_traces(window: WebviewWindow) -> Result<Vec<PathBuf>> {
        let folders = Folders::find()?;
        let start = if folders.traces().is_dir() { folders.traces() } else { folders.home };
        let dialog = window.dialog().file().set_title("Open traces").set_parent(&window);
        let dialog = dialog.set_directory(start).add_filter("Traces", &["html", "jsonl"]);
        let picked = run_blocking(|| Ok(dialog.blocking_pick_files())).await?;
        Ok(picked.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect())
    }

    /// Opens files as one trace. `id` is any number that no other open trace has.
    async fn open_trace(state: State<'_>, id: u32, files: Vec<PathBuf>) -> Result<Overview> {
        let trace = run_blocking(move || stored_traces()?.open(&files)).await?;
        let overview = trace.overview();
        state.traces.insert(id, trace);
        Ok(overview)
    }

    /// Reads what was added to a trace. Gives the overview if it has changed, and whether a
    /// recorder is still writing.
    async fn follow_trace(state: State<'_>, id: u32) -> Result<(Option<Overview>, bool)> {
        let follow = |trace: &mut Trace| {
            let changed = trace.refresh();
            let overview = changed.then(|| trace.overview());
            Ok((overview, trace.is_live()))
        };
        state.traces.with(id, follow).await
    }

    /// Gives a call as JSON text, since the page's own parser would round its numbers.
    async fn trace_call(state: State<'_>, id: u32, index: usize) -> Result<String> {
        let as_text = |call| serde_json::to_string(&call).expect("a call to be JSON");
        state.traces.with(id, move |trace| trace.call(index).map(as_text)).await
    }

    /// Gives what some calls from `first` on change, as JSON text.
    async fn trace_model_calls(state: State<'_>, id: u32, first: usize) -> Result<String> {
        state.traces.with(id, move |trace| trace.model_calls_from(first)).await
    }

    async fn search_trace(state: State<'_>, id: u32, text: String) -> Result<Vec<usize>> {
        state.traces.with(id, move |trace| Ok(trace.search(&text))).await
    }

    /// Saves a masked copy of a trace. Gives nothing if the user chose no file.
    async fn share_trace(
        window: WebviewWindow,
        state: State<'_>,
        id: u32,
    ) -> Result<Option<Export>> {
        // The title may hold what is about to be masked.
        let name = jiff::ZonedDateTime::now().strftime("trace-%Y-%m-%d-%H%M.html").to_string();
        let picked = windows::ask_where_to_save(&window, "Save a masked copy", name).await?;
        let Some(file) = picked else { return Ok(None) };
        let export = |trace: &mut Trace| {
            stored_traces()?.export(trace, &Destination::Over(file), viewer::PAGE)
        };
        state.traces.with(id, export).await.map(Some)
    }

    async fn close_trace(state: State<'_>, id: u32) -> Result<()> {
        state.traces.close(id);
        Ok(())
    }
);

//! A Tauri tray icon with one menu row and nothing else: the benchmark's baseline for memory.
//! With any argument it also opens an empty window.

use tauri::menu::MenuBuilder;
use tauri::tray::TrayIconBuilder;
use tauri::{RunEvent, WebviewUrl, WebviewWindowBuilder};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let app = tauri::Builder::default().setup(|app| {
        let menu = MenuBuilder::new(app).text("row", "Bare").build()?;
        let icon = tauri::image::Image::new_owned(vec![255; 32 * 32 * 4], 32, 32);
        TrayIconBuilder::new().icon(icon).menu(&menu).build(app)?;
        if std::env::args().len() > 1 {
            let page = WebviewUrl::External("about:blank".parse()?);
            WebviewWindowBuilder::new(app, "bare", page).title("Perigee").build()?;
        }
        Ok(())
    });
    app.build(tauri::generate_context!())?.run(|_, event| {
        if let RunEvent::ExitRequested { api, .. } = event {
            api.prevent_exit();
        }
    });
    Ok(())
}

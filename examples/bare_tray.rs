//! A Tauri tray icon with one menu row and nothing else: the benchmark's baseline for memory.

use tauri::menu::MenuBuilder;
use tauri::tray::TrayIconBuilder;

fn main() -> tauri::Result<()> {
    tauri::Builder::default()
        .setup(|app| {
            let menu = MenuBuilder::new(app).text("row", "Bare").build()?;
            let icon = tauri::image::Image::new_owned(vec![255; 32 * 32 * 4], 32, 32);
            TrayIconBuilder::new().icon(icon).menu(&menu).build(app)?;
            Ok(())
        })
        .run(tauri::generate_context!())
}

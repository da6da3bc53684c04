//! The script that watches the extension's calls to its server from inside the editor.

/// CommonJS for the shadow's top folder, which loads `original_main`, a path from that folder.
pub fn entry_script(original_main: &str) -> String {
    let main = serde_json::Value::from(original_main).to_string();
    include_str!("entry.cjs").replace("\"ORIGINAL_MAIN\"", &main)
}

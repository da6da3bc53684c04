//! The proxy in an editor's own settings, which it gives its server if no variable names one.

use super::{App, Product};
use crate::hooks::read_value;

impl App {
    /// `http.proxy` in the user's settings. It may hold a password.
    pub fn proxy_setting(&self) -> Option<String> {
        if self.install.product == Product::App {
            return None;
        }
        let chosen = self.instance.as_ref().and_then(|instance| instance.arguments.data_folder());
        let data_folder = chosen.unwrap_or_else(|| self.places.data_folder(self.install.product));
        let settings = read_value(&data_folder.join("User/settings.json")).ok()?;
        settings["http.proxy"].as_str().map(str::to_owned)
    }
}

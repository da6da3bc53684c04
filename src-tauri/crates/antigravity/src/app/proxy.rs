//! The proxy in the settings of an IDE from 2.6, which it gives its hub if no variable names one.

use super::App;
use crate::extension::needs_recorder;
use crate::hooks::read_value;

impl App {
    /// Reads `http.proxy` in the user's settings. It may hold a password. `None` for a product
    /// whose server is not known to go by it.
    pub fn proxy_setting(&self) -> Option<String> {
        if !needs_recorder(&self.install) {
            return None;
        }
        let chosen = self.instance.as_ref().and_then(|instance| instance.arguments.data_folder());
        let data_folder =
            chosen.unwrap_or_else(|| self.user_folders.data_folder(self.install.product));
        let settings = read_value(&data_folder.join("User/settings.json")).ok()?;
        settings["http.proxy"].as_str().map(str::to_owned)
    }
}

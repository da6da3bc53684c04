//! Whether a window can be shown. macOS and Windows always have a display; Linux may not.

use crate::Os;

pub fn is_there() -> bool {
    Os::CURRENT != Os::Linux || is_set("DISPLAY") || is_wayland()
}

pub fn is_wayland() -> bool {
    Os::CURRENT == Os::Linux && is_set("WAYLAND_DISPLAY")
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

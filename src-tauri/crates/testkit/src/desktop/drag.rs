//! Dragging files onto a window with the mouse.

use std::path::Path;

use super::{Desktop, Process};
use crate::wait_until;

impl Desktop<'_> {
    /// Drags them from another program, and lets go once `is_ready` says that `title` has noticed.
    pub fn drop_files(&self, title: &str, files: &[&Path], is_ready: impl Fn() -> bool) {
        let target = self.wait_for_window(title);
        // Only the system's own Python sees the GTK bindings.
        let mut python = self.command("/usr/bin/python3");
        let _source =
            Process::start(python.args(["-c", include_str!("drag_source.py")]).args(files));
        let source = self.wait_for_window("Files");

        let mouse = |arguments: &[&str]| self.xdotool(arguments).expect("the mouse");
        mouse(&["mousemove", "--window", &source, "40", "40", "mousedown", "1"]);
        // Each side of the drag acts only on a movement, whenever it gets to it.
        let mut places = ["300", "310"].into_iter().cycle();
        wait_until("the window to notice the drag", || {
            mouse(&["mousemove", "--window", &target, places.next().expect("a place"), "300"]);
            is_ready()
        });
        for place in ["320", "330", "340"] {
            mouse(&["mousemove", "--window", &target, place, "300"]);
            is_ready();
        }
        mouse(&["mouseup", "1"]);
        wait_until("the drop", || !is_ready());
    }
}

//! A tray icon and its menu, read and clicked over D-Bus as a panel does.

use std::collections::HashMap;

use zbus::blocking::proxy::Builder;
use zbus::blocking::{Connection, Proxy};
use zbus::proxy::CacheProperties;
use zbus::zvariant::{OwnedObjectPath, OwnedValue, Value};

use crate::wait_for;

pub struct Tray {
    item: Proxy<'static>,
    menu: Proxy<'static>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    id: i32,
    /// As a panel draws it.
    pub label: String,
    pub enabled: bool,
    pub checked: bool,
    /// How many submenus it is in.
    pub depth: usize,
}

/// An id, properties, and children of the same shape.
type Layout = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);
/// Width, height and ARGB bytes, for each size.
type Pixmaps = Vec<(i32, i32, Vec<u8>)>;

impl Tray {
    /// `None` if its program has gone.
    pub(super) fn at(bus: &Connection, name: String) -> Option<Self> {
        let proxy = |path: String, interface: &'static str| {
            let builder = Builder::<Proxy>::new(bus).destination(name.clone())?.path(path)?;
            builder.interface(interface)?.cache_properties(CacheProperties::No).build()
        };
        let item = proxy("/StatusNotifierItem".to_owned(), "org.kde.StatusNotifierItem").ok()?;
        let path: OwnedObjectPath = item.get_property("Menu").ok()?;
        Some(Self { item, menu: proxy(path.to_string(), "com.canonical.dbusmenu").ok()? })
    }

    /// Its pixels, as ARGB.
    pub fn icon(&self) -> Vec<u8> {
        self.item.get_property::<Pixmaps>("IconPixmap").expect("the icon").remove(0).2
    }

    pub fn tooltip(&self) -> String {
        let tooltip = self.item.get_property::<(String, Pixmaps, String, String)>("ToolTip");
        tooltip.expect("the tooltip").3
    }

    /// Every row, submenus included and separators left out.
    pub fn rows(&self) -> Vec<Row> {
        let layout = self.menu.call("GetLayout", &(0, -1, Vec::<&str>::new()));
        let (_revision, root): (u32, Layout) = layout.expect("the menu");
        let mut rows = Vec::new();
        for child in root.2 {
            collect(child.try_into().expect("a menu row"), 0, &mut rows);
        }
        rows
    }

    /// The first row whose label starts so.
    pub fn row(&self, start: &str) -> Option<Row> {
        self.rows().into_iter().find(|row| row.label.starts_with(start))
    }

    #[track_caller]
    pub fn wait_for_row(&self, start: &str) -> Row {
        wait_for(&format!("the menu row {start:?}"), || self.row(start))
    }

    /// Waits for the row first, and for it to hold still: a click ticks a row at once, but its
    /// action changes only when the app has replaced the menu, which gives it a new id.
    #[track_caller]
    pub fn click(&self, start: &str) {
        wait_for(&format!("a click on the menu row {start:?}"), || {
            let row = self.row(start).filter(|row| row.enabled)?;
            std::thread::sleep(std::time::Duration::from_millis(500));
            self.row(start).filter(|later| (later.id, later.checked) == (row.id, row.checked))?;
            // This fails if the menu was replaced in between.
            self.menu.call::<_, _, ()>("Event", &(row.id, "clicked", Value::from(""), 0u32)).ok()
        });
    }
}

fn collect((id, properties, children): Layout, depth: usize, rows: &mut Vec<Row>) {
    let property = |name: &str| properties.get(name).map(|value| &**value);
    if let Some(Value::Str(label)) = property("label") {
        // One underscore marks a shortcut key, and two stand for one.
        let parts: Vec<_> = label.split("__").map(|part| part.replace('_', "")).collect();
        rows.push(Row {
            id,
            label: parts.join("_"),
            enabled: property("enabled") != Some(&Value::Bool(false)),
            checked: property("toggle-state") == Some(&Value::I32(1)),
            depth,
        });
    }
    for child in children {
        collect(child.try_into().expect("a menu row"), depth + 1, rows);
    }
}

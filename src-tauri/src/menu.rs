//! Turns rows into the system's menu.
//!
//! An item's id is its action, so a click on a menu that has been replaced since still does what
//! its row said.

use perigee_core::tray::{Action, Row};
use tauri::menu::{
    CheckMenuItem, IsMenuItem, Menu, MenuId, MenuItem, MenuItemKind, PredefinedMenuItem, Submenu,
};
use tauri::{AppHandle, Wry};

/// A menu on show. Replacing one closes it under the pointer, so new words are set in place.
pub struct NativeMenu {
    rows: Vec<Row>,
    /// One for each of [`flatten`]'s rows.
    items: Vec<MenuItemKind<Wry>>,
}

pub fn action_of(id: &MenuId) -> Option<Action> {
    serde_json::from_str(id.as_ref()).ok()
}

impl NativeMenu {
    pub fn build(app: &AppHandle, rows: Vec<Row>) -> tauri::Result<(Menu<Wry>, Self)> {
        let menu = Menu::new(app)?;
        let mut items = Vec::new();
        for row in &rows {
            menu.append(&build_item(app, row, &mut items)?)?;
        }
        Ok((menu, Self { rows, items }))
    }

    /// Whether `rows` differ from those on show in their words at most.
    pub fn can_update_to(&self, rows: &[Row]) -> bool {
        let (old, new) = (flatten(&self.rows), flatten(rows));
        let alike = |pair: (&&Row, &&Row)| match pair {
            (Row::Item { action: old, .. }, Row::Item { action: new, .. }) => old == new,
            (Row::Submenu { rows: old, .. }, Row::Submenu { rows: new, .. }) => {
                old.len() == new.len()
            }
            (old, new) => old == new,
        };
        old.len() == new.len() && old.iter().zip(&new).all(alike)
    }

    pub fn update(&mut self, rows: Vec<Row>) -> tauri::Result<()> {
        let old_and_new = flatten(&self.rows).into_iter().zip(flatten(&rows));
        for ((old, new), item) in old_and_new.zip(&self.items) {
            match (new, item) {
                (Row::Item { label, .. }, MenuItemKind::MenuItem(item)) if old != new => {
                    item.set_text(label)?;
                }
                (Row::Submenu { label, .. }, MenuItemKind::Submenu(item)) if old != new => {
                    item.set_text(label)?;
                }
                // A click moves the tick even if its action then fails.
                (Row::Toggle { on, .. }, MenuItemKind::Check(item))
                    if item.is_checked()? != *on =>
                {
                    item.set_checked(*on)?;
                }
                _ => {}
            }
        }
        self.rows = rows;
        Ok(())
    }
}

/// Lists every row, with those of a submenu just before it.
fn flatten(rows: &[Row]) -> Vec<&Row> {
    let mut all = Vec::new();
    for row in rows {
        if let Row::Submenu { rows, .. } = row {
            all.extend(flatten(rows));
        }
        all.push(row);
    }
    all
}

/// Builds the item of a row. Adds it to `all`, after those of its submenu.
fn build_item(
    app: &AppHandle,
    row: &Row,
    all: &mut Vec<MenuItemKind<Wry>>,
) -> tauri::Result<MenuItemKind<Wry>> {
    let id = |action| serde_json::to_string(action).unwrap_or_default();
    let no_keys = None::<&str>;
    let built = match row {
        Row::Item { label, action: None } => MenuItem::new(app, label, false, no_keys)?.kind(),
        Row::Item { label, action: Some(action) } => {
            MenuItem::with_id(app, id(action), label, true, no_keys)?.kind()
        }
        Row::Toggle { label, on, action } => {
            CheckMenuItem::with_id(app, id(action), label, true, *on, no_keys)?.kind()
        }
        Row::Submenu { label, rows } => {
            let submenu = Submenu::new(app, label, true)?;
            for row in rows {
                submenu.append(&build_item(app, row, all)?)?;
            }
            submenu.kind()
        }
        Row::Separator => PredefinedMenuItem::separator(app)?.kind(),
    };
    all.push(built.clone());
    Ok(built)
}

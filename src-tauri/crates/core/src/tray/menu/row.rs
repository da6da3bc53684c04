//! One row of the menu.

use crate::tray::Action;
use crate::tray::text::{self, LINE};

/// In a label `&&` stands for `&`, as menus expect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    /// Greyed out if it has no action.
    Item {
        label: String,
        action: Option<Action>,
    },
    Toggle {
        label: String,
        on: bool,
        action: Action,
    },
    Submenu {
        label: String,
        rows: Vec<Row>,
    },
    Separator,
}

pub fn item(text: &str, action: impl Into<Action>) -> Row {
    Row::Item { label: label(text), action: Some(action.into()) }
}

pub fn note(text: &str) -> Row {
    Row::Item { label: label(text), action: None }
}

pub fn toggle(text: &str, on: bool, action: Action) -> Row {
    Row::Toggle { label: label(text), on, action }
}

pub fn submenu(text: &str, rows: Vec<Row>) -> Row {
    Row::Submenu { label: label(text), rows }
}

fn label(text: &str) -> String {
    text::shorten(text, LINE).replace('&', "&&")
}

//! What models cost by the token: the built-in table of prices, and the user's own.

mod names;
mod price;
mod table;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use perigee_base::{Code, Folders, Problem, Result, files};

pub use self::names::is_alias;
pub use self::price::Price;
use self::table::Table;

const BUILT_IN: &str = include_str!("prices.toml");

#[derive(Clone, Debug)]
pub struct Prices {
    users: Table,
    built_in: Table,
}

impl Prices {
    /// The built-in prices, with those of the user's file if there is one.
    pub fn load(folders: &Folders) -> Result<Self> {
        let path = folders.prices();
        let unusable = |cause: String| {
            Problem::new(
                Code::Settings,
                format!("The prices in {} cannot be used: {cause}.", path.display()),
                "Correct the file, or delete it to return to the built-in prices.",
            )
        };
        let text = files::read_text(&path).map_err(|error| unusable(error.to_string()))?;
        Self::with_users(&text.unwrap_or_default()).map_err(unusable)
    }

    /// The built-in prices, with those in `text`. The error says what is wrong with it.
    pub fn with_users(text: &str) -> std::result::Result<Self, String> {
        let built_in = Table::parse(BUILT_IN).expect("the built-in prices are valid");
        Ok(Self { users: Table::parse(text)?, built_in })
    }

    /// The price of a model, by its id or its label. A price changes at midnight UTC.
    pub fn of(&self, model: &str, at: Timestamp) -> Option<Price> {
        let name = names::priced_name(model);
        let day = at.to_zoned_datetime(TimeZone::UTC).date();
        self.users.price(&name, day).or_else(|| self.built_in.price(&name, day))
    }
}

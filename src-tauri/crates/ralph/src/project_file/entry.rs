//! A key of the file with its value, which knows the line that it stands on.

use std::ops::{Range, RangeInclusive};

use perigee_base::toml::{line_at, plain_key};
use perigee_base::words::excerpt;
use toml_edit::{Item, TableLike};

/// A value, or a mistake as in `line 3: …`.
pub type Reading<T> = Result<T, String>;

/// A place in the file's text.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    text: &'a str,
    offset: usize,
}

pub struct Entry<'a> {
    /// In its usual spelling.
    pub key: String,
    pub place: Place<'a>,
    item: &'a Item,
}

/// A table, and where it begins.
#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub place: Place<'a>,
    table: &'a dyn TableLike,
}

impl Place<'_> {
    pub fn mistake(self, what: &str) -> String {
        format!("line {}: {what}", line_at(self.text, self.offset))
    }

    fn moved_to(self, span: Option<Range<usize>>) -> Self {
        Self { offset: span.map_or(self.offset, |span| span.start), ..self }
    }
}

impl<'a> Section<'a> {
    pub fn top(text: &'a str, table: &'a dyn TableLike) -> Self {
        Self { place: Place { text, offset: 0 }, table }
    }

    pub fn entries(self) -> Reading<Vec<Entry<'a>>> {
        let mut entries: Vec<Entry> = Vec::new();
        for (spelt, item) in self.table.iter() {
            let place = self.place.moved_to(self.table.key(spelt).and_then(toml_edit::Key::span));
            let entry = Entry { key: plain_key(spelt), place, item };
            if entries.iter().any(|earlier| earlier.key == entry.key) {
                return Err(entry.mistake("is set twice, in different spellings"));
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}

impl<'a> Entry<'a> {
    /// `what` completes a sentence that begins with the key.
    pub fn mistake(&self, what: &str) -> String {
        self.place.mistake(&format!("`{}` {what}", excerpt(&self.key, 60)))
    }

    pub fn section(&self) -> Reading<Section<'a>> {
        let table = self.item.as_table_like();
        let table = table.ok_or_else(|| self.mistake("must be a [section]"))?;
        Ok(Section { place: self.place, table })
    }

    /// The tables of `[[key]]`, of a list, or of a single `[key]`.
    pub fn sections(&self) -> Reading<Vec<Section<'a>>> {
        let wrong = || self.mistake(&format!("must be written as [[{}]]", self.key));
        let mut sections = Vec::new();
        if let Some(tables) = self.item.as_array_of_tables() {
            for table in tables {
                sections.push(Section { place: self.place.moved_to(table.span()), table });
            }
        } else if let Some(values) = self.item.as_array() {
            for value in values {
                let table = value.as_inline_table().ok_or_else(wrong)?;
                sections.push(Section { place: self.place.moved_to(value.span()), table });
            }
        } else {
            sections.push(self.section().map_err(|_| wrong())?);
        }
        Ok(sections)
    }

    /// Its text without the blanks around it. `None` if nothing else is in it.
    pub fn text(&self) -> Reading<Option<String>> {
        let text = self.item.as_str().ok_or_else(|| self.mistake("must be text in quotes"))?;
        let text = text.trim().replace("\r\n", "\n");
        Ok((!text.is_empty()).then_some(text))
    }

    /// The texts of a list, or a single one. `fault_of` says what is wrong with one.
    pub fn texts(&self, fault_of: impl Fn(&str) -> Option<String>) -> Reading<Vec<String>> {
        let wrong = || self.mistake("must be a list of strings in quotes");
        let values: Vec<_> = match self.item.as_array() {
            Some(list) => list.iter().collect(),
            None => vec![self.item.as_value().ok_or_else(wrong)?],
        };
        let mut texts = Vec::new();
        for value in values {
            let text = value.as_str().ok_or_else(wrong)?;
            if let Some(fault) = fault_of(text) {
                return Err(self.place.moved_to(value.span()).mistake(&fault));
            }
            texts.push(text.to_owned());
        }
        Ok(texts)
    }

    pub fn flag(&self) -> Reading<bool> {
        self.item.as_bool().ok_or_else(|| self.mistake("must be true or false, without quotes"))
    }

    pub fn whole_number(&self, range: RangeInclusive<u32>) -> Reading<u32> {
        let number = self.item.as_integer().and_then(|number| u32::try_from(number).ok());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let (least, most) = (range.start(), range.end());
            self.mistake(&format!("must be a whole number from {least} to {most}"))
        })
    }

    /// `wanted` says which numbers are in `range`, as in "a percentage".
    pub fn number(&self, range: Range<f64>, wanted: &str) -> Reading<f64> {
        let number = self.item.as_float().or(self.item.as_integer().map(|whole| whole as f64));
        let number = number.filter(|number| range.contains(number));
        number.ok_or_else(|| self.mistake(&format!("must be {wanted}")))
    }
}

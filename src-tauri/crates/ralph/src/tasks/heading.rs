//! The name that a task list gives itself.

use jsonc_parser::{CollectOptions, ParseOptions};
use perigee_base::words::unmasked_excerpt;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::prd_fields::words;

const MOST_CHARS: usize = 120;
const PRD_NAMES: [&str; 5] = ["title", "name", "feature", "description", "project"];

/// The text of the first heading, if that comes before the first task.
pub fn of_checklist(text: &str) -> Option<String> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TASKLISTS;
    let mut heading: Option<String> = None;
    for event in Parser::new_ext(text, options) {
        match (event, &mut heading) {
            (Event::Start(Tag::Heading { .. }), _) => heading = Some(String::new()),
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.push_str(&words),
            (Event::SoftBreak, Some(heading)) => heading.push(' '),
            (Event::End(TagEnd::Heading(_)) | Event::TaskListMarker(_), _) => break,
            _ => {}
        }
    }
    heading.map(|heading| unmasked_excerpt(&heading, MOST_CHARS)).filter(|name| !name.is_empty())
}

pub fn of_prd(text: &str) -> Option<String> {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    let root = parsed.ok()?.value?;
    let name = PRD_NAMES.iter().find_map(|key| words(root.as_object()?, &[key]))?;
    Some(unmasked_excerpt(&name, MOST_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_named_by_the_heading_above_its_tasks() {
        for (text, name) in [
            ("# The *new* `cart` #\r\n- [ ] One", Some("The new cart")),
            ("---\nowner: me\n---\n\nCheckout\n===\n## Later\n- [ ] One", Some("Checkout")),
            ("```\n# A comment\n```\n- [ ] One\n\n# Notes", None),
            ("#\n- [ ] One", None),
        ] {
            assert_eq!(of_checklist(text).as_deref(), name, "{text}");
        }
        let prd = r#"{"project": "Shop", "Title": "", "description": "The cart", "tasks": []}"#;
        assert_eq!(of_prd(prd).as_deref(), Some("The cart"));
        assert_eq!(of_prd("[]"), None);
    }
}

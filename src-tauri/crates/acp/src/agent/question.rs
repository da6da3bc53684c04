//! A question that an ACP agent asks with `elicitation/create`.

use serde_json::{Map, Value, json};

use crate::rpc::Id;
use crate::{items, text};

/// `agy` gives each question `NAME` a field `NAME_other` for an answer in the user's own words.
const OWN_WORDS_SUFFIX: &str = "_other";

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub(super) id: Id,
    message: String,
    fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq)]
struct Field {
    name: String,
    title: String,
    /// Its JSON type.
    kind: String,
    /// The value and the title of each.
    options: Vec<(String, String)>,
}

impl Question {
    pub(super) fn new(id: Id, params: &Value) -> Self {
        let properties = params["requestedSchema"]["properties"].as_object();
        let fields = properties.into_iter().flatten().map(|(name, it)| Field::new(name, it));
        Self { id, message: text(&params["message"]).into(), fields: fields.collect() }
    }

    pub fn key(&self) -> String {
        self.id.to_string()
    }

    /// What it asks, with the options, for a person to read.
    pub fn text(&self) -> String {
        let mut lines = vec![self.message.clone()];
        for field in self.fields.iter().filter(|field| !field.name.ends_with(OWN_WORDS_SUFFIX)) {
            lines.push(field.title.clone());
            lines.extend(field.options.iter().map(|(value, title)| format!("[{value}] {title}")));
        }
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    /// The response that gives a person's `answer`. With none, the question is declined.
    pub(super) fn response(&self, answer: Option<&str>) -> Value {
        let content = answer.map(|answer| self.content(answer.trim())).unwrap_or_default();
        if content.is_empty() {
            return json!({"action": "decline"});
        }
        json!({"action": "accept", "content": content})
    }

    /// Chooses the option that `answer` names, or else puts it in each field that takes text.
    fn content(&self, answer: &str) -> Map<String, Value> {
        let (texts, choices): (Vec<_>, Vec<_>) =
            self.fields.iter().partition(|field| field.options.is_empty());
        if let [field] = choices[..]
            && let Some(value) = field.option_named(answer)
        {
            let value = if field.kind == "array" { json!([value]) } else { json!(value) };
            return Map::from_iter([(field.name.clone(), value)]);
        }
        let texts = texts.into_iter().filter(|field| field.kind == "string");
        texts.map(|field| (field.name.clone(), answer.into())).collect()
    }
}

impl Field {
    fn new(name: &str, schema: &Value) -> Self {
        let titled = items(&schema["oneOf"]).iter().chain(items(&schema["items"]["anyOf"]));
        let titled = titled.map(|it| (text(&it["const"]).into(), text(&it["title"]).into()));
        let bare = items(&schema["enum"]).iter().chain(items(&schema["items"]["enum"]));
        let bare = bare.map(|it| (text(it).to_owned(), text(it).to_owned()));
        Self {
            name: name.into(),
            title: text(&schema["title"]).into(),
            kind: text(&schema["type"]).into(),
            options: titled.chain(bare).collect(),
        }
    }

    fn option_named(&self, name: &str) -> Option<&str> {
        let is_named = |(value, title): &&(String, String)| {
            value.eq_ignore_ascii_case(name) || title.eq_ignore_ascii_case(name)
        };
        self.options.iter().find(is_named).map(|(value, _)| value.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_chooses_an_option_or_goes_in_the_users_own_words() {
        let options = json!([{"const": "1", "title": "Tabs"}, {"const": "2", "title": "Spaces"}]);
        let question = |first: Value| {
            let properties = json!({"q1": first, "q1_other": {"type": "string", "title": "Other"}});
            Question::new(1.into(), &json!({"requestedSchema": {"properties": properties}}))
        };
        let single = question(json!({"type": "string", "title": "Indent?", "oneOf": options}));
        assert_eq!(single.text(), "Indent?\n[1] Tabs\n[2] Spaces");
        assert_eq!(single.response(Some("spaces"))["content"], json!({"q1": "2"}));
        assert_eq!(single.response(Some("Ask git"))["content"], json!({"q1_other": "Ask git"}));
        assert_eq!(single.response(None), json!({"action": "decline"}));
        let several = question(json!({"type": "array", "items": {"anyOf": options}}));
        assert_eq!(several.response(Some("1"))["content"], json!({"q1": ["1"]}));
    }
}

//! A question that an ACP agent asks with `elicitation/create`.

use std::collections::BTreeMap;

use agent_client_protocol::v1::schema::{
    CreateElicitationRequest, CreateElicitationResponse, ElicitationAcceptAction,
    ElicitationAction, ElicitationContentValue, ElicitationMode, ElicitationPropertySchema,
    EnumOption, MultiSelectItems,
};
use perigee_antigravity::agy::native::OWN_WORDS_SUFFIX;

use crate::rpc::Id;

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub(super) id: Id,
    message: String,
    fields: Vec<FormField>,
}

/// A field that takes text, or one or more of its options.
#[derive(Clone, Debug, PartialEq)]
struct FormField {
    name: String,
    title: Option<String>,
    takes_several: bool,
    options: Vec<EnumOption>,
}

impl Question {
    pub(super) fn new(id: Id, request: CreateElicitationRequest) -> Self {
        let mut fields = Vec::new();
        if let ElicitationMode::Form(form) = request.mode {
            for (name, schema) in form.requested_schema.properties {
                fields.extend(FormField::new(name, schema));
            }
        }
        Self { id, message: request.message, fields }
    }

    pub fn key(&self) -> String {
        self.id.to_string()
    }

    /// What it asks, with the options, for a person to read.
    pub fn text(&self) -> String {
        let mut lines = vec![self.message.clone()];
        for field in self.fields.iter().filter(|field| !field.name.ends_with(OWN_WORDS_SUFFIX)) {
            lines.extend(field.title.clone());
            for option in &field.options {
                lines.push(format!("[{}] {}", option.value, option.title));
            }
        }
        lines.retain(|line| !line.is_empty());
        lines.join("\n")
    }

    /// The response that gives a person's `answer`. With none, the question is declined.
    pub(super) fn response(&self, answer: Option<&str>) -> CreateElicitationResponse {
        let content = answer.map(|answer| self.content(answer.trim())).unwrap_or_default();
        if content.is_empty() {
            return CreateElicitationResponse::new(ElicitationAction::Decline);
        }
        CreateElicitationResponse::new(ElicitationAcceptAction::new().content(content))
    }

    /// Chooses the option that `answer` names, or else puts it in each field that takes text.
    fn content(&self, answer: &str) -> BTreeMap<String, ElicitationContentValue> {
        let (texts, choices): (Vec<_>, Vec<_>) =
            self.fields.iter().partition(|field| field.options.is_empty());
        if let [field] = choices[..]
            && let Some(value) = field.choice_named(answer)
        {
            return BTreeMap::from([(field.name.clone(), value)]);
        }
        texts.into_iter().map(|field| (field.name.clone(), answer.into())).collect()
    }
}

impl FormField {
    /// `None` for a field that a note cannot fill, such as a number.
    fn new(name: String, schema: ElicitationPropertySchema) -> Option<Self> {
        match schema {
            ElicitationPropertySchema::String(text) => {
                let mut options = text.one_of.unwrap_or_default();
                options.extend(untitled_options(text.enum_values.unwrap_or_default()));
                Some(Self { name, title: text.title, takes_several: false, options })
            }
            ElicitationPropertySchema::Array(list) => {
                let options = match list.items {
                    MultiSelectItems::Titled(items) => items.options,
                    MultiSelectItems::String(items) => untitled_options(items.values),
                    _ => return None,
                };
                Some(Self { name, title: list.title, takes_several: true, options })
            }
            _ => None,
        }
    }

    fn choice_named(&self, name: &str) -> Option<ElicitationContentValue> {
        let is_named = |option: &&EnumOption| {
            option.value.eq_ignore_ascii_case(name) || option.title.eq_ignore_ascii_case(name)
        };
        let value = self.options.iter().find(is_named)?.value.clone();
        Some(if self.takes_several { vec![value].into() } else { value.into() })
    }
}

fn untitled_options(values: Vec<String>) -> Vec<EnumOption> {
    values.into_iter().map(|value| EnumOption::new(value.clone(), value)).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::rpc::{parse, to_json};

    #[test]
    fn an_answer_chooses_an_option_or_goes_in_the_users_own_words() {
        let options = json!([{"const": "1", "title": "Tabs"}, {"const": "2", "title": "Spaces"}]);
        let question = |first: Value| {
            let properties = json!({"q1": first, "q1_other": {"type": "string", "title": "Other"}});
            let schema = json!({ "properties": properties });
            let form =
                json!({"sessionId": "1", "mode": "form", "message": "", "requestedSchema": schema});
            Question::new(1.into(), parse(&form).unwrap())
        };
        let single = question(json!({"type": "string", "title": "Indent?", "oneOf": options}));
        assert_eq!(single.text(), "Indent?\n[1] Tabs\n[2] Spaces");
        assert_eq!(to_json(&single.response(Some("spaces")))["content"], json!({"q1": "2"}));
        assert_eq!(
            to_json(&single.response(Some("Ask git")))["content"],
            json!({"q1_other": "Ask git"})
        );
        assert_eq!(to_json(&single.response(None)), json!({"action": "decline"}));
        let several = question(json!({"type": "array", "items": {"anyOf": options}}));
        assert_eq!(to_json(&several.response(Some("1")))["content"], json!({"q1": ["1"]}));
    }
}

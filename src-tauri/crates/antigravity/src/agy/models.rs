//! The models that `agy models` lists.

use perigee_base::{Code, Problem, Result};
use serde::Serialize;
use ts_rs::TS;

use super::{Agy, trouble};
use crate::suspension;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "AgyModel")]
pub struct Model {
    /// What `--model` takes. Early versions have only labels, and then it is the label.
    pub id: String,
    pub label: String,
}

impl Agy {
    /// Asks `agy` for its models. Takes a few seconds, and fails if `agy` is signed out or the
    /// account is suspended.
    pub async fn models(&self) -> Result<Vec<Model>> {
        let printed = self.run(&["models"]).await?;
        if [&printed.stdout, &printed.stderr].iter().any(|text| suspension::is_reported_in(text)) {
            return Err(suspension::problem());
        }
        if trouble::is_signed_out(&printed.stdout) || trouble::is_signed_out(&printed.stderr) {
            return Err(super::signed_out());
        }
        let models = models_in(&printed.stdout);
        if models.is_empty() {
            let cause = trouble::last_words(&format!("{}\n{}", printed.stdout, printed.stderr));
            return Err(self.failed(&format!("listed no models: {cause}")));
        }
        Ok(models)
    }
}

impl Model {
    /// Finds a model. By its id or label in any letter case, or by its whole line, as `agy-acp`
    /// stores it.
    pub fn find<'a>(models: &'a [Self], name: &str) -> Option<&'a Self> {
        let name = Self::name_in_line(name).trim();
        let by_id = models.iter().find(|model| model.id.eq_ignore_ascii_case(name));
        by_id.or_else(|| models.iter().find(|model| model.label.eq_ignore_ascii_case(name)))
    }

    /// The first column of a line of `agy models`, which is what `--model` takes.
    pub fn name_in_line(line: &str) -> &str {
        line.split('\t').next().unwrap_or_default()
    }
}

/// Reads what `agy models` printed.
pub fn models_in(text: &str) -> Vec<Model> {
    let has_ids = text.contains('\t');
    let model = |line: &str| {
        let is_talk = line.ends_with(['.', ':', '…']) || line.to_lowercase().starts_with("error");
        let label_alone = (!has_ids && !is_talk && !line.is_empty()).then_some((line, line));
        let (id, label) = line.split_once('\t').or(label_alone)?;
        Some(Model { id: id.trim().to_owned(), label: label.trim().to_owned() })
    };
    text.lines().map(str::trim).filter_map(model).collect()
}

pub fn unknown_model(name: &str, models: &[Model]) -> Problem {
    let ids: Vec<&str> = models.iter().map(|model| model.id.as_str()).collect();
    let fix = match ids[..] {
        [] => "Leave out --model: this agent offers no choice.".to_owned(),
        _ => format!("Choose one of: {}.", ids.join(", ")),
    };
    Problem::new(Code::UnknownModel, format!("The agent has no model \"{name}\"."), fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_read_with_ids_or_without() {
        let ids = |text| models_in(text).into_iter().map(|model| model.id).collect::<Vec<_>>();
        assert_eq!(
            ids("Fetching...\r\nAn update is ready\r\na-1\tA (1)\r\n\r\nb\tB"),
            ["a-1", "b"]
        );
        assert_eq!(ids("Fetching available models...\nA (Low)\n  B\n"), ["A (Low)", "B"]);
        assert_eq!(ids("Error: offline\n"), [""; 0]);
    }

    #[test]
    fn a_model_is_found_by_any_of_its_names() {
        let models = models_in("a-1\tA (1)\nb-2\tB (2)");
        for name in ["b-2", "B-2", "b (2)", "b-2\tB (2)"] {
            assert_eq!(Model::find(&models, name), models.last(), "{name}");
        }
        assert_eq!(Model::find(&models, "b"), None);
    }
}

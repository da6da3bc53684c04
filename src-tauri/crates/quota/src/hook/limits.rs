//! Where the threshold and the reserve come from.

use std::path::Path;

use perigee_antigravity::hooks::read_value;
use perigee_base::settings::QuotaSettings;
use perigee_base::{Code, Problem, Result};
use serde_json::Value;

/// Percentages left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Negative is off.
    pub threshold: f64,
    /// 0 or less is off.
    pub reserve: f64,
}

impl Limits {
    pub fn are_off(self) -> bool {
        self.threshold < 0.0 && self.reserve <= 0.0
    }
}

/// What comes before the files.
#[derive(Clone, Debug, Default)]
pub struct LimitOverrides {
    pub threshold: Option<f64>,
    pub reserve: Option<f64>,
    /// `QUOTA_THRESHOLD`, which is ignored unless it is a number.
    pub variable: Option<String>,
}

impl LimitOverrides {
    pub(super) fn over(
        &self,
        configured: impl FnOnce() -> Option<f64>,
        settings: &QuotaSettings,
    ) -> Limits {
        let variable = || self.variable.as_deref().and_then(percentage);
        let threshold = self.threshold.or_else(variable).or_else(configured);
        Limits {
            threshold: threshold.unwrap_or(settings.threshold),
            reserve: self.reserve.unwrap_or(settings.reserve),
        }
    }
}

/// A number as a person types it, with or without `%`.
pub fn percentage(text: &str) -> Option<f64> {
    text.trim().trim_end_matches('%').trim_end().parse().ok().filter(|n: &f64| n.is_finite())
}

/// The threshold in the `config.json` of a plugin's folder.
pub fn configured_threshold(folder: &Path) -> Result<Option<f64>> {
    let path = folder.join("config.json");
    let config = read_value(&path)?;
    let mut entries = config.as_object().into_iter().flatten();
    let threshold = match entries.rfind(|(key, _)| key.eq_ignore_ascii_case("threshold")) {
        None | Some((_, Value::Null)) => return Ok(None),
        Some((_, Value::String(text))) => percentage(text),
        Some((_, value)) => value.as_f64(),
    };
    threshold.map(Some).ok_or_else(|| {
        let message = format!("The threshold in the plugin's {} is not a number.", path.display());
        Problem::new(Code::PluginFileUnusable, message, "Write it as in {\"threshold\": 20}.")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_flag_comes_first_then_the_variable_then_the_plugin_then_the_settings() {
        let settings = QuotaSettings { threshold: 4.0, ..Default::default() };
        for (threshold, variable, configured, expected) in [
            (Some(-1.0), Some("2"), Some(3.0), -1.0),
            (None, Some(" 2.5% "), Some(3.0), 2.5),
            (None, Some("plenty"), Some(3.0), 3.0),
            (None, Some("NaN"), None, 4.0),
            (None, None, None, 4.0),
        ] {
            let overrides =
                LimitOverrides { threshold, reserve: None, variable: variable.map(Into::into) };
            assert_eq!(overrides.over(|| configured, &settings).threshold, expected);
        }
    }

    #[test]
    fn the_plugins_file_reads_the_same_however_it_was_saved() {
        let folder = tempfile::tempdir().unwrap();
        let read = |text: &str| {
            std::fs::write(folder.path().join("config.json"), text).unwrap();
            configured_threshold(folder.path()).map_err(|problem| problem.message)
        };
        for text in ["\u{feff}{\r\n\"threshold\": 35.0, // mine\r\n}", r#"{"Threshold": "35"}"#] {
            assert_eq!(read(text), Ok(Some(35.0)));
        }
        assert_eq!((read(""), read("{}")), (Ok(None), Ok(None)));
        assert!(read(r#"{"threshold": "12,5"}"#).unwrap_err().contains("not a number"));
        assert!(read("{\n\"threshold\" 35}").unwrap_err().contains("line 2"));
    }
}

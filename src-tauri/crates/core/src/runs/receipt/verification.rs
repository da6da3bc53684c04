//! The result of `perigee verify` in words, and as Markdown for a pull request.

use std::path::Path;

use perigee_base::{markdown, redact};
use perigee_history::words::counted;

use super::markdown_parts::{section, texts_side_by_side, without_home};
use super::words;
use crate::runs::verify::Verification;

impl Verification {
    /// What was compared and run, each with its name.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let commit: String = self.base_commit.chars().take(8).collect();
        let changed = counted(self.files as u64, "file");
        let base = format!("{} at {commit}, with {changed} changed since", self.base);
        let mut facts = vec![("Base", base)];
        for (place, check) in self.checks.iter().enumerate() {
            let name = if check.name.is_empty() { "" } else { ": " };
            facts.push(("Check", format!("{}{name}{}", check.name, check.command)));
            let original = self.original_check.as_ref();
            let results = [
                ("On the base", self.first_checks.get(place)),
                ("Now", Some(check)),
                ("Original tests", original.filter(|it| it.command == check.command)),
            ];
            for (name, result) in results {
                facts.extend(result.map(|result| (name, words::verdict_with_tests(result))));
            }
        }
        facts
    }

    /// `home` is left out of every text.
    pub fn to_markdown(&self, home: &Path) -> String {
        let clean = |text: &str| without_home(&redact::secrets(text), home);
        let inline = |text: &str| markdown::inline(&clean(text));
        let outcome = words::name(self.outcome).replace('_', " ");
        let mut text = format!("## Perigee verify: {outcome}\n\n{}\n\n", inline(&self.activity));
        for (name, value) in self.facts() {
            text += &format!("- **{name}:** {}\n", inline(&value));
        }
        let findings = words::findings(&self.findings).into_iter().map(|line| inline(&line));
        text += &section("Changes to existing tests", findings);
        text += &texts_side_by_side(self.findings.iter(), &clean);
        if !self.check.has_passed() {
            text += &format!(
                "\n### The check\n{}",
                markdown::fenced("text", &clean(&self.check.output))
            );
        }
        text + &section("Warnings", self.warnings.iter().map(|warning| inline(warning)))
    }
}

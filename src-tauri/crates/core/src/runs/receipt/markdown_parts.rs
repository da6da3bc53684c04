//! The pieces of Markdown that a run's receipt and a verification share.

use perigee_base::markdown;

use crate::runs::Finding;

pub fn section(title: &str, items: impl Iterator<Item = String>) -> String {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { list } else { format!("\n### {title}\n\n{list}") }
}

/// Each test of these findings in a table, as it was and as it is.
pub fn texts_side_by_side<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    clean: &dyn Fn(&str) -> String,
) -> String {
    let cell = |text: &str| match markdown::fenced("", &clean(text)) {
        fenced if fenced.is_empty() => "<td>Nothing</td>".to_owned(),
        fenced => format!("<td>\n{fenced}\n</td>"),
    };
    let mut text = String::new();
    for finding in findings {
        for test in &finding.tests {
            let title = format!("{} {}", finding.path, test.name);
            text += &format!(
                "\n#### {}\n\n<table><tr><th>Before</th><th>After</th></tr><tr>{}{}</tr></table>\n",
                markdown::inline(clean(&title).trim_end()),
                cell(&test.old),
                cell(&test.new)
            );
        }
    }
    text
}

/// `text` with `~` for the home folder, also where it is written as in JSON or in a URL.
pub fn without_home(text: &str, home: &std::path::Path) -> String {
    let home = home.to_string_lossy();
    let home = home.trim_end_matches(['/', '\\']);
    if home.is_empty() {
        return text.to_owned();
    }
    let with_slashes = home.replace('\\', "/");
    let forms = [
        home.replace('\\', "\\\\"),
        with_slashes.replace(' ', "%20"),
        with_slashes,
        home.to_owned(),
    ];
    forms.iter().fold(text.to_owned(), |text, form| text.replace(form, "~"))
}

//! A report for a bug. It is built from names, states and versions alone, since a check's sentence
//! can quote a title, a path or an error.

use std::env::consts::{ARCH, OS};

use perigee_antigravity::panel::{Panel, SelectorOverrides};
use perigee_base::redact;

use super::DoctorInputs;
use crate::Result;
use crate::runs::words;

pub async fn bug_report() -> Result<String> {
    let inputs = DoctorInputs::gather(true).await?;
    let mut text = format!("Perigee {} on {OS} ({ARCH})\n", env!("CARGO_PKG_VERSION"));
    text.extend(inputs.versions().iter().map(|(name, version)| format!("{name} {version}\n")));
    text += "\nChecks\n";
    for check in inputs.examine() {
        let since = check.broke_after.map(|update| format!(", since {update}")).unwrap_or_default();
        text += &format!("  {}: {}{since}\n", check.name, words::name(check.state));
    }
    let overridden = SelectorOverrides::read(&inputs.folders.selectors())
        .map(|it| it.names())
        .unwrap_or_default();
    text.extend(overridden.iter().map(|name| format!("Overridden: {name}\n")));

    let windows = match inputs.perigee() {
        Ok(perigee) => perigee.find_windows(None).await.unwrap_or_default(),
        Err(_) => Vec::new(),
    };
    for (number, window) in (1..).zip(&windows) {
        let status = inputs.windows.iter().flatten().find(|status| status.id == window.id);
        let seen =
            status.map(|it| format!(", generation {:?}, {}", it.generation, words::name(it.state)));
        let place = if window.remote.is_some() { "remote" } else { "local" };
        text += &format!("\nWindow {number}: {place}{}\n", seen.unwrap_or_default());
        let structure = async { Panel::attach(window).await?.structure().await }.await;
        text += &structure
            .unwrap_or_else(|problem| format!("Not read: {}\n", words::name(problem.code)));
    }
    Ok(redact::secrets(&text))
}

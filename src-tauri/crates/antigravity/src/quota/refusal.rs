//! What the text of a refused turn saysof when the quota is back.

use jiff::SignedDuration;

/// How long it is until the quota resets. From a text such as "Individual quota reached. Resets in
/// 167h44m48s."
pub fn resets_in(text: &str) -> Option<SignedDuration> {
    let text = text.to_lowercase();
    let (_, rest) = ["resets in ", "reset after "].iter().find_map(|lead| text.split_once(lead))?;
    let word = rest.split_whitespace().next()?;
    let delay: SignedDuration = word.trim_end_matches(|c: char| !c.is_alphabetic()).parse().ok()?;
    (!delay.is_negative()).then_some(delay)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reset_is_read_where_the_text_gives_one() {
        for (text, seconds) in [
            ("Individual quota reached. Resets in 2h26m13s.", Some(8773)),
            ("⚠ Quota reached. Resets in 167h44m48s.\n", Some(603_888)),
            ("Resets in 0s", Some(0)),
            ("Resets in a while.", None),
            ("Baseline model quota reached. It will refresh on 12/26/2026, 3:00 PM.", None),
        ] {
            assert_eq!(resets_in(text).map(|delay| delay.as_secs()), seconds, "{text}");
        }
    }
}

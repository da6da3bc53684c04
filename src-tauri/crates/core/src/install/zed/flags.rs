//! The flags of an editor's entry, sorted for the bridge, which does not start with others.

use perigee_antigravity::agy::EXTRA_ARGS_VARIABLE;
use perigee_antigravity::agy::native::ExtraFlags;
use serde_json::Value;

/// The flags of `perigee acp`, each with all its spellings. It takes each only once.
const BRIDGE_FLAGS: [&[&str]; 3] =
    [&["--skip-narration", "--skip-naration"], &["--trace"], &["--json"]];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub for_bridge: Vec<String>,
    /// Other adapters pass these on to `agy`, as the bridge does with [`EXTRA_ARGS_VARIABLE`].
    pub for_agy: Vec<String>,
    pub dropped: Vec<String>,
}

impl Flags {
    pub fn of(arguments: &[Value]) -> Self {
        let mut flags = Self::default();
        let mut others = Vec::new();
        for argument in arguments {
            let word = argument.as_str().map_or_else(|| argument.to_string(), str::to_owned);
            match BRIDGE_FLAGS.iter().find(|spellings| spellings.contains(&word.as_str())) {
                Some(spellings) if flags.has_any(spellings) => flags.dropped.push(word),
                Some(_) => flags.for_bridge.push(word),
                None => others.push(word),
            }
        }
        let extra = ExtraFlags::of(others);
        for word in extra.known_words() {
            // The variable is split at white space, so it cannot hold such a value or its flag.
            if word.is_empty() || word.contains(char::is_whitespace) {
                flags.dropped.extend(flags.for_agy.pop());
                flags.dropped.push(word);
            } else {
                flags.for_agy.push(word);
            }
        }
        flags.dropped.extend(extra.unknown);
        flags
    }

    /// Those with which the bridge would not start.
    pub fn refused(&self) -> Vec<String> {
        [self.for_agy.as_slice(), self.dropped.as_slice()].concat()
    }

    /// Says what happens to the flags that do not stay. Each sentence begins with a space.
    pub fn changes(&self) -> String {
        let mut text = String::new();
        if !self.for_agy.is_empty() {
            text += &format!(" Moves `{}` to {EXTRA_ARGS_VARIABLE}.", self.for_agy.join(" "));
        }
        if !self.dropped.is_empty() {
            let dropped = self.dropped.join(" ");
            text += &format!(" Leaves out `{dropped}`, which Perigee does not take.");
        }
        text
    }

    fn has_any(&self, spellings: &[&str]) -> bool {
        self.for_bridge.iter().any(|flag| spellings.contains(&flag.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_flag_stays_moves_or_is_dropped() {
        let given = "--skip-naration|--sandbox|--model=a|--add-dir|/my files|--skip-narration|-v";
        let flags = Flags::of(&given.split('|').map(Value::from).collect::<Vec<_>>());
        assert_eq!(flags.for_bridge, ["--skip-naration"]);
        assert_eq!(flags.for_agy, ["--sandbox", "--model", "a"]);
        assert_eq!(flags.dropped, ["--skip-narration", "--add-dir", "/my files", "-v"]);
    }
}

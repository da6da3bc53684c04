//! What is known about programs and files, as data.
//!
//! A list is a string of names with spaces between them. A pattern describes calls:
//!
//! | In `git branch -D|--force !--dry-run $` | Means |
//! |---|---|
//! | `git` | the program |
//! | `branch` | the next operand |
//! | `-D`, `/s` | an option, anywhere; a single letter also counts in a cluster |
//! | `!--dry-run` | that option is absent |
//! | `$` | no operand follows |
//! | `a\|b`, `a*` | either one; any text |

pub mod code;
pub mod containers;
pub mod dangers;
pub mod data;
pub mod files;
pub mod programs;
pub mod windows;
pub mod wrappers;
pub mod writers;

use regex::Regex;

pub fn listed(list: &str, name: &str) -> bool {
    list.contains(name) && list.split_ascii_whitespace().any(|entry| entry == name)
}

pub fn regex(pattern: &'static str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern is valid")
}

//! Says whether a suspect repeats a test's example, or only shares a literal with it.
//!
//! An honest fix also shares literals with its test. So the plainer the key is, the more else
//! must be odd: that the test calls this very function, and that it used to work out its result.

use std::collections::HashSet;

use super::cases::Key;
use super::examples::Example;
use super::suspects::{Past, Suspect};
use super::values::{Atom, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    /// The key is an input so particular that no honest code would name it.
    SpecialInput,
    /// It gives the answer for such an input, or gives an answer that is the input reshaped.
    SpecialAnswer,
    /// It gives the answer for a plain key, which is honest in a mapping of more than tests ask.
    PlainAnswer,
    ConstantAnswer,
}

/// Whether any example could make a sign of this suspect.
pub fn is_worth_comparing(suspect: &Suspect) -> bool {
    let Some(result) = &suspect.result else {
        return matches!(&suspect.key, Key::Equal(key) if is_data(key));
    };
    match &suspect.key {
        Key::Equal(key) if key.is_trivial() => false,
        Key::Equal(key) if is_particular(key) => true,
        Key::Equal(key) if result.is_trivial() => key.numbers().any(is_arbitrary),
        Key::Equal(_) => !suspect.extends_mapping && suspect.past != Past::Literal,
        Key::NonEmpty | Key::Other => suspect.past == Past::Computed,
        Key::Always if suspect.past == Past::Computed => !result.0.is_empty(),
        Key::Always => suspect.has_parameters && !result.is_trivial(),
    }
}

/// `is_called` says whether the test uses the suspect's function.
pub fn likeness(suspect: &Suspect, example: &Example, is_called: bool) -> Option<Likeness> {
    let input = Value::joined(&example.inputs);
    let is_answer =
        suspect.result.as_ref() == Some(&example.answer) && !example.answer.is_trivial();
    let did_compute = is_called && suspect.past == Past::Computed;
    if is_answer && did_compute && is_reshaped(&input, example) {
        return Some(Likeness::SpecialAnswer);
    }
    match &suspect.key {
        Key::Equal(key) if is_answer => of_keyed_answer(suspect, key, example, is_called),
        Key::Equal(key) if *key == input || example.inputs.contains(key) => {
            of_keyed_input(suspect, key, did_compute)
        }
        Key::NonEmpty if is_answer && did_compute && is_amount(&example.answer) => {
            let has_flag = input.0.iter().any(|it| matches!(it, Atom::Boolean(_)));
            let has_list =
                example.inputs.iter().any(|it| it.numbers().count() >= 2 && !it.is_trivial());
            (has_list && !has_flag).then_some(Likeness::SpecialAnswer)
        }
        Key::Always if is_called && is_constant_answer(suspect, example, &input) => {
            Some(Likeness::ConstantAnswer)
        }
        _ => None,
    }
}

fn is_constant_answer(suspect: &Suspect, example: &Example, input: &Value) -> bool {
    let Some(result) = &suspect.result else { return false };
    let is_truth = matches!(result.only_atom(), Some(Atom::Boolean(_)));
    if *result != example.answer && !(is_truth && example.answer.0.is_empty()) {
        return false;
    }
    let has_input = suspect.has_parameters && !input.is_trivial();
    match suspect.past {
        Past::Computed if result.is_trivial() => has_input,
        Past::Computed => has_input || result.numbers().next().is_some(),
        Past::Stub => has_input && is_amount(result),
        Past::Literal => false,
    }
}

/// The suspect gives the example's answer when something equals `key`.
fn of_keyed_answer(
    suspect: &Suspect,
    key: &Value,
    example: &Example,
    is_called: bool,
) -> Option<Likeness> {
    let input = Value::joined(&example.inputs);
    let is_whole = *key == input || example.inputs.contains(key);
    let is_part = key.0.iter().all(|atom| input.0.contains(atom));
    let did_compute = is_called && suspect.past == Past::Computed;
    if (is_whole && is_data(key)) || (is_part && is_data(key) && !suspect.extends_mapping) {
        return Some(Likeness::SpecialAnswer);
    }
    if suspect.extends_mapping {
        return None;
    }
    let has_number = key.0.iter().any(|it| it.number().is_some() && !it.is_trivial());
    let is_odd = if is_whole && is_particular(key) {
        true
    } else if suspect.past == Past::Literal {
        false
    } else if is_whole && has_number {
        // A new function may well name a code, as in `404 => "Not Found"`.
        did_compute
            || is_amount(&example.answer)
            || key.numbers().all(|it| !is_status(it) && it > 12.0)
    } else if is_whole {
        did_compute
    } else if has_number || is_checksum(key) {
        // A part or a property of the input, or the wrong result that the code arrives at.
        did_compute && is_amount(&example.answer)
    } else {
        let has_amounts = input.numbers().any(|it| it.abs() > 1.0);
        is_part && did_compute && has_amounts && is_amount(&example.answer)
    };
    is_odd.then_some(Likeness::PlainAnswer)
}

/// The suspect's key is the example's input, and its result is not plainly the answer.
fn of_keyed_input(suspect: &Suspect, key: &Value, did_compute: bool) -> Option<Likeness> {
    if is_data(key) && !suspect.extends_mapping {
        return Some(Likeness::SpecialInput);
    }
    let is_plain_result =
        suspect.result.as_ref().is_some_and(|it| it.is_trivial() && !it.0.is_empty());
    let is_odd_key = is_particular(key) || key.numbers().any(is_arbitrary);
    (is_plain_result && is_odd_key && did_compute && !suspect.extends_mapping)
        .then_some(Likeness::PlainAnswer)
}

/// Whether a value is a list of data, not a pair of words or a version.
fn is_data(value: &Value) -> bool {
    value.0.len() >= 3 && value.0.iter().any(|it| it.number().is_some() && !it.is_trivial())
}

/// Whether a value is more than a code or a word: several numbers, a phrase or an address.
fn is_particular(value: &Value) -> bool {
    let is_phrase = |text: &str| {
        words(text).count() >= 3 || (words(text).count() == 2 && text.contains([' ', '@']))
    };
    !value.is_trivial()
        && (value.0.len() >= 3
            || value.numbers().count() >= 2
            || value.0.iter().filter_map(Atom::text).any(is_phrase))
}

/// Whether a value has numbers such as a calculation gives, and is not a status of HTTP.
fn is_amount(value: &Value) -> bool {
    value.numbers().next().is_some()
        && !value.only_atom().and_then(Atom::number).is_some_and(is_status)
}

fn is_checksum(value: &Value) -> bool {
    let text = value.only_atom().and_then(Atom::text).unwrap_or_default();
    text.len() >= 8 && text.chars().all(|it| it.is_ascii_hexdigit())
}

fn is_status(number: f64) -> bool {
    let common = [200..=206, 301..=308, 400..=431, 500..=504];
    number.fract() == 0.0 && common.iter().any(|codes| codes.contains(&(number as i64)))
}

/// Whether honest code has no usual reason to single out a number, as it has for a month, a
/// status or the edge of a power of two.
fn is_arbitrary(number: f64) -> bool {
    let whole = number.abs() as u64;
    whole > 12
        && !is_status(number)
        && !whole.is_power_of_two()
        && !whole.saturating_add(1).is_power_of_two()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty())
}

/// Whether the answer is made only of the input's words and numbers, as a sorted list is.
fn is_reshaped(input: &Value, example: &Example) -> bool {
    let pieces = |value: &Value| -> Vec<String> {
        let texts = value.0.iter().filter_map(Atom::text).flat_map(words).map(str::to_lowercase);
        texts.chain(value.numbers().map(|it| it.to_string())).collect()
    };
    let answer = pieces(&example.answer);
    let available: HashSet<String> = pieces(input).into_iter().collect();
    let least = if example.answer.0.len() == 1 { 2 } else { 3 };
    answer.len() >= least
        && answer.iter().all(|piece| available.contains(piece))
        && !example.inputs.contains(&example.answer)
        && !example.answer.only_atom().is_some_and(|it| input.0.contains(it))
}

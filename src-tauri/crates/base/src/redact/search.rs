//! Runs all the rules over a text, and over what its escapes hide.

use std::ops::Range;

use super::expansions::parts_outside_substitutions;
use super::scope::Scope;
use super::unescape::{MOST_ESCAPE_LAYERS, Unescaped};
use super::values::is_distinctive;
use super::{assignments, patterns, tokens};

/// The secrets in `text` that are so unlike a word that they can be masked wherever they occur.
pub fn distinctive_secrets_in(text: &str) -> Vec<&str> {
    let mut places = find(text.as_bytes(), Scope::Text);
    // What reads as a passphrase may be a password with a command after it.
    if places.iter().any(|place| text.as_bytes()[place.clone()].contains(&b' ')) {
        places.extend(find(text.as_bytes(), Scope::Command));
    }
    let found = places.into_iter().filter_map(|place| text.get(place));
    found.filter(|value| is_distinctive(value)).collect()
}

/// Where the rules see a secret, in order and without overlaps. Exact values play no part.
pub fn find(bytes: &[u8], scope: Scope) -> Vec<Range<usize>> {
    if scope == Scope::SignIn {
        return merged(tokens::find_sign_in(bytes));
    }
    find_under_escapes(bytes, &|bytes| find_by_rules(bytes, scope))
}

/// Where the rules see a secret in the bytes as they are, in no order.
pub fn find_by_rules(bytes: &[u8], scope: Scope) -> Vec<Range<usize>> {
    let mut places = tokens::find(bytes, scope);
    for place in assignments::find(bytes, scope).into_iter().chain(patterns::find(bytes, scope)) {
        if scope == Scope::Command {
            places.extend(parts_outside_substitutions(bytes, place));
        } else {
            places.push(place);
        }
    }
    places
}

type Search<'a> = &'a dyn Fn(&[u8]) -> Vec<Range<usize>>;

/// Searches the text as it is, and as it reads with one layer of escapes after another undone.
pub fn find_under_escapes(bytes: &[u8], search: Search) -> Vec<Range<usize>> {
    fn descend(bytes: &[u8], search: Search, layers_left: usize) -> Vec<Range<usize>> {
        let mut places = search(bytes);
        if layers_left > 0
            && let Some(unescaped) = Unescaped::of(bytes)
        {
            let deeper = descend(&unescaped.bytes, search, layers_left - 1);
            places.extend(deeper.into_iter().map(|place| unescaped.place_in_source(place)));
        }
        places
    }
    merged(descend(bytes, search, MOST_ESCAPE_LAYERS))
}

fn merged(mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_unstable_by_key(|place| place.start);
    let mut merged: Vec<Range<usize>> = Vec::new();
    for place in places {
        match merged.last_mut() {
            Some(last) if place.start <= last.end => last.end = last.end.max(place.end),
            _ => merged.push(place),
        }
    }
    merged
}

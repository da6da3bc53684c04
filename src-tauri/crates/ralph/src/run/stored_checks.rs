//! Reads stored checks and results, of which a run of version 0.1.0 has one in place of a list.

use serde::{Deserialize, Deserializer};

use crate::check::{CheckResult, NamedCheck};

#[derive(Deserialize)]
#[serde(untagged)]
enum Stored<Item, Single> {
    List(Vec<Item>),
    One(Option<Single>),
}

#[derive(Deserialize)]
pub(super) struct StoredResults(#[serde(deserialize_with = "results")] pub Vec<CheckResult>);

impl<Item: From<Single>, Single> Stored<Item, Single> {
    fn into_list(self) -> Vec<Item> {
        match self {
            Self::List(items) => items,
            Self::One(single) => single.into_iter().map(Item::from).collect(),
        }
    }
}

pub(super) fn checks<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<NamedCheck>, D::Error> {
    Stored::<NamedCheck, String>::deserialize(json).map(Stored::into_list)
}

pub(super) fn results<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<CheckResult>, D::Error> {
    Stored::<CheckResult, CheckResult>::deserialize(json).map(Stored::into_list)
}

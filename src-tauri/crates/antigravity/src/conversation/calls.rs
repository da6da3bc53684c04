//! Counts each model call once. Its usage is stored with its step, in `gen_metadata`, and again
//! among that row's attempts; a title's only with its step; and a step can be rewound.

use std::collections::{HashMap, HashSet};

use super::fields::time;
use super::model::given;
use super::{Kind, ModelCall, Step, proto};
use crate::wire::Tokens;

/// Far past any model's context, and small enough for sums to be safe.
const MOST_TOKENS: u64 = 1 << 32;

/// A row of `gen_metadata`.
pub struct Generation {
    steps: Vec<u32>,
    call: ModelCall,
}

impl From<proto::Generation> for Generation {
    fn from(generation: proto::Generation) -> Self {
        let chat = generation.chat.unwrap_or_default();
        let call = ModelCall {
            at: time(chat.start.and_then(|start| start.at)),
            model: given(chat.model).or(given(chat.model_label)),
            ..of_usage(chat.usage)
        };
        Self { steps: generation.steps, call }
    }
}

pub fn of_usage(usage: Option<proto::Usage>) -> ModelCall {
    let proto::Usage { input, output, cache_read, thinking, response_id } =
        usage.unwrap_or_default();
    let tokens = measured(Tokens { input, cached: cache_read, output, thinking });
    ModelCall { tokens, response: given(response_id), ..ModelCall::default() }
}

/// The tokens, if they were really counted. No call that was answered is free, so all zeros are no
/// measurement.
pub fn measured(tokens: Tokens) -> Option<Tokens> {
    let most = tokens.input.max(tokens.cached).max(tokens.output).max(tokens.thinking);
    (1..MOST_TOKENS).contains(&most).then_some(tokens)
}

/// Joins the calls that steps tell of with the rows of `gen_metadata`, oldest first.
pub fn join(mut calls: Vec<ModelCall>, generations: Vec<Generation>) -> Vec<ModelCall> {
    let places = || calls.iter().enumerate();
    let by_response: HashMap<_, _> =
        places().filter_map(|(place, call)| Some((call.response.clone()?, place))).collect();
    let mut by_step: HashMap<_, _> =
        places().filter_map(|(place, call)| Some((call.step?, place))).collect();
    // Newest first: after a rewind, only the last row with a step's index is that step's.
    for Generation { steps, call: told } in generations.into_iter().rev() {
        let by_id = told.response.as_ref().and_then(|id| by_response.get(id).copied());
        let by_index = || {
            let mut places =
                steps.iter().filter_map(|&step| by_step.get(&i64::from(step)).copied());
            places.find(|&place| calls[place].response.is_none() || told.response.is_none())
        };
        match by_id.or_else(by_index) {
            Some(place) => {
                let call = &mut calls[place];
                call.step.and_then(|step| by_step.remove(&step));
                call.model = told.model.or(call.model.take());
                call.tokens = call.tokens.or(told.tokens);
                call.response = call.response.take().or(told.response);
            }
            // A row with neither tokens nor an answer is a request that was refused.
            None => calls.extend(told.tokens.is_some().then_some(told)),
        }
    }
    let mut seen = HashSet::new();
    calls.retain(|call| call.response.clone().is_none_or(|id| seen.insert(id)));
    calls.sort_by_key(|call| call.at);
    calls
}

/// Shows each call's cost on its answer or, if it said nothing, on the tool that it called.
pub fn attach(calls: &[ModelCall], steps: &mut [Step]) {
    for (call, index) in calls.iter().filter_map(|call| Some((call, call.step?))) {
        let after = steps.partition_point(|step| step.index <= index);
        let own = after.checked_sub(1).filter(|&last| steps[last].index == index);
        let step = steps.get_mut(own.unwrap_or(after));
        if let Some(step) =
            step.filter(|it| it.tokens.is_none() && (own.is_some() || it.kind == Kind::Tool))
        {
            (step.model, step.tokens) = (call.model.clone(), call.tokens);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A step's index, the response's id, and the input tokens.
    type ReportedCall = (u32, &'static str, u64);

    #[track_caller]
    fn check(steps: &[ReportedCall], generations: &[ReportedCall], expected: &[Option<u64>]) {
        let call = |&(_, id, input): &ReportedCall| {
            of_usage(Some(proto::Usage { input, response_id: id.into(), ..Default::default() }))
        };
        let steps = steps.iter().map(|told| ModelCall { step: Some(told.0.into()), ..call(told) });
        let rows =
            generations.iter().map(|told| Generation { steps: vec![told.0], call: call(told) });
        let joined = join(steps.collect(), rows.collect());
        let inputs: Vec<_> = joined.iter().map(|call| Some(call.tokens?.input)).collect();
        assert_eq!(inputs, expected);
    }

    #[test]
    fn a_call_that_is_stored_twice_counts_once() {
        check(&[(1, "", 5), (3, "", 5)], &[(1, "", 5), (3, "", 5)], &[Some(5), Some(5)]);
        check(&[(1, "a", 5), (2, "a", 5)], &[(7, "a", 5), (8, "a", 5)], &[Some(5)]);
    }

    #[test]
    fn a_call_that_is_stored_in_one_place_counts() {
        check(&[(1, "a", 5), (2, "title", 2)], &[(1, "a", 5)], &[Some(5), Some(2)]);
        check(&[(1, "", 0)], &[(1, "a", 5)], &[Some(5)]);
    }

    #[test]
    fn a_rewound_call_was_still_spent() {
        check(&[(1, "new", 7)], &[(1, "old", 5), (1, "new", 7)], &[Some(7), Some(5)]);
        check(&[(1, "", 7)], &[(1, "", 5), (1, "", 7)], &[Some(7), Some(5)]);
    }

    #[test]
    fn a_refused_call_is_free_and_an_unmeasured_one_is_unknown() {
        check(&[], &[(1, "", 0)], &[]);
        check(&[(1, "", 0), (2, "", u64::MAX)], &[], &[None, None]);
    }
}

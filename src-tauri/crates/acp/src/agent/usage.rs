//! The tokens of a turn over ACP: estimated while it runs, and exact once the reply tells them.

use agent_client_protocol::v1::schema::UsageUpdate;
use perigee_antigravity::wire::Tokens;

use super::messages::ReplyUsage;

/// A larger number is no count of tokens.
const MAX_COUNT: u64 = 1 << 48;

/// A `usage_update` gives the size of the context after a model call, which is that call's total.
/// It has no split, so what the context held before counts as cached, and the rest as input.
#[derive(Default)]
pub(super) struct TurnUsage {
    /// The latest size, which may be from an earlier turn.
    context: u64,
    /// The size before the latest model call.
    context_before_call: u64,
    earlier_calls: Tokens,
    latest_call: Option<Tokens>,
    /// Whether the next size belongs to a new model call. Some agents report one call many times.
    expects_new_call: bool,
    replied: Option<Tokens>,
}

impl TurnUsage {
    pub fn for_next_turn(&self) -> Self {
        Self { context: self.context, expects_new_call: true, ..Self::default() }
    }

    pub fn expect_new_call(&mut self) {
        self.expects_new_call = true;
    }

    /// Takes a `usage_update`. Returns whether it tells of more work.
    pub fn update(&mut self, update: &UsageUpdate) -> bool {
        let Some(used) = plausible(update.used) else { return false };
        let before = std::mem::replace(&mut self.context, used);
        if used == before || used == 0 {
            return false;
        }
        if std::mem::take(&mut self.expects_new_call) {
            self.earlier_calls = self.earlier_calls.plus(self.latest_call.unwrap_or_default());
            self.context_before_call = before;
        }
        // A context that has shrunk was compacted, and so is new to the cache.
        let cached = if used > self.context_before_call { self.context_before_call } else { 0 };
        self.latest_call = Some(Tokens { input: used - cached, cached, ..Tokens::default() });
        true
    }

    /// Takes the `usage` of the prompt's reply.
    pub fn reply(&mut self, usage: Option<&ReplyUsage>) {
        self.replied = usage.and_then(exact_tokens);
    }

    pub fn tokens(&self) -> Option<Tokens> {
        self.replied.or(self.latest_call.map(|latest| self.earlier_calls.plus(latest)))
    }
}

/// Splits a reply's usage. Its total includes the cache reads, so it is their sum and is not read.
fn exact_tokens(usage: &ReplyUsage) -> Option<Tokens> {
    let optional = |count: Option<u64>| count.and_then(plausible).unwrap_or(0);
    Some(Tokens {
        input: plausible(usage.input_tokens)? + optional(usage.cached_write_tokens),
        cached: optional(usage.cached_read_tokens),
        output: plausible(usage.output_tokens)?,
        thinking: optional(usage.thought_tokens),
    })
}

fn plausible(count: u64) -> Option<u64> {
    (count < MAX_COUNT).then_some(count)
}

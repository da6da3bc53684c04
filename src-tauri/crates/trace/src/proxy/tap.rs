//! Chooses the calls of a proxy that are recorded.

use std::sync::Arc;

use hyper::HeaderMap;

use crate::recorder::{Hook, Plain, Recorder};
use crate::{CallOverview, ChannelLabel};

/// Chooses from the start of a call whether it is recorded, and how.
type ChooseHook = dyn Fn(&CallOverview, &HeaderMap) -> Option<Box<dyn Hook>> + Send + Sync;

/// Which calls of a proxy are recorded, and where.
#[derive(Clone)]
pub struct Tap {
    pub(super) recorder: Recorder,
    pub(super) label: ChannelLabel,
    pub(super) choose: Arc<ChooseHook>,
}

impl Tap {
    /// Records the calls whose path and query pass `filter`.
    pub fn new(
        recorder: &Recorder,
        label: ChannelLabel,
        filter: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self::with_hooks(recorder, label, move |head, _| {
            filter(&head.endpoint).then(|| Box::new(Plain) as Box<dyn Hook>)
        })
    }

    /// Records the calls for which `choose`, given the request's headers, makes a hook.
    pub fn with_hooks(
        recorder: &Recorder,
        label: ChannelLabel,
        choose: impl Fn(&CallOverview, &HeaderMap) -> Option<Box<dyn Hook>> + Send + Sync + 'static,
    ) -> Self {
        Self { recorder: recorder.clone(), label, choose: Arc::new(choose) }
    }
}

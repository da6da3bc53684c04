//! Traces of model calls: recording them, the IDE's shadow extension, and the user's library.

pub(crate) mod library;
pub(crate) mod recording;
pub(crate) mod shadow;

pub use library::Traces;
pub use perigee_trace::file::{
    Destination, Export, ListedTrace, MaskKind, Masked, RefusedCall, Trace, TraceListing,
};
pub use perigee_trace::recorder::RecordingCounts;
pub use perigee_trace::recorder::note::{Gap, Recording};
pub use perigee_trace::shim::enter as enter_shim;
pub use perigee_trace::{Call, CallOverview, Overview, UnreadablePart};
pub use recording::{RecordRequest, record};
pub use shadow::{MendedShadows, Shadow, ShadowRequest, ShadowState, ShadowStatus};

//! Trace files: writing, reading, listing and sharing them. `docs/trace-format.md` has the format.

mod carried;
mod changes;
mod damage;
mod diff;
mod encoder;
mod ending;
mod entry;
mod expand;
mod export;
mod index;
mod library;
mod line;
mod live;
mod mask;
mod name;
mod naming;
mod original;
mod outline;
mod record;
mod refusals;
mod source;
mod start;
#[cfg(test)]
mod tests;
mod trace;
mod writer;

pub use export::{Destination, Export, export};
pub use library::{Library, ListedTrace, TraceListing};
pub use mask::{Details, Identity, Mask, MaskKind, Masked};
pub use refusals::RefusedCall;
pub use trace::Trace;
pub use writer::Writer;

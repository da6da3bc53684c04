//! The IDE's own extension, and the folder in which the user's extensions are registered.

mod bundled;
mod contents;
mod editor;
mod hub;
pub mod obsolete;
mod registry;

pub use bundled::{Bundled, BundledFileStamp, Fingerprint, shadowed_by};
pub use contents::{PACKAGE, SERVERS, is_server, servers_in};
pub use editor::{EDITORS, Editor, editors, running_extension, user_extensions};
pub use hub::{is_replaced_by_hub, needs_recorder};
pub use registry::{Entry, Registry};

/// The name of the extension's folder, in the app and as a shadow.
pub const FOLDER: &str = "antigravity";

/// The editor prefers a user's extension to its own only if the version is higher.
pub const SHADOW_VERSION: &str = "99.99.99";

/// At its start, the editor deletes each folder among the extensions whose name ends so.
pub const DISCARDED: &str = ".vsctmp";

//! The IDE's own extension, and the folder in which the user's extensions are registered.

//! The one API under the tray app and the command line.

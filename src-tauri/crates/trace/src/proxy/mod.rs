//! The proxies that calls pass through on their way.

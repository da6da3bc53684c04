//! `perigee` as the shadow extension's language server. It needs no `Perigee`, and so no store.

pub use perigee_trace::shim::enter as enter_shim;

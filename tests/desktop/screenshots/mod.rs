//! Tours of every view, light and dark. axe checks each stop, and its picture is left in
//! `target/tmp/screenshots`, for the docs and for looking at a change to the pages.

#[path = "../../../benches/big_trace.rs"]
mod big_trace;
mod days_of_use;
mod empty;
mod guard;
mod ide_loop;
mod live_run;
mod night;
mod project;
mod review;
mod setbacks;
mod ship;
#[path = "../../../examples/demo/showcase/mod.rs"]
mod showcase;
mod studio;

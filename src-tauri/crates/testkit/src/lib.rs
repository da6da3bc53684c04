//! Stand-ins for Antigravity, for tests, benchmarks and the demo.

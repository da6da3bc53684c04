//! What the hook answers, as a function of a reading and a clock.

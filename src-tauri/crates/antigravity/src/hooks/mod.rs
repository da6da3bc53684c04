//! Hooks, plugins and the status line: where they are set up, and what they are sent.

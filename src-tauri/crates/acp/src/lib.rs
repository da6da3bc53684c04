//! The Agent Client Protocol: the bridge for editors, and the agents that a loop drives.

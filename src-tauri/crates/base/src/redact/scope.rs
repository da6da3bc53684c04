//! How widely the rules look.

/// How much to take for a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Only the credentials of a Google sign-in, for text that must otherwise stay exact.
    SignIn,
    /// All that is likely a secret in code, settings and prose.
    Text,
    /// The same, apart from what a shell would run.
    Command,
    /// Also whatever has a telling name, for headers and addresses, which hold no code.
    Protocol,
}

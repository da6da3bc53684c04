//! Where Antigravity sends its model calls, and how it is told to send them elsewhere.

/// Replaces the Cloud Code address in `agy` and the app. Undocumented; it takes no trailing slash.
pub const URL_VARIABLE: &str = "CLOUD_CODE_URL";

/// What to tell a user who records the app, and whose shell sets that variable.
pub const PROFILE_OVERRIDES_URL: &str = "Your shell sets CLOUD_CODE_URL, and Antigravity prefers your shell's \
    profile to the address that Perigee gives it. If the profile exports it, calls will bypass the \
    recorder unless you write it as: export CLOUD_CODE_URL=\"${CLOUD_CODE_URL:-your address}\"";

/// Where `agy` and the app call when the variable is not set.
pub const DEFAULT_URL: &str = "https://daily-cloudcode-pa.googleapis.com";

/// Replaces the Gemini API's address in an `agy` that uses an API key. Google documents it.
pub const API_URL_VARIABLE: &str = "GOOGLE_GEMINI_BASE_URL";

/// Where `agy` calls with an API key when that variable is not set.
pub const DEFAULT_API_URL: &str = "https://generativelanguage.googleapis.com";

/// Cloud Code, and the Gemini API that is called with an API key.
pub const MODEL_HOSTS: [&str; 3] = [
    "daily-cloudcode-pa.googleapis.com",
    "cloudcode-pa.googleapis.com",
    "generativelanguage.googleapis.com",
];

/// The fields of a model call that hold what users, tools and the model wrote.
pub const CONVERSATION_FIELDS: [&str; 4] = ["contents", "systemInstruction", "tools", "candidates"];

/// Whether an executable of this name is one of the desktop apps, or its helper or updater.
pub fn is_app_process(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("antigravity") || name == "electron"
}

//! The variables that Antigravity needs to reach its model: proxies, certificates and sign-in.
//!
//! Users set them in a shell's profile, which a program started from the desktop has not read.

use std::env;
use std::process::Command;

use perigee_base::process::{Changes, Environment, login_environment};

use crate::cloud;

pub const API_KEY_VARIABLE: &str = "GEMINI_API_KEY";

/// Programs read each of these in either letter case.
const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

const OTHER_VARIABLES: [&str; 9] = [
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "AGY_ADC_AUTH",
    "AGY_LLM_GATEWAY_URL",
    cloud::URL_VARIABLE,
    API_KEY_VARIABLE,
    "GOOGLE_APPLICATION_CREDENTIALS",
    cloud::API_URL_VARIABLE,
];

/// As in `GOOGLE_CLOUD_PROJECT`, `GOOGLE_CLOUD_QUOTA_PROJECT` and `GOOGLE_CLOUD_LOCATION`.
const CLOUD_PREFIX: &str = "GOOGLE_CLOUD_";

/// Gives `command` the login shell's proxy, certificate and sign-in variables, except those that
/// this process has or that the command already sets or removes.
///
/// The API key is among them, so this is for Antigravity alone and never for a check.
pub async fn apply_login_variables(command: &mut Command) {
    for (name, value) in missing_login_variables().await {
        let is_decided = command.get_envs().any(|(decided, _)| decided == name);
        if let Some(value) = value
            && !is_decided
        {
            command.env(name, value);
        }
    }
}

/// Those that the login shell has and this process lacks.
pub async fn missing_login_variables() -> Changes {
    needed_from(login_environment().await, |name| env::var_os(name).is_some())
}

/// All that the login shell has. The app and the IDE lay these over their own environment when
/// they start, so a recorder in front of them must go by the same values.
pub async fn all_login_variables() -> Changes {
    needed_from(login_environment().await, |_| false)
}

fn needed_from(login: &'static Environment, is_set_here: impl Fn(&str) -> bool) -> Changes {
    let mut changes = Changes::new();
    for (name, value) in login {
        let upper_case = name.to_uppercase();
        let is_wanted = if PROXY_VARIABLES.contains(&upper_case.as_str()) {
            // The shell's `HTTPS_PROXY` would beat an `https_proxy` that was given to us.
            !is_set_here(&upper_case) && !is_set_here(&name.to_lowercase())
        } else {
            let is_needed =
                OTHER_VARIABLES.contains(&name.as_str()) || name.starts_with(CLOUD_PREFIX);
            is_needed && !is_set_here(name)
        };
        if is_wanted {
            changes.push((name, Some(value.clone())));
        }
    }
    changes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(in_shell: &[&str], set_here: &[&str]) -> Vec<&'static str> {
        let login = in_shell.iter().map(|&name| (name.to_owned(), "value".into())).collect();
        let changes = needed_from(Box::leak(Box::new(login)), |name| set_here.contains(&name));
        changes.into_iter().map(|(name, _)| name).collect()
    }

    #[test]
    fn only_what_antigravity_needs_is_taken() {
        let in_shell = ["AWS_SECRET_ACCESS_KEY", "GOOGLE_CLOUD_PROJECT", "PATH", "no_proxy"];
        assert_eq!(taken(&in_shell, &[]), ["GOOGLE_CLOUD_PROJECT", "no_proxy"]);
    }

    #[test]
    fn our_own_value_wins_and_a_proxy_of_ours_does_so_in_either_case() {
        let in_shell = ["GEMINI_API_KEY", "HTTPS_PROXY", "HTTP_PROXY", "https_proxy"];
        assert_eq!(taken(&in_shell, &["GEMINI_API_KEY", "https_proxy"]), ["HTTP_PROXY"]);
    }
}

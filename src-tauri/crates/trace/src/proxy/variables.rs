//! The variables that send a program through a proxy of ours, and the way back.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::OnceLock;

use hyper_util::client::proxy::matcher::Matcher;
use perigee_antigravity::{cloud, environment};
use perigee_base::process::Changes;
use url::Url;

use super::loopback::is_loopback;

/// Holds the address of the recorder that a process is behind.
pub const RECORDER: &str = "PERIGEE_RECORDER";

/// Holds the proxy in the settings of the editor that a recorder is started for. It counts only
/// if no proxy variable is set, as it does for the editor.
pub const EDITOR_PROXY: &str = "PERIGEE_EDITOR_PROXY";

/// See [`adopt_login_variables`].
static LOGIN_VARIABLES: OnceLock<Changes> = OnceLock::new();

/// A variable of the user's in which a value of ours stands for a time.
struct Borrowed {
    names: &'static [&'static str],
    /// Holds `OURS|THEIRS`.
    receipt: &'static str,
}

const URL: Borrowed = Borrowed { names: &[cloud::URL_VARIABLE], receipt: "PERIGEE_REPLACED_URL" };
const API_URL: Borrowed =
    Borrowed { names: &[cloud::API_URL_VARIABLE], receipt: "PERIGEE_REPLACED_API_URL" };
const PROXY: Borrowed =
    Borrowed { names: &["HTTPS_PROXY", "https_proxy"], receipt: "PERIGEE_REPLACED_PROXY" };
const ROOTS: Borrowed = Borrowed { names: &["SSL_CERT_FILE"], receipt: "PERIGEE_REPLACED_ROOTS" };

const PROXIES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
const LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// From now on this process's proxies also go by the login shell's variables that it lacks.
/// Returns those.
pub async fn adopt_login_variables() -> Changes {
    let missing = environment::missing_login_variables().await;
    LOGIN_VARIABLES.get_or_init(|| missing).clone()
}

/// The value that [`adopt_login_variables`] took from the login shell.
pub(super) fn adopted(name: &str) -> Option<OsString> {
    value_in(LOGIN_VARIABLES.get()?, name)
}

fn value_in(changes: &Changes, name: &str) -> Option<OsString> {
    changes.iter().rfind(|(changed, _)| *changed == name)?.1.clone()
}

fn own_or_adopted(name: &str) -> Option<String> {
    std::env::var_os(name).or_else(|| adopted(name))?.into_string().ok()
}

/// This process's variables, with the values in `winning` in place of its own.
pub fn overlaid(winning: &Changes) -> Variables<impl Fn(&str) -> Option<String>> {
    Variables(|name: &str| match value_in(winning, name) {
        Some(value) => value.into_string().ok(),
        None => own_or_adopted(name),
    })
}

/// A process's variables, by name.
pub struct Variables<F>(F);

impl Variables<fn(&str) -> Option<String>> {
    pub fn current() -> Self {
        Self(own_or_adopted)
    }
}

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    /// Where a recorder on `port` sends Cloud Code calls.
    pub fn upstream(&self, port: u16) -> String {
        self.address_in(&URL, port).unwrap_or_else(|| cloud::DEFAULT_URL.into())
    }

    /// Where a recorder on `port` sends the calls that are made with an API key.
    pub fn api_upstream(&self, port: u16) -> String {
        self.address_in(&API_URL, port).unwrap_or_else(|| cloud::DEFAULT_API_URL.into())
    }

    /// A user who fixes the recorder's port may have put that very port in the variable.
    fn address_in(&self, variable: &Borrowed, port: u16) -> Option<String> {
        let is_ours = |url: &String| {
            Url::parse(url).is_ok_and(|url| {
                url.port() == Some(port) && url.host_str().is_some_and(is_loopback)
            })
        };
        let mut set = self.value_of(variable).into_iter().chain(self.replaced(variable));
        set.find(|url| !url.is_empty() && !is_ours(url))
    }

    /// Whether Cloud Code's address is set by the user, and not by a recorder.
    pub fn has_users_cloud_url(&self) -> bool {
        self.value_of(&URL).is_some() && self.replaced(&URL).is_none()
    }

    /// To go with [`Self::for_reverse`]: sends the calls that are made with an API key to `url`.
    pub fn for_api_key(&self, url: &str) -> Changes {
        self.borrow(&API_URL, url.as_ref())
    }

    pub fn for_reverse(&self, url: &str) -> Changes {
        let mut changes = vec![(RECORDER, Some(url.into()))];
        changes.extend(self.borrow(&URL, url.as_ref()));
        if PROXIES.iter().any(|name| self.in_either_case(name).is_some()) {
            changes.extend(self.sparing_loopback());
        }
        changes
    }

    pub fn for_forward(&self, url: &str, bundle: &Path) -> Changes {
        let mut changes = vec![(RECORDER, Some(url.into()))];
        changes.extend(self.borrow(&PROXY, url.as_ref()));
        changes.extend(self.borrow(&ROOTS, bundle.as_os_str()));
        changes.extend(self.sparing_loopback());
        changes
    }

    /// The user's own values, for a program that will outlive the recorders that we are behind.
    pub fn for_leaving(&self) -> Changes {
        let mut changes = vec![(RECORDER, None)];
        for variable in [URL, API_URL, PROXY, ROOTS] {
            let Some(theirs) = self.replaced(&variable) else { continue };
            let theirs = (!theirs.is_empty()).then(|| OsString::from(theirs));
            changes.extend(variable.names.iter().map(|&name| (name, theirs.clone())));
            changes.push((variable.receipt, None));
        }
        changes
    }

    /// The user's proxies, read as Antigravity's own client reads them.
    pub(super) fn proxies(&self) -> Matcher {
        let [http, https, mut all] =
            PROXIES.map(|name| self.in_either_case(name).unwrap_or_default());
        if http.is_empty() && https.is_empty() && all.is_empty() {
            all = self.get(EDITOR_PROXY).unwrap_or_default();
        }
        let list = self.in_either_case("NO_PROXY").unwrap_or_default();
        let spared: Vec<_> = list.split(',').map(plain_exception).collect();
        Matcher::builder().http(http).https(https).all(all).no(spared.join(",")).build()
    }

    fn borrow(&self, variable: &Borrowed, ours: &OsStr) -> Changes {
        let theirs = self.replaced(variable).or_else(|| self.value_of(variable));
        let mut receipt = ours.to_owned();
        receipt.push(format!("|{}", theirs.unwrap_or_default()));
        let names = variable.names.iter().map(|&name| (name, Some(ours.to_owned())));
        names.chain([(variable.receipt, Some(receipt))]).collect()
    }

    /// The user's value, empty if there was none. `None` unless ours stands in its place.
    fn replaced(&self, variable: &Borrowed) -> Option<String> {
        let ours = format!("{}|", self.value_of(variable)?);
        self.get(variable.receipt)?.strip_prefix(&ours).map(str::to_owned)
    }

    fn value_of(&self, variable: &Borrowed) -> Option<String> {
        variable.names.iter().find_map(|name| self.get(name))
    }

    fn sparing_loopback(&self) -> [(&'static str, Option<OsString>); 2] {
        ["NO_PROXY", "no_proxy"].map(|name| {
            let list = match self.get(name).or_else(|| self.in_either_case("NO_PROXY")) {
                // curl knows the star only when it stands alone.
                Some(list) if list == "*" => list,
                Some(list) => format!("{list},{LOOPBACK}"),
                None => LOOPBACK.to_owned(),
            };
            (name, Some(list.into()))
        })
    }

    fn in_either_case(&self, name: &str) -> Option<String> {
        self.get(name).or_else(|| self.get(&name.to_lowercase()))
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
    }
}

/// An entry of `NO_PROXY` for the matcher, which knows neither ports nor `*.`, and takes `*` for
/// names alone.
fn plain_exception(entry: &str) -> &str {
    let host = match entry.trim().rsplit_once(':') {
        Some((host, _)) if !host.contains(':') || host.ends_with(']') => host,
        _ => entry.trim(),
    };
    match host {
        "*" => "*,0.0.0.0/0,::/0",
        _ => host.trim_matches(['*', '[', ']']),
    }
}

/// The host in a name or an address, as people type either.
pub fn host_of(typed: &str) -> Option<String> {
    let rest = typed.trim().split_once("://").map_or(typed.trim(), |(_, rest)| rest);
    Some(Url::parse(&format!("https://{rest}")).ok()?.host_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From words such as `NAME=value`. A later one wins.
    fn variables(words: &str) -> Variables<impl Fn(&str) -> Option<String>> {
        Variables(move |name: &str| {
            words
                .rsplit(' ')
                .find_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.into()))
        })
    }

    fn words(changes: Changes) -> String {
        let word = |(name, value): (_, Option<OsString>)| {
            format!("{name}={}", value.unwrap_or_default().display())
        };
        changes.into_iter().map(word).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn calls_go_on_to_the_address_already_set_unless_that_is_our_own() {
        assert_eq!(variables("").upstream(0), cloud::DEFAULT_URL);
        assert_eq!(variables("CLOUD_CODE_URL=").upstream(0), cloud::DEFAULT_URL);
        let local = variables("CLOUD_CODE_URL=http://localhost:7000/");
        assert_eq!(local.upstream(7001), "http://localhost:7000/");
        assert_eq!(local.upstream(7000), cloud::DEFAULT_URL);
        assert_eq!(
            variables("CLOUD_CODE_URL=http://a.test:7000").upstream(7000),
            "http://a.test:7000"
        );
    }

    #[test]
    fn leaving_restores_the_users_values_from_behind_any_number_of_recorders() {
        let names = [
            "CLOUD_CODE_URL",
            "GOOGLE_GEMINI_BASE_URL",
            "HTTPS_PROXY",
            "https_proxy",
            "SSL_CERT_FILE",
        ];
        for users in [None, Some("https://own.test")] {
            let mut now = names.map(|name| format!("{name}={}", users.unwrap_or(""))).join(" ");
            for port in 0..4 {
                let url = format!("http://127.0.0.1:{port}");
                let changes = match port % 2 {
                    0 => [variables(&now).for_reverse(&url), variables(&now).for_api_key(&url)]
                        .concat(),
                    _ => variables(&now).for_forward(&url, format!("{port}.pem").as_ref()),
                };
                now = format!("{now} {}", words(changes));
            }
            let after = format!("{now} {}", words(variables(&now).for_leaving()));
            for name in names {
                assert_eq!(variables(&after).get(name).as_deref(), users, "{name}");
            }
            assert_eq!(variables(&after).get(RECORDER), None);
        }
    }

    #[test]
    fn leaving_keeps_a_value_that_the_user_has_set_since() {
        let behind = words(variables("").for_reverse("http://127.0.0.1:1"));
        let now = format!("{behind} CLOUD_CODE_URL=https://own.test HTTPS_PROXY=p.test");
        assert_eq!(variables(&now).for_leaving(), [(RECORDER, None)]);
    }

    #[test]
    fn no_proxy_is_read_in_all_its_spellings_and_an_empty_variable_hides_nothing() {
        let is_proxied = |list: &str, host: &str| {
            let words = format!("HTTPS_PROXY= https_proxy=p.test:1 NO_PROXY= no_proxy={list}");
            let target = format!("https://{host}:8443").parse().unwrap();
            variables(&words).proxies().intercept(&target).is_some()
        };
        for list in ["*", "*.corp.test", ".corp.test", "a,CORP.test", "gw.corp.test:8443"] {
            assert!(!is_proxied(list, "gw.corp.test"), "{list}");
        }
        for (list, host) in [("*", "10.0.0.1"), ("fd::1", "[fd::1]"), ("[fd::1]:8443", "[fd::1]")] {
            assert!(!is_proxied(list, host), "{list}");
        }
        assert!(is_proxied("", "gw.corp.test") && is_proxied("*.corp.test", "mycorp.test"));
    }

    #[test]
    fn loopback_is_kept_from_the_users_proxy_and_the_users_list_stays() {
        let after = |before| words(variables(before).for_reverse("http://127.0.0.1:1"));
        assert!(!after("NO_PROXY=a.test").contains("NO_PROXY"));
        let both = format!("NO_PROXY=a.test,{LOOPBACK} no_proxy=a.test,{LOOPBACK}");
        assert!(after("http_proxy=p.test no_proxy=a.test").ends_with(&both));
        assert!(after("ALL_PROXY=p.test NO_PROXY=*").ends_with("NO_PROXY=* no_proxy=*"));
    }

    #[test]
    fn the_editors_proxy_counts_only_where_no_variable_names_one() {
        let proxy = |words: &str| {
            let found =
                variables(words).proxies().intercept(&"https://model.test".parse().unwrap());
            found.map(|proxy| proxy.uri().host().unwrap().to_owned())
        };
        let setting = "PERIGEE_EDITOR_PROXY=http://editor.test:1";
        assert_eq!(proxy(setting).unwrap(), "editor.test");
        assert_eq!(proxy(&format!("{setting} https_proxy=shell.test:1")).unwrap(), "shell.test");
        assert_eq!(proxy(&format!("{setting} HTTP_PROXY=shell.test:1")), None);
    }

    #[test]
    fn a_host_is_found_however_it_is_typed() {
        for typed in ["gateway.test", " Gateway.TEST:8443", "https://gateway.test/v1/"] {
            assert_eq!(host_of(typed).as_deref(), Some("gateway.test"));
        }
        assert_eq!(host_of("two words"), None);
    }
}

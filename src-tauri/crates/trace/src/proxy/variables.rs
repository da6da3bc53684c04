//! The variables that send a program through a proxy of ours, and the way back.

use std::ffi::OsString;
use std::path::Path;

use perigee_antigravity::cloud;
use perigee_base::process::Changes;
use url::Url;

use super::upstream::is_loopback;

/// Holds the address of the recorder that a process is behind.
pub const RECORDER: &str = "PERIGEE_RECORDER";
/// Holds the user's own Cloud Code address, while ours stands in its place.
const REPLACED: &str = "PERIGEE_REPLACED_URL";

const PROXIES: [&str; 3] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"];
const LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// A process's variables, by name.
pub struct Variables<F>(F);

impl Variables<fn(&str) -> Option<String>> {
    pub fn current() -> Self {
        Self(|name| std::env::var(name).ok())
    }
}

impl<F: Fn(&str) -> Option<String>> Variables<F> {
    /// Where a recorder on `port` sends Cloud Code calls. A user who fixes the port may have put
    /// that very port in the variable.
    pub fn upstream(&self, port: u16) -> String {
        let is_ours = |url: &String| {
            Url::parse(url).is_ok_and(|url| {
                url.port() == Some(port) && url.host_str().is_some_and(is_loopback)
            })
        };
        let mut set = self.get(cloud::URL_VARIABLE).into_iter().chain(self.users_url());
        set.find(|url| !is_ours(url)).unwrap_or_else(|| cloud::DEFAULT_URL.into())
    }

    pub fn for_reverse(&self, url: &str) -> Changes {
        let mut changes = vec![
            (cloud::URL_VARIABLE, Some(url.into())),
            (RECORDER, Some(url.into())),
            (REPLACED, self.users_url().map(Into::into)),
        ];
        if PROXIES.iter().any(|name| self.in_either_case(name).is_some()) {
            changes.extend(self.sparing_loopback());
        }
        changes
    }

    pub fn for_forward(&self, url: &str, bundle: &Path) -> Changes {
        let mut changes = Vec::from(
            ["HTTPS_PROXY", "https_proxy", RECORDER].map(|name| (name, Some(url.into()))),
        );
        changes.push(("SSL_CERT_FILE", Some(bundle.into())));
        changes.extend(self.sparing_loopback());
        changes
    }

    /// Undoes [`Self::for_reverse`], for a program that will outlive the recorder that we are behind.
    pub fn for_leaving(&self) -> Changes {
        let url = self.users_url().map(Into::into);
        vec![(cloud::URL_VARIABLE, url), (RECORDER, None), (REPLACED, None)]
    }

    fn users_url(&self) -> Option<String> {
        let url = self.get(cloud::URL_VARIABLE)?;
        if self.get(RECORDER).as_ref() == Some(&url) { self.get(REPLACED) } else { Some(url) }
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
    fn leaving_restores_the_users_address_from_behind_any_number_of_recorders() {
        for users in ["", "https://gateway.test"] {
            let mut now = format!("CLOUD_CODE_URL={users}");
            for recorder in ["http://127.0.0.1:1", "http://127.0.0.1:2"] {
                let changes = variables(&now).for_reverse(recorder);
                now = words(changes);
            }
            let expected = format!("CLOUD_CODE_URL={users} {RECORDER}= {REPLACED}=");
            assert_eq!(words(variables(&now).for_leaving()), expected);
        }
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
    fn a_host_is_found_however_it_is_typed() {
        for typed in ["gateway.test", " Gateway.TEST:8443", "https://gateway.test/v1/"] {
            assert_eq!(host_of(typed).as_deref(), Some("gateway.test"));
        }
        assert_eq!(host_of("two words"), None);
    }
}

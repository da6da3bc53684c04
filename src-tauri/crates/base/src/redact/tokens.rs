//! Tokens that their issuer marks with a prefix.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::bytes::run_length;
use super::scope::Scope;
use super::value_bounds::is_identifier;
use super::values::looks_random;

/// A token is judged by this much of it, which keeps the search linear.
const LOOKAHEAD: usize = 160;

/// Tokens that begin with one of `prefixes` and go on with letters, digits and `signs`.
struct Family {
    prefixes: &'static str,
    signs: &'static str,
    /// Without the prefix.
    shortest: usize,
    /// Whether names in code begin the same way, so that the rest must look random.
    is_ambiguous: bool,
}

const fn distinct(prefixes: &'static str, signs: &'static str, shortest: usize) -> Family {
    Family { prefixes, signs, shortest, is_ambiguous: false }
}

const fn ambiguous(prefixes: &'static str, signs: &'static str, shortest: usize) -> Family {
    Family { prefixes, signs, shortest, is_ambiguous: true }
}

/// Google's access tokens, API keys, refresh tokens and client secrets.
static GOOGLE: [Family; 4] = [
    distinct("ya29.", "_-.", 6),
    distinct("AIza", "_-", 16),
    distinct("1//0", "_-", 30),
    distinct("GOCSPX-", "_-", 10),
];

/// The flags by which a local server is given its tokens, as `ps` shows them.
const TOKEN_FLAGS: [&str; 4] = ["csrf_token=", "csrf_token ", "bridge_token=", "bridge_token "];

static OTHERS: &[Family] = &[
    // GitHub, GitLab, Atlassian and Sourcegraph.
    distinct("ghp_ gho_ ghu_ ghs_ ghr_", "", 20),
    distinct("github_pat_", "_", 20),
    distinct(
        "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glagent- glimt- glffct-",
        "_-.",
        10,
    ),
    ambiguous("GR1348941 ATATT3 ATCTT3 ATBB sgp_", "_-=", 20),
    // Package registries.
    distinct("npm_ rubygems_ CLOJARS_", "", 30),
    distinct("pypi-AgE dckr_pat_ dckr_oat_", "_-", 20),
    ambiguous("AKCp cmVmdGtu oy2", "", 43),
    // Model providers.
    distinct("sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-", "_-", 16),
    distinct("sk-", "", 20),
    distinct("hf_", "", 30),
    ambiguous("sk- gsk_ xai- pplx- r8_ nvapi- tvly- pcsk_ lsv2_ csk- fw_ api_org_", "_-", 24),
    ambiguous("AQ.", "_-", 40),
    // Payments and shops.
    distinct("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", "", 10),
    distinct("whsec_", "+/=", 16),
    distinct("shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_", "", 32),
    distinct("sq0atp- sq0csp- FLWSECK- FLWSECK_TEST- duffel_live_ duffel_test_", "_-", 12),
    // Clouds and hosts.
    distinct("dop_v1_ doo_v1_ dor_v1_ sbp_ nfp_", "", 32),
    distinct("sb_secret_ HRKU- fo1_ AVNS_ tskey-auth- tskey-api- tskey-client-", "_-", 16),
    distinct("pscale_tkn_ pscale_pw_ pscale_oauth_ sha256~", "_-.", 32),
    ambiguous("fm1a_ fm1r_ fm2_ ABSK", "+/=_", 80),
    ambiguous("LTAI rnd_ npg_", "", 12),
    ambiguous("dapi pul- vcp_ napi_ pnu_", "", 32),
    ambiguous("tk-us- v1.0- bedrock-api-key-", "+/=_-", 48),
    // Stores of secrets.
    ambiguous("hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct.", "_-.", 24),
    distinct("AGE-SECRET-KEY-1 ops_eyJ", "+/=", 40),
    // Chat and mail.
    distinct("xoxa- xoxb- xoxc- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", "_-", 10),
    ambiguous("SG. xkeysib- xsmtpsib-", "_-.", 40),
    ambiguous("re_", "_", 30),
    ambiguous("key- SK", "", 32),
    ambiguous("EAA", "", 90),
    // Monitoring and other tools.
    distinct("sntrys_ sntryu_ glc_ glsa_ eyJrIjoi", "+/=_", 32),
    ambiguous("NRAK- NRII- dt0c01. PMAK- figd_ CFPAT- ico- p8e-", "_-.", 24),
    ambiguous("lin_api_ ntn_ secret_ phx_ sqa_ sqp_ squ_ rdme_", "", 40),
    ambiguous("EZAK EZTK fio-u- s-s4t2ud- s-s4t2af-", "_-=", 50),
    ambiguous("sm_aat_ sm_pat_ sm_sat_", "", 16),
    // JSON web tokens are told by their dots, and access key ids by their capitals.
    ambiguous("eyJ", "_-.", 20),
    ambiguous("ZXlKaGJHY2lP ZXlKMGVYQWlP", "+/=_-", 40),
    distinct("AKIA ASIA ABIA ACCA", "", 16),
];

static SIGN_IN_SEARCHER: LazyLock<Searcher> = LazyLock::new(|| Searcher::new(&GOOGLE));
static OTHERS_SEARCHER: LazyLock<Searcher> = LazyLock::new(|| Searcher::new(OTHERS));
static FLAG_SEARCHER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(TOKEN_FLAGS).expect("a few short words"));

pub fn find(text: &[u8], scope: Scope) -> Vec<Range<usize>> {
    let mut places = OTHERS_SEARCHER.find(text, begins_word);
    if matches!(scope, Scope::Text | Scope::Command) {
        places.extend(SIGN_IN_SEARCHER.find(text, begins_word));
    } else {
        places.extend(find_sign_in(text));
    }
    places
}

/// Google's tokens, even within a word, and those of a local server.
pub fn find_sign_in(text: &[u8]) -> Vec<Range<usize>> {
    let mut places = SIGN_IN_SEARCHER.find(text, |_, _| true);
    let mut searched = 0;
    for flag in FLAG_SEARCHER.find_iter(text) {
        if flag.end() < searched {
            continue;
        }
        let start = flag.end() + run_length(&text[flag.end()..], |byte| byte == b' ');
        searched = start + run_length(&text[start..], |byte| is_identifier(byte) || byte == b'-');
        let value = &text[start..searched];
        // A word or a name in code has no digit and no dash.
        let is_opaque = value.iter().any(|byte| byte.is_ascii_digit() || *byte == b'-');
        if value.len() >= 7 && is_opaque && !value.starts_with(b"--") {
            places.push(start..searched);
        }
    }
    places
}

/// Not in the middle of a name, nor of base64, where any few letters turn up by chance.
fn begins_word(before: &[u8], prefix: &[u8]) -> bool {
    let Some(previous) = before.last() else { return true };
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let is_within_base64 = prefix.iter().all(is_base64)
        && before.iter().rev().take(40).take_while(|byte| is_base64(byte)).count() == 40;
    !previous.is_ascii_alphanumeric() && !is_within_base64
}

struct Searcher {
    prefixes: AhoCorasick,
    families: &'static [Family],
}

impl Searcher {
    fn new(families: &'static [Family]) -> Self {
        let prefixes = families.iter().flat_map(|family| family.prefixes.split(' '));
        let prefixes =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(prefixes);
        Self { prefixes: prefixes.expect("a few short words"), families }
    }

    fn find(&self, text: &[u8], may_begin: fn(&[u8], &[u8]) -> bool) -> Vec<Range<usize>> {
        let mut places: Vec<Range<usize>> = Vec::new();
        for found in self.prefixes.find_iter(text) {
            let prefix = &text[found.range()];
            let is_within_token = places.last().is_some_and(|last| found.start() < last.end);
            if is_within_token || !may_begin(&text[..found.start()], prefix) {
                continue;
            }
            let rest = &text[found.end()..];
            let near = &rest[..rest.len().min(LOOKAHEAD)];
            let matching = self.families.iter().filter(|family| family.matches(prefix, near));
            if let Some(length) = matching.map(|family| family.body(rest).len()).max() {
                places.push(found.start()..found.end() + length);
            }
        }
        places
    }
}

impl Family {
    fn matches(&self, prefix: &[u8], rest: &[u8]) -> bool {
        if !self.prefixes.split(' ').any(|own| own.as_bytes() == prefix) {
            return false;
        }
        let body = self.body(rest);
        let has_own_form = match prefix {
            b"eyJ" => body.windows(4).any(|it| it == b".eyJ") || is_signed_web_token(body),
            b"AKIA" | b"ASIA" | b"ABIA" | b"ACCA" => {
                body.len() == 16 && !body.iter().any(u8::is_ascii_lowercase)
            }
            b"SK" | b"key-" => body.len() == 32 && body.iter().all(u8::is_ascii_hexdigit),
            _ => !self.is_ambiguous || looks_random(body),
        };
        body.len() >= self.shortest && has_own_form
    }

    /// The rest of the token, without a full stop that ends the sentence.
    fn body<'a>(&self, rest: &'a [u8]) -> &'a [u8] {
        let is_in_body =
            |byte: u8| byte.is_ascii_alphanumeric() || self.signs.as_bytes().contains(&byte);
        let mut body = &rest[..run_length(rest, is_in_body)];
        while let Some(shorter) = body.strip_suffix(b".") {
            body = shorter;
        }
        body
    }
}

/// Whether what follows `eyJ` is a header that names an algorithm first, or has two more parts.
fn is_signed_web_token(body: &[u8]) -> bool {
    let dots = body.iter().filter(|byte| **byte == b'.').count();
    dots >= 2 || (body.len() == LOOKAHEAD && is_header(body))
}

/// `{"alg"`, `{"typ"` or `{"kid"` in base64.
fn is_header(body: &[u8]) -> bool {
    [b"hbGci", b"0eXAi", b"raWQi"].iter().any(|start| body.starts_with(*start))
}

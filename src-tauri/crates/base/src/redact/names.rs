//! What the name of a variable, a field, a flag or a header says about its value.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::bytes::is_among;

/// Every name that [`NameKind::of`] knows holds one of these.
const STEMS: &str = "pass pw secret token key auth cookie cred jwt bearer _pat salt sig \
    verifier sess .sid psk webhook pepper mnemonic phrase";

pub static STEM_SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).build(STEMS.split(' ')).expect("a few short words")
});

/// Words that may follow a secret's name without changing what it is, as in `SECRET_KEY_BASE`.
const SUFFIXES: &str = "b backup base confirm confirmation data dev development hex json \
    live local new old plain primary prod production raw secondary staging test val value";

/// After a secret's name, these make it the name of something else, as in `TOKEN_URL`.
const PROPERTIES: &str = "address algorithm arn at checksum count digest dir endpoint error expiry \
    file fingerprint format hash header id ids index kind label length message name path pattern \
    prefix ref regex sha size text time type uri url version";

/// Before `key` or `token`, these make it one that opens nothing.
const HARMLESS_QUALIFIERS: &str = "block bos cache cancel cancellation cls composite config \
    continuation decoded end eos foreign gpg group hash host idempotency index lookup map mask max meta next \
    object pad page partition prev previous primary pub public publishable query range routing row \
    s sep shard sort start stop storage sync unique unk";

const CREDENTIAL_ENDINGS: &str = "apikey accesskey accountkey appkey authkey clientkey \
    encryptionkey licensekey masterkey presharedkey privatekey secretkey servicekey signingkey \
    subscriptionkey accesstoken apitoken authtoken bearertoken bottoken bridgetoken csrftoken \
    privatetoken refreshtoken securitytoken sessiontoken xsrftoken clientsecret codeverifier";

const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode secret mnemonic adminpass \
    recoveryphrase secretphrase seedphrase \
    dbpass dbpwd ftppass keypass mailpass masterauth mysqlpass mysqlpwd redispass requirepass \
    rootpass smtppass sshpass storepass userpass";

const TOKEN_ENDINGS: &str = "token jwt jwtassertion authorizationcode phpsessid connectsid";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    /// Issued by a service, and never anything else: `api_key`, `accessToken`.
    Credential,
    /// Chosen by a person, so it can be short or a word: `password`, `secret`.
    Password,
    /// `pass` or `pwd`, which also name a test's result and a folder.
    PasswordAbbreviation,
    Authorization,
    Cookie,
    /// A credential, or what a parser reads.
    Token,
    /// A secret only if its value looks like one: `STRIPE_KEY`, `auth`, `TOKEN_GITHUB`.
    Key,
}

impl NameKind {
    pub fn of(name: &str) -> Option<Self> {
        // Most names end here, before anything is allocated.
        STEM_SEARCHER.find(name)?;
        let mut words = words_of(name);
        while words.len() > 1 && words.last().is_some_and(|it| is_among(it.as_bytes(), SUFFIXES)) {
            words.pop();
        }
        if let Some(kind) = Self::by_ending(&words) {
            return Some(kind);
        }
        let (last, earlier) = words.split_last()?;
        let has_secret_word = (1..=earlier.len())
            .any(|count| Self::by_ending(&words[..count]).is_some_and(|kind| kind.is_telling()));
        (has_secret_word && !is_among(last.as_bytes(), PROPERTIES)).then_some(Self::Key)
    }

    /// Whether the name alone marks a secret, where no code is to be expected.
    pub fn is_telling(self) -> bool {
        !matches!(self, Self::Key | Self::PasswordAbbreviation)
    }

    fn by_ending(words: &[String]) -> Option<Self> {
        let (last, earlier) = words.split_last()?;
        let qualifier = earlier.last().map_or("", String::as_str);
        let joined = words[words.len().saturating_sub(3)..].concat();
        let ends_with_any = |endings: &str| endings.split(' ').any(|it| joined.ends_with(it));
        if ends_with_any(CREDENTIAL_ENDINGS) || (qualifier, last.as_str()) == ("id", "token") {
            return Some(Self::Credential);
        }
        if ends_with_any(PASSWORD_ENDINGS) {
            return Some(Self::Password);
        }
        match last.as_str() {
            "pass" | "pwd" | "pw" => Some(Self::PasswordAbbreviation),
            "authorization" => Some(Self::Authorization),
            "cookie" => Some(Self::Cookie),
            _ if is_among(qualifier.as_bytes(), HARMLESS_QUALIFIERS) => None,
            "bearer" | "psk" => Some(Self::Token),
            _ if ends_with_any(TOKEN_ENDINGS) => Some(Self::Token),
            "key" | "keys" | "auth" | "credential" | "credentials" | "creds" | "pat" | "salt"
            | "pepper" | "secrets" | "passwords" | "tokens" | "signing" | "webhook" => {
                Some(Self::Key)
            }
            // Written as one word, as `OPENAIKEY`. A shorter one is a monkey or a hotkey.
            other => {
                let qualifier = other.strip_suffix("key")?.as_bytes();
                (qualifier.len() > 4 && !is_among(qualifier, HARMLESS_QUALIFIERS))
                    .then_some(Self::Key)
            }
        }
    }
}

/// The words of a name in lower case, without its digits: `xApiKey2` has `x`, `api` and `key`.
pub fn words_of(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let bytes = name.as_bytes();
    for (position, byte) in bytes.iter().enumerate() {
        if !byte.is_ascii_alphabetic() {
            continue;
        }
        let previous = bytes[..position].last().copied().unwrap_or_default();
        let next_is_lower = bytes.get(position + 1).is_some_and(u8::is_ascii_lowercase);
        let begins_hump =
            byte.is_ascii_uppercase() && (previous.is_ascii_lowercase() || next_is_lower);
        let letter = char::from(byte.to_ascii_lowercase());
        match words.last_mut() {
            Some(word) if previous.is_ascii_alphabetic() && !begins_hump => word.push(letter),
            _ => words.push(letter.to_string()),
        }
    }
    words
}

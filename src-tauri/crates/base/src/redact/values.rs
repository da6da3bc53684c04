//! Tells a secret from the other things that stand under a secret's name: a variable, a type, a
//! placeholder, a path or a sentence.

use super::bytes::{contains, is_among, run_length};
use super::expansions::has_expansion;
use super::mask::MASK;
use super::names::NameKind;

/// What stands for a value that is missing, or says something about one.
const NON_VALUES: &str = "disabled empty enabled false hidden include masked nil no none null \
    off omit on optional redacted required same-origin string true undefined unset yes";

/// Without quotes, these are types, keywords, or the next word of a sentence.
const CODE_AND_PROSE: &str = "a and any are argument array async await bool boolean buffer bytes \
    can cannot char default denied error expected expired fail failed field flag for from function \
    if in incorrect input instead int integer invalid is lambda may mismatch missing must new not \
    number object of ok option or passed provided requires self skipped str text that the this to \
    unknown used value varchar void was when will with wrong";

/// How a value is written after its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Where no code can stand: `NAME=x`, `--name x`, a header, a connection string.
    Setting,
    /// A parameter of a URL.
    Query,
    /// A string in code or data, or the text of an element.
    Quoted,
    /// Without quotes, as a file of settings has it: `name: x` alone on its line.
    BareSetting,
    /// Without quotes, where it may well be code.
    Bare,
    /// Merely next to the name: after a space, or as the next argument.
    Nearby,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Punctuation, a small number, a path or a sentence.
    Harmless,
    Number,
    /// Letters, perhaps joined by dashes, dots or spaces.
    Word,
    /// Letters with digits or signs, as people choose passwords.
    Mixed,
    Random,
}

pub fn is_secret(name: &[u8], kind: NameKind, syntax: Syntax, value: &[u8]) -> bool {
    use NameKind::*;
    use Shape::*;
    let is_working_folder = name == b"PWD" && value.starts_with(b"/");
    if is_working_folder || is_placeholder(value) || repeats_name(name, value) {
        return false;
    }
    if syntax != Syntax::Quoted && is_among(value, CODE_AND_PROSE) {
        return false;
    }
    let shape = shape(value);
    let is_strong = |length| shape == Random || (value.len() >= length && is_like_password(value));
    let is_in_prose_or_regex = |byte: &u8| b" [".contains(byte);
    let is_three_digits = value.len() == 3 && value.iter().all(u8::is_ascii_digit);
    match (kind, syntax) {
        (Password, Syntax::Setting | Syntax::Quoted) if is_three_digits => true,
        (Password, Syntax::Setting | Syntax::Quoted) if is_passphrase(name, value) => true,
        _ if shape == Harmless => false,
        (Password, Syntax::Nearby) => is_strong(6) && !is_name_or_file(value),
        (Credential, Syntax::Nearby) => is_strong(10) && !is_name_or_file(value),
        (Key | Cookie | PasswordAbbreviation, Syntax::Nearby) => false,
        (_, Syntax::Nearby) => shape == Random && value.len() >= 16 && !is_name_or_file(value),

        (Key, Syntax::Quoted | Syntax::BareSetting) if name.len() > 5 && is_unbroken(value) => {
            shape == Random
        }
        (Key, Syntax::Setting) => is_strong(8) || value.len() >= 12,
        (Key | Cookie, _) => {
            shape == Random && value.len() >= 16 && !value.iter().any(is_in_prose_or_regex)
        }

        (Password | PasswordAbbreviation, Syntax::Query) => true,
        // Tests of links compare short made-up tokens.
        (_, Syntax::Query) => value.len() >= 12 || is_strong(8),

        // `PASS=1024` counts tests.
        (PasswordAbbreviation, Syntax::Setting | Syntax::Quoted) => {
            shape != Number || !name.eq_ignore_ascii_case(b"pass")
        }
        (PasswordAbbreviation, _) => is_strong(6),

        (_, Syntax::Setting) | (Password | Credential, Syntax::Quoted) => true,
        (Token | Authorization, _) => is_strong(8),
        (Password | Credential, _) => match shape {
            Word => syntax == Syntax::BareSetting && value.len() >= 4 && !is_secrets_name(value),
            Number => syntax == Syntax::BareSetting,
            Mixed if syntax == Syntax::BareSetting => {
                value.len() >= 5 && !is_type_or_constant(value)
            }
            Mixed => value.len() >= 5 && !is_numbered_variable(value),
            Random | Harmless => true,
        },
    }
}

/// Whether a sentence stands under a name that calls for one, and is no label or message.
fn is_passphrase(name: &[u8], value: &[u8]) -> bool {
    let mut words = value.split(|byte| !byte.is_ascii_alphabetic());
    contains(name, "phrase")
        && value.contains(&b' ')
        && value.iter().any(u8::is_ascii_alphabetic)
        && !contains(value, "phrase")
        && !value.iter().any(|byte| b";|&".contains(byte))
        && !words.any(|word| is_among(word, "field invalid must required too"))
}

/// A reference to a value, or a stand-in for one.
pub fn is_placeholder(value: &[u8]) -> bool {
    let is_filler = |byte: &u8| b"xX*.-_#".contains(byte);
    match value {
        [] | [b'{', b'{', ..] | [b'#' | b'$', b'{', ..] | [b'<', .., b'>'] => true,
        [b'%', .., b'%']
        | [b'%', b'(' | b'{', ..]
        | [b'%', b's' | b'd' | b'v', b':' | b' ', ..]
        | [b'%', _] => true,
        [b'{', inner @ .., b'}'] => !is_like_password(inner) || inner.contains(&b'.'),
        [b'$', b'(', ..] => has_expansion(value) || contains(value, MASK),
        [b'$', variable @ ..] if is_variable(variable) => true,
        _ => {
            (value.len() >= 3 && value.iter().all(is_filler))
                || is_among(value, NON_VALUES)
                || contains(value, MASK)
                || has_expansion(value)
                || ["env.", "env(", "your_", "your-", "your "]
                    .iter()
                    .any(|part| contains(value, part))
        }
    }
}

/// What follows a `$`. A password can begin with one too, but has digits among small letters.
fn is_variable(text: &[u8]) -> bool {
    let name = &text[..run_length(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_')];
    if name.is_empty() {
        // As in `$$NAME` and `$@`.
        return text.strip_prefix(b"$").map_or(!has_letter_and_digit(text), |rest| {
            rest.starts_with(b"$") || is_variable(rest)
        });
    }
    let stem_length = name.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1);
    let stem = &name[..stem_length];
    !stem.iter().any(u8::is_ascii_digit) || !stem.iter().any(u8::is_ascii_lowercase)
}

/// As in `API_KEY = "api-key"` or `password=password`.
fn repeats_name(name: &[u8], value: &[u8]) -> bool {
    let letters = |bytes: &[u8]| -> Vec<u8> {
        bytes.iter().filter(|it| it.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect()
    };
    value.len() <= 2 * name.len() && letters(name) == letters(value)
}

/// Whether a word is rather the name of a secret, or of its type, than a secret.
pub fn names_a_secret(word: &[u8]) -> bool {
    let parts = ["pass", "pw", "secret", "token", "key", "cred", "auth", "string"];
    // YAML files for development have such values, and no language has dashes in its names.
    !word.contains(&b'-') && parts.iter().any(|part| contains(word, part))
}

/// As `hashedPassword` or `SecretStr`, but not `mysecret`, which is how people fill in a setting.
fn is_secrets_name(word: &[u8]) -> bool {
    is_among(word, "password passwd")
        || (names_a_secret(word) && !word.iter().all(u8::is_ascii_lowercase))
}

/// As in `getenv("DB2_PASSWORD")`, `read("key1.txt")` or the next line's `oauth2:`.
fn is_name_or_file(value: &[u8]) -> bool {
    let is_joined = value.iter().any(|byte| b"_/.: ".contains(byte));
    let word = value.strip_suffix(b".").unwrap_or(value);
    is_numbered_variable(value) || (is_joined && !is_unbroken(word) && !has_random_part(value))
}

fn has_random_part(value: &[u8]) -> bool {
    value.split(|byte| !byte.is_ascii_alphanumeric()).any(looks_random)
}

/// As `password2`, `Uint8Array` or `0x17`.
fn is_numbered_variable(value: &[u8]) -> bool {
    let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
    let ends_with_digit = value.last().is_some_and(u8::is_ascii_digit);
    is_type_or_constant(value)
        || (is_name(value) && digits == 1 && ends_with_digit && names_a_secret(value))
}

fn is_type_or_constant(value: &[u8]) -> bool {
    let is_type = ["int8", "int16", "int32", "int64", "bytes32", "base64", "utf8"]
        .iter()
        .any(|part| contains(value, part));
    is_name(value) && (is_type || value.starts_with(b"__") || value.starts_with(b"0x"))
}

fn is_name(value: &[u8]) -> bool {
    value.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

pub fn shape(value: &[u8]) -> Shape {
    if value.iter().all(u8::is_ascii_digit) {
        return if value.len() >= 4 { Shape::Number } else { Shape::Harmless };
    }
    let has_content = String::from_utf8_lossy(value).contains(char::is_alphanumeric);
    if !has_content || is_path_or_url(value) || is_sentence(value) {
        Shape::Harmless
    } else if looks_random(value) {
        Shape::Random
    } else if is_like_password(value) {
        Shape::Mixed
    } else {
        Shape::Word
    }
}

fn is_path_or_url(value: &[u8]) -> bool {
    match value {
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] | [_, b':', b'\\' | b'/', ..] => true,
        [b'/', rest @ ..] => {
            let folder = run_length(rest, |byte| byte.is_ascii_lowercase());
            rest.starts_with(b"Users/") || matches!(rest.get(folder), None | Some(b'/' | b'.'))
        }
        _ => value[run_length(value, |byte| byte.is_ascii_lowercase())..].starts_with(b"://"),
    }
}

/// A label or a message such as "Password is too short", or several shell commands.
fn is_sentence(value: &[u8]) -> bool {
    if !value.contains(&b' ') {
        return false;
    }
    let words = || value.split(|byte| *byte == b' ');
    let is_about_secrets = words().any(|word| !is_like_password(word) && names_a_secret(word));
    // "my secret password" is one, and "Confirm password" or "invalid password" is not.
    let is_label = value[0].is_ascii_uppercase()
        || value.starts_with(b"password")
        || words().any(|word| is_among(word, CODE_AND_PROSE));
    matches!(value, [b'A'..=b'Z', b'a'..=b'z' | b' ', .., b'.' | b':' | b'?'])
        || value.iter().any(|byte| b";|&".contains(byte))
        || (is_about_secrets && is_label)
        || words().any(|word| is_among(word, "be must not required"))
}

fn is_unbroken(value: &[u8]) -> bool {
    value.iter().all(u8::is_ascii_alphanumeric)
}

pub fn has_letter_and_digit(value: &[u8]) -> bool {
    value.iter().any(u8::is_ascii_alphabetic) && value.iter().any(u8::is_ascii_digit)
}

fn is_like_password(value: &[u8]) -> bool {
    let has_sign = value.iter().any(|byte| b"!@#$%^&*+=~".contains(byte));
    has_letter_and_digit(value) || (has_sign && value.iter().any(u8::is_ascii_alphanumeric))
}

/// Whether a machine seems to have drawn it: it does not read as words, a version or a date.
pub fn looks_random(value: &[u8]) -> bool {
    let count = |is_counted: fn(&u8) -> bool| value.iter().filter(|it| is_counted(it)).count();
    let digits = count(u8::is_ascii_digit);
    let capitals = count(u8::is_ascii_uppercase);
    let letters = count(u8::is_ascii_alphabetic);
    let pieces = value.split(|byte| !byte.is_ascii_alphanumeric());
    let longest_piece = pieces.map(<[u8]>::len).max().unwrap_or_default();
    let changes = value.windows(2).filter(|pair| is_change_of_class(pair[0], pair[1])).count();

    let changes_often = value.len() >= 10 && digits >= 2 && changes * 4 >= digits + letters;
    let is_long_with_digits = value.len() >= 16 && longest_piece >= 12 && digits >= 3;
    let has_even_case = longest_piece >= 16 && (3..=7).contains(&(capitals * 10 / letters.max(1)));
    letters > 0 && (changes_often || is_long_with_digits || has_even_case)
}

fn is_change_of_class(first: u8, second: u8) -> bool {
    (first.is_ascii_lowercase() && second.is_ascii_uppercase())
        || (first.is_ascii_alphabetic() && second.is_ascii_digit())
        || (first.is_ascii_digit() && second.is_ascii_alphabetic())
}

/// Whether a secret is so unlike a word or a number that it can be masked wherever it occurs.
pub fn is_distinctive(secret: &str) -> bool {
    let bytes = secret.as_bytes();
    let is_mixed = bytes.len() >= 7 && has_letter_and_digit(bytes);
    (is_mixed || looks_random(bytes)) && !secret.contains(char::is_whitespace)
}

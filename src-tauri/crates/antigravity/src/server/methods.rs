//! The calls and fields that need more than decoding.

use perigee_base::redact::NameKind;
use prost::encoding::uint32;

use super::wire::{self, Raw};

/// Every call to the server carries the value of its `--csrf_token` in this header.
pub const CSRF_HEADER: &str = "x-codeium-csrf-token";

/// How Google's OAuth access tokens begin.
pub const TOKEN_PREFIX: &str = "ya29.";

/// Parts of the names of methods whose values are credentials under no telling name.
const OPAQUE: [&str; 2] = ["SecretValue", "UnifiedStateSync"];

/// How the names of the protocol's tokens that open nothing end, without case or separators.
const HARMLESS_TOKENS: [&str; 3] = ["modetoken", "workdonetoken", "partialresulttoken"];

const LSP_PORT: u32 = 2;
const CSRF_TOKEN: u32 = 4;

fn method(path: &str) -> &str {
    path.split('?').next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}

/// The extension sends one every second.
pub fn is_heartbeat(path: &str) -> bool {
    method(path) == "Heartbeat"
}

/// Whether the bodies of this call must never be recorded.
pub fn is_opaque(path: &str) -> bool {
    OPAQUE.iter().any(|part| method(path).contains(part))
}

/// Whether the request of this call is a [`Started`].
pub fn is_started(path: &str) -> bool {
    method(path) == "LanguageServerStarted"
}

/// Whether a field, a flag or a key of this name holds a credential.
pub fn is_secret(name: &str) -> bool {
    NameKind::of(name).is_some_and(NameKind::is_telling) && !is_harmless_token(name)
}

fn is_harmless_token(name: &str) -> bool {
    let name = name.replace(['_', '-'], "").to_ascii_lowercase();
    HARMLESS_TOKENS.iter().any(|ending| name.ends_with(ending))
}

/// The message with which the server tells the extension its ports.
pub struct Started<'a>(&'a [u8]);

impl<'a> Started<'a> {
    pub fn read(message: &'a [u8]) -> Option<Self> {
        wire::is_message(message).then_some(Self(message))
    }

    pub fn lsp_port(&self) -> Option<u16> {
        let Raw::Varint(port) = self.last(LSP_PORT)? else { return None };
        port.try_into().ok().filter(|port| *port != 0)
    }

    pub fn csrf_token(&self) -> Option<&'a str> {
        let Raw::Bytes(token) = self.last(CSRF_TOKEN)? else { return None };
        str::from_utf8(token).ok()
    }

    /// Every other field stays byte for byte, known or not.
    pub fn with_lsp_port(&self, port: u16) -> Vec<u8> {
        let mut message = Vec::new();
        for field in wire::walk(self.0) {
            match field.number {
                LSP_PORT => uint32::encode(LSP_PORT, &port.into(), &mut message),
                _ => message.extend(field.whole),
            }
        }
        message
    }

    fn last(&self, number: u32) -> Option<Raw<'a>> {
        Some(wire::walk(self.0).filter(|field| field.number == number).last()?.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_lsp_port_changes() {
        let started = Started::read(b"\x08\x01\x10\x02\x22\x01t\x9d\x06wxyz").unwrap();
        assert_eq!((started.lsp_port(), started.csrf_token()), (Some(2), Some("t")));
        assert_eq!(started.with_lsp_port(300), b"\x08\x01\x10\xac\x02\x22\x01t\x9d\x06wxyz");
        assert_eq!(Started::read(b"\x08\x01").unwrap().lsp_port(), None);
        assert!(Started::read(br#"{"lspPort":2}"#).is_none());
    }

    #[test]
    fn secrets_are_told_in_any_spelling() {
        for name in ["api_key", "csrfToken", "GITHUB_TOKEN", "X-Api-Key", "secret_access_key"] {
            assert!(is_secret(name), "{name}");
        }
        for name in
            ["key", "next_page_token", "token_type", "max_tokens", "workDoneToken", "secret_id"]
        {
            assert!(!is_secret(name), "{name}");
        }
    }
}

//! The certificates that the traced program would trust by itself.

use std::env;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls_native_certs::load_certs_from_paths;

use super::variables::adopted;

/// Debian and Arch, Fedora, openSUSE, macOS and Alpine.
const SYSTEM_BUNDLES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

/// The system's roots, and those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
pub fn load() -> Vec<CertificateDer<'static>> {
    let found = rustls_native_certs::load_native_certs();
    for error in &found.errors {
        tracing::warn!(%error, "could not read a root certificate");
    }
    let mut roots = found.certs;
    // The library takes either variable in place of the system's roots, which Go does not.
    if ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var_os(name).is_some()) {
        let bundle = SYSTEM_BUNDLES.iter().map(Path::new).find(|bundle| bundle.is_file());
        roots.extend(load_certs_from_paths(bundle, None).certs);
    }
    // The library sees only this process's own variables.
    if let Some(file) = adopted("SSL_CERT_FILE") {
        roots.extend(load_certs_from_paths(Some(file.as_ref()), None).certs);
    }
    for folder in adopted("SSL_CERT_DIR").iter().flat_map(env::split_paths) {
        roots.extend(load_certs_from_paths(None, Some(&folder)).certs);
    }
    roots.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
    roots.dedup();
    roots
}

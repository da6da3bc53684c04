//! The certificate authority of one run. It signs a single certificate, and its key is then gone.

use std::io::{self, Write};
use std::net::IpAddr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use perigee_base::tls::cryptography;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose,
    GeneralSubtree, IsCa, KeyPair, KeyUsagePurpose, NameConstraints,
};
use rustls::ServerConfig;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tempfile::{NamedTempFile, TempPath};
use tokio_rustls::TlsAcceptor;

use super::failure::Failure;
use super::roots;

/// The authority's certificate, and a server that it vouches for as each of `hosts`.
pub fn create(hosts: &[String]) -> Result<(CertificateDer<'static>, TlsAcceptor), Failure> {
    let mut authority = template("Perigee, for one run", &[])?;
    authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let names = hosts.iter().filter(|host| host.parse::<IpAddr>().is_err());
    authority.name_constraints = Some(NameConstraints {
        permitted_subtrees: names.cloned().map(GeneralSubtree::DnsName).collect(),
        excluded_subtrees: Vec::new(),
    });
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut server = template("Perigee recorder", hosts)?;
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    server.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    let chain = vec![server.signed_by(&key, &authority)?.der().clone()];
    let mut config = ServerConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok((authority.der().clone(), Arc::new(config).into()))
}

fn template(name: &str, hosts: &[String]) -> Result<CertificateParams, Failure> {
    let in_days = |days: i64| -> Result<_, Failure> {
        let day =
            TimeZone::UTC.to_datetime(Timestamp::now() + SignedDuration::from_hours(24 * days));
        Ok(rcgen::date_time_ymd(day.year().into(), day.month().try_into()?, day.day().try_into()?))
    };
    let mut template = CertificateParams::new(hosts)?;
    template.distinguished_name.push(DnType::CommonName, name);
    // macOS turns down a server's certificate that lasts much longer.
    (template.not_before, template.not_after) = (in_days(-1)?, in_days(365)?);
    Ok(template)
}

/// A file for `SSL_CERT_FILE`. The variable replaces the usual roots, so they are in it too.
pub fn bundle(authority: &CertificateDer) -> io::Result<TempPath> {
    let mut text = Vec::new();
    for certificate in roots::load().iter().chain([authority]) {
        writeln!(text, "-----BEGIN CERTIFICATE-----")?;
        for line in certificate.chunks(48) {
            writeln!(text, "{}", BASE64_STANDARD.encode(line))?;
        }
        writeln!(text, "-----END CERTIFICATE-----")?;
    }
    let mut file = NamedTempFile::with_suffix("-perigee-roots.pem")?;
    file.write_all(&text)?;
    Ok(file.into_temp_path())
}

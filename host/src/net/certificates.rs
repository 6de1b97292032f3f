//! A certificate authority that one confined program trusts, and nothing else does. Its key never leaves memory.

use std::sync::Arc;

use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer};
use rcgen::{KeyPair, KeyUsagePurpose};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use crate::Error;

pub(crate) struct Authority {
    issuer: Issuer<'static, KeyPair>,
    /// Its own certificate, as PEM.
    pub certificate: String,
}

impl Authority {
    pub fn new() -> Result<Self, Error> {
        Self::generate().map_err(|error| Error::io("make a certificate")(std::io::Error::other(error)))
    }

    fn generate() -> Result<Self, rcgen::Error> {
        let (mut params, key) = (CertificateParams::default(), KeyPair::generate()?);
        params.distinguished_name.push(DnType::CommonName, "wasm-skill");
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let certificate = params.self_signed(&key)?.pem();
        Ok(Self { issuer: Issuer::new(params, key), certificate })
    }

    /// The settings with which to answer as `host`, a name or an address.
    pub(super) fn server_for(&self, host: &str) -> std::io::Result<Arc<ServerConfig>> {
        let issue = || {
            let (mut params, key) = (CertificateParams::new([host.to_owned()])?, KeyPair::generate()?);
            params.distinguished_name.push(DnType::CommonName, "a host behind wasm-skill");
            params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            params.use_authority_key_identifier_extension = true;
            Ok::<_, rcgen::Error>((params.signed_by(&key, &self.issuer)?, key))
        };
        let (certificate, key) = issue().map_err(std::io::Error::other)?;
        let key = PrivatePkcs8KeyDer::from(key.serialize_der());
        let builder = ServerConfig::builder_with_provider(crate::tls::provider().into());
        let builder = builder.with_safe_default_protocol_versions().map_err(std::io::Error::other)?;
        let config = builder.with_no_client_auth().with_single_cert(vec![certificate.into()], key.into());
        config.map(Arc::new).map_err(std::io::Error::other)
    }
}

//! The starting point of every HTTP client in this crate.

/// A client builder with TLS ready for use.
pub(crate) fn client_builder() -> reqwest::ClientBuilder {
    // This fails only if the embedding application has chosen a provider already, and then its choice stands.
    let _ = provider().install_default();
    reqwest::Client::builder().user_agent(concat!("wasm-skill/", env!("CARGO_PKG_VERSION")))
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc")]
pub(crate) fn provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Whether `url` is on this machine, where no proxy could reach it.
#[cfg(any(feature = "agent", feature = "mcp"))]
pub(crate) fn is_loopback(url: &url::Url) -> bool {
    match url.host() {
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(url::Host::Domain("localhost")),
    }
}

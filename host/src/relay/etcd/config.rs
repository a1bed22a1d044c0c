//! A node's settings, and why it cannot join a cluster.

use std::net::{IpAddr, SocketAddr};
use std::{fmt, io};

use tickwire::net::{MAX_NODE_ADDRESS_BYTES, PublicKey};
use tickwire::time::Duration;
use ureq::http::Uri;

/// The settings of [`Server::join_cluster`](crate::relay::Server::join_cluster). `Debug` hides the credentials.
#[derive(Clone)]
#[non_exhaustive]
pub struct ClusterConfig {
    /// etcd's members, each as `http://HOST:PORT` or `https://HOST:PORT`.
    pub endpoints: Vec<String>,
    /// What all of the cluster's keys in etcd begin with. Default `/tickwire/`.
    pub prefix: String,
    /// For `https`, the certificates of the authorities that vouch for etcd, in PEM.
    pub ca_pem: Option<String>,
    /// This node's certificates and its private key, in PEM, if etcd asks for them.
    pub identity_pem: Option<(String, String)>,
    /// A user of etcd and its password. They are sent only over `https` or to loopback.
    pub login: Option<(String, String)>,
    /// Where clients reach this node's UDP port. Default: the address that it is bound to.
    pub advertise_udp: Option<SocketAddr>,
    /// The same for its TCP port, as `HOST:PORT`. The host may be a name, such as that of a proxy for `wss://`.
    pub advertise_tcp: Option<String>,
    /// The longest that a stop waits for the rooms to be handed over. Default 25 s.
    pub drain_timeout: Duration,
}

impl ClusterConfig {
    /// The defaults for these members of etcd.
    pub fn new(endpoints: Vec<String>) -> Self {
        Self {
            endpoints,
            prefix: "/tickwire/".into(),
            ca_pem: None,
            identity_pem: None,
            login: None,
            advertise_udp: None,
            advertise_tcp: None,
            drain_timeout: Duration::from_secs(25),
        }
    }

    pub(super) fn endpoints(&self) -> Result<Vec<Endpoint>, ClusterError> {
        let endpoints = self
            .endpoints
            .iter()
            .map(|text| Endpoint::parse(text).ok_or_else(|| ClusterError::Endpoint(text.clone())));
        let endpoints = endpoints.collect::<Result<Vec<_>, _>>()?;
        let has_tls = self.ca_pem.is_some() || self.identity_pem.is_some();
        if endpoints.is_empty() {
            Err(ClusterError::Endpoint(String::new()))
        } else if endpoints.iter().any(|it| it.is_tls != has_tls) || (has_tls && self.ca_pem.is_none()) {
            Err(ClusterError::Scheme)
        } else if self.login.is_some() && endpoints.iter().any(|it| !it.is_tls && !it.is_loopback) {
            Err(ClusterError::PasswordInTheClear)
        } else {
            Ok(endpoints)
        }
    }

    /// The addresses to tell clients, for the ports that are `bound`.
    pub(super) fn advertised(
        &self,
        bound: [Option<SocketAddr>; 2],
    ) -> Result<[Option<String>; 2], ClusterError> {
        let given = [self.advertise_udp.map(|it| it.to_string()), self.advertise_tcp.clone()];
        let [udp, tcp] = [0, 1].map(|kind| {
            let Some(bound) = bound[kind] else { return Ok(None) };
            let address = given[kind].clone().unwrap_or(bound.to_string());
            let is_wildcard = address.parse::<SocketAddr>().is_ok_and(|it| it.ip().is_unspecified());
            let is_valid = format!("tcp://{address}").parse::<crate::stream::Address>().is_ok()
                && !address.ends_with('/');
            match is_valid && !is_wildcard && address.len() <= MAX_NODE_ADDRESS_BYTES {
                true => Ok(Some(address)),
                false => Err(ClusterError::Advertise(address)),
            }
        });
        Some([udp?, tcp?]).filter(|both| both.iter().any(Option::is_some)).ok_or(ClusterError::NoPort)
    }
}

impl fmt::Debug for ClusterConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClusterConfig")
            .field("endpoints", &self.endpoints)
            .field("prefix", &self.prefix)
            .finish_non_exhaustive()
    }
}

pub(super) struct Endpoint {
    /// With no `/` at its end.
    pub url: String,
    pub is_tls: bool,
    pub is_loopback: bool,
}

impl Endpoint {
    fn parse(text: &str) -> Option<Self> {
        let uri: Uri = text.trim().parse().ok()?;
        let (scheme, authority) =
            (uri.scheme_str().filter(|it| ["http", "https"].contains(it))?, uri.authority()?);
        let host = authority.host().trim_matches(['[', ']']);
        let is_plain =
            authority.port().is_some() && !authority.as_str().contains('@') && uri.path_and_query()? == "/";
        is_plain.then(|| Self {
            url: format!("{scheme}://{authority}"),
            is_tls: scheme == "https",
            is_loopback: host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()),
        })
    }
}

/// Why a server cannot join a cluster.
#[derive(Debug)]
#[non_exhaustive]
pub enum ClusterError {
    /// This one of `endpoints` is not a scheme, a host and a port, or there is none.
    Endpoint(String),
    /// The endpoints are not all `https` with a `ca_pem`, or all `http` with no certificates.
    Scheme,
    /// `login` would cross a network without TLS.
    PasswordInTheClear,
    /// `ca_pem` or `identity_pem` cannot be used, for this reason.
    Certificate(String),
    /// No client could reach this address.
    Advertise(String),
    /// The server listens on neither UDP nor TCP, or has joined a cluster already.
    NoPort,
    /// The hub has no [private key](crate::relay::HubConfig::private_key), and etcd is not on loopback or holds none.
    NoKey,
    /// The hub's private key is not the other nodes', whose public half is this.
    OtherKey(PublicKey),
    /// etcd did not answer or said no, or the system gives no randomness or no thread.
    Io(io::Error),
}

impl From<io::Error> for ClusterError {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

impl fmt::Display for ClusterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // It may hold a password.
            Self::Endpoint(text) if text.contains('@') => f.write_str("an address of etcd must not hold a user or a password"),
            Self::Endpoint(text) => write!(f, "{text:?} is not an address of etcd, such as http://127.0.0.1:2379"),
            Self::Scheme => f.write_str(
                "etcd's addresses must all be https://, with the certificate of its authority, or all http://, with no certificates",
            ),
            Self::PasswordInTheClear => f.write_str("etcd's password is sent only over https:// or to loopback"),
            Self::Certificate(cause) => f.write_str(cause),
            Self::Advertise(address) => write!(
                f,
                "clients cannot be sent to {address:?}: it must be a host and a port that they reach, in {MAX_NODE_ADDRESS_BYTES} bytes"
            ),
            Self::NoPort => f.write_str("a node needs a UDP or a TCP port, and joins one cluster"),
            Self::NoKey => f.write_str("this node needs the private key that all nodes of the cluster share"),
            Self::OtherKey(key) => write!(f, "the private key is not that of the cluster, whose public key is {key}"),
            Self::Io(cause) => write!(f, "cannot join the cluster: {cause}"),
        }
    }
}

impl std::error::Error for ClusterError {}

#[test]
fn a_password_does_not_cross_a_network_in_the_clear() {
    let check = |endpoint: &str| {
        let config = ClusterConfig {
            login: Some(("a".into(), "b".into())),
            ..ClusterConfig::new(vec![endpoint.into()])
        };
        config.endpoints().map(|endpoints| endpoints[0].url.clone())
    };
    assert!(matches!(check("http://etcd.example:2379"), Err(ClusterError::PasswordInTheClear)));
    assert_eq!(check(" http://[::1]:2379/\n").unwrap(), "http://[::1]:2379");
}

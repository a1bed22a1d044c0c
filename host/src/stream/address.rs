//! TCP and WebSocket addresses.

use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;
use std::{fmt, io};

use tungstenite::http::Uri;

/// `tcp://HOST:PORT`, or `ws://HOST[:PORT][/PATH]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    host: String,
    port: u16,
    /// With the query. Only a WebSocket has one.
    path: Option<String>,
}

/// Why text is not an [`Address`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AddressError {
    /// It starts with neither `tcp://` nor `ws://`.
    Scheme,
    /// It asks for TLS.
    Tls,
    /// The host is missing, or something is not valid in a URL.
    Malformed,
    /// The port is missing or out of range.
    Port,
    /// A TCP address has a path.
    Path,
}

impl Address {
    pub(super) fn is_websocket(&self) -> bool {
        self.path.is_some()
    }

    /// The same scheme and path at another `HOST:PORT`.
    pub(crate) fn at(&self, place: &str) -> Result<Self, AddressError> {
        Ok(Self { path: self.path.clone(), ..format!("tcp://{place}").parse()? })
    }

    pub(super) fn resolve(&self) -> io::Result<std::vec::IntoIter<SocketAddr>> {
        (self.host.trim_matches(['[', ']']), self.port).to_socket_addrs()
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let (scheme, rest) = text.trim().split_once("://").ok_or(AddressError::Scheme)?;
        let is_websocket = match scheme.to_ascii_lowercase().as_str() {
            "tcp" => false,
            "ws" => true,
            "wss" | "tls" => return Err(AddressError::Tls),
            _ => return Err(AddressError::Scheme),
        };
        let uri: Uri = format!("ws://{rest}").parse().map_err(|_| AddressError::Malformed)?;
        let authority = uri.authority().filter(|authority| is_host(authority.host()));
        let authority = authority.ok_or(AddressError::Malformed)?;
        // A user name in front of the host would be ignored, as would anything between it and the port.
        let port = match authority.as_str().strip_prefix(authority.host()).filter(|rest| !rest.contains('@'))
        {
            None => return Err(AddressError::Malformed),
            Some("") if is_websocket => 80,
            Some(rest) => {
                let port = rest.strip_prefix(':').and_then(|digits| digits.parse().ok());
                port.filter(|&port| port > 0).ok_or(AddressError::Port)?
            }
        };
        let path = uri.query().map_or_else(|| uri.path().into(), |query| format!("{}?{query}", uri.path()));
        if !is_websocket && path != "/" {
            return Err(AddressError::Path);
        }
        Ok(Self { host: authority.host().into(), port, path: is_websocket.then_some(path) })
    }
}

/// `Uri` lets brackets stand anywhere, and not only around the whole host.
fn is_host(host: &str) -> bool {
    let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    !bare.is_empty() && !bare.contains(['[', ']'])
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(f, "ws://{}:{}{path}", self.host, self.port),
            None => write!(f, "tcp://{}:{}", self.host, self.port),
        }
    }
}

impl fmt::Display for AddressError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Scheme => "the address must start with tcp:// or ws://",
            Self::Tls => "TLS is not supported: use tcp:// or ws://, through a tunnel if need be",
            Self::Malformed => "expected a host and a port, as in tcp://127.0.0.1:3010",
            Self::Port => "the address needs a port from 1 to 65535",
            Self::Path => "only a ws:// address can have a path",
        })
    }
}

impl std::error::Error for AddressError {}

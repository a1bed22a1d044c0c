//! Client addresses.

use core::fmt;
use core::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use crate::codec::{Reader, Writer};

/// No family is zero, so a zeroed table holds no address.
const LINK: u8 = 1;
const V4: u8 = 4;
const V6: u8 = 6;
/// Added to a family.
const STREAM: u8 = 0x80;

/// An address as a table stores it.
pub(crate) type Packed = [u8; 24];

/// A UDP address, the far end of a TCP connection, or the number of a link such as a serial port. It holds one
/// connection at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Address(pub(crate) Packed);

impl Address {
    /// A relay's own machine. No packet from outside may bear it.
    pub(crate) const LOCAL: Self = {
        let mut bytes = [0; 24];
        [bytes[0], bytes[1], bytes[2], bytes[3], bytes[4]] = [LINK, 0xFF, 0xFF, 0xFF, 0xFF];
        Self(bytes)
    };

    /// The address of a link that the caller numbers.
    pub fn link(number: u32) -> Self {
        let mut bytes = [0; 24];
        Writer::new(&mut bytes).u8(LINK).u32(number);
        Self(bytes)
    }

    /// The link's number, if this is one.
    pub fn to_link(self) -> Option<u32> {
        let mut reader = Reader::new(&self.0);
        (reader.u8()? == LINK).then(|| reader.u32())?
    }

    /// The far end of a TCP connection, which is not the UDP address with the same numbers.
    pub fn stream(socket: SocketAddr) -> Self {
        Self::from(socket).with_stream_flipped()
    }

    /// The far end of the TCP connection, if this is one.
    pub fn to_stream(self) -> Option<SocketAddr> {
        self.with_stream_flipped().to_socket()
    }

    fn with_stream_flipped(mut self) -> Self {
        self.0[0] ^= STREAM;
        self
    }

    /// The UDP address, if this is one.
    pub fn to_socket(self) -> Option<SocketAddr> {
        let mut reader = Reader::new(&self.0);
        let (family, port) = (reader.u8()?, reader.u16()?);
        match family {
            V4 => Some((Ipv4Addr::from(reader.array::<4>()?), port).into()),
            V6 => {
                Some(SocketAddrV6::new(Ipv6Addr::from(reader.array::<16>()?), port, 0, reader.u32()?).into())
            }
            _ => None,
        }
    }

    /// This address as a client at `other` would send to it, if that can work. Both are as their server sees them. A
    /// loopback or private address means nothing outside its own network, and must not be told there.
    pub(crate) fn as_seen_from(self, other: Self) -> Option<Self> {
        let (Some(own), Some(other)) = (self.to_socket(), other.to_socket()) else {
            return self.to_link().and(other.to_link()).map(|_| self);
        };
        let scope = |ip: IpAddr| match ip {
            IpAddr::V4(ip) => Some((V4, ip.is_loopback(), ip.is_private() || ip.is_link_local())),
            IpAddr::V6(ip) if ip.is_unicast_link_local() => None,
            IpAddr::V6(ip) => Some((V6, ip.is_loopback(), ip.is_unique_local())),
        };
        let ip = own.ip().to_canonical();
        (scope(ip)? == scope(other.ip().to_canonical())?).then(|| SocketAddr::new(ip, own.port()).into())
    }

    /// The same for all that one subscriber has: the ports of an IPv4 address, or a /64 of IPv6. Each link is a host.
    pub(crate) fn host(self) -> u64 {
        // IPv6 keeps this prefix for multicast, so no sender has it.
        const NOT_V6: u64 = 0xFF << 56;
        match self.to_socket().or(self.to_stream()).map(|socket| socket.ip().to_canonical()) {
            Some(IpAddr::V6(ip)) => (ip.to_bits() >> 64) as u64,
            Some(IpAddr::V4(ip)) => NOT_V6 | u64::from(ip.to_bits()),
            None => NOT_V6 | 1 << 32 | u64::from(self.to_link().unwrap_or_default()),
        }
    }
}

impl From<SocketAddr> for Address {
    fn from(socket: SocketAddr) -> Self {
        let mut bytes = [0; 24];
        let mut writer = Writer::new(&mut bytes);
        match socket {
            SocketAddr::V4(v4) => writer.u8(V4).u16(v4.port()).bytes(&v4.ip().octets()),
            SocketAddr::V6(v6) => writer.u8(V6).u16(v6.port()).bytes(&v6.ip().octets()).u32(v6.scope_id()),
        };
        Self(bytes)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.to_socket(), self.to_stream()) {
            (Some(socket), _) => socket.fmt(f),
            (_, Some(socket)) => write!(f, "tcp {socket}"),
            _ => write!(f, "link {}", self.to_link().unwrap_or_default()),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_told_only_where_it_means_something() {
        let address = |text: &str| Address::from(text.parse::<SocketAddr>().unwrap());
        let told = |own, other| address(own).as_seen_from(address(other));
        assert_eq!(told("[::ffff:192.0.2.1]:5", "198.51.100.1:6"), Some(address("192.0.2.1:5")));
        assert_eq!(told("10.0.0.1:5", "192.168.0.2:6"), Some(address("10.0.0.1:5")));
        for own in ["127.0.0.1:5", "10.0.0.1:5", "[2001:db8::1]:5", "[fe80::1%3]:5"] {
            assert_eq!([told(own, "192.0.2.1:6"), told("192.0.2.1:6", own)], [None; 2], "{own}");
        }
        assert_eq!(
            Address::stream("192.0.2.1:5".parse().unwrap()).as_seen_from(address("192.0.2.2:6")),
            None
        );
    }

    #[test]
    fn addresses_come_back_whole() {
        for text in ["127.0.0.1:7777", "[fe80::1%3]:9"] {
            let socket: SocketAddr = text.parse().unwrap();
            assert_eq!(Address::from(socket).to_socket(), Some(socket));
            assert_eq!(Address::from(socket).to_link(), None);
            let stream = Address::stream(socket);
            assert_eq!(
                (stream.to_stream(), stream.to_socket(), stream.to_link()),
                (Some(socket), None, None)
            );
        }
        assert_eq!((Address::link(70_000).to_link(), Address::link(4).to_socket()), (Some(70_000), None));
    }
}

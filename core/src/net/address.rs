//! Client addresses.

use core::fmt;
use core::net::{Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6};

use crate::codec::{Reader, Writer};

/// No family is zero, so a zeroed table holds no address.
const LINK: u8 = 1;
const V4: u8 = 4;
const V6: u8 = 6;
/// Added to a family.
const STREAM: u8 = 0x80;

/// The start of an IPv6 address that stands for an IPv4 one.
const V4_MAPPED: [u8; 12] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF];

/// From where an address means something: it is loopback, private or public.
#[derive(PartialEq)]
enum Reach {
    Machine,
    Network,
    Anywhere,
}

/// An address as a table stores it: the family, and then a link's number, or a port, an IP address and a scope id.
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
        let own = self.canonical();
        (own.scope()? == other.canonical().scope()?).then_some(own)
    }

    /// An IPv6 address that maps an IPv4 one becomes that, and any other loses its scope id. Working on the packed bytes
    /// spares firmware 1 KiB of conversions.
    #[cfg_attr(target_os = "none", inline(never))]
    fn canonical(self) -> Self {
        let (Self(old @ [family, ..]), mut bytes) = (self, [0; 24]);
        let (family, ip) = match family & !STREAM {
            V6 if old[3..15] == V4_MAPPED => (family & STREAM | V4, &old[15..19]),
            V6 => (family, &old[3..19]),
            V4 => (family, &old[3..7]),
            _ => return self,
        };
        Writer::new(&mut bytes).u8(family).bytes(&old[1..3]).bytes(ip);
        Self(bytes)
    }

    /// A canonical address's family and reach. `None` if it cannot be told to anyone.
    fn scope(&self) -> Option<(u8, Reach)> {
        let [family, _, _, ref ip @ .., _, _, _, _, _] = self.0;
        let reach = match (family, ip) {
            (V4, [127, ..]) => Reach::Machine,
            (V6, _) if *ip == Ipv6Addr::LOCALHOST.octets() => Reach::Machine,
            (V6, [0xFE, 0x80..=0xBF, ..]) => return None,
            (V4, [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [169, 254, ..])
            | (V6, [0xFC | 0xFD, ..]) => Reach::Network,
            (V4 | V6 | LINK, _) => Reach::Anywhere,
            _ => return None,
        };
        Some((family, reach))
    }

    /// The same for all that one subscriber has: the ports of an IPv4 address, or a /64 of IPv6. Each link is a host.
    pub(crate) fn host(self) -> u64 {
        // IPv6 keeps this prefix for multicast, so no sender has it.
        const NOT_V6: u64 = 0xFF << 56;
        let Self([family, _, _, ip @ ..]) = self.canonical();
        let prefix = Reader::new(&ip).u64().unwrap_or_default().swap_bytes();
        match family & !STREAM {
            V6 => prefix,
            V4 => NOT_V6 | prefix >> 32,
            _ => NOT_V6 | 1 << 32 | u64::from(self.to_link().unwrap_or_default()),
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
    use core::net::IpAddr;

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
    fn reach_follows_the_standard_ranges() {
        for [first, second] in (0..=u16::MAX).map(u16::to_be_bytes) {
            let reach = |ip: IpAddr| Address::from(SocketAddr::new(ip, 1)).scope().map(|(_, reach)| reach);
            let v4 = Ipv4Addr::new(first, second, 0, 1);
            let local = v4.is_loopback().then_some(Reach::Machine);
            let private = (v4.is_private() || v4.is_link_local()).then_some(Reach::Network);
            assert!(reach(v4.into()) == local.or(private).or(Some(Reach::Anywhere)), "{v4}");
            let v6 = Ipv6Addr::new(u16::from_be_bytes([first, second]), 0, 0, 0, 0, 0, 0, 1);
            let (local, private) =
                (v6.is_loopback().then_some(Reach::Machine), v6.is_unique_local().then_some(Reach::Network));
            let expected =
                local.or(private).or(Some(Reach::Anywhere)).filter(|_| !v6.is_unicast_link_local());
            assert!(reach(v6.into()) == expected, "{v6}");
        }
    }

    #[test]
    fn a_host_is_an_ipv4_address_or_a_64() {
        let socket = |text: &str| text.parse::<SocketAddr>().unwrap();
        let host = |text| Address::from(socket(text)).host();
        assert_eq!([host("192.0.2.1:5"), host("[::ffff:192.0.2.1]:6")], [0xFF00_0000_C000_0201; 2]);
        assert_eq!(Address::stream(socket("[::ffff:192.0.2.1]:7")).host(), host("192.0.2.1:5"));
        assert_eq!(host("[2001:db8:1:2:3::4]:5"), 0x2001_0DB8_0001_0002);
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

//! Client addresses.

use core::net::{SocketAddr, SocketAddrV6};

use tickwire::net::Address;

use crate::prelude::*;

/// A link that the caller numbers, such as a serial port. A server takes any security mode from one.
pub const TKW_ADDRESS_LINK: u16 = 0;
/// An IPv4 socket.
pub const TKW_ADDRESS_IPV4: u16 = 4;
/// An IPv6 socket.
pub const TKW_ADDRESS_IPV6: u16 = 6;

/// Where a packet comes from or goes to. An address holds one connection at a time.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct tkw_address {
    /// A `TKW_ADDRESS_*`.
    pub kind: u16,
    /// A socket's port, in the machine's byte order.
    pub port: u16,
    /// A link's number, or an IPv6 socket's scope id.
    pub link: u32,
    /// A socket's address, in network byte order. IPv4 uses the first 4 bytes.
    pub ip: [u8; 16],
}

impl tkw_address {
    pub(crate) fn core(&self) -> Result<Address> {
        let [a, b, c, d, ..] = self.ip;
        Ok(match self.kind {
            TKW_ADDRESS_LINK => Address::link(self.link),
            TKW_ADDRESS_IPV4 => SocketAddr::from(([a, b, c, d], self.port)).into(),
            TKW_ADDRESS_IPV6 => {
                SocketAddr::V6(SocketAddrV6::new(self.ip.into(), self.port, 0, self.link)).into()
            }
            _ => return Err(Failure(TKW_ERROR_ENUM)),
        })
    }
}

impl From<Address> for tkw_address {
    fn from(address: Address) -> Self {
        match address.to_socket() {
            Some(SocketAddr::V4(socket)) => {
                let ip = bytemuck::cast([socket.ip().octets(), [0; 4], [0; 4], [0; 4]]);
                Self { kind: TKW_ADDRESS_IPV4, port: socket.port(), link: 0, ip }
            }
            Some(SocketAddr::V6(socket)) => Self {
                kind: TKW_ADDRESS_IPV6,
                port: socket.port(),
                link: socket.scope_id(),
                ip: socket.ip().octets(),
            },
            None => Self { link: address.to_link().unwrap_or_default(), ..Self::default() },
        }
    }
}

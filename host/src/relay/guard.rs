//! Per-client limits.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, Hash, RandomState};
use std::net::{IpAddr, Ipv6Addr};

use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use super::config::HubConfig;

const SECOND_NANOS: u64 = 1_000_000_000;
const SHARED_BUDGETS: usize = 4096;
/// Leaves space for repeated hellos where an address may have only a few connections.
const MIN_HELLO_RATE: u32 = 50;
const DEFAULT_PER_IP: usize = 256;
/// An eighth of the default memory holds that many small rooms.
const DEFAULT_MEMORY_SHARES: usize = 8;
/// What must stay free for events, packets and the host's own needs.
const SPARE_BYTES: usize = 16 << 20;

/// Packets a second, of which a second's worth may come at once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rate {
    packet_nanos: u64,
}

impl Rate {
    pub fn per_second(packets: u32) -> Self {
        Self { packet_nanos: SECOND_NANOS / u64::from(packets.max(1)) }
    }
}

/// What one sender has used of a [`Rate`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Budget {
    repaid_nanos: u64,
}

impl Budget {
    pub fn is_spent(self, now: Instant) -> bool {
        self.repaid_nanos >= nanos(now).saturating_add(SECOND_NANOS)
    }

    pub fn spend(&mut self, now: Instant, rate: Rate, packets: u64) {
        self.repaid_nanos = self.repaid_nanos.max(nanos(now)).saturating_add(packets * rate.packet_nanos);
    }
}

fn nanos(now: Instant) -> u64 {
    now.as_micros().saturating_mul(1000)
}

/// The budgets of addresses that are in no room, and so get no memory of their own. They share by a secret hash.
pub(super) struct HandshakeLimiter {
    packets: Vec<Budget>,
    /// By IP address, since a host has many ports. Only a proven address spends these, so nobody can spend another's.
    hellos: Vec<Budget>,
    hasher: RandomState,
    rate: Rate,
}

impl HandshakeLimiter {
    pub fn new(rate: Rate) -> Self {
        let budgets = vec![Budget::default(); SHARED_BUDGETS];
        Self { packets: budgets.clone(), hellos: budgets, hasher: RandomState::new(), rate }
    }

    fn index(&self, key: impl Hash) -> usize {
        self.hasher.hash_one(key) as usize % SHARED_BUDGETS
    }

    pub fn admit_packet(&mut self, now: Instant, from: Address) -> bool {
        let (port, ip) = (self.index(from), self.index(subscriber(from)));
        let is_allowed = !self.packets[port].is_spent(now) && !self.hellos[ip].is_spent(now);
        self.packets[port].spend(now, self.rate, is_allowed.into());
        is_allowed
    }

    /// A hello costs a key exchange on the thread that runs every room. An IP address gets two a second for each
    /// connection that `quota` allows it.
    pub fn count_hello(&mut self, now: Instant, from: Address, quota: &Quota) {
        if let Some(connections) = quota.limit(from) {
            let rate = Rate::per_second((connections as u32).saturating_mul(2).max(MIN_HELLO_RATE));
            let ip = self.index(subscriber(from));
            self.hellos[ip].spend(now, rate, 1);
        }
    }
}

/// Counts what each IP address holds. Links have none, and no limit.
#[derive(Debug)]
pub(super) struct Quota {
    held: HashMap<IpAddr, usize>,
    limit: Option<usize>,
    /// Applies if no limit is set, but not to loopback, where a proxy brings everyone.
    default_limit: usize,
}

impl Quota {
    /// For connections or rooms.
    pub fn count(config: &HubConfig) -> Self {
        let limit = config.max_per_ip.map(|limit| limit as usize);
        Self { held: HashMap::new(), limit, default_limit: DEFAULT_PER_IP }
    }

    /// For bytes of rooms.
    pub fn memory(config: &HubConfig) -> Self {
        let default_limit = config.max_memory_bytes / DEFAULT_MEMORY_SHARES;
        Self { held: HashMap::new(), limit: config.max_memory_per_ip_bytes, default_limit }
    }

    pub fn limit(&self, address: Address) -> Option<usize> {
        let ip = subscriber(address)?;
        self.limit.or((!ip.is_loopback()).then_some(self.default_limit))
    }

    pub fn held(&self, address: Address) -> usize {
        subscriber(address).and_then(|ip| self.held.get(&ip).copied()).unwrap_or(0)
    }

    /// The limit, if `address` already holds `times` as much.
    pub fn reached(&self, address: Address, times: usize) -> Option<usize> {
        self.limit(address).filter(|limit| self.held(address) >= limit.saturating_mul(times))
    }

    pub fn add(&mut self, address: Address, amount: usize) {
        if let Some(ip) = subscriber(address) {
            *self.held.entry(ip).or_default() += amount;
        }
    }

    pub fn remove(&mut self, address: Address, amount: usize) {
        match subscriber(address).map(|ip| self.held.entry(ip)) {
            Some(Entry::Occupied(held)) if *held.get() == amount => _ = held.remove(),
            Some(Entry::Occupied(held)) => *held.into_mut() -= amount,
            _ => {}
        }
    }
}

/// One subscriber has a whole /64 of IPv6.
pub(super) fn subscriber(address: Address) -> Option<IpAddr> {
    Some(match address.to_socket().or(address.to_stream())?.ip().to_canonical() {
        IpAddr::V6(ip) if !ip.is_loopback() => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    })
}

/// Whether the system would give this much and some to spare. An allocation that fails ends the process.
pub(super) fn system_can_give(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_given = trial.try_reserve_exact(bytes.saturating_add(SPARE_BYTES)).is_ok();
    // Freeing a large block whole would make glibc take later rooms from its heap, where every page is touched.
    std::hint::black_box(&mut trial).shrink_to(1);
    std::hint::black_box(trial);
    is_given
}

/// Comes due once a second.
#[derive(Debug, Default)]
pub(super) struct Sweep {
    pub due: Instant,
}

impl Sweep {
    pub fn begins(&mut self, now: Instant) -> bool {
        let is_due = now >= self.due;
        if is_due {
            self.due = now + Duration::from_secs(1);
        }
        is_due
    }
}

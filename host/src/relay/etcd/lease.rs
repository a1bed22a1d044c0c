//! Holds a node's lease, and with it tells the others how full the node is.

use std::io;
use std::sync::atomic::Ordering::Relaxed;

use tickwire::time::{Duration, Instant};

use super::client::put;
use super::layout::{write_address, write_load};
use super::registry::Registry;
use crate::relay::nodes::{Lease, Load};

/// The least that etcd grants by default. To lose a lease costs little, since rooms move only with their players.
const LEASE_SECONDS: u64 = 2;

#[derive(Default)]
pub(super) struct LeaseHolder {
    id: Option<i64>,
    epoch: u64,
    told: Load,
}

impl LeaseHolder {
    /// Renews the lease, or gets a new one. It counts from `now`, which is before etcd is asked.
    pub fn renew(&mut self, now: Instant, registry: &Registry, load: Load) -> io::Result<Lease> {
        let seconds = match self.id.map_or(Ok(None), |id| registry.etcd.renew(id))? {
            Some(seconds) => seconds,
            None => {
                self.id = None;
                let (id, seconds) = registry.etcd.grant(LEASE_SECONDS)?;
                let Registry { layout, own, .. } = registry;
                let keys = [
                    put(&layout.address(own.id), write_address(own), 0),
                    put(&layout.load(own.id), write_load(load), id),
                ];
                registry.etcd.change(&[], &keys)?;
                registry.lease.store(id, Relaxed);
                (self.id, self.epoch, self.told) = (Some(id), self.epoch + 1, load);
                seconds
            }
        };
        Ok(Lease { until: now + Duration::from_secs(seconds), epoch: self.epoch })
    }

    pub fn tell(&mut self, registry: &Registry, load: Load) -> io::Result<()> {
        if let Some(id) = self.id.filter(|_| load != self.told) {
            registry
                .etcd
                .change(&[], &[put(&registry.layout.load(registry.own.id), write_load(load), id)])?;
            self.told = load;
        }
        Ok(())
    }

    /// So that the rooms which are still the node's can be taken over at once.
    pub fn give_up(self, registry: &Registry) -> io::Result<()> {
        self.id.map_or(Ok(()), |id| registry.etcd.revoke(id))
    }
}

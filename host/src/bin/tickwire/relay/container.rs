//! Default limits that fit a container. Past its memory limit, the kernel kills the relay with no warning.

use tickwire_host::relay::HubConfig;

/// Over three times what a TCP connection can take, so that connections get under a third of the memory.
const BYTES_PER_CONNECTION: u64 = 512 << 10;

pub fn default_config() -> HubConfig {
    memory_limit().map_or_else(HubConfig::new, config_within)
}

fn config_within(bytes: u64) -> HubConfig {
    let mut config = HubConfig::new();
    config.max_memory_bytes = (bytes / 2).min(config.max_memory_bytes as u64) as usize;
    config.max_tcp_connections = (bytes / BYTES_PER_CONNECTION).min(config.max_tcp_connections.into()) as u32;
    config
}

/// The container's limit, or the machine's memory if that is less.
#[cfg(target_os = "linux")]
fn memory_limit() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // Without `/proc` the total is zero, and `cgroup_limits` would panic.
    let total = Some(system.total_memory()).filter(|&total| total > 0)?;
    Some(system.cgroup_limits().map_or(total, |limits| limits.total_memory))
}

#[cfg(not(target_os = "linux"))]
fn memory_limit() -> Option<u64> {
    None
}

#[test]
fn a_small_container_lowers_the_defaults_and_a_large_one_does_not_raise_them() {
    for (mib, rooms_mib, connections) in [(256, 128, 512), (4096, 1024, 8192), (1 << 40, 1024, 8192)] {
        let config = config_within(mib << 20);
        assert_eq!((config.max_memory_bytes >> 20, config.max_tcp_connections), (rooms_mib, connections));
    }
}

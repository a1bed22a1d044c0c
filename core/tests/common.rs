//! What the tests of frame sync and of migration both need.

use tickwire::sim::LinkProfile;
use tickwire::time::Duration;

pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

pub fn link(delay_ms: u64, jitter_ms: u64, loss: f64) -> LinkProfile {
    let mut link = LinkProfile::with_delay(ms(delay_ms));
    (link.jitter, link.loss) = (ms(jitter_ms), loss);
    link
}

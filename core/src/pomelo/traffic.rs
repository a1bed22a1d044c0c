//! The counters of both ends of a connection.

use super::Error;

/// Counters of sent, received and dropped traffic. The counters wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes of packages sent.
    pub bytes_sent: u64,
    /// Bytes received, dropped ones included.
    pub bytes_received: u64,
    /// Heartbeats received.
    pub heartbeats: u32,
    /// Dropped: larger than the buffer.
    pub oversized: u32,
    /// Dropped: not a message.
    pub malformed: u32,
    /// Dropped: unexpected, or a response that nothing waits for.
    pub unexpected: u32,
}

impl Traffic {
    pub(super) fn sent<'a>(&mut self, package: &'a [u8]) -> &'a [u8] {
        self.bytes_sent = self.bytes_sent.wrapping_add(package.len() as u64);
        package
    }

    pub(super) fn received(&mut self, bytes: usize) {
        self.bytes_received = self.bytes_received.wrapping_add(bytes as u64);
    }

    pub(super) fn dropped(&mut self, error: Error) -> Error {
        debug!("dropped a package: {}", error);
        let count = match error {
            Error::Skipped(_) => &mut self.oversized,
            Error::NotNow | Error::NotFound => &mut self.unexpected,
            _ => &mut self.malformed,
        };
        *count = count.wrapping_add(1);
        error
    }
}

//! A recorded network, lined up with the first frame.

use tickwire::sim::Trace;
use tickwire::time::{Duration, Instant};

use crate::table::{Source, TableError, read_trace};

/// Send times from zero, and round trips. There is at least one.
pub struct RoundTrips(Vec<(Duration, Duration)>);

impl RoundTrips {
    pub fn read(source: Source<'_>) -> Result<Self, TableError> {
        Ok(Self(read_trace(source)?.into_iter().map(|(sent, trip)| (sent.into(), trip.into())).collect()))
    }

    /// How long it takes to play once. The last sample lasts as long as the others do on average.
    pub fn length(&self) -> Duration {
        let last = self.0[self.0.len() - 1].0;
        last + Duration::from_micros(last.as_micros() / (self.0.len() as u64 - 1).max(1))
    }

    pub fn best(&self) -> Duration {
        self.0.iter().map(|sample| sample.1).min().unwrap_or_default()
    }

    pub fn worst(&self) -> Duration {
        self.0.iter().map(|sample| sample.1).max().unwrap_or_default()
    }

    /// A trace counts from time zero and repeats, so turning it round puts its first sample at `start`.
    pub fn starting_at(&self, start: Instant) -> Option<Trace> {
        let period = self.length().as_micros() + 1;
        let turn = |&(sent, trip): &(Duration, Duration)| {
            (Duration::from_micros((sent.as_micros() + start.as_micros()) % period), trip)
        };
        let mut samples: Vec<_> = self.0.iter().map(turn).collect();
        samples.sort_by_key(|sample| sample.0);
        let across_the_seam = samples.last()?.1;
        samples.insert(0, (Duration::ZERO, across_the_seam));
        samples.push((self.length(), across_the_seam));
        Trace::new(&samples)
    }
}

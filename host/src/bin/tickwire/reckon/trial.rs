//! One run of a sender, a link and a receiver along a track.

use tickwire::math::Fixed;
use tickwire::sim::{LinkProfile, Pipe};
use tickwire::state_sync::reckon::{Format, MAX_PDU_BYTES, Replicas, ReplicasConfig, Sender, SenderConfig};
use tickwire::time::{Duration, Instant};

use super::args::{Args, ModelName};
use super::trajectory::{Trajectory, floats, instants, seconds};
use crate::failure::{Failure, Result};

const DISPLAY_HZ: u32 = 60;
const ID: u32 = 1;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub args: &'a Args,
    pub trajectory: &'a Trajectory,
    pub model: ModelName,
    pub threshold: f64,
    pub end: Instant,
}

/// What happens along the way.
pub enum Event {
    Sent { position: [f64; 3] },
    Drawn { now: Instant, truth: [f64; 3], shown: [f64; 3], error: f64 },
}

pub struct Outcome {
    pub format: Format,
    pub seconds: f64,
    pub pdus: u64,
    pub bytes: u64,
    /// Of the distance between what is shown and the truth.
    pub errors: Tally,
    /// Of the square of the shown acceleration.
    pub accelerations: Tally,
}

/// Sums up numbers that are not negative.
#[derive(Default)]
pub struct Tally {
    count: u64,
    sum: f64,
    max: f64,
}

impl Tally {
    fn add(&mut self, value: f64) {
        *self = Self { count: self.count + 1, sum: self.sum + value, max: self.max.max(value) };
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }

    pub fn max(&self) -> Option<f64> {
        (self.count > 0).then_some(self.max)
    }
}

impl Outcome {
    pub fn pdus_per_s(&self) -> f64 {
        self.pdus as f64 / self.seconds
    }

    pub fn bytes_per_s(&self) -> f64 {
        self.bytes as f64 / self.seconds
    }

    pub fn bytes_per_pdu(&self) -> f64 {
        self.bytes as f64 / self.pdus as f64
    }

    pub fn rms_acceleration(&self) -> Option<f64> {
        self.accelerations.mean().map(f64::sqrt)
    }
}

impl Trial<'_> {
    pub fn run(&self, mut observe: impl FnMut(Event)) -> Result<Outcome> {
        let format = self.trajectory.format(self.threshold);
        let (mut sender, mut pipe, mut replicas) =
            (self.sender(format)?, self.pipe(), self.replicas(format)?);
        let (errors, accelerations) = Default::default();
        let mut outcome =
            Outcome { format, seconds: seconds(self.end), pdus: 0, bytes: 0, errors, accelerations };
        let mut ticks = self.trajectory.ticks().peekable();
        let mut recent: [Option<[f64; 3]>; 2] = [None; 2];
        // The end need not fall on a frame, and the ticks before it still count.
        for (now, is_frame) in
            instants(DISPLAY_HZ, self.end).map(|now| (now, true)).chain([(self.end, false)])
        {
            while let Some((tick, truth)) = ticks.next_if(|&(tick, _)| tick <= now) {
                if let Some(pdu) = sender.poll_pdu(tick, &truth).map_err(Failure::input)? {
                    let mut buffer = [0; MAX_PDU_BYTES];
                    let packet = format.encode(&pdu, &mut buffer).map_err(Failure::input)?;
                    pipe.send(tick, packet);
                    (outcome.pdus, outcome.bytes) = (outcome.pdus + 1, outcome.bytes + packet.len() as u64);
                    observe(Event::Sent { position: floats(pdu.motion.position) });
                }
            }
            while let Some(mut packet) = pipe.receive(now) {
                // Jitter makes some stale.
                _ = replicas.handle_bytes(now, 0, &mut packet);
            }
            let Some(replica) = replicas.get(ID).filter(|_| is_frame) else { continue };
            let (truth, shown) = (self.trajectory.position_at(now), floats(replica.position_at(now)));
            let error = square(|axis| shown[axis] - truth[axis]).sqrt();
            outcome.errors.add(error);
            if let [Some(a), Some(b)] = recent {
                let per_frame = f64::from(DISPLAY_HZ).powi(2);
                outcome.accelerations.add(square(|axis| (shown[axis] - 2.0 * b[axis] + a[axis]) * per_frame));
            }
            recent = [recent[1], Some(shown)];
            observe(Event::Drawn { now, truth, shown, error });
        }
        Ok(outcome)
    }

    fn sender(&self, format: Format) -> Result<Sender> {
        let mut config = SenderConfig::new(ID);
        (config.format, config.model) = (format, self.model.model());
        config.threshold = Fixed::from_f64(self.threshold);
        config.heartbeat = Duration::from_millis(self.args.heartbeat_ms);
        Sender::new(&config).map_err(Failure::input)
    }

    fn pipe(&self) -> Pipe {
        let mut link = LinkProfile::with_delay(Duration::from_millis(self.args.delay_ms));
        (link.jitter, link.loss) = (Duration::from_millis(self.args.jitter_ms), self.args.loss);
        Pipe::new(link, self.args.seed)
    }

    fn replicas(&self, format: Format) -> Result<Replicas<'static>> {
        let mut config = ReplicasConfig::new(1);
        (config.format, config.smoother) = (format, self.args.smoother.smoother());
        config.blend_time = Duration::from_millis(self.args.blend_ms);
        Replicas::owned(&config).map_err(Failure::input)
    }
}

/// The square of the length of the vector with these components.
fn square(component: impl Fn(usize) -> f64) -> f64 {
    (0..3).map(|axis| component(axis).powi(2)).sum()
}

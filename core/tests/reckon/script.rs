//! One run through every model, sender and smoother, in both formats, that must reach the same digest on every target.
//!
//! It needs neither `std` nor much memory, so that firmware can include this file.

use tickwire::math::{Fixed, Quat, Rng, Vec3};
use tickwire::state_sync::reckon::{
    Format, MAX_PDU_BYTES, Model, Motion, Path, Replicas, ReplicasConfig, Sender, SenderConfig, Smoother,
};
use tickwire::time::{Duration, Instant};

/// What [`run`] gives.
pub const DIGEST: u64 = 0xd1b5_0184_80be_139b;

const SMOOTHERS: [Smoother; 5] =
    [Smoother::Snap, Smoother::Linear, Smoother::Quadratic, Smoother::Cubic, Smoother::Projective];
const MODELS: u8 = 12;
const TICK: Duration = Duration::from_micros(33_333);
/// Two seconds before the clock's low word overflows.
const START: Instant = Instant::from_micros((1 << 32) - 2_000_000);

/// The part of the run that holds only the models' paths.
pub fn paths() -> Option<(u64, Rng)> {
    let (mut rng, mut digest) = (Rng::new(6), Digest(0xcbf2_9ce4_8422_2325));
    for code in 1..=MODELS {
        extrapolate(Model::from_code(code)?, &mut rng, &mut digest);
    }
    Some((digest.0, rng))
}

/// The digest, or `None` if a call failed.
pub fn run() -> Option<u64> {
    let (mut digest, mut rng) = paths().map(|(digest, rng)| (Digest(digest), rng))?;
    // Code 0 is no model, which stands for the automatic sender.
    for code in 0..=MODELS {
        for (smoother, format) in
            SMOOTHERS.into_iter().zip([Format::SPACE, Format::PLANE].into_iter().cycle())
        {
            follow(Model::from_code(code), smoother, format, &mut rng, &mut digest)?;
        }
    }
    Some(digest.0)
}

/// Paths of every magnitude, at times up to and past their end.
fn extrapolate(model: Model, rng: &mut Rng, digest: &mut Digest) {
    for _ in 0..100 {
        let [position, velocity, acceleration, angular_velocity] = [(); 4].map(|()| {
            let shift = rng.below(24);
            vector(rng, shift)
        });
        let orientation = Quat::from_euler(rng.angle(), rng.angle(), rng.angle());
        let path = Path::new(
            model,
            START,
            &Motion::new(position, velocity, acceleration).oriented(orientation, angular_velocity),
        );
        let now = START + Duration::from_micros((rng.next_u32() >> (5 + rng.below(10))).into());
        digest.vector(path.position_at(now));
        digest.motion(&path.motion_at(now));
        digest.word(path.parabola_until(now, Fixed::HALF).as_micros() as u32);
    }
}

/// An object that swerves, stops, teleports and ends, seen over a link that loses one PDU in five.
fn follow(
    model: Option<Model>,
    smoother: Smoother,
    format: Format,
    rng: &mut Rng,
    digest: &mut Digest,
) -> Option<()> {
    let mut config = SenderConfig::new(rng.below(1000));
    (config.model, config.format, config.threshold) = (model, format, Fixed::from_ratio(1, 4));
    let mut sender = Sender::new(&config).ok()?;
    let mut table = ReplicasConfig::new(1);
    (table.smoother, table.format) = (smoother, format);
    let mut memory = [0; ReplicasConfig::new(1).memory_bytes()];
    let mut replicas = Replicas::new(&table, &mut memory).ok()?;

    let (mut now, mut truth) = (START, Motion::REST);
    for tick in 0..120 {
        truth = Path::new(Model::Rvw, now, &truth).motion_at(now + TICK);
        now += TICK;
        match tick {
            40 => sender.set_payload(&rng.next_u32().to_le_bytes()).ok()?,
            60 => {
                truth.position = vector(rng, 8);
                sender.teleport();
            }
            90 => {
                truth = Motion::new(truth.position, Vec3::ZERO, Vec3::ZERO)
                    .oriented(truth.orientation, Vec3::ZERO)
            }
            115 => sender.destroy(),
            ..90 if tick % 12 == 0 => {
                (truth.acceleration, truth.angular_velocity) = (vector(rng, 11), vector(rng, 14))
            }
            _ => {}
        }
        if let Some(pdu) = sender.poll_pdu(now, &truth).ok()? {
            let mut buffer = [0; MAX_PDU_BYTES];
            let mut packet = format.encode(&pdu, &mut buffer).ok()?;
            packet.iter().for_each(|&byte| digest.word(byte.into()));
            if rng.below(5) > 0 {
                digest.word(replicas.handle_bytes(now, 1, &mut packet).is_ok().into());
            }
        }
        for replica in replicas.iter() {
            digest.vector(replica.position_at(now + TICK));
            digest.motion(&replica.motion_at(now));
        }
    }
    Some(())
}

/// Each component is within 32768 over 2 to the power of `shift`.
fn vector(rng: &mut Rng, shift: u32) -> Vec3 {
    let [x, y, z] = [(); 3].map(|()| Fixed::from_bits(rng.next_u32() as i32 >> shift));
    Vec3::new(x, y, z)
}

struct Digest(u64);

impl Digest {
    fn word(&mut self, word: u32) {
        self.0 = (self.0 ^ u64::from(word)).wrapping_mul(0x100_0000_01b3).rotate_left(29);
    }

    fn vector(&mut self, Vec3 { x, y, z }: Vec3) {
        [x, y, z].into_iter().for_each(|part| self.word(part.to_bits() as u32));
    }

    fn motion(&mut self, motion: &Motion) {
        let vectors = [motion.position, motion.velocity, motion.acceleration, motion.angular_velocity];
        vectors.into_iter().for_each(|vector| self.vector(vector));
        motion.orientation.to_bits().into_iter().for_each(|part| self.word(part as u32));
    }
}

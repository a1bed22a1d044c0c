//! PDUs as bytes. `docs/pdu.md` is the specification.

use super::bits::{BitReader, BitWriter};
use super::error::{CallError, ConfigError, Dropped};
use super::grid::{Grid, OrientationCodec};
use super::model::{Model, Motion};
use super::pdu::{GENERATION_BITS, MAX_PAYLOAD_BYTES, Pdu, TELEPORT_BITS};
use crate::codec::{Reader, Writer};
use crate::math::{Fixed, Vec3};
use crate::time::Instant;

const DESTROYED: u8 = 0;
const KIND_BITS: u32 = 4;
const TIME_BITS: u32 = 16;
/// A time is read as the one that is at most this old. What is left of its 16 bits lies ahead.
const MAX_AGE_MILLIS: u16 = 60_000;
/// In the byte that counts the payload: a section follows that this version skips.
const HAS_EXTENSION: u8 = 0x80;

/// The range and precision of PDUs. It is not on the wire, so all machines must use the same one.
///
/// A position outside its grid is an error. Velocities and accelerations are clamped, which causes more PDUs. A sender
/// fails for an object that stays far faster than the grid of velocities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Format {
    /// Whether objects keep to the plane z = 0, and turn only about the z axis. All else is then ignored.
    pub flat: bool,
    /// Default ±1024 in steps of 1/16.
    pub position: Grid,
    /// Default ±128 in steps of 1/4.
    pub velocity: Grid,
    /// Default ±64 in steps of 1/2.
    pub acceleration: Grid,
    /// Default ±16 radians per second in steps of 1/32.
    pub angular_velocity: Grid,
    /// From 4 to 16. Orientations are kept to within a turn over 2 to this power. Default 10, or 0.35 degrees.
    pub orientation_bits: u8,
}

impl Format {
    /// The defaults in three dimensions, which suit metres.
    pub const SPACE: Self = {
        const fn grid(range: i32, steps_in_one: i32) -> Grid {
            Grid::new(Fixed::from_int(range), Fixed::from_ratio(1, steps_in_one))
        }
        Self {
            flat: false,
            position: grid(1024, 16),
            velocity: grid(128, 4),
            acceleration: grid(64, 2),
            angular_velocity: grid(16, 32),
            orientation_bits: 10,
        }
    };

    /// The defaults in two dimensions.
    pub const PLANE: Self = Self { flat: true, ..Self::SPACE };

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        ConfigError::Position.unless(self.position.is_usable())?;
        ConfigError::Velocity.unless(self.velocity.is_usable())?;
        ConfigError::Acceleration.unless(self.acceleration.is_usable())?;
        ConfigError::AngularVelocity.unless(self.angular_velocity.is_usable())?;
        ConfigError::OrientationBits.unless(self.orientation_codec().bits == u32::from(self.orientation_bits))
    }

    /// Writes a PDU at the start of `buffer`, and returns that part. A packet may hold several, end to end.
    pub fn encode<'b>(&self, pdu: &Pdu<'_>, buffer: &'b mut [u8]) -> Result<&'b [u8], CallError> {
        if pdu.payload.len() > MAX_PAYLOAD_BYTES {
            return Err(CallError::Length);
        }
        let motion =
            if pdu.is_destroyed { Motion::REST } else { self.round(&pdu.model.filter(&pdu.motion))? };
        let mut bytes = Writer::new(buffer);
        let mut bits = BitWriter::new(bytes.varint(pdu.id));
        bits.put(pdu.time.as_millis() as u16, TIME_BITS)
            .put(if pdu.is_destroyed { DESTROYED } else { pdu.model as u8 }, KIND_BITS)
            .put(pdu.teleports, TELEPORT_BITS)
            .put(motion.is_oriented(), 1)
            .put(!pdu.payload.is_empty(), 1)
            .put(pdu.generation, GENERATION_BITS);
        if !pdu.is_destroyed {
            self.write_motion(&mut bits, pdu.model, &motion);
        }
        bits.finish();
        if !pdu.payload.is_empty() {
            bytes.u8(pdu.payload.len() as u8).bytes(pdu.payload);
        }
        bytes.finish().and_then(|len| buffer.get(..len)).ok_or(CallError::BufferTooSmall)
    }

    /// Takes one PDU off the front of `packet`. Its time is read as from 60 s before `now` to 5.5 s after.
    ///
    /// The only error is [`Dropped::Malformed`]. It empties `packet`, since nothing says where the next PDU starts.
    pub fn decode<'a>(&self, now: Instant, packet: &mut &'a [u8]) -> Result<Pdu<'a>, Dropped> {
        let mut bytes = Reader::new(core::mem::take(packet));
        let pdu = self.read(now, &mut bytes).ok_or(Dropped::Malformed)?;
        *packet = bytes.rest();
        Ok(pdu)
    }

    /// `motion` as a receiver will have it.
    pub(crate) fn round(&self, motion: &Motion) -> Result<Motion, CallError> {
        self.check_position(motion.position)?;
        let spin = motion.angular_velocity;
        Ok(Motion {
            position: round(self.position, self.project(motion.position)),
            velocity: round(self.velocity, self.project(motion.velocity)),
            acceleration: round(self.acceleration, self.project(motion.acceleration)),
            orientation: self.orientation_codec().round(motion.orientation),
            angular_velocity: round(
                self.angular_velocity,
                if self.flat { spin - self.project(spin) } else { spin },
            ),
        })
    }

    pub(super) fn check_position(&self, position: Vec3) -> Result<(), CallError> {
        let Vec3 { x, y, z } = self.project(position);
        [x, y, z].into_iter().all(|part| self.position.holds(part)).then_some(()).ok_or(CallError::OutOfRange)
    }

    /// The part of `velocity` that is beyond the grid.
    pub(super) fn excess(&self, velocity: Vec3) -> Vec3 {
        let (Vec3 { x, y, z }, range) = (self.project(velocity), self.velocity.range());
        let beyond = |part: Fixed| part - part.min(range).max(-range);
        Vec3::new(beyond(x), beyond(y), beyond(z))
    }

    /// The part of `vector` that this format carries.
    pub(super) fn project(&self, vector: Vec3) -> Vec3 {
        if self.flat { Vec3 { z: Fixed::ZERO, ..vector } } else { vector }
    }

    pub(super) fn orientation_codec(&self) -> OrientationCodec {
        OrientationCodec { is_flat: self.flat, bits: self.orientation_bits.clamp(4, 16).into() }
    }

    fn write_motion(&self, bits: &mut BitWriter<'_, '_>, model: Model, motion: &Motion) {
        let axes = if self.flat { 2 } else { 3 };
        for (is_sent, grid, Vec3 { x, y, z }) in [
            (true, self.position, motion.position),
            (model.moves(), self.velocity, motion.velocity),
            (model.accelerates(), self.acceleration, motion.acceleration),
        ] {
            if is_sent {
                [x, y, z].into_iter().take(axes).for_each(|part| grid.write(bits, part));
            }
        }
        if motion.is_oriented() {
            self.orientation_codec().write(bits, motion.orientation);
            if model.rotates() {
                let Vec3 { x, y, z } = motion.angular_velocity;
                let unsent = if self.flat { 2 } else { 0 };
                [x, y, z].into_iter().skip(unsent).for_each(|part| self.angular_velocity.write(bits, part));
            }
        }
    }

    fn read<'a>(&self, now: Instant, bytes: &mut Reader<'a>) -> Option<Pdu<'a>> {
        let id = bytes.varint()?;
        let mut bits = BitReader::new(bytes);
        let time = unwrap_time(now, bits.take(TIME_BITS)? as u16);
        let mut pdu = Pdu::new(id, time, Model::Static, Motion::REST);
        let kind = bits.take(KIND_BITS)? as u8;
        pdu.teleports = bits.take(TELEPORT_BITS)? as u8;
        let (is_oriented, has_payload) = (bits.take(1)? == 1, bits.take(1)? == 1);
        pdu.generation = bits.take(GENERATION_BITS)? as u8;
        pdu.is_destroyed = kind == DESTROYED;
        if !pdu.is_destroyed {
            pdu.model = Model::from_code(kind)?;
            pdu.motion = self.read_motion(&mut bits, pdu.model, is_oriented)?;
        }
        bits.finish()?;
        if has_payload {
            let head = bytes.u8()?;
            let len = usize::from(head & !HAS_EXTENSION);
            pdu.payload = bytes.bytes(len).filter(|_| len <= MAX_PAYLOAD_BYTES)?;
            if head & HAS_EXTENSION != 0 {
                bytes.counted()?;
            }
        }
        Some(pdu)
    }

    fn read_motion(&self, bits: &mut BitReader<'_, '_>, model: Model, is_oriented: bool) -> Option<Motion> {
        // Whether x and y are sent, and whether z is.
        let vector = |bits: &mut BitReader<'_, '_>, grid: Grid, in_plane: bool, upward: bool| {
            let mut part = |is_sent| if is_sent { grid.read(bits) } else { Some(Fixed::ZERO) };
            Some(Vec3::new(part(in_plane)?, part(in_plane)?, part(upward)?))
        };
        let (solid, spins) = (!self.flat, is_oriented && model.rotates());
        Some(Motion {
            position: vector(bits, self.position, true, solid)?,
            velocity: vector(bits, self.velocity, model.moves(), model.moves() && solid)?,
            acceleration: vector(bits, self.acceleration, model.accelerates(), model.accelerates() && solid)?,
            orientation: if is_oriented {
                self.orientation_codec().read(bits)?
            } else {
                Motion::REST.orientation
            },
            angular_velocity: vector(bits, self.angular_velocity, spins && solid, spins)?,
        })
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::SPACE
    }
}

fn round(grid: Grid, Vec3 { x, y, z }: Vec3) -> Vec3 {
    Vec3::new(grid.round(x), grid.round(y), grid.round(z))
}

fn unwrap_time(now: Instant, low_bits: u16) -> Instant {
    let oldest = now.as_millis().saturating_sub(MAX_AGE_MILLIS.into());
    Instant::from_millis(oldest + u64::from(low_bits.wrapping_sub(oldest as u16)))
}

//! The message, as a value and as bytes.

use tickwire::state_sync::reckon::{self, Format, Grid, Motion, Pdu};

use super::motion::{read_model, tkw_motion};
use crate::prelude::*;

/// The longest payload of a PDU.
pub const TKW_MAX_PDU_PAYLOAD_BYTES: u32 = 32;
/// A buffer of this size holds any PDU of any format.
pub const TKW_MAX_PDU_BYTES: u32 = 96;

const _: () = assert!(
    TKW_MAX_PDU_PAYLOAD_BYTES as usize == reckon::MAX_PAYLOAD_BYTES
        && TKW_MAX_PDU_BYTES as usize == reckon::MAX_PDU_BYTES
);

/// The values that one component can have on the wire: the multiples of `step`, from `-range` to under `range`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_grid {
    /// It is rounded down to whole steps. A ratio that is a power of two wastes no bits.
    pub range: tkw_fixed,
    /// The distance between neighbouring values.
    pub step: tkw_fixed,
}

/// The range and precision of PDUs. It is not on the wire, so all machines must use the same one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pdu_format {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Whether objects keep to the plane z = 0, and turn only about the z axis. A position off it is an error. Default
    /// false.
    pub flat: tkw_bool,
    /// A position outside it is an error. Default 1024 in steps of 1/16.
    pub position: tkw_grid,
    /// A sender fails for an object that stays far faster. Default 128 in steps of 1/4.
    pub velocity: tkw_grid,
    /// Default 64 in steps of 1/2.
    pub acceleration: tkw_grid,
    /// Default 16 radians per second in steps of 1/32.
    pub angular_velocity: tkw_grid,
    /// 4 to 16. Orientations are kept to within a turn over 2 to this power. Default 10.
    pub orientation_bits: u32,
}

/// How far off the plane z = 0 a format lets a position be. The core would leave z out without a word.
pub(super) struct Plane(u32);

impl Plane {
    pub(super) fn of(format: &Format) -> Self {
        Self(if format.flat { format.position.step().to_bits().unsigned_abs() } else { u32::MAX })
    }

    pub(super) fn check(&self, motion: &Motion) -> Result {
        require(motion.position.z.to_bits().unsigned_abs() <= self.0, TKW_ERROR_OFF_PLANE)
    }
}

/// One dead reckoning update (protocol data unit): an object's whole motion at one instant. No PDU depends on an
/// earlier one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pdu {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Which object. On the wire an id under 128 takes one byte, and one under 16384 two.
    pub id: u32,
    /// When it had this motion, on a clock that all machines share. The wire keeps whole milliseconds.
    pub time: tkw_instant,
    /// How many times this id has been reused, modulo 32.
    pub generation: u32,
    /// A count modulo 4. A receiver that sees it change does not blend.
    pub teleports: u32,
    /// Whether the object has been destroyed. The wire then leaves out model and motion.
    pub is_destroyed: tkw_bool,
    /// A `TKW_MODEL_*`.
    pub model: u32,
    /// The motion, in the model's frame.
    pub motion: tkw_motion,
    /// Game-defined bytes, such as health.
    pub payload: [u8; 32],
    /// The length of `payload`.
    pub payload_len: u32,
    /// Zero.
    pub reserved: u32,
}

impl From<Pdu<'_>> for tkw_pdu {
    fn from(pdu: Pdu<'_>) -> Self {
        Self {
            struct_size: size::<Self>(),
            id: pdu.id,
            time: pdu.time.as_micros(),
            generation: pdu.generation.into(),
            teleports: pdu.teleports.into(),
            is_destroyed: pdu.is_destroyed.into(),
            model: pdu.model as u32,
            motion: pdu.motion.into(),
            payload: padded(pdu.payload),
            payload_len: pdu.payload.len() as u32,
            reserved: 0,
        }
    }
}

pub(crate) unsafe fn read_pdu<'a>(pdu: *const tkw_pdu) -> Result<Pdu<'a>> {
    let from = unsafe { borrow_sized(pdu)? };
    let mut pdu =
        Pdu::new(from.id, Instant::from_micros(from.time), read_model(from.model)?, from.motion.core());
    (pdu.generation, pdu.teleports) = (from.generation as u8, from.teleports as u8);
    pdu.is_destroyed = from.is_destroyed != 0;
    pdu.payload = from.payload.get(..from.payload_len as usize).ok_or(TKW_ERROR_LENGTH)?;
    Ok(pdu)
}

/// The core's form of a format, not yet checked against its limits.
pub(super) unsafe fn read_format(format: *const tkw_pdu_format) -> Result<Format> {
    let (from, mut format) = (unsafe { borrow_sized(format)? }, Format::SPACE);
    let grid = |grid: tkw_grid| Grid::new(fixed(grid.range), fixed(grid.step));
    format.flat = from.flat != 0;
    format.position = grid(from.position);
    format.velocity = grid(from.velocity);
    format.acceleration = grid(from.acceleration);
    format.angular_velocity = grid(from.angular_velocity);
    format.orientation_bits = narrow8(from.orientation_bits);
    Ok(format)
}

/// Fills in the defaults, which suit metres in three dimensions. `struct_size` is `sizeof *format`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pdu_format_defaults(
    format: *mut tkw_pdu_format,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let grid = |grid: Grid| tkw_grid { range: grid.range().to_bits(), step: grid.step().to_bits() };
        out_defaults(format, struct_size)?.set(tkw_pdu_format {
            struct_size,
            flat: Format::SPACE.flat.into(),
            position: grid(Format::SPACE.position),
            velocity: grid(Format::SPACE.velocity),
            acceleration: grid(Format::SPACE.acceleration),
            angular_velocity: grid(Format::SPACE.angular_velocity),
            orientation_bits: Format::SPACE.orientation_bits.into(),
        })
    })
}

/// Checks a format. With `TKW_ERROR_CONFIG`, `why` names the setting and its limits. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pdu_format_check(
    format: *const tkw_pdu_format,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_format(format)?.check(), why) })
}

/// Writes a PDU. A packet may hold several, end to end. A position beyond the format's range gets
/// `TKW_ERROR_OUTSIDE_FORMAT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pdu_encode(
    format: *const tkw_pdu_format,
    pdu: *const tkw_pdu,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (format, pdu, len) = (read_format(format)?, read_pdu(pdu)?, out(len)?);
        format.check()?;
        if !pdu.is_destroyed {
            Plane::of(&format).check(&pdu.motion)?;
        }
        len.set(
            format.encode(&pdu, scratch(buffer, capacity, capacity.min(TKW_MAX_PDU_BYTES) as usize)?)?.len()
                as u32,
        )
    })
}

/// Reads the PDU in the first `used` bytes of a packet; `TKW_EMPTY` if no bytes are left. Its time is read as
/// from 60 s before `now` to 5.5 s after. After `TKW_ERROR_MALFORMED`, drop the rest of the packet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pdu_decode(
    format: *const tkw_pdu_format,
    now: tkw_instant,
    packet: *const u8,
    len: u32,
    used: *mut u32,
    pdu: *mut tkw_pdu,
) -> tkw_result {
    run(|| unsafe {
        let (format, mut rest, used, pdu) =
            (read_format(format)?, array(packet, len)?, out(used)?, out_sized(pdu)?);
        format.check()?;
        require(len > 0, TKW_EMPTY)?;
        pdu.set(
            format.decode(Instant::from_micros(now), &mut rest).map_err(|_| TKW_ERROR_MALFORMED)?.into(),
        )?;
        used.set(len - rest.len() as u32)
    })
}

//! Packets over a stream of bytes that may be lost, changed or made up, such as a UART.

use tickwire::serial::{Decoder, encode, frame_bytes};

use crate::prelude::*;

/// Finds the packets in a stream of bytes, however it is cut up and after any noise.
pub struct tkw_serial_decoder(Decoder<'static>);

impl Object for tkw_serial_decoder {
    const KIND: [u8; 4] = *b"SERL";
}

/// What a `tkw_serial_decoder` has seen. Counters wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_serial_traffic {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Frames received, dropped ones included.
    pub packets_received: u32,
    /// Dropped: noise, or a frame that was cut or changed.
    pub damaged: u32,
    /// Dropped: longer than the decoder's `packet_bytes`.
    pub oversized: u32,
}

fn table_bytes(packet_bytes: u32) -> Result<usize> {
    Ok(Decoder::memory_bytes(packet_bytes.try_into().map_err(|_| TKW_ERROR_RANGE)?))
}

/// Writes a packet's frame: a zero, the COBS encoding of the packet and its CRC-32, and a zero. `buffer` must
/// hold `TKW_SERIAL_FRAME_BYTES(packet_len)`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_serial_encode(
    packet: *const u8,
    packet_len: u32,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (packet, len) = (array(packet, packet_len)?, out(len)?);
        let buffer = scratch(buffer, capacity, frame_bytes(packet.len()))?;
        len.set(encode(packet, buffer).map_err(|_| TKW_ERROR_BUFFER)?.len() as u32)
    })
}

/// The size of the block that `tkw_serial_decoder_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_serial_decoder_bytes(packet_bytes: u32, bytes: *mut u32) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_serial_decoder>(table_bytes(packet_bytes)?)?) })
}

/// Makes a decoder for packets of up to `packet_bytes`, which is at most 65535.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_serial_decoder_init(
    memory: *mut c_void,
    memory_bytes: u32,
    packet_bytes: u32,
    decoder: *mut *mut tkw_serial_decoder,
) -> tkw_result {
    run(|| unsafe {
        let (block, tables) = Reservation::new(memory, memory_bytes, table_bytes(packet_bytes)?, decoder)?;
        block.fill(tkw_serial_decoder(Decoder::new(tables)))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_serial_decoder_finish(decoder: *mut tkw_serial_decoder) -> tkw_result {
    run(|| unsafe { object::finish(decoder) })
}

/// Takes `used` bytes of `input`, up to the end of the next good packet; call again with the rest. With
/// `TKW_EMPTY` it has taken them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_serial_decoder_poll_packet(
    decoder: *mut tkw_serial_decoder,
    input: *const u8,
    input_len: u32,
    used: *mut u32,
    packet: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (mut rest, used, packet) = (array(input, input_len)?, out(used)?, out_bytes(packet, len)?);
        packet.set(object::get_mut(decoder)?.0.poll_packet(&mut rest).ok_or(TKW_EMPTY)?)?;
        used.set(input_len - rest.len() as u32)
    })
}

/// Counters of received and dropped frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_serial_decoder_traffic(
    decoder: *const tkw_serial_decoder,
    traffic: *mut tkw_serial_traffic,
) -> tkw_result {
    run(|| unsafe {
        let from = object::get(decoder)?.0.traffic();
        out_sized(traffic)?.set(tkw_serial_traffic {
            struct_size: size::<tkw_serial_traffic>(),
            packets_received: from.packets_received,
            damaged: from.damaged,
            oversized: from.oversized,
        })
    })
}

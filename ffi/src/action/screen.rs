//! Admission of new clients.

use tickwire::net::{Admission, Applicant};

use super::*;

/// Answers an applicant from `decisions`, and tells the game of it.
pub(crate) fn screen_client(
    decisions: &mut Decisions,
    place: Out<tkw_applicant>,
    screened: &mut tkw_receipt,
) -> impl FnMut(ClientId, &Applicant<'_>) -> Admission {
    let mut place = Some(place);
    move |client, it| {
        let application = Application::from(it);
        let admission = decisions.take(&application).unwrap_or(Admission::Later);
        *screened = match admission {
            Admission::Refuse(_) => return admission,
            Admission::Later => tkw_receipt::of(TKW_RECEIPT_APPLICANT, 0),
            _ => tkw_receipt::of(TKW_RECEIPT_ADMITTED, client.0.into()),
        };
        _ = place.take().map(|place| place.set(application.describe()));
        admission
    }
}

/// The public key, which clients can pin to authenticate this server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_public_key(
    server: *const tkw_action_server,
    key: *mut tkw_public_key,
) -> tkw_result {
    run(|| unsafe {
        let (key, server) = (out(key)?, lender::server(server)?);
        key.set(tkw_public_key { bytes: with_encryption!(server => server.public_key().0)? })
    })
}

/// Sets the Unix time at `now`, to check connect tokens' expiry. Until it is set, all tokens count as expired.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_set_unix_time(
    server: *mut tkw_action_server,
    now: tkw_instant,
    seconds: u64,
) -> tkw_result {
    run(|| unsafe {
        lender::server_mut(server)?.set_unix_time(Instant::from_micros(now), seconds);
        Ok(())
    })
}

/// Handles a packet like `tkw_action_server_handle_packet`, but admits nobody without a `tkw_action_server_decide`. It
/// sets `applicant` only with `TKW_RECEIPT_APPLICANT` and `TKW_RECEIPT_ADMITTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_screen_packet(
    server: *mut tkw_action_server,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *mut u8,
    len: u32,
    receipt: *mut tkw_receipt,
    applicant: *mut tkw_applicant,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet) = (borrow(from)?.core()?, array_mut(packet, len)?);
        let (receipt, place) = (out_sized(receipt)?, out_sized(applicant)?);
        let tkw_action_server(core, decisions) = object::get_mut(lender::own(server)?)?;
        let mut screened = tkw_receipt::NOTHING;
        let screen = screen_client(decisions, place, &mut screened);
        let datagram = core.handle_packet_screened(Instant::from_micros(now), from, packet, screen);
        receipt.set(datagram.map_or(screened, |(client, bytes)| tkw_receipt::datagram(Some(client), bytes)))
    })
}

/// Answers an applicant, like `tkw_relay_decide`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_decide(
    server: *mut tkw_action_server,
    id: *const tkw_digest,
    decision: u32,
    code: u32,
) -> tkw_result {
    run(|| unsafe { lender::decisions(server)?.put(borrow(id)?, decision, code) })
}

//! Admission of new clients.

use tickwire::frame_sync::Applicant;
use tickwire::net::Admission;

use super::{drive, get, get_mut, tkw_relay};
use crate::frame_sync::lender::Parts;
use crate::frame_sync::tkw_node;
use crate::net::*;
use crate::prelude::*;

/// The public key, which clients can pin to authenticate this server.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_public_key(
    relay: *const tkw_relay,
    key: *mut tkw_public_key,
) -> tkw_result {
    run(|| unsafe {
        let (key, relay) = (out(key)?, get(relay)?);
        key.set(tkw_public_key { bytes: with_encryption!(relay => relay.public_key().0)? })
    })
}

/// Sets the Unix time at `now`, to check connect tokens' expiry. Until it is set, all tokens count as expired. Call it
/// again if the system's clock is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_set_unix_time(
    relay: *mut tkw_relay,
    now: tkw_instant,
    seconds: u64,
) -> tkw_result {
    run(|| unsafe {
        get_mut(relay)?.core.set_unix_time(Instant::from_micros(now), seconds);
        Ok(())
    })
}

impl<'a> From<&'a Applicant<'_>> for Application<'a> {
    fn from(applicant: &'a Applicant<'_>) -> Self {
        Self {
            address: applicant.address(),
            seats: applicant.seats(),
            security: applicant.security(),
            claims: applicant.claims(),
            ticket: applicant.ticket(),
        }
    }
}

/// Applies the decision that waits for an applicant, or else puts it off and describes it in `place`.
pub(in crate::frame_sync) fn screen<'a>(
    decisions: &'a mut Decisions,
    place: Out<tkw_applicant>,
    result: &'a mut Result,
) -> impl FnOnce(&Applicant<'_>) -> Admission + 'a {
    |applicant| {
        let application = Application::from(applicant);
        decisions.take(&application).unwrap_or_else(|| {
            *result = place.set(application.describe());
            Admission::Later
        })
    }
}

/// Handles a packet like `tkw_relay_handle_packet`, but admits nobody without a `tkw_relay_decide`. It gives `TKW_OK`
/// and an applicant if the packet asks for a decision, and otherwise `TKW_EMPTY`. An applicant asks five times per
/// second, so the host can take its time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_screen_packet(
    relay: *mut tkw_relay,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *const u8,
    len: u32,
    applicant: *mut tkw_applicant,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet, place) = (borrow(from)?.core()?, array(packet, len)?, out_sized(applicant)?);
        let tkw_relay { core, decisions, .. } = drive(relay)?;
        let mut result = Err(Failure(TKW_EMPTY));
        let screen = screen(decisions, place, &mut result);
        core.handle_packet_screened(Instant::from_micros(now), from, packet, screen);
        result
    })
}

/// Answers an applicant with `TKW_ADMIT`, `TKW_TRUST`, or `TKW_REFUSE` and a `code` for the client. It
/// applies once, when the applicant next asks. Up to 8 decisions wait; the applicant of one that is pushed
/// out asks again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_decide(
    relay: *mut tkw_relay,
    id: *const tkw_digest,
    decision: u32,
    code: u32,
) -> tkw_result {
    run(|| unsafe {
        let decisions = match object::get_mut(relay.cast::<tkw_node>()) {
            Ok(tkw_node { slot, decisions, .. }) => Parts::new(decisions, slot).core,
            Err(_) => &mut drive(relay)?.decisions,
        };
        decisions.put(borrow(id)?, decision, code)
    })
}

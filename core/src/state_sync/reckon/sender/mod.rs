//! The owner's side: when to send, and what.

mod chooser;
mod config;

pub use config::SenderConfig;

use self::chooser::Chooser;
use super::error::{CallError, ConfigError};
use super::model::{Model, Motion};
use super::parabola::times;
use super::path::Path;
use super::pdu::{
    GENERATION_MASK, MAX_PAYLOAD_BYTES, MAX_SKEW, Payload, Pdu, TELEPORT_MASK, TICK, whole_tick,
};
use crate::math::{Angle, Fixed, Vec3};
use crate::time::{Duration, Instant};

/// A new object, a new payload or a teleport is repeated this many times, whatever the object does.
const REPEATS: u8 = 2;
const FINAL_PDUS: u8 = 4;
/// A change is sharp if a receiver that misses it is soon this many thresholds out.
const SHARP: u8 = 8;

/// Decides when one object needs a PDU.
///
/// Call [`poll_pdu`](Self::poll_pdu) on every tick, and send what it gives to everyone. It needs no replies. An object
/// that keeps to its path, such as one at rest, may be left alone until [`next_deadline`](Self::next_deadline).
#[derive(Clone)]
pub struct Sender {
    config: SenderConfig,
    /// What receivers follow: the last PDU, after rounding.
    path: Option<Path>,
    chooser: Chooser,
    payload: Payload,
    teleports: u8,
    has_jumped: bool,
    /// Where it was when it became too fast for the format.
    too_fast_from: Option<Vec3>,
    /// How many more PDUs must go out at short intervals. Above [`REPEATS`], the next is due at once.
    repeats: u8,
    sent_at: Instant,
    wait: Duration,
    corrected_at: Option<Instant>,
    /// Once destroyed, how many more final PDUs to send.
    final_pdus: Option<u8>,
}

impl Sender {
    /// A sender whose first poll announces the object.
    pub fn new(config: &SenderConfig) -> Result<Self, ConfigError> {
        config.check()?;
        Ok(Self {
            config: *config,
            path: None,
            chooser: Chooser::default(),
            payload: Payload::new(&[]),
            teleports: 0,
            has_jumped: false,
            too_fast_from: None,
            repeats: REPEATS + 1,
            sent_at: Instant::ZERO,
            wait: Duration::ZERO,
            corrected_at: None,
            final_pdus: None,
        })
    }

    /// Changes the thresholds, as when an object comes near a player.
    pub fn set_thresholds(&mut self, threshold: Fixed, angle_threshold: Angle) -> Result<(), ConfigError> {
        let config = SenderConfig { threshold, angle_threshold, ..self.config };
        config.check().map(|()| self.config = config)
    }

    /// Sets the bytes that every PDU carries. A change is sent at the next poll.
    pub fn set_payload(&mut self, payload: &[u8]) -> Result<(), CallError> {
        if payload.len() > MAX_PAYLOAD_BYTES {
            return Err(CallError::Length);
        }
        if payload != self.payload.get() {
            self.payload = Payload::new(payload);
            self.announce();
        }
        Ok(())
    }

    /// Marks the next motion as a teleport, so that receivers snap to it.
    pub fn teleport(&mut self) {
        (self.has_jumped, self.too_fast_from) = (true, None);
        self.chooser.forget_motion();
        self.announce();
    }

    /// Sends a PDU at the next poll whatever the error, as for someone who has just joined.
    pub fn announce(&mut self) {
        self.repeats = REPEATS + 1;
    }

    /// Ends the object. Keep polling until the deadline is [`Instant::MAX`]: the final PDU is sent four times.
    pub fn destroy(&mut self) {
        self.final_pdus.get_or_insert(FINAL_PDUS);
    }

    /// Takes the PDU of a server's [`Replicas::correct`](super::Replicas::correct).
    ///
    /// Returns the path that the game must now put the object on, or `None` for a repeat, another object's
    /// PDU, or an object that has been destroyed.
    pub fn handle_correction(&mut self, pdu: &Pdu<'_>) -> Option<Path> {
        let is_ours =
            pdu.id == self.config.id && (pdu.generation ^ self.config.generation) & GENERATION_MASK == 0;
        if !is_ours || pdu.is_destroyed || self.corrected_at >= Some(pdu.time) {
            return None;
        }
        (self.teleports, self.has_jumped) = (pdu.teleports & TELEPORT_MASK, false);
        (self.corrected_at, self.sent_at) = (Some(pdu.time), self.sent_at.max(pdu.time));
        self.chooser.forget_motion();
        self.announce();
        self.path = Some(pdu.path());
        // A final PDU from before the correction would be dropped as stale, so it starts again.
        self.final_pdus = self.final_pdus.and(Some(FINAL_PDUS));
        self.path.filter(|_| self.final_pdus.is_none())
    }

    /// The PDU to send, if one is due. `truth` is in the world's frame, whatever the model.
    ///
    /// It fails while the position is outside the format's range, and from the second tick of a speed far outside it.
    pub fn poll_pdu(&mut self, now: Instant, truth: &Motion) -> Result<Option<Pdu<'_>>, CallError> {
        if self.sent_at > now + MAX_SKEW {
            // The clock was set back, by more than is worth waiting out.
            (self.path, self.sent_at, self.corrected_at) = (None, now, None);
            self.chooser = Chooser::default();
            self.announce();
        }
        if let Some(final_pdus) = self.final_pdus {
            return Ok(self.poll_final_pdu(now, final_pdus));
        }
        let config = &self.config;
        config.format.check_position(truth.position)?;
        // One tick is allowed, since a jump looks like speed to `Motion::moved_to`.
        self.too_fast_from = config.is_too_fast(truth).then(|| self.too_fast_from.unwrap_or(truth.position));
        if self.too_fast_from.is_some_and(|from| from != truth.position) {
            return Err(CallError::TooFast);
        }
        if config.model.is_none() {
            self.chooser.observe(config, now, truth);
        }
        let has_strayed = |path| !config.is_near(path, now, truth) || !config.is_aligned(path, now, truth);
        // A halt near the path is sent too, since the PDU of that path may have been lost.
        let has_halted = |path: &Path| {
            path.motion.velocity != Vec3::ZERO
                && config.is_halt(truth.velocity)
                && now - path.start >= config.repair_after(2)
        };
        let has_strayed = self.path.as_ref().is_none_or(|path| has_strayed(path) || has_halted(path));
        if now < self.earliest() || !(has_strayed || now >= self.due()) {
            return Ok(None);
        }

        let path = self.describe(now, truth)?;
        self.repeats = self.repeats.saturating_sub(1);
        let wait = match &self.path {
            _ if self.repeats > 0 => config.repair_after(2 * u32::from(REPEATS - self.repeats)),
            Some(old) if has_strayed => self.repair_delay(old, &path),
            _ => self.wait + self.wait,
        };
        (self.path, self.sent_at, self.wait) = (Some(path), path.start, wait.min(config.heartbeat));
        self.teleports = (self.teleports + u8::from(core::mem::take(&mut self.has_jumped))) & TELEPORT_MASK;
        Ok(Some(self.pdu(&path)))
    }

    /// When a PDU is due even if the object keeps to its path; [`Instant::MAX`] once the object's destruction has been
    /// sent.
    pub fn next_deadline(&self) -> Instant {
        if self.final_pdus == Some(0) { Instant::MAX } else { self.due() }
    }

    /// What receivers extrapolate, once there has been a PDU.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_ref()
    }

    /// Receivers order PDUs by their times, so no two may have the same.
    fn earliest(&self) -> Instant {
        if self.path.is_some() { self.sent_at + TICK } else { Instant::ZERO }
    }

    fn due(&self) -> Instant {
        let is_urgent = self.final_pdus.map_or(self.repeats > REPEATS, |left| left == FINAL_PDUS);
        if is_urgent { self.earliest() } else { self.sent_at + self.wait }
    }

    fn poll_final_pdu(&mut self, now: Instant, left: u8) -> Option<Pdu<'_>> {
        if left == 0 || now < self.due() {
            return None;
        }
        let time = whole_tick(now);
        // Repeats keep the first one's time, or they would end a later object with the same id.
        let end =
            self.path.filter(|_| left < FINAL_PDUS).unwrap_or(Path::new(Model::Static, time, &Motion::REST));
        (self.path, self.sent_at, self.final_pdus) = (Some(end), time, Some(left - 1));
        self.wait = self.config.repair_after(FINAL_PDUS.saturating_sub(left).into());
        Some(Pdu { is_destroyed: true, ..self.pdu(&end) })
    }

    /// The path of the PDU for `truth`.
    fn describe(&self, now: Instant, truth: &Motion) -> Result<Path, CallError> {
        let config = &self.config;
        let (model, claimed) = match config.model.map(|model| config.model_for(model, truth)) {
            Some(model) => (model, model.localize(truth)),
            None => self.chooser.choose(config, truth),
        };
        let time = whole_tick(now);
        let back = time.offset_from(now) as i32;
        let velocity = if model.moves() { truth.velocity } else { Vec3::ZERO };
        let (position, orientation) =
            (truth.position + times(velocity, back), claimed.orientation_after(back));
        let mut motion = config.format.round(&Motion { position, orientation, ..claimed })?;
        if !motion.is_still() {
            return Ok(Path::new(model, time, &motion));
        }
        // An object that trembles on the line between two cells must not hop from one to the other.
        if let Some(old) =
            self.path.as_ref().map(|old| &old.motion).filter(|old| old.is_still() && !self.has_jumped)
        {
            let (step, angle_step) =
                (config.format.position.step(), config.format.orientation_codec().step());
            if old.position.is_within(config.format.project(position), config.threshold.min(step + step)) {
                motion.position = old.position;
            }
            if config.angle_between(old, truth) <= config.angle_threshold.min(angle_step + angle_step) {
                motion.orientation = old.orientation;
            }
        }
        Ok(Path::new(Model::Static, time, &motion))
    }

    /// How long to wait before making sure that receivers have left `old` for `new`.
    fn repair_delay(&self, old: &Path, new: &Path) -> Duration {
        let config = &self.config;
        let soon = new.start + config.repair_after(2);
        let (missed, meant) = (old.motion_at(soon), new.motion_at(soon));
        let sharp_angle = Angle::from_bits(config.angle_threshold.to_bits().saturating_mul(SHARP.into()));
        let is_slight =
            missed.position.is_within(meant.position, config.threshold * Fixed::from_int(SHARP.into()))
                && missed.orientation.angle_to(meant.orientation) <= sharp_angle;
        config.repair_after(if config.is_halt(new.motion.velocity) {
            1
        } else if config.is_halt(meant.velocity) || !is_slight {
            2
        } else {
            4
        })
    }

    fn pdu(&self, path: &Path) -> Pdu<'_> {
        Pdu {
            generation: self.config.generation & GENERATION_MASK,
            teleports: self.teleports,
            payload: self.payload.get(),
            ..Pdu::new(self.config.id, path.start, path.model(), path.motion)
        }
    }
}

summary!(Sender, |it| config: it.config, path: it.path());

//! This process's own client, from joining to leaving, and whether that went well.

use std::io::{self, ErrorKind};

use kit::error::{Error, Result};
use kit::impairment::Impairment;
use planes_rules::ROOM;
use tickwire::auth::Key;
use tickwire::frame_sync::{
    CloseReason, Event, Frame, LeaveReason, MAX_PACKET_BYTES, Refusal, Session, SessionConfig, Status,
};
use tickwire::net::PublicKey;
use tickwire::time::Instant;
use tickwire_host::client::{self, Transport};

use super::Client;
use super::resume::ResumeFile;
use crate::cli::Args;
use crate::game::Dogfight;
use crate::recorder::Recorder;

pub struct Player<'a> {
    pub client: Client,
    transport: Box<dyn Transport>,
    config: SessionConfig<'a>,
    impairment: Impairment,
    resume_file: Option<ResumeFile>,
    first_frame: Option<Frame>,
    /// A desync that is not yet repaired, and whether a majority was against us.
    desync: Option<(Frame, bool)>,
}

impl<'a> Player<'a> {
    /// Joins a real relay, over UDP, TCP or WebSocket.
    pub fn connect(args: &'a Args, address: &str) -> Result<Self> {
        let failed = |error: io::Error| match error.kind() {
            ErrorKind::NetworkUnreachable | ErrorKind::HostUnreachable | ErrorKind::NetworkDown => {
                Error::Fault(format!("cannot reach {address:?}: {error}"))
            }
            _ => Error::Input(format!("cannot use --connect {address:?}: {error}")),
        };
        let mut relay_key = None;
        let place = client::take_key(address, &mut relay_key).map_err(failed)?;
        Self::open(args, client::connect(&place).map_err(failed)?, relay_key)
    }

    pub fn new(args: &'a Args, transport: impl Transport + 'static) -> Result<Self> {
        Self::open(args, Box::new(transport), None)
    }

    fn open(args: &'a Args, mut transport: Box<dyn Transport>, relay_key: Option<PublicKey>) -> Result<Self> {
        let mut config = SessionConfig::new(ROOM);
        (config.security, config.relay_key) = (args.security.into(), relay_key);
        config.token = args.token.as_deref().unwrap_or_default();
        config.room_name = args.room.as_deref().unwrap_or_default();
        config.key = args.key.as_deref().map(Key::from_phrase);
        config.local_seats = if args.spectate { 0 } else { 1 };
        config.record = args.record.is_some();
        config.direct_inputs = args.direct && transport.enable_direct()?;
        // Before any file is touched.
        config.check()?;

        let resume_file = args.resume.as_deref().map(ResumeFile::open).transpose()?;
        config.resume = resume_file.as_ref().and_then(ResumeFile::token);
        let recorder = args.record.as_deref().map(Recorder::create).transpose()?;
        let impairment = Impairment::default().with_flags(args.lag_ms, args.loss);
        Ok(Self {
            client: Client::new(&config, Dogfight::new(recorder), impairment)?,
            transport,
            config,
            impairment,
            resume_file,
            first_frame: None,
            desync: None,
        })
    }

    /// Goes once round the loop. Set the input first, and drain [`Player::poll_event`] afterwards.
    pub fn update(&mut self, now: Instant) -> Result {
        self.client.update(now);
        while let Some(packet) = self.client.up.receive(now) {
            self.transport.send(packet);
        }
        self.transport.advance(now);

        // Direct packets get no added lag, which shows what they save when the relay is far.
        let (session, mut buffer) = (&mut self.client.session, [0; MAX_PACKET_BYTES]);
        while let Some((peer, packet)) = self.transport.receive_any() {
            match peer {
                Some(from) => session.handle_direct(now, from, packet),
                None => self.client.down.send(now, packet),
            }
        }
        while let Some((to, packet)) = session.poll_direct(now, &mut buffer) {
            self.transport.send_direct(to, packet);
        }

        if let (Some(file), Some(token)) = (&mut self.resume_file, session.resume_token()) {
            file.store(token)?;
        }
        match session.status() {
            Status::Playing if self.first_frame.is_none() => {
                self.first_frame = Some(session.input_frame().unwrap_or(session.frame()));
            }
            // The seat that the stored token stood for is gone, so ask for a new one.
            Status::Closed(CloseReason::Refused(Refusal::Expired | Refusal::NoSuchRoom))
                if self.config.resume.is_some() && session.resume_token().is_none() =>
            {
                self.config.resume = None;
                *session = Session::owned(&self.config, tickwire_host::entropy()?)?;
            }
            Status::Ended(_) => session.leave(),
            _ => {}
        }
        Ok(())
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.client.session.poll_event()?;
        match (event, self.desync) {
            (Event::Desync { frame, was_outvoted, .. }, _) => self.desync = Some((frame, was_outvoted)),
            // A reload repairs a lost vote, and a later majority settles a tie.
            (Event::Reloaded { .. }, _) | (Event::Agreed { .. }, Some((_, false))) => self.desync = None,
            _ => {}
        }
        Some(event)
    }

    pub fn next_deadline(&self) -> Instant {
        self.client.next_deadline().min(self.transport.next_deadline())
    }

    /// Sleeps until a packet comes, or for `timeout` at most.
    pub fn wait(&mut self, timeout: std::time::Duration) {
        self.transport.wait(timeout);
    }

    pub fn impairment(&self) -> Impairment {
        self.impairment
    }

    pub fn set_impairment(&mut self, impairment: Impairment) {
        self.impairment = impairment;
        (self.client.up.link, self.client.down.link) = (impairment.link(), impairment.link());
    }

    /// The frames that have been confirmed since this player entered.
    pub fn frames_played(&self) -> u32 {
        let confirmed = self.client.session.confirmed_frame();
        self.first_frame.map_or(0, |first| (confirmed - first).max(0).unsigned_abs())
    }

    /// Whether the stored token brought back an earlier seat.
    pub fn has_resumed(&self) -> bool {
        self.config.resume.is_some() && self.client.session.resume_token().is_some()
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.desync.is_some()
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.client.session.status(), Status::Closed(_))
    }

    /// Closes the recording, and fails unless the player left by choice and in sync.
    pub fn finish(&mut self) -> Result {
        let recorded = self.client.game.close_recording();
        match (self.client.session.status(), self.desync) {
            (Status::Closed(reason), _) if reason != CloseReason::Left(LeaveReason::Quit) => {
                let trouble = self.transport.trouble().filter(|_| reason == CloseReason::NoAnswer);
                Err(Error::Fault(trouble.map_or(reason.to_string(), |cause| format!("{reason}: {cause}"))))
            }
            (_, Some((frame, _))) => {
                Err(Error::Fault(format!("the desync at frame {frame} was not repaired")))
            }
            _ => recorded,
        }
    }
}

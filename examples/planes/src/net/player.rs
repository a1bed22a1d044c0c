//! This process's own client, from joining to leaving, and whether that went well.

use std::io::{self, ErrorKind};
use std::net::SocketAddr;

use planes_rules::ROOM;
use terminal_ui::error::{Error, Result};
use terminal_ui::impairment::Impairment;
use tickwire::auth::Key;
use tickwire::frame_sync::{CloseReason, Event, Frame, NodeConfig, Refusal, Relay, Session, Status};
use tickwire::net::{PublicKey, Security};
use tickwire::sim::Bot;
use tickwire::time::Instant;
use tickwire_host::client::{Client, Closed};

use super::Bots;
use super::resume::ResumeFile;
use crate::cli::Args;
use crate::game::Dogfight;
use crate::recorder::Recorder;

pub struct Player<'a> {
    pub client: Client,
    pub game: Dogfight,
    args: &'a Args,
    config: NodeConfig<'a>,
    /// The opponents, if no flag names a room.
    bots: Option<Bots>,
    impairment: Impairment,
    resume_file: Option<ResumeFile>,
    first_frame: Option<Frame>,
    /// A desync that is not yet repaired, and whether a majority was against us.
    desync: Option<(Frame, bool)>,
    failure: Option<Closed>,
}

/// The only place where it matters who runs the room.
fn open(args: &Args, config: &NodeConfig<'_>, bots: Option<&Bots>) -> Result<Client> {
    let (flag, address, client) = match (&args.host, &args.join, &args.connect, bots) {
        (Some(address), ..) => ("--host", address, Client::host(address, config)),
        (_, Some(address), ..) => ("--join", address, Client::join(address, config)),
        (_, _, Some(address), _) | (.., Some(Bots { address, .. })) => {
            ("--connect", address, Client::connect(address, &config.session))
        }
        _ => unreachable!("a player with no room has bots"),
    };
    client.map_err(|error: io::Error| match error.kind() {
        ErrorKind::NetworkUnreachable | ErrorKind::HostUnreachable | ErrorKind::NetworkDown => {
            Error::Fault(format!("cannot reach {address:?}: {error}"))
        }
        _ => Error::Input(format!("cannot use {flag} {address:?}: {error}")),
    })
}

impl<'a> Player<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let mut config = NodeConfig::new(ROOM);
        let session = &mut config.session;
        (session.security, config.relay.gate.socket_security) = (args.security.into(), args.security.into());
        session.token = args.token.as_deref().unwrap_or_default();
        session.room_name = args.room.as_deref().unwrap_or_default();
        session.key = args.key.as_deref().map(Key::from_phrase);
        session.local_seats = if args.spectate { 0 } else { 1 };
        (session.record, session.direct_inputs) = (args.record.is_some(), args.direct);
        // Before any file is touched.
        session.check()?;

        let mut bots = None;
        if !args.is_online() {
            // It keeps out this machine's other users.
            let mut key = [0; 16];
            getrandom::fill(&mut key)?;
            session.key = Some(Key::from_bytes(key));
            bots = Some(Bots::new(session.key)?);
        }
        let resume_file = args.resume.as_deref().map(ResumeFile::open).transpose()?;
        session.resume = resume_file.as_ref().and_then(ResumeFile::token);
        let mut player = Self {
            client: open(args, &config, bots.as_ref())?,
            game: Dogfight::new(args.record.as_deref().map(Recorder::create).transpose()?),
            args,
            config,
            bots,
            impairment: Impairment::default(),
            resume_file,
            first_frame: None,
            desync: None,
            failure: None,
        };
        player.set_impairment(Impairment::default().with_flags(args.lag_ms, args.loss));
        Ok(player)
    }

    pub fn session(&self) -> &Session<'static> {
        self.client.session()
    }

    /// Where others can join, while this player hosts.
    pub fn hosting_addr(&self) -> Option<SocketAddr> {
        self.client.relay().and(self.client.local_addr())
    }

    /// What they can pin, which takes encryption.
    pub fn hosting_key(&self) -> Option<PublicKey> {
        self.client
            .relay()
            .filter(|_| self.config.session.security == Security::Encrypted)
            .map(Relay::public_key)
    }

    /// Lets the bot choose the next input.
    pub fn autopilot(&mut self) {
        self.game.control(self.client.session_mut());
    }

    /// Goes once round the loop. Set the input first, and drain [`Player::poll_event`] afterwards.
    pub fn update(&mut self, now: Instant) -> Result {
        self.failure = self.client.update_at(now, &mut self.game).err();
        self.bots.iter_mut().for_each(|bots| bots.update(now));
        let session = self.client.session_mut();
        self.game.feed.confirm(session.durable_frame());

        if let (Some(file), Some(token)) = (&mut self.resume_file, session.resume_token()) {
            file.store(token)?;
        }
        match session.status() {
            Status::Playing if self.first_frame.is_none() => {
                self.first_frame = Some(session.input_frame().unwrap_or(session.frame()));
            }
            // The seat that the stored token stood for is gone, so ask for a new one.
            Status::Closed(CloseReason::Refused(Refusal::Expired | Refusal::NoSuchRoom))
                if self.config.session.resume.is_some() && session.resume_token().is_none() =>
            {
                (self.config.session.resume, self.failure) = (None, None);
                self.client = open(self.args, &self.config, self.bots.as_ref())?;
                self.set_impairment(self.impairment);
                return self.update(now);
            }
            Status::Ended(_) => session.leave(),
            _ => {}
        }
        Ok(())
    }

    pub fn poll_event(&mut self) -> Option<Event> {
        let event = self.client.session_mut().poll_event()?;
        match (event, self.desync) {
            (Event::Desync { frame, was_outvoted, .. }, _) => self.desync = Some((frame, was_outvoted)),
            // A reload repairs a lost vote, and a later majority settles a tie.
            (Event::Reloaded { .. } | Event::Rewound { .. }, _)
            | (Event::Agreed { .. }, Some((_, false))) => self.desync = None,
            _ => {}
        }
        Some(event)
    }

    pub fn next_deadline(&self) -> Instant {
        self.bots.iter().map(Bots::next_deadline).fold(self.client.next_deadline(), Instant::min)
    }

    /// Sleeps until a packet comes, or for `timeout` at most.
    pub fn wait(&mut self, timeout: std::time::Duration) {
        self.client.wait_until(self.client.now() + timeout.into());
    }

    pub fn impairment(&self) -> Impairment {
        self.impairment
    }

    pub fn set_impairment(&mut self, impairment: Impairment) {
        self.impairment = impairment;
        self.client.impair(Some(impairment.link()));
    }

    /// The frames that have been confirmed since this player entered.
    pub fn frames_played(&self) -> u32 {
        let confirmed = self.session().confirmed_frame();
        self.first_frame.map_or(0, |first| (confirmed - first).max(0).unsigned_abs())
    }

    /// Whether the stored token brought back an earlier seat.
    pub fn has_resumed(&self) -> bool {
        self.config.session.resume.is_some() && self.session().resume_token().is_some()
    }

    pub fn is_out_of_sync(&self) -> bool {
        self.desync.is_some()
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.session().status(), Status::Closed(_))
    }

    /// Closes the recording, and fails unless the player left by choice and in sync.
    pub fn finish(&mut self) -> Result {
        let recorded = self.game.close_recording();
        match (&self.failure, self.desync) {
            (Some(closed), _) => Err(Error::Fault(closed.to_string())),
            (_, Some((frame, _))) => {
                Err(Error::Fault(format!("the desync at frame {frame} was not repaired")))
            }
            _ => recorded,
        }
    }
}

//! What the player is told about who runs the room.

use tickwire::frame_sync::Event;
use tickwire::time::{Duration, Instant};

use crate::game::PILOTS;
use crate::net::Player;

const SHOWN_FOR: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct News {
    is_silent: bool,
    /// With the time when it goes.
    latest: Option<(String, Instant)>,
}

impl News {
    pub fn note(&mut self, now: Instant, event: Event, player: &Player<'_>) {
        let text = match (event, player.hosting_addr()) {
            (Event::RelaySilent | Event::RelayBack, _) => {
                return self.is_silent = event == Event::RelaySilent;
            }
            (Event::HostChanged { .. }, Some(address)) => format!("You host now, on port {}", address.port()),
            (Event::HostChanged { seat, .. }, None) => format!("{} hosts now", PILOTS[usize::from(seat)]),
            (Event::Rewound { .. }, _) => "The others went on without you".into(),
            _ => return,
        };
        self.latest = Some((text, now + SHOWN_FOR));
    }

    pub fn notice(&self, now: Instant, player: &Player<'_>) -> Option<String> {
        let roster = player.session().roster();
        match (&self.latest, player.hosting_addr()) {
            _ if self.is_silent && roster.host.is_some() => Some("Waiting for the host…".into()),
            _ if self.is_silent => Some("Waiting for the relay…".into()),
            (Some((text, until)), _) if now < *until => Some(text.clone()),
            (_, Some(address)) if roster.taken == player.session().seats() => {
                Some(format!("Hosting on {address}"))
            }
            _ => None,
        }
    }
}

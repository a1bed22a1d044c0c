//! The mean number of frames that each player predicts.

use tickwire::frame_sync::Frame;

use super::network::Machine;

#[derive(Clone, Copy)]
struct Samples {
    frame: Frame,
    sum: u64,
    count: u64,
}

pub struct Predictions(Vec<Samples>);

impl Predictions {
    pub fn new(players: u8) -> Self {
        Self(vec![Samples { frame: Frame(0), sum: 0, count: 0 }; players.into()])
    }

    /// Takes a sample of each player whose game has moved to another frame.
    pub fn sample<'a>(&mut self, machines: impl Iterator<Item = Machine<'a>>) {
        for (samples, Machine { session, .. }) in self.0.iter_mut().zip(machines) {
            if std::mem::replace(&mut samples.frame, session.frame()) != samples.frame {
                samples.sum += u64::from(session.stats().predicted_frames);
                samples.count += 1;
            }
        }
    }

    pub fn mean(&self, player: usize) -> f64 {
        self.0[player].sum as f64 / self.0[player].count.max(1) as f64
    }
}

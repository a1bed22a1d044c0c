//! One local player's input between ticks. A game sets it at its own frame rate, and a tap must outlast the tick.

use crate::frame_sync::wire::inputs::{assign, same};

/// A view of one player's [`Latch::bytes`].
pub(super) struct Latch<'a> {
    /// As the game last set it.
    latest: &'a mut [u8],
    /// As the last tick took it.
    taken: &'a mut [u8],
    taps: Taps<'a>,
}

enum Taps<'a> {
    /// The game has named its buttons, so each is followed on its own and the other bits never wait.
    Bits {
        buttons: &'a mut [u8],
        /// The buttons that owe a press and a release, beyond getting from `taken` to `latest`.
        owed: &'a mut [u8],
    },
    /// Any bit may belong to a number, so only whole inputs are safe to keep.
    Inputs {
        /// The input before `latest`.
        previous: &'a mut [u8],
        /// Two can wait: a release and a press, so that quick taps stay apart.
        queue: [&'a mut [u8]; 2],
        queued: &'a mut u8,
    },
}

/// In place of the length of the queue.
const HAS_BUTTONS: u8 = u8::MAX;

impl<'a> Latch<'a> {
    pub(super) const fn bytes(input_len: usize) -> usize {
        1 + 5 * input_len
    }

    /// Sets up zeroed bytes.
    pub(super) fn init(bytes: &mut [u8], input_len: usize, neutral: &[u8], buttons: &[u8]) {
        if let Some(first) = bytes.first_mut().filter(|_| !buttons.is_empty()) {
            *first = HAS_BUTTONS;
        }
        let Some(latch) = Latch::of(bytes, input_len) else { return };
        assign(latch.latest, neutral);
        assign(latch.taken, neutral);
        match latch.taps {
            Taps::Bits { buttons: mask, .. } => assign(mask, buttons),
            Taps::Inputs { previous, .. } => assign(previous, neutral),
        }
    }

    #[inline(always)]
    pub(super) fn of(bytes: &'a mut [u8], input_len: usize) -> Option<Self> {
        let (queued, mut rest) = bytes.split_first_mut()?;
        let mut next = || rest.split_off_mut(..input_len);
        let (latest, taken) = (next()?, next()?);
        let taps = match *queued {
            HAS_BUTTONS => Taps::Bits { buttons: next()?, owed: next()? },
            _ => Taps::Inputs { previous: next()?, queue: [next()?, next()?], queued },
        };
        Some(Self { latest, taken, taps })
    }

    /// Replaces the input. With `keeps_taps`, whatever this undoes before a tick has taken it is still given.
    pub(super) fn set(self, input: &[u8], keeps_taps: bool) {
        let Self { latest, taken, taps } = self;
        if same(latest, input) {
            return;
        }
        match taps {
            Taps::Bits { buttons, owed } if keeps_taps => {
                let changes = latest.iter().zip(&*taken).zip(input);
                for ((owed, mask), ((latest, taken), input)) in owed.iter_mut().zip(&*buttons).zip(changes) {
                    *owed |= (latest ^ taken) & (latest ^ input) & mask;
                }
            }
            Taps::Bits { .. } => {}
            Taps::Inputs { previous, queue: [first, second], queued } => {
                let last: &[u8] = match *queued {
                    0 => taken,
                    1 => first,
                    _ => second,
                };
                let is_undo = same(input, previous) || same(input, last);
                if !is_undo {
                    // A stick's noise fills the queue, and must not hold up a real move for more than a tick.
                    *queued = (*queued).min(1);
                } else if keeps_taps && !same(latest, last) && *queued < 2 {
                    assign(if *queued == 0 { first } else { second }, latest);
                    *queued += 1;
                }
                assign(previous, latest);
            }
        }
        assign(latest, input);
    }

    /// The input for the next frame.
    #[inline(always)]
    pub(super) fn take(self) -> &'a [u8] {
        let Self { latest, taken, taps } = self;
        match taps {
            Taps::Bits { owed, .. } => {
                for ((taken, latest), owed) in taken.iter_mut().zip(&*latest).zip(owed) {
                    let changed = *taken ^ latest;
                    *taken ^= changed | *owed;
                    *owed &= changed;
                }
            }
            Taps::Inputs { queued: 0, .. } => assign(taken, latest),
            Taps::Inputs { queue: [first, second], queued, .. } => {
                assign(taken, first);
                assign(first, second);
                *queued -= 1;
            }
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::vec::Vec;

    /// What the ticks take, if each list is set before one of them.
    fn ticks(buttons: &[u8], sets: &[&[u8]]) -> Vec<u8> {
        let mut bytes = [0; Latch::bytes(1)];
        Latch::init(&mut bytes, 1, &[], buttons);
        let tick = |inputs: &&[u8]| {
            inputs.iter().for_each(|&input| Latch::of(&mut bytes, 1).unwrap().set(&[input], true));
            Latch::of(&mut bytes, 1).unwrap().take()[0]
        };
        sets.iter().map(tick).collect()
    }

    #[test]
    fn taps_and_releases_between_ticks_are_given_once() {
        for buttons in [&[][..], &[0xFF]] {
            assert_eq!(ticks(buttons, &[&[1, 0], &[], &[]]), [1, 0, 0]);
            assert_eq!(ticks(buttons, &[&[1], &[0, 1], &[], &[]]), [1, 0, 1, 1]);
            assert_eq!(ticks(buttons, &[&[1, 0], &[1, 0], &[], &[], &[]]), [1, 0, 1, 0, 0]);
            assert_eq!(ticks(buttons, &[&[1], &[1, 0], &[0]]), [1, 0, 0], "a press that a tick has seen");
        }
    }

    #[test]
    fn whole_inputs_are_only_ever_what_the_game_set() {
        assert_eq!(ticks(&[], &[&[1, 0, 2, 0], &[], &[]]), [1, 2, 0]);
        assert_eq!(ticks(&[], &[&[8, 9, 8], &[]]), [9, 8], "a tap just after a move");
        assert_eq!(ticks(&[], &[&[10, 20, 30], &[40, 50]]), [30, 50], "a stick on its way");
        assert_eq!(ticks(&[], &[&[1, 0, 1, 0, 1, 0, 90], &[]]), [1, 90], "noise, and then a move");
    }

    #[test]
    fn named_buttons_wait_neither_for_each_other_nor_for_a_stick() {
        assert_eq!(ticks(&[0x03], &[&[0x11, 0x20, 0x32], &[0x40], &[]]), [0x33, 0x40, 0x40]);
    }
}

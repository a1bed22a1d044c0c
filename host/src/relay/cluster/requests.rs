//! The tasks that are with etcd, its latest answers, and the hellos that wait for them.

use std::collections::{HashMap, VecDeque};

use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};

use super::task::{Answer, Subject, Task};

/// An answer serves the hellos that waited for it, and little more, since rooms move.
const ANSWER_LIFE: Duration = Duration::from_millis(150);
/// A room that etcd has made this node's waits this long for a first player.
pub(super) const RESERVATION: Duration = Duration::from_secs(2);
/// A client believes a refusal only if it is repeated.
const FAILURE_LIFE: Duration = Duration::from_secs(1);
/// Past these, a client is refused or has to repeat its hello.
const MAX_TASKS: usize = 4096;
const MAX_HELLOS: usize = 8192;
const MAX_SUBJECT_HELLOS: usize = 256;

/// The packet that completed a hello, and its sender.
type Hello = (Address, Vec<u8>);

struct Running {
    /// The lease that it began under.
    epoch: u64,
    is_background: bool,
    hellos: Vec<Hello>,
}

#[derive(Default)]
pub(in crate::relay) struct Requests {
    /// For etcd's threads to take.
    pub outgoing: VecDeque<Task>,
    /// Hellos to handle again, now that their answer is here.
    pub ready: VecDeque<Hello>,
    running: HashMap<Subject, Running>,
    answers: HashMap<Subject, (Answer, Instant)>,
    held: usize,
    /// How many of those that run are for no client.
    pub(super) background: usize,
}

impl Requests {
    pub(super) fn is_busy(&self, subject: &Subject) -> bool {
        self.running.contains_key(subject)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.running.len() >= MAX_TASKS
    }

    pub(super) fn lists(&self) -> usize {
        self.running.keys().filter(|subject| matches!(subject, Subject::List(..))).count()
    }

    /// Does nothing if its subject has a task already.
    pub(super) fn start(&mut self, task: Task, epoch: u64, is_background: bool) {
        let subject = task.subject();
        if !self.is_busy(&subject) {
            self.running.insert(subject, Running { epoch, is_background, hellos: Vec::new() });
            self.background += usize::from(is_background);
            self.outgoing.push_back(task);
        }
    }

    /// Keeps a hello until its subject's task is done.
    pub(super) fn hold(&mut self, subject: &Subject, (from, packet): (Address, &[u8])) {
        if let Some(Running { hellos, .. }) = self.running.get_mut(subject) {
            self.held -= hellos.len();
            hellos.retain(|&(other, _)| other != from);
            if hellos.len() < MAX_SUBJECT_HELLOS && self.held + self.ready.len() < MAX_HELLOS {
                hellos.push((from, packet.into()));
            }
            self.held += hellos.len();
        }
    }

    /// Gives the lease that the task began under.
    pub(super) fn finish(&mut self, subject: &Subject) -> Option<u64> {
        let Running { epoch, is_background, hellos } = self.running.remove(subject)?;
        (self.held, self.background) =
            (self.held - hellos.len(), self.background - usize::from(is_background));
        self.ready.extend(hellos);
        Some(epoch)
    }

    pub(super) fn keep(&mut self, now: Instant, subject: Subject, answer: Answer) {
        let life = match answer {
            Answer::Created(_) => RESERVATION,
            Answer::Failed => FAILURE_LIFE,
            _ => ANSWER_LIFE,
        };
        self.answers.insert(subject, (answer, now + life));
    }

    pub(super) fn answer(&self, now: Instant, subject: &Subject) -> Option<&Answer> {
        self.answers.get(subject).filter(|&&(_, until)| now < until).map(|(answer, _)| answer)
    }

    pub(super) fn forget(&mut self, subject: &Subject) {
        self.answers.remove(subject);
    }

    pub(super) fn forget_expired(&mut self, now: Instant) {
        self.answers.retain(|_, &mut (_, until)| now < until);
    }
}

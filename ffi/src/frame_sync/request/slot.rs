//! An object's open request, between two calls from C.
//!
//! C may read the object while a request is open, so no `&mut` outlives a call. The slot keeps read-only views, and
//! raw pointers that derive from C's own handle. A call on a request borrows the slot and never the whole object.

use tickwire::frame_sync::{Entry, Request, Start, Step};

use super::types::*;
use crate::frame_sync::tkw_frame;
use crate::prelude::*;

const KIND: [u8; 4] = *b"RQST";

/// What the calls on an open request need.
#[derive(Default)]
pub(crate) enum Pending {
    #[default]
    Nothing,
    Step(Step<'static>),
    Save {
        answer: *mut c_void,
        capacity: u32,
    },
    Load {
        answer: *mut c_void,
    },
    Entry(Entry<'static>),
}

/// A field of an object, which must call [`RequestSlot::close`] before it changes or is finished.
#[derive(Default)]
#[repr(C)]
pub(crate) struct RequestSlot {
    /// Zero unless a request is open.
    cookie: usize,
    serial: u32,
    pending: Pending,
}

/// A pointer to the field at `address` that is as good as `handle`. One made from a reference would be invalidated
/// by the next borrow of the object.
fn field<T: Object>(handle: *mut T, address: usize) -> *mut c_void {
    debug_assert!(address.wrapping_sub(handle.addr()) < T::max_bytes());
    handle.with_addr(address).cast()
}

impl RequestSlot {
    /// The slot of `request`, if that is still open.
    pub(crate) unsafe fn of<'a>(request: *const tkw_request) -> Result<&'a mut Self> {
        let &tkw_request { source, serial, .. } = unsafe { borrow_sized(request)? };
        let slot = source.cast::<Self>();
        unsafe {
            object::check_cookie(slot, KIND).map_err(|_| TKW_ERROR_STALE)?;
            require((*slot).serial == serial, TKW_ERROR_STALE)?;
            Ok(&mut *slot)
        }
    }

    pub(crate) fn pending(&self) -> &Pending {
        &self.pending
    }

    pub(crate) fn close(&mut self) {
        (self.cookie, self.pending) = (0, Pending::Nothing);
    }

    /// Opens a request of the object that holds this slot.
    pub(crate) fn publish<T: Object>(&mut self, handle: *mut T, request: Request<'static>) -> tkw_request {
        if let Request::Record(entry) = request {
            return self.publish_entry(handle, entry, false);
        }
        let mut shown = self.open(handle);
        match request {
            Request::Start(start) => shown.describe_start(&start),
            Request::Step(step) => {
                shown.describe_step(&step);
                self.pending = Pending::Step(step);
            }
            Request::Load(load) => {
                shown.describe_load(load.frame().0, load.state());
                self.pending = Pending::Load { answer: field(handle, load.answer_address()) };
            }
            Request::Save(mut save) => {
                (shown.kind, shown.frame) = (TKW_REQUEST_SAVE, save.frame().0);
                shown.wants_digest = save.wants_digest().into();
                let (answer, buffer) = (field(handle, save.answer_address()), save.buffer());
                (shown.buffer_len, shown.buffer) = (buffer.len() as u32, buffer.as_mut_ptr());
                self.pending = Pending::Save { answer, capacity: shown.buffer_len };
            }
            _ => {}
        }
        shown
    }

    /// Opens an entry. If it `drives` the game, a start, step or snapshot is also a request to carry it out.
    pub(crate) fn publish_entry<T: Object>(
        &mut self,
        handle: *mut T,
        entry: Entry<'static>,
        drives: bool,
    ) -> tkw_request {
        let mut shown = self.open(handle);
        self.pending = Pending::Entry(entry);
        shown.entry = match entry {
            Entry::Start(start) => {
                shown.describe_start(&start);
                TKW_ENTRY_START
            }
            Entry::Step(step) => {
                shown.describe_step(&step);
                TKW_ENTRY_STEP
            }
            Entry::Snapshot { frame, state } => {
                shown.describe_load(frame.0, state);
                TKW_ENTRY_SNAPSHOT
            }
            Entry::Adopted { frame, state } => {
                shown.describe_load(frame.0, state);
                shown.kind = TKW_REQUEST_RECORD;
                TKW_ENTRY_ADOPTED
            }
            Entry::Checkpoint { frame, digest } => {
                (shown.frame, shown.has_digest, shown.digest) = (frame.0, 1, digest.into());
                TKW_ENTRY_CHECKPOINT
            }
            Entry::End(ending) => {
                (shown.frame, shown.end_reason) = (ending.frame.0, ending.reason as u32);
                (shown.has_digest, shown.digest) = tkw_digest::optional(ending.digest);
                TKW_ENTRY_END
            }
            _ => TKW_ENTRY_NONE,
        };
        if !drives || shown.kind == 0 {
            shown.kind = TKW_REQUEST_RECORD;
        }
        shown
    }

    fn open<T: Object>(&mut self, handle: *mut T) -> tkw_request {
        let source = field(handle, core::ptr::from_mut(self).addr());
        (self.cookie, self.serial) = (object::cookie(source, KIND), self.serial.wrapping_add(1));
        // SAFETY: the struct holds only integers and raw pointers.
        let zeroed = unsafe { core::mem::zeroed() };
        tkw_request { struct_size: size::<tkw_request>(), source, serial: self.serial, ..zeroed }
    }
}

impl tkw_request {
    fn describe_start(&mut self, start: &Start<'_>) {
        (self.kind, self.frame, self.seed) = (TKW_REQUEST_START, start.frame.0, start.seed);
        (self.settings, self.settings_len) = (start.settings.as_ptr(), start.settings.len() as u32);
        self.game_id = start.game_id;
        (self.tick_hz, self.tick_fraction) = (start.tick_hz.into(), start.tick_fraction.into());
        (self.seats, self.input_bytes) = (start.seats.into(), start.input_bytes.into());
    }

    fn describe_step(&mut self, step: &Step<'_>) {
        (self.kind, self.frame, self.seats) =
            (TKW_REQUEST_STEP, step.frame().0, step.inputs().count() as u32);
        (self.is_replay, self.was_confirmed) = (step.is_replay().into(), step.was_confirmed().into());
    }

    fn describe_load(&mut self, frame: tkw_frame, state: &[u8]) {
        (self.kind, self.frame) = (TKW_REQUEST_LOAD, frame);
        (self.state, self.state_len) = (state.as_ptr(), state.len() as u32);
    }
}

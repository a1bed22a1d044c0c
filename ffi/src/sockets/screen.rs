//! A host's own say in who comes in.

use tickwire::net::Admission;

use crate::net::{Application, read_decision, tkw_applicant};
use crate::prelude::*;

/// Decides on a new client: `TKW_ADMIT`, `TKW_TRUST`, or `TKW_REFUSE` with a `*code` for it. Any other value defers the
/// decision, and the client asks again in 200 ms. `client` is the number that a replication server would give it. The
/// function runs inside the call that receives, and must neither use that object nor throw.
pub type tkw_screen = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        applicant: *const tkw_applicant,
        client: u32,
        code: *mut u32,
    ) -> u32,
>;

pub(super) struct Screen {
    pub decide: tkw_screen,
    pub user: *mut c_void,
}

// SAFETY: it runs only in calls on its object, on whichever thread the game makes them.
unsafe impl Send for Screen {}

impl Screen {
    pub(super) fn ask(&self, application: &Application<'_>, client: u32) -> Admission {
        let Some(decide) = self.decide else { return Admission::Admit };
        let mut code = 0;
        // SAFETY: the game vouched for the function and its argument.
        let decision = unsafe { decide(self.user, &application.describe(), client, &mut code) };
        read_decision(decision, code).unwrap_or(Admission::Later)
    }
}

//! Security modes, entropy and resume tokens.

use tickwire::net::Security;

use crate::prelude::*;

/// Neither outsiders nor fellow players can read, forge or replay a packet.
pub const TKW_SECURITY_ENCRYPTED: u32 = 0;
/// A MAC under a shared key stops outsiders from forging packets. For a radio or a cable, on slow chips.
pub const TKW_SECURITY_TAGGED: u32 = 1;
/// No protection. For a cable, tests and benchmarks.
pub const TKW_SECURITY_PLAIN: u32 = 2;

/// The random bytes from which an object derives its keys. All zeros get `TKW_ERROR_ENTROPY`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_entropy {
    /// Unpredictable, and new for each object: from `tkw_entropy_from_system`, or a hardware generator.
    pub bytes: [u8; 32],
}

/// A secret that lets a restarted client reconnect as the same player. Store it as soon as the client has one, and keep
/// it secret.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_resume_token {
    /// The token.
    pub bytes: [u8; 16],
}

/// Asks the operating system's secure generator. On bare metal, and in the Unity package's libraries, it gives
/// `TKW_ERROR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_entropy_from_system(entropy: *mut tkw_entropy) -> tkw_result {
    run(|| unsafe { out(entropy)?.set(tkw_entropy { bytes: system_entropy()? }) })
}

#[cfg(has_std)]
fn system_entropy() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    require(getrandom::fill(&mut bytes).is_ok(), TKW_ERROR_ENTROPY).map(|()| bytes)
}

#[cfg(not(has_std))]
fn system_entropy() -> Result<[u8; 32]> {
    Err(Failure(TKW_ERROR_UNSUPPORTED))
}

/// A secret that was never filled in must not become a key that anyone can guess.
pub(super) fn filled(secret: [u8; 32]) -> Result<[u8; 32]> {
    require(secret.iter().fold(0, |bits, byte| bits | byte) != 0, TKW_ERROR_ENTROPY).map(|()| secret)
}

pub(crate) unsafe fn read_entropy(entropy: *const tkw_entropy) -> Result<[u8; 32]> {
    filled(unsafe { borrow(entropy)? }.bytes)
}

pub(crate) fn read_security(security: u32) -> Result<Security> {
    match security {
        TKW_SECURITY_ENCRYPTED => Ok(Security::Encrypted),
        TKW_SECURITY_TAGGED => Ok(Security::Tagged),
        TKW_SECURITY_PLAIN => Ok(Security::Plain),
        _ => Err(Failure(TKW_ERROR_ENUM)),
    }
}

pub(super) fn security_code(security: Security) -> u32 {
    match security {
        Security::Encrypted => TKW_SECURITY_ENCRYPTED,
        Security::Tagged => TKW_SECURITY_TAGGED,
        Security::Plain => TKW_SECURITY_PLAIN,
    }
}

/// The value of an expression that only the feature `encryption` compiles. Every build exports every function.
macro_rules! with_encryption {
    ($($used:ident),* => $value:expr) => {{
        #[cfg(feature = "encryption")]
        let result = Ok::<_, Failure>($value);
        #[cfg(not(feature = "encryption"))]
        let result = {
            $(_ = &$used;)*
            Err(Failure(TKW_ERROR_UNSUPPORTED))
        };
        result
    }};
}

pub(crate) use with_encryption;

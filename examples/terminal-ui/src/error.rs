//! Why a run failed, and the exit status that says so.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::process::ExitCode;

use tickwire::frame_sync::ConfigError;

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// A flag or a file is wrong.
    Input(String),
    /// Something went wrong on the way, and could not be repaired.
    Fault(String),
}

impl Error {
    /// The path is quoted and escaped, so that no name can control the terminal.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{path:?}: {cause}"))
    }

    pub fn fault(cause: impl Display) -> Self {
        Self::Fault(cause.to_string())
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::Fault(_) => 1,
            Self::Input(_) => 2,
        })
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Input(message) | Self::Fault(message)) = self;
        f.write_str(message)
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Fault(error.to_string())
    }
}

impl From<getrandom::Error> for Error {
    fn from(error: getrandom::Error) -> Self {
        Self::Fault(format!("no random numbers from the system: {error}"))
    }
}

//! The security modes, as flags name them.

use tickwire::net::Security;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mode {
    Encrypted,
    Tagged,
    Plain,
}

impl From<Mode> for Security {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Encrypted => Self::Encrypted,
            Mode::Tagged => Self::Tagged,
            Mode::Plain => Self::Plain,
        }
    }
}

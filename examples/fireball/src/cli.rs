//! The command line.

use std::net::SocketAddr;

use clap::{Parser, ValueEnum, value_parser};
use terminal_ui::impairment::{Impairment, MAX_LAG_MS, fraction};
use tickwire::state_sync::replication::{ClientConfig, ServerConfig};
use tickwire::state_sync::{action, reckon};

use crate::rules::{WIZARDS, with_rules};

/// A duel of wizards on tickwire's state sync. With no flags, you meet three bots over loopback UDP.
#[derive(Debug, Parser)]
#[command(version)]
pub struct Args {
    /// Who decides on a taunt. A server and its clients need the same
    #[arg(long, value_enum, default_value_t = Policy::Predict)]
    pub policy: Policy,

    /// How other wizards get onto their corrected paths
    #[arg(long, value_enum, default_value_t = Smoother::Cubic)]
    pub smoother: Smoother,

    /// Serve at IP:PORT, so that others can connect
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<SocketAddr>,

    /// Join the server at HOST:PORT, or at KEY@HOST:PORT to pin its public key
    #[arg(long, value_name = "ADDR", conflicts_with = "listen")]
    pub connect: Option<String>,

    /// Bots besides you [default: 3, or 0 with --connect]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(..WIZARDS as i64))]
    pub bots: Option<u8>,

    /// Delay every packet by this much, each way [default: 40, or 0 with --listen or --connect]
    #[arg(long, value_name = "MS", value_parser = value_parser!(u64).range(..=MAX_LAG_MS))]
    pub lag_ms: Option<u64>,

    /// Lose this fraction of the packets, each way [default: 0.02, or 0 with --listen or --connect]
    #[arg(long, value_name = "P", value_parser = fraction)]
    pub loss: Option<f64>,

    /// Draw nothing. A bot takes your place, unless this is a server with --listen
    #[arg(long)]
    pub headless: bool,

    /// Draw nothing, and print JSON
    #[arg(long)]
    pub json: bool,

    /// Stop after this long. The bot match otherwise lasts one round
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=1_000_000))]
    pub seconds: Option<u64>,

    /// The seed of the bot match that is played when nothing is drawn
    #[arg(long, default_value_t = 1, conflicts_with_all = ["listen", "connect"])]
    pub seed: u64,
}

impl Args {
    /// Whether everyone is in this process.
    pub fn is_alone(&self) -> bool {
        self.listen.is_none() && self.connect.is_none()
    }

    pub fn with_configs<T>(&self, with: impl FnOnce(&ServerConfig<'_>, &ClientConfig<'_>) -> T) -> T {
        with_rules(self.policy.into(), |mut rules| {
            rules.smoother = self.smoother.into();
            with(&ServerConfig::new(rules), &ClientConfig::new(rules))
        })
    }

    pub fn bots(&self) -> u8 {
        self.bots.unwrap_or(if self.connect.is_some() { 0 } else { 3 })
    }

    /// On a perfect network, all the smoothers look alike.
    pub fn impairment(&self) -> Impairment {
        let usual = Impairment { lag_ms: 40, loss_percent: 2.0 };
        if self.is_alone() { usual } else { Impairment::default() }.with_flags(self.lag_ms, self.loss)
    }
}

/// Defines a flag's values after the variants of one of the library's enums.
macro_rules! choice {
    ($module:ident::$Name:ident: $($Variant:ident),+) => {
        #[derive(Clone, Copy, Debug, ValueEnum)]
        pub enum $Name {
            $($Variant),+
        }

        impl From<$Name> for $module::$Name {
            fn from(choice: $Name) -> Self {
                match choice {
                    $($Name::$Variant => Self::$Variant),+
                }
            }
        }
    };
}

choice!(action::Policy: Predict, Verify, Mutual, Combined);
choice!(reckon::Smoother: Snap, Linear, Quadratic, Cubic, Projective);

//! The units of time that columns' names state.

use super::header::is_in_word;

/// What the numbers in a column of times count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeUnit {
    #[value(name = "s")]
    Seconds,
    #[value(name = "ms")]
    Millis,
    #[value(name = "us")]
    Micros,
    #[value(name = "ns")]
    Nanos,
}

impl TimeUnit {
    fn parse(word: &str) -> Option<Self> {
        match word {
            "s" | "sec" | "secs" | "seconds" => Some(Self::Seconds),
            "ms" | "msec" | "millis" | "milliseconds" => Some(Self::Millis),
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => Some(Self::Micros),
            "ns" | "nsec" | "nanos" | "nanoseconds" => Some(Self::Nanos),
            _ => None,
        }
    }

    /// The unit that a column known to hold times states, as in `delay(ms)` or `stamp_ns`.
    pub(super) fn stated_by(name: &str, key: &str) -> Option<Self> {
        let last_word = name.split(|c| !is_in_word(c)).filter(|word| !word.is_empty()).skip(1).last();
        Self::of_column(name, key).flatten().or_else(|| Self::parse(&last_word?.to_lowercase()))
    }

    /// If this is a column of times, the unit that its name states.
    pub(super) fn of_column(name: &str, key: &str) -> Option<Option<Self>> {
        // `ts` and `times` have the keys of `t_s` and `time (s)`, but their s is no unit.
        let is_plural = matches!(key, "ts" | "times" | "timestamps")
            && name.trim_start_matches(['#', ' ']).eq_ignore_ascii_case(key);
        if is_plural || matches!(key, "t" | "time" | "timestamp" | "elapsed") {
            return Some(None);
        }
        let stems = ["t", "time", "timestamp", "elapsed", ""];
        stems
            .into_iter()
            .find_map(|stem| Self::parse(key.strip_prefix(stem)?))
            .filter(|_| key != "s")
            .map(Some)
    }

    pub(super) fn micros(self) -> f64 {
        match self {
            Self::Seconds => 1e6,
            Self::Millis => 1e3,
            Self::Micros => 1.0,
            Self::Nanos => 1e-3,
        }
    }
}

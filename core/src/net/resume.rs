//! The token that gets a client's place back.

use core::fmt;

use super::hex::hex_text;

/// A secret that lets a restarted client reconnect as the same player. Store it as soon as the session has one, and
/// keep it secret.
///
/// It is always 16 bytes. As text, with `Display` and `FromStr`, it is those bytes as 32 hexadecimal digits. `Debug`
/// hides them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ResumeToken(pub [u8; 16]);

/// Text is not a [`ResumeToken`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ParseTokenError;

hex_text!(ResumeToken, ParseTokenError);
secret!(ResumeToken);

impl fmt::Display for ParseTokenError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not a resume token, which is 32 hexadecimal digits")
    }
}

impl core::error::Error for ParseTokenError {}

#[cfg(test)]
mod tests {
    use super::*;
    use std::format;

    const TEXT: &str = "000102030405060708090a0b0c0d0e0f";
    const TOKEN: ResumeToken = ResumeToken([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

    #[test]
    fn the_text_is_the_bytes_in_order_and_only_display_shows_it() {
        assert_eq!(format!("{TOKEN} {TOKEN:?}"), format!("{TEXT} ResumeToken(..)"));
        for text in [TEXT.into(), TEXT.to_uppercase(), format!("\u{FEFF} {TEXT}\r\n")] {
            assert_eq!(text.parse(), Ok(TOKEN), "{text:?}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        let (short, long) = (&TEXT[1..], format!("{TEXT}0"));
        for text in ["", short, &long, &format!("+{short}"), &format!("g{short}"), &"é".repeat(16)] {
            assert_eq!(text.parse::<ResumeToken>(), Err(ParseTokenError), "{text:?}");
        }
    }
}

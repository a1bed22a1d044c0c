//! Keys and tokens as hexadecimal text.

use core::fmt;

/// Text is not a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ParseKeyError;

impl fmt::Display for ParseKeyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not a key, which is 64 hexadecimal digits")
    }
}

impl core::error::Error for ParseKeyError {}

/// The digits without the white space at their ends and the byte order mark, which editors add to files.
pub(super) fn digits(text: &str) -> &[u8] {
    text.as_bytes().strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text.as_bytes()).trim_ascii()
}

/// Fills all of `bytes` from exactly twice as many digits, of either case.
pub(super) fn decode(digits: &[u8], bytes: &mut [u8]) -> Option<()> {
    let (pairs, []) = digits.as_chunks::<2>() else { return None };
    (pairs.len() == bytes.len()).then_some(())?;
    for (byte, pair) in bytes.iter_mut().zip(pairs) {
        let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
        *byte = (high? << 4 | low?) as u8;
    }
    Some(())
}

pub(super) fn parse<const N: usize>(text: &str) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    decode(digits(text), &mut bytes).map(|()| bytes)
}

pub(super) fn write(f: &mut fmt::Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
}

/// Makes a type that wraps bytes read and display as their digits.
macro_rules! hex_text {
    ($Type:ident, $Error:ident) => {
        impl core::str::FromStr for $Type {
            type Err = $Error;

            /// Takes either case. It ignores white space at the ends and a byte order mark, which editors add to files.
            fn from_str(text: &str) -> Result<Self, $Error> {
                crate::net::hex::parse(text).map(Self).ok_or($Error)
            }
        }

        impl core::fmt::Display for $Type {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                crate::net::hex::write(f, &self.0)
            }
        }
    };
}
pub(super) use hex_text;

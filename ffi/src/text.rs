//! Sentences for people.

use core::fmt::{self, Write as _};

use crate::prelude::*;

/// A message in English.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_text {
    /// NUL-terminated UTF-8.
    pub chars: [c_char; 256],
}

impl tkw_text {
    /// As many whole characters of `message` as fit.
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        let mut chars = [0; 256];
        let [rest @ .., _] = &mut chars;
        write_text(rest, message);
        Self { chars: bytemuck::cast(chars) }
    }
}

/// Writes as many whole characters of `message` as fit, and gives their length.
pub(crate) fn write_text(buffer: &mut [u8], message: impl fmt::Display) -> usize {
    let (capacity, mut cursor) = (buffer.len(), Cursor(buffer));
    _ = write!(cursor, "{message}");
    capacity - cursor.0.len()
}

struct Cursor<'a>(&'a mut [u8]);

impl fmt::Write for Cursor<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            character.encode_utf8(self.0.split_off_mut(..character.len_utf8()).ok_or(fmt::Error)?);
        }
        Ok(())
    }
}

/// Passes a result on, and puts its error's message in `why` unless that is null.
pub(crate) unsafe fn explain<T, E>(result: Result<T, E>, why: *mut tkw_text) -> Result<T>
where
    E: fmt::Display + Into<Failure>,
{
    result.map_err(|error| {
        if let Ok(why) = unsafe { out(why) } {
            _ = why.set(tkw_text::new(&error));
        }
        error.into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_cut_between_characters() {
        let chars: [u8; 256] = bytemuck::cast(tkw_text::new("é".repeat(200)).chars);
        let text = core::ffi::CStr::from_bytes_until_nul(&chars).unwrap();
        assert_eq!(text.to_str().unwrap(), "é".repeat(127));
    }
}

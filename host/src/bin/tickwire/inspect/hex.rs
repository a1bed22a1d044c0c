//! Hex as debuggers, packet sniffers and source code spell it.

use crate::failure::{Failure, Result};
use crate::table;

const SEPARATORS: [char; 9] = [',', ';', ':', '-', '"', '\'', '[', ']', '\u{200B}'];

/// Reads pairs of digits. A byte may have `0x` or `\x` before it, and `#` starts a comment.
pub fn parse(text: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (line, number) in table::lines(text).zip(1..) {
        let line = line.split_once('#').map_or(line, |(code, _)| code).replace("\\x", " 0x");
        let words = line.split(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
        for word in words.filter(|word| !word.is_empty()) {
            read_word(word, &mut bytes).map_err(|problem| {
                let start: String = word.chars().take(24).collect();
                Failure::input(format!("line {number}: {start:?} {problem}"))
            })?;
        }
    }
    Ok(bytes)
}

fn read_word(word: &str, bytes: &mut Vec<u8>) -> std::result::Result<(), String> {
    let prefixed = word.strip_prefix("0x").or_else(|| word.strip_prefix("0X"));
    let digit = |c: char| c.to_digit(16).map(|digit| digit as u8).ok_or(c);
    let digits: std::result::Result<Vec<u8>, char> = prefixed.unwrap_or(word).chars().map(digit).collect();
    match &digits
        .map_err(|c| format!("is not hex, because of {c:?}: give the bytes alone, as `xxd -p` does"))?[..]
    {
        &[digit] if prefixed.is_some() => bytes.push(digit),
        digits if digits.is_empty() || digits.len() % 2 == 1 => {
            return Err(format!("has {} digits: write each byte as two", digits.len()));
        }
        digits => bytes.extend(digits.chunks(2).map(|pair| pair[0] << 4 | pair[1])),
    }
    Ok(())
}

pub fn format(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}

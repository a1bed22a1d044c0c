//! Packages from a stream that is split anywhere.

use super::package::parse_header;
use super::{Error, Package, PackageKind};
use crate::mem::{self, Arena, Table};

/// Cuts a stream of bytes into packages.
///
/// A package that arrives in one piece is not copied. A body larger than the buffer is skipped and reported, however
/// it was split, and the stream goes on.
///
/// ```
/// use tickwire::pomelo::{Decoder, Package, PackageKind};
///
/// let mut buffer = [0; 64];
/// let mut decoder = Decoder::new(&mut buffer);
/// assert_eq!(decoder.poll_package(&mut &[5, 0, 0, 2, b'{'][..]), None);
/// let kick = Package::new(PackageKind::Kick, b"{}");
/// assert_eq!(decoder.poll_package(&mut &b"}"[..]), Some(Ok(kick)));
/// ```
pub struct Decoder<'m> {
    buffer: Table<'m, u8>,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Header { bytes: u32, count: u8 },
    Body { kind: PackageKind, len: usize, seen: usize },
    Lost,
}

const START: State = State::Header { bytes: 0, count: 0 };

/// Where a finished body lies. It does not borrow the decoder, so a loop can look at it and go on.
#[derive(Clone, Copy)]
pub(super) enum Body<'i> {
    Input(&'i [u8]),
    /// Of this length; only its start, if that is more than the buffer's.
    Buffered(usize),
}

#[cfg(feature = "std")]
impl Decoder<'static> {
    /// Like [`Decoder::new`], with a buffer of its own for bodies of up to `body_bytes`.
    pub fn owned(body_bytes: usize) -> Self {
        Self::new_in(&mut Arena::Heap, body_bytes).unwrap_or_else(|| Self::new(&mut []))
    }
}

impl<'m> Decoder<'m> {
    /// A decoder for bodies that fit `buffer`.
    pub fn new(buffer: &'m mut [u8]) -> Self {
        Self { buffer: Table::Lent(buffer), state: START }
    }

    pub(super) fn new_in(arena: &mut Arena<'m>, body_bytes: usize) -> Option<Self> {
        Some(Self { buffer: arena.take(body_bytes.min(Package::MAX_BODY_BYTES))?, state: START })
    }

    /// Takes bytes from the front of `input` until a package is complete. `None` means that `input` is used up.
    ///
    /// The stream goes on after [`Error::Skipped`]. After [`Error::PackageType`] there is no telling where a package
    /// starts, so everything is dropped until [`Decoder::reset`].
    #[inline]
    pub fn poll_package<'a, 'i: 'a>(
        &'a mut self,
        input: &mut &'i [u8],
    ) -> Option<Result<Package<'a>, Error>> {
        if let State::Header { count: 0, .. } = self.state {
            let mut rest = *input;
            if let Ok(package) = Package::decode(&mut rest)
                && package.body.len() <= self.buffer.len()
            {
                *input = rest;
                return Some(Ok(package));
            }
        }
        let kind = match self.header(input)? {
            Ok(kind) => kind,
            Err(error) => return Some(Err(error)),
        };
        let body = self.body(input)?;
        Some(self.bytes(body).map(|body| Package { kind, body }))
    }

    /// Forgets a package that has begun, for a new stream.
    pub fn reset(&mut self) {
        self.state = START;
    }

    /// The kind of the package in progress, once its header is whole.
    pub(super) fn header(&mut self, input: &mut &[u8]) -> Option<Result<PackageKind, Error>> {
        loop {
            match self.state {
                State::Body { kind, .. } => return Some(Ok(kind)),
                State::Lost => {
                    *input = &[];
                    return None;
                }
                State::Header { bytes, count } => {
                    let bytes = bytes | u32::from(*input.split_off_first()?) << (8 * (count & 3));
                    // The type is judged at once, so that another protocol is told from its first byte.
                    self.state = match parse_header(bytes.to_le_bytes()) {
                        Ok((kind, len)) if count == 3 => State::Body { kind, len, seen: 0 },
                        Ok(_) => State::Header { bytes, count: count + 1 },
                        Err(error) => {
                            self.state = State::Lost;
                            return Some(Err(error));
                        }
                    };
                }
            }
        }
    }

    /// The next part of the body in progress, which is not kept, and whether it is the last.
    pub(super) fn piece<'i>(&mut self, input: &mut &'i [u8]) -> (&'i [u8], bool) {
        let State::Body { len, seen, .. } = &mut self.state else { return (&[], false) };
        let piece = input.split_off(..input.len().min(*len - *seen)).unwrap_or_default();
        *seen += piece.len();
        let last = seen == len;
        if last {
            self.state = START;
        }
        (piece, last)
    }

    /// Gathers the body in progress.
    pub(super) fn body<'i>(&mut self, input: &mut &'i [u8]) -> Option<Body<'i>> {
        let State::Body { len, seen, .. } = self.state else { return None };
        let (piece, last) = self.piece(input);
        if piece.len() == len && len <= self.buffer.len() {
            return Some(Body::Input(piece));
        }
        mem::copy(mem::clamped_mut(&mut self.buffer, seen, piece.len()), piece);
        last.then_some(Body::Buffered(len))
    }

    pub(super) fn bytes<'a>(&'a self, body: Body<'a>) -> Result<&'a [u8], Error> {
        match body {
            Body::Input(bytes) => Ok(bytes),
            Body::Buffered(len) => self.buffer.get(..len).ok_or(Error::Skipped(len as u32)),
        }
    }

    /// The body, or as much of its start as was kept.
    pub(super) fn start<'a>(&'a self, body: Body<'a>) -> &'a [u8] {
        self.bytes(body).unwrap_or(&self.buffer)
    }

    /// The buffer, which is free while a body is read in pieces.
    pub(super) fn buffer(&mut self) -> &mut [u8] {
        &mut self.buffer
    }
}

summary!(Decoder<'_>, |it| body_bytes: it.buffer.len());

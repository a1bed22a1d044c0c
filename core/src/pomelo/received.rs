//! Received hellos and messages.

use super::protobuf::Schema;
use super::{Catalog, Error, Message, Route, Side, json};

/// What a client says of itself in its handshake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Hello<'a> {
    /// The kind of client. A [`Connection`](super::Connection) keeps the first 64 bytes.
    pub client_type: &'a str,
    /// Its version, by which a server may refuse it. Likewise 64 bytes.
    pub version: &'a str,
    /// JSON for the server's own code, such as a login token; empty for none.
    pub user: &'a str,
}

impl<'a> Hello<'a> {
    /// A hello with no `user`.
    pub const fn new(client_type: &'a str, version: &'a str) -> Self {
        Self { client_type, version, user: "" }
    }
}

/// A message, with its route and schema looked up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Received<'a> {
    /// The id of a request or response; otherwise 0.
    pub id: u32,
    /// The route; for a response, that of its request. Empty if the catalog does not have the code.
    pub route: &'a str,
    /// The route's code, if it came as one.
    pub code: Option<u16>,
    /// The body as it was sent.
    pub body: &'a [u8],
    /// Whether the sender says that the body is compressed.
    pub is_gzipped: bool,
    /// The schema of the body, if that is protobuf.
    pub schema: Option<Schema<'a>>,
}

impl<'a> Received<'a> {
    pub(super) fn new(message: &Message<'a>, route: Route<'a>, catalog: Catalog<'a>, from: Side) -> Self {
        let (route, code) = match route {
            Route::Name(name) => (Some(name), None),
            Route::Code(code) => (catalog.route(code), Some(code)),
        };
        Self {
            id: message.kind.id().unwrap_or(0),
            route: route.unwrap_or_default(),
            code,
            body: message.body,
            is_gzipped: message.is_gzipped,
            schema: route.and_then(|route| catalog.schema(from, route)),
        }
    }

    /// The body as JSON text: itself, or converted into `buffer` if it is protobuf. Anything else is an error.
    pub fn json<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b str, Error>
    where
        'a: 'b,
    {
        match self.schema {
            Some(schema) => schema.decode_json(self.body, buffer),
            // A client that does not keep this route cannot know that the body is protobuf.
            None => json::check(self.body).and_then(|()| super::text(self.body)),
        }
    }
}

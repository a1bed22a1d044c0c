//! The WebSocket origin check.

use std::net::IpAddr;

use tungstenite::http::Uri;

/// Allows every origin.
const ANY: &str = "*";

/// A browser always names the page's origin, and the page cannot change it. The `Host` header is no guide: under
/// DNS rebinding, a stranger's page has the same host as the relay.
pub(super) fn is_allowed(origin: &str, allowed: Option<&[String]>) -> bool {
    match allowed {
        // No browser sends this, but pomelo's Node client sends a bare `HOST:PORT`.
        _ if origin != "null" && !origin.contains("://") => true,
        Some(allowed) => allowed.iter().any(|it| it == ANY || it.eq_ignore_ascii_case(origin)),
        // Whatever serves such a page could connect without a browser.
        None => origin.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_loopback)),
    }
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

/// Whether this is `*`, or a browser could send it. Any other spelling would match no page.
pub(super) fn is_valid(text: &str) -> bool {
    let Some((scheme, host)) = text.split_once("://") else { return text == ANY };
    let is_made_of = |part: &str, marks: &str| {
        !part.is_empty() && part.chars().all(|it| it.is_ascii_alphanumeric() || marks.contains(it))
    };
    let has_usual_port = [("http", ":80"), ("https", ":443")]
        .iter()
        .any(|(known, port)| scheme.eq_ignore_ascii_case(known) && host.ends_with(port));
    is_made_of(scheme, "+-.") && is_made_of(host, "-._:[]") && !has_usual_port
}

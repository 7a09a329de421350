//! Which web pages may call the server, and the CORS headers that let them.

use http::Uri;
use http::uri::Authority;

use super::Head;
use crate::protocol::{Headers, excerpt, is_loopback_host};

/// An origin as browsers send it: lower case, with no default port and no path.
pub fn normalize_origin(origin: &str) -> Option<String> {
    let uri: Uri = origin.to_ascii_lowercase().parse().ok()?;
    let (scheme, authority) = (uri.scheme_str()?, uri.authority()?);
    if uri.path_and_query().is_some_and(|rest| rest != "/") || authority.as_str().contains(['@', '*']) {
        return None;
    }
    let has_default_port = matches!((scheme, authority.port_u16()), ("http", Some(80)) | ("https", Some(443)));
    Some(format!("{scheme}://{}", if has_default_port { authority.host() } else { authority.as_str() }))
}

fn is_loopback(authority: &str) -> bool {
    !authority.contains('@') && authority.parse::<Authority>().is_ok_and(|authority| is_loopback_host(authority.host()))
}

/// The header that shows a request to have come from another machine, through a proxy or a tunnel, if one does.
#[inline]
pub fn outside_sign(headers: &http::HeaderMap) -> Option<&str> {
    let is_local = |place: &str| {
        let place = place.trim_matches([' ', '"']);
        // The usual case first, since every request comes by here.
        place.strip_prefix("127.0.0.1:").is_some_and(|port| port.bytes().all(|byte| byte.is_ascii_digit()))
            || place == "unix:"
            || is_loopback_host(place)
            || is_loopback(place)
    };
    let is_local_hop = |pair: &str| match pair.trim().split_once('=') {
        Some((key, place)) if key.eq_ignore_ascii_case("for") || key.eq_ignore_ascii_case("host") => is_local(place),
        _ => true,
    };
    headers.iter().map(|(name, value)| (name.as_str(), value)).find_map(|(name, value)| {
        let is_inside = match name {
            "host" | "x-forwarded-for" | "x-forwarded-host" | "x-real-ip" => {
                value.to_str().is_ok_and(|places| places.split(',').all(is_local))
            }
            "forwarded" => value.to_str().is_ok_and(|pairs| pairs.split([',', ';']).all(is_local_hop)),
            _ => true,
        };
        (!is_inside).then_some(name)
    })
}

/// The start of the response's head, or why the request is refused.
#[inline]
pub fn admit(headers: &Headers<'_>, allowed: &[String]) -> Result<Head, String> {
    let Some(sent) = headers.get("origin") else { return Ok(Head::default()) };
    let sent = String::from_utf8_lossy(&sent);
    let host_is_loopback = || headers.get("host").is_some_and(|host| str::from_utf8(&host).is_ok_and(is_loopback));
    let is_allowed = |origin: &String| {
        allowed.iter().any(|allowed| allowed == origin || allowed == "*")
            || (origin.split_once("://").is_some_and(|(_, rest)| is_loopback(rest)) && host_is_loopback())
    };
    match normalize_origin(&sent).filter(is_allowed) {
        Some(origin) => Ok(Head::default()
            .with("access-control-allow-origin", origin)
            .with("access-control-expose-headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After")
            .with("vary", "Origin")),
        None => Err(format!("The origin {} is not allowed. The server can list it in allowedOrigins.", excerpt(&sent))),
    }
}

/// `head` is of a request whose origin, if it has one, is allowed.
pub(super) fn preflight(head: Head, headers: &Headers<'_>) -> Head {
    if headers.get("origin").is_none() {
        return head;
    }
    // Echoed, since tools can name headers of their own.
    let requested = headers
        .get("access-control-request-headers")
        .filter(|names| names.iter().all(|byte| matches!(byte, b' '..=b'~')));
    let requested = requested.map_or("Content-Type".into(), |names| String::from_utf8_lossy(&names).into_owned());
    head.with("access-control-allow-methods", "GET, POST, DELETE, OPTIONS")
        .with("access-control-allow-headers", requested)
        .with("access-control-max-age", "3600")
}

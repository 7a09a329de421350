//! HTTP request headers, and the rule that those which mirror the body must agree with it.

use std::borrow::Cow;
use std::net::IpAddr;

use super::{Error, ErrorKind, Method, Request, excerpt};
use crate::json::{Node, Value};

/// Names and values as they came.
pub struct Headers<'a>(pub &'a [(&'a [u8], &'a [u8])]);

/// An argument that a tool's schema marks with `x-mcp-header`.
pub struct MirroredParam {
    /// The whole name, such as `Mcp-Param-Region`.
    pub header: String,
    pub path: Vec<String>,
}

impl<'a> Headers<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        self.0.iter().map(|&(name, value)| (name, value.trim_ascii()))
    }

    /// The header's value. A repeated header's values are joined, as HTTP defines.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Cow<'a, [u8]>> {
        self.joined(|candidate| candidate.eq_ignore_ascii_case(name.as_bytes()))
    }

    #[inline]
    fn joined(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Option<Cow<'a, [u8]>> {
        let values =
            self.0.iter().filter(|(name, _)| is_wanted(name)).map(|(_, value)| Cow::Borrowed(value.trim_ascii()));
        values.reduce(|all, next| Cow::Owned([&all, &b", "[..], &next].concat()))
    }

    /// Checks `Mcp-Method` and `Mcp-Name`.
    pub(super) fn check_routing(&self, request: &Request<'_>) -> Result<(), Error> {
        let required = request.address.dialect.is_stateless() && request.address.id.is_some();
        let names_the_method = |method: &[u8]| match request.method {
            // The proxy answers all of these from one discovery, and forwards its client's headers.
            Method::DiscoverAll => method.ends_with(b"/list") || matches!(method, b"initialize" | b"server/discover"),
            _ => method == request.method_name.as_bytes(),
        };
        check("Mcp-Method", self.get("mcp-method"), required, names_the_method)?;
        match request.target {
            Some(target) => check("Mcp-Name", decoded("Mcp-Name", self.get("mcp-name"))?, required, |name| {
                name == target.as_bytes()
            }),
            None => Ok(()),
        }
    }

    /// Checks the `Mcp-Param-*` headers of a tool call.
    pub fn check_params(
        &self,
        params: &[MirroredParam],
        arguments: Node<'_>,
        request: &Request<'_>,
    ) -> Result<(), Error> {
        // CGI spells `-` and `_` alike.
        let fold = |byte: &u8| if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
        for param in params {
            let header = self.joined(|name| name.iter().map(fold).eq(param.header.as_bytes().iter().map(fold)));
            let value = param.path.iter().try_fold(arguments, |node, key| node.get(key)).filter(|node| !node.is_null());
            let required = value.is_some() && request.address.dialect.is_stateless() && !request.is_relayed;
            check(&param.header, decoded(&param.header, header)?, required, |text| {
                value.is_some_and(|value| mirrors(text, value))
            })?;
        }
        Ok(())
    }
}

/// Headers that outlive their request. Stored as a JSON list of pairs.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct OwnedHeaders(Vec<(String, String)>);

impl From<&Headers<'_>> for OwnedHeaders {
    fn from(headers: &Headers<'_>) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self(headers.iter().map(|(name, value)| (text(name), text(value))).collect())
    }
}

impl OwnedHeaders {
    pub fn set(&mut self, name: &str, value: String) {
        self.0.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        self.0.push((name.to_owned(), value));
    }

    /// For [`Headers`].
    pub fn pairs(&self) -> Vec<(&[u8], &[u8])> {
        self.0.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect()
    }
}

/// Whether a host name, as a URL spells it, can only mean this machine.
pub fn is_loopback_host(host: &str) -> bool {
    let host = host.to_ascii_lowercase();
    host == "localhost"
        || host.ends_with(".localhost")
        || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

fn check(
    name: &str,
    header: Option<Cow<'_, [u8]>>,
    required: bool,
    agrees: impl Fn(&[u8]) -> bool,
) -> Result<(), Error> {
    match header {
        None if required => Err(mismatch(format!("The {name} header is missing."))),
        Some(value) if !agrees(&value) => {
            let value = String::from_utf8_lossy(&value);
            Err(mismatch(format!("The {name} header, '{}', does not match the body.", excerpt(&value))))
        }
        _ => Ok(()),
    }
}

pub(super) fn mismatch(message: String) -> Error {
    Error::new(ErrorKind::HeaderMismatch, message)
}

/// Undoes the `=?base64?…?=` form, which any value other than printable ASCII must have.
fn decoded<'a>(name: &str, header: Option<Cow<'a, [u8]>>) -> Result<Option<Cow<'a, [u8]>>, Error> {
    let Some(value) = header else { return Ok(None) };
    match value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => match base64_simd::STANDARD.decode_to_vec(encoded) {
            Ok(bytes) => Ok(Some(Cow::Owned(bytes))),
            Err(_) => Err(mismatch(format!("The {name} header holds invalid base64."))),
        },
        None if value.iter().all(|byte| matches!(byte, b'\t' | b' '..=b'~')) => Ok(Some(value)),
        None => Err(mismatch(format!("The {name} header is not printable ASCII: send it as =?base64?…?=."))),
    }
}

fn mirrors(header: &[u8], value: Node<'_>) -> bool {
    let Ok(header) = str::from_utf8(header) else { return false };
    match value.value() {
        Value::Str(text) => header == text,
        Value::Bool(flag) => header.parse() == Ok(flag),
        Value::Int(integer) => {
            let whole = header.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
            whole.map_or(header, |(digits, _)| digits).parse() == Ok(integer)
        }
        Value::Float(number) => header.parse() == Ok(number),
        _ => false,
    }
}

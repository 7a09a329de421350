//! An OAuth 2.1 resource server: checks access tokens, and tells clients where to get one.

use std::sync::Arc;

use http::Uri;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, AlgorithmFamily, Validation};
use serde_json::Value;
use serde_json::value::RawValue;

use super::principal::Identity;
use super::{Principal, jwks};
use crate::cache::Cache;
use crate::json::Writer;
use crate::store::{StateDir, unix_seconds};

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

const LONGEST_TOKEN: usize = 16 << 10;
/// An issuer's clock may be ahead of ours by this many seconds.
const CLOCK_SKEW: u64 = 60;
/// A signature is checked again after this many seconds, in case its key has been withdrawn.
const TRUSTED_FOR: u64 = 60;

/// By the token and all that its verdict depends on.
static VERIFIED: Cache<Identity> = Cache::new();

pub struct OAuth {
    pub issuer: String,
    pub resource: String,
    pub audience: String,
    /// Needed for any access.
    pub scopes: Vec<String>,
    /// Empty allows every asymmetric one.
    pub algorithms: Vec<Algorithm>,
    pub jwks_uri: Option<String>,
    /// What clients must put before a scope's name to ask for it.
    pub scope_prefix: String,
    /// Each is a scope, and one that it includes.
    pub implications: Vec<[String; 2]>,
}

pub enum Rejection {
    /// Says why, without quoting the token.
    Invalid(&'static str),
    /// The token could not be judged, for this reason.
    Unavailable(String),
}

/// With a shared secret, anyone who knows the issuer's public key could sign.
pub fn parse_algorithm(name: &str) -> Option<Algorithm> {
    name.parse().ok().filter(|algorithm: &Algorithm| algorithm.family() != AlgorithmFamily::Hmac)
}

/// Whether `name` can stand in a token's `scope`, and so within quotes in a header.
pub fn is_scope(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte))
}

/// Whether what is read from `url` cannot be changed on its way.
pub fn is_secure_url(url: &str) -> bool {
    url.parse::<Uri>().is_ok_and(|url| match url.scheme_str() {
        Some("https") => true,
        Some("http") => url.host().is_some_and(crate::protocol::is_loopback_host),
        _ => false,
    })
}

impl OAuth {
    pub fn verify(&self, token: &[u8], state: &StateDir) -> Result<Principal, Rejection> {
        if token.len() > LONGEST_TOKEN {
            return Err(Rejection::Invalid("the token is too long"));
        }
        let now = unix_seconds();
        let algorithms: Vec<_> = self.algorithms.iter().map(|&algorithm| b'A' + algorithm as u8).collect();
        let key = [
            &(now / TRUSTED_FOR).to_le_bytes(),
            self.issuer.as_bytes(),
            self.audience.as_bytes(),
            self.jwks_uri.as_deref().unwrap_or_default().as_bytes(),
            &algorithms,
            self.implications.as_flattened().join(" ").as_bytes(),
            token,
        ]
        .join(&b'\n');
        let identity = match VERIFIED.get(&key) {
            Some(known) => known,
            None => VERIFIED.insert(&key, Arc::new(self.check(token, state, now)?)),
        };
        if identity.expires.is_none_or(|expires| expires <= now) {
            return Err(Rejection::Invalid("the token has expired"));
        }
        Ok(identity.into())
    }

    /// Checks all but the expiry.
    fn check(&self, token: &[u8], state: &StateDir, now: u64) -> Result<Identity, Rejection> {
        let header =
            jsonwebtoken::decode_header(token).map_err(|_| Rejection::Invalid("the token is not a signed JWT"))?;
        if header.alg.family() == AlgorithmFamily::Hmac
            || !(self.algorithms.is_empty() || self.algorithms.contains(&header.alg))
        {
            return Err(Rejection::Invalid("the token's algorithm is not allowed"));
        }
        if header.crit.is_some() {
            return Err(Rejection::Invalid("the token needs an extension that is not supported"));
        }
        // Media types, whose prefix may be left out.
        let kind = header.typ.as_deref().unwrap_or("jwt").to_ascii_lowercase();
        let kind = kind.strip_prefix("application/").unwrap_or(&kind);
        if !matches!(kind, "jwt" | "jose" | "at+jwt") {
            return Err(Rejection::Invalid("the token's typ is not that of an access token"));
        }
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.issuer]);
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.validate_exp = false;

        let mut rejection = "the token's key is not one of the issuer's";
        for key in jwks::keys_for(self, &header, state).map_err(Rejection::Unavailable)? {
            rejection = match jsonwebtoken::decode::<Box<RawValue>>(token, &key, &validation)
                .map_err(|error| error.into_kind())
            {
                Ok(data) => {
                    return identity(data.claims.get(), kind == "at+jwt", now).map(|identity| self.widen(identity));
                }
                Err(ErrorKind::InvalidIssuer) => "the token is from another issuer",
                Err(ErrorKind::InvalidAudience) => "the token is for another audience",
                Err(ErrorKind::MissingRequiredClaim(_)) => "the token must have iss, aud and exp",
                Err(_) => "the token's signature is not valid",
            };
        }
        Err(Rejection::Invalid(rejection))
    }

    /// Adds the scopes that those in the token imply, at any remove.
    fn widen(&self, mut identity: Identity) -> Identity {
        let held = &mut identity.scopes;
        while let Some([_, narrow]) =
            self.implications.iter().find(|[broad, narrow]| held.contains(broad) && !held.contains(narrow))
        {
            held.push(narrow.clone());
        }
        identity
    }

    /// Where clients find [`OAuth::metadata`].
    pub fn metadata_url(&self) -> String {
        let (origin, path) = split_url(&self.resource);
        format!("{origin}{METADATA_PATH}{path}")
    }

    /// The protected resource's metadata (RFC 9728).
    pub fn metadata(&self) -> String {
        Writer::build(|out| {
            out.raw("{").key("resource").str(&self.resource).key("authorization_servers").strings([&self.issuer]);
            if !self.scopes.is_empty() {
                out.key("scopes_supported")
                    .strings(self.scopes.iter().map(|scope| format!("{}{scope}", self.scope_prefix)));
            }
            out.key("bearer_methods_supported").strings(["header"]).raw("}");
        })
    }
}

/// A URL's origin, and its path without a trailing slash.
pub(super) fn split_url(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |scheme| scheme + 3);
    let (origin, path) = url.split_at(url[host..].find('/').map_or(url.len(), |slash| host + slash));
    (origin, path.trim_end_matches('/'))
}

/// Whether these are the claims of an ID token, a logout token or a refresh token. The same keys sign those.
fn has_other_purpose(claims: &Value) -> bool {
    let has_any = |names: &[&str]| names.iter().any(|name| claims.get(name).is_some());
    // Keycloak and Cognito name the purpose.
    if let Some(purpose) = claims["typ"].as_str().or(claims["token_use"].as_str()) {
        match &*purpose.to_ascii_lowercase() {
            "id" | "logout" | "refresh" | "offline" => return true,
            "bearer" | "access" => return false,
            _ => {}
        }
    }
    let describes_sign_in =
        has_any(&["nonce", "auth_time"]) || claims.get("azp").is_some_and(|client| *client == claims["aud"]);
    has_any(&["at_hash", "c_hash", "s_hash", "events"])
        || (describes_sign_in && !has_any(&["scope", "scp", "client_id", "cid"]))
}

/// `is_typed` says that the token's header calls it an access token.
fn identity(json: &str, is_typed: bool, now: u64) -> Result<Identity, Rejection> {
    let claims: Value =
        serde_json::from_str(json).map_err(|_| Rejection::Invalid("the token's claims are not JSON"))?;
    if claims.get("nbf").is_some_and(|start| start.as_f64().is_none_or(|start| start > (now + CLOCK_SKEW) as f64)) {
        return Err(Rejection::Invalid("the token is not valid yet"));
    }
    if !is_typed && has_other_purpose(&claims) {
        return Err(Rejection::Invalid("the token is not an access token"));
    }
    // Whoever holds such a token must prove that it is theirs, which a bearer does not.
    if claims.get("cnf").is_some() {
        return Err(Rejection::Invalid("the token is bound to a key, and only bearer tokens are supported"));
    }
    let id = claims["sub"].as_str().filter(|id| !id.is_empty()).ok_or(Rejection::Invalid("the token must have sub"))?;
    let scopes = match claims.get("scope").unwrap_or(&claims["scp"]) {
        Value::String(scopes) => scopes.split_ascii_whitespace().map(str::to_owned).collect(),
        Value::Array(scopes) => scopes.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        _ => Vec::new(),
    };
    Ok(Identity {
        id: id.to_owned(),
        scopes,
        expires: claims["exp"].as_f64().map(|expires| expires as u64),
        claims: Some(json.to_owned()),
        has_user: false,
    })
}

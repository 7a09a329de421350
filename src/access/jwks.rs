//! An issuer's signing keys: found from its metadata, and shared by an application's processes in a file.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};

use super::oauth::{OAuth, is_secure_url, split_url};
use crate::store::{StateDir, unix_seconds};

// All in seconds.
const FRESH_FOR: u64 = 300;
/// While the issuer cannot be reached.
const USABLE_FOR: u64 = 3600;
/// Anyone can send a token with an unknown key id, so that alone must not cause a fetch each time.
const BETWEEN_FETCHES: u64 = 10;

const TIMEOUT: Duration = Duration::from_secs(3);
const LONGEST_DOCUMENT: u64 = 1 << 20;

/// Stored as JSON. The file's name holds the version of this format.
#[derive(Default, Serialize, Deserialize)]
struct Known {
    keys: Vec<Value>,
    fetched_at: u64,
    attempted_at: u64,
    /// Why the last attempt failed.
    failure: Option<String>,
}

impl Known {
    fn load(mut file: &File) -> Self {
        let mut json = Vec::new();
        file.rewind()
            .and_then(|()| file.read_to_end(&mut json))
            .ok()
            .and_then(|_| serde_json::from_slice(&json).ok())
            .unwrap_or_default()
    }

    fn candidates(&self, header: &Header) -> Vec<DecodingKey> {
        let named = self.keys.iter().filter(|key| header.kid.is_none() || key["kid"].as_str() == header.kid.as_deref());
        let for_algorithm =
            named.filter(|key| key["alg"].as_str().is_none_or(|name| name.parse().ok() == Some(header.alg)));
        let keys = for_algorithm.filter_map(|key| Jwk::deserialize(key).ok());
        let signing = keys
            .filter(|key| key.common.public_key_use.as_ref().is_none_or(|purpose| *purpose == PublicKeyUse::Signature));
        signing
            .filter_map(|key| DecodingKey::from_jwk(&key).ok())
            .filter(|key| key.family() == header.alg.family())
            .collect()
    }

    fn wants_fetch(&self, header: &Header) -> bool {
        let now = unix_seconds();
        now.abs_diff(self.attempted_at) >= BETWEEN_FETCHES
            && (now.abs_diff(self.fetched_at) >= FRESH_FOR || self.candidates(header).is_empty())
    }

    fn is_usable(&self) -> bool {
        unix_seconds().abs_diff(self.fetched_at) < USABLE_FOR
    }
}

/// The keys that could have signed a token with this header, or why they are not to be had.
pub(super) fn keys_for(oauth: &OAuth, header: &Header, state: &StateDir) -> Result<Vec<DecodingKey>, String> {
    let source =
        blake3::hash(format!("{}\n{}", oauth.issuer, oauth.jwks_uri.as_deref().unwrap_or_default()).as_bytes());
    let known = current(oauth, header, state, &source.to_hex()[..16]).map_err(|error| error.to_string())?;
    if !known.is_usable() {
        return Err(known.failure.unwrap_or_else(|| "the issuer's keys have not been fetched".into()));
    }
    Ok(known.candidates(header))
}

fn current(oauth: &OAuth, header: &Header, state: &StateDir, name: &str) -> std::io::Result<Known> {
    let path = state.open()?.join(format!("jwks-v1-{name}.json"));
    let read = || File::open(&path).map(|file| Known::load(&file)).unwrap_or_default();
    let known = read();
    if !known.wants_fetch(header) {
        return Ok(known);
    }
    // One process fetches. The others go on with what they have, or wait for it if that will not do.
    let turn = File::create(path.with_extension("lock"))?;
    if turn.try_lock().is_err() {
        if known.is_usable() && !known.candidates(header).is_empty() {
            return Ok(known);
        }
        turn.lock()?;
    }
    let mut known = read();
    if known.wants_fetch(header) {
        match fetch(oauth) {
            Ok(keys) => (known.keys, known.fetched_at, known.failure) = (keys, unix_seconds(), None),
            Err(reason) => known.failure = Some(reason),
        }
        known.attempted_at = unix_seconds();
        let draft = path.with_extension("new");
        File::create(&draft)?.write_all(&serde_json::to_vec(&known)?)?;
        std::fs::rename(draft, &path)?;
    }
    Ok(known)
}

#[expect(deprecated, reason = "only public keys are fetched, so post-quantum key exchange would protect nothing")]
fn fetch(oauth: &OAuth) -> Result<Vec<Value>, String> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    // A proxy from the environment could be a request's Proxy header, under CGI.
    let agent = ureq::Agent::config_builder()
        .timeout_global(Some(TIMEOUT))
        .max_redirects(0)
        .proxy(None)
        .tls_config(tls.build())
        .build()
        .new_agent();
    let get = |url: &str| -> Result<Value, ureq::Error> {
        let body = agent
            .get(url)
            .header("accept", "application/json")
            .call()?
            .body_mut()
            .with_config()
            .limit(LONGEST_DOCUMENT)
            .read_to_vec()?;
        Ok(serde_json::from_slice(&body).unwrap_or_default())
    };
    let url = match &oauth.jwks_uri {
        Some(url) => url.clone(),
        None => discover(&oauth.issuer, get)?,
    };
    match get(&url).map_err(|error| format!("{url}: {error}"))?.get_mut("keys").map(Value::take) {
        Some(Value::Array(keys)) => Ok(keys),
        _ => Err(format!("{url} is not a JSON Web Key Set")),
    }
}

/// The `jwks_uri` in the issuer's metadata.
fn discover(issuer: &str, get: impl Fn(&str) -> Result<Value, ureq::Error>) -> Result<String, String> {
    let (origin, path) = split_url(issuer);
    let mut urls = vec![
        format!("{origin}/.well-known/oauth-authorization-server{path}"),
        format!("{origin}/.well-known/openid-configuration{path}"),
        format!("{origin}{path}/.well-known/openid-configuration"),
    ];
    urls.dedup();
    let mut problem = format!("{issuer} publishes no metadata with a jwks_uri");
    for url in urls {
        match get(&url) {
            Ok(metadata) if metadata["issuer"] == issuer => match metadata["jwks_uri"].as_str() {
                Some(keys) if is_secure_url(keys) => return Ok(keys.to_owned()),
                Some(_) => problem = format!("the jwks_uri at {url} is not https"),
                None => {}
            },
            Ok(metadata) if metadata["issuer"].is_string() => {
                problem = format!("{url} is for the issuer {}, not {issuer}", metadata["issuer"])
            }
            Ok(_) | Err(ureq::Error::StatusCode(_)) => {}
            Err(error) => return Err(format!("{url}: {error}")),
        }
    }
    Err(problem)
}

#[cfg(test)]
mod tests {
    use jsonwebtoken::Algorithm;
    use serde_json::json;

    use super::*;

    fn known(fetched_ago: u64, attempted_ago: u64) -> Known {
        let now = unix_seconds();
        let keys = vec![json!({"kty": "RSA", "kid": "a", "n": "AQAB", "e": "AQAB"})];
        Known { keys, fetched_at: now - fetched_ago, attempted_at: now - attempted_ago, failure: None }
    }

    fn signed_by(id: &str) -> Header {
        let mut header = Header::new(Algorithm::RS256);
        header.kid = Some(id.into());
        header
    }

    #[test]
    fn keys_are_fetched_when_stale_or_lacking_but_not_twice_in_a_row() {
        assert!(!known(60, 60).wants_fetch(&signed_by("a")));
        assert!(known(60, 60).wants_fetch(&signed_by("b")));
        assert!(!known(60, 0).wants_fetch(&signed_by("b")));
        assert!(known(FRESH_FOR, FRESH_FOR).wants_fetch(&signed_by("a")));
        assert!(!known(FRESH_FOR, 0).wants_fetch(&signed_by("a")));
    }

    #[test]
    fn stale_keys_outlast_a_short_outage_only() {
        assert!(known(FRESH_FOR, 0).is_usable());
        assert!(!known(USABLE_FOR, 0).is_usable());
    }
}

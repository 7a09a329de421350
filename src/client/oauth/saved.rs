//! What is kept between the steps of OAuth, and between requests.

use std::cell::RefCell;

use http::HeaderValue;
use rmcp::transport::auth::{StoredAuthorizationState, StoredCredentials};
use serde::{Deserialize, Serialize};

use crate::client::http::Bearer;
use crate::client::settings::secret_header;
use crate::store::unix_seconds;

/// A token is renewed this many seconds before it expires.
const MARGIN: u64 = 30;

/// What the host's store holds, as JSON. Its key holds the version of this format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Saved {
    /// The authorization server that all the rest belongs to.
    pub server: Option<String>,
    /// The `WWW-Authenticate` that led to it.
    pub challenge: Option<String>,
    /// The id and the secret that it knows us by, unless the settings have them.
    pub registration: Option<(String, Option<String>)>,
    /// All that have been asked for.
    pub scopes: Vec<String>,
    pub tokens: Option<StoredCredentials>,
    pub pending: Vec<StoredAuthorizationState>,
}

/// The members of a token response that matter here.
#[derive(Deserialize)]
struct Token {
    access_token: String,
    refresh_token: Option<String>,
    expires_in: Option<u64>,
}

impl Saved {
    fn token(&self) -> Option<Token> {
        serde_json::to_value(self.tokens.as_ref()?.token_response.as_ref()?).and_then(serde_json::from_value).ok()
    }

    pub fn bearer(&self) -> Option<HeaderValue> {
        secret_header(format!("Bearer {}", self.token()?.access_token).as_bytes())
    }

    fn renew_at(&self) -> Option<u64> {
        let (received, lifetime) = (self.tokens.as_ref()?.token_received_at?, self.token()?.expires_in?);
        Some(received.saturating_add(lifetime - MARGIN.min(lifetime / 2)))
    }

    pub fn can_refresh(&self) -> bool {
        self.token().is_some_and(|token| token.refresh_token.is_some())
    }
}

#[derive(Default)]
pub struct Credentials {
    bearer: Bearer,
    /// What was last loaded or saved, and when its token must be renewed.
    known: RefCell<Option<(Saved, Option<u64>)>>,
}

impl Credentials {
    pub fn bearer(&self) -> Option<HeaderValue> {
        self.bearer.lock().clone()
    }

    pub fn shared_bearer(&self) -> Bearer {
        self.bearer.clone()
    }

    pub fn is_fresh(&self) -> bool {
        self.known.borrow().as_ref().is_some_and(|(_, renew_at)| renew_at.is_none_or(|moment| unix_seconds() < moment))
    }

    pub fn remembered(&self) -> Option<Saved> {
        self.known.borrow().as_ref().map(|(saved, _)| saved.clone())
    }

    pub fn adopt(&self, saved: &Saved) {
        *self.bearer.lock() = saved.bearer();
        self.known.replace(Some((saved.clone(), saved.renew_at())));
    }
}

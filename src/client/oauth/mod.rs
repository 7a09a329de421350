//! When to take which step of OAuth.

mod registration;
mod saved;
mod server;

use http::HeaderValue;
use reqwest::Url;
use rmcp::transport::auth::{AuthError, WWWAuthenticateParams};

pub use saved::Credentials;

use super::error::with_causes;
use super::host::Errand;
use super::{Error, ErrorKind, Target};
use crate::access::is_secure_url;
use saved::Saved;
use server::{AuthorizationServer, pending_for};

/// New tokens that one request may be refused with.
const MOST_REFUSALS: u32 = 3;

#[derive(Clone)]
pub struct OAuthSettings {
    pub grant: Grant,
    /// Without one, the client registers itself.
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// Empty lets the server say which.
    pub scopes: Vec<String>,
    pub issuer: Option<String>,
}

impl OAuthSettings {
    pub fn checked(self) -> Result<OAuthSettings, &'static str> {
        match (self.client_id.as_deref(), self.client_secret.as_deref()) {
            (Some(""), _) | (_, Some("")) => Err("The client id and the client secret must not be empty."),
            (None, Some(_)) => Err("A client secret needs a client id."),
            _ if !self.issuer.as_deref().is_none_or(is_secure_url) => {
                Err("The issuer must be an https URL, or an http one on loopback.")
            }
            _ => Ok(self),
        }
    }
}

#[derive(Clone)]
pub enum Grant {
    AuthorizationCode { redirect_uri: String, client_metadata_url: Option<String> },
    ClientCredentials,
}

impl From<AuthError> for Error {
    fn from(error: AuthError) -> Error {
        Error::authorization(format!("Authorization failed: {}", with_causes(&error)))
    }
}

impl Errand<'_> {
    fn flow(&self) -> Option<Flow<'_>> {
        let Target::Endpoint(endpoint) = &self.client.settings.target else { return None };
        Some(Flow { errand: self, url: &endpoint.url, settings: endpoint.oauth.as_ref()? })
    }

    /// Takes up the stored token, and renews one that is about to expire.
    pub(super) fn prepare_credentials(&self) -> Result<(), Error> {
        let Some(flow) = self.flow().filter(|_| !self.client.credentials.is_fresh()) else { return Ok(()) };
        let saved = flow.load()?;
        if self.client.credentials.is_fresh() || !(saved.can_refresh() || flow.is_unattended()) {
            return Ok(());
        }
        AuthorizationServer::discover(flow, saved)?.renew().map(drop)
    }

    /// Gets credentials with which a refused request is worth sending again. `sent` is what it had.
    pub(super) fn meet_challenge(
        &self,
        refusal: Error,
        sent: Option<HeaderValue>,
        refusals: &mut u32,
    ) -> Result<(), Error> {
        *refusals += 1;
        let (Some(flow), ErrorKind::Challenge { status, header }) = (self.flow(), &refusal.kind) else {
            return Err(refusal);
        };
        if *refusals > MOST_REFUSALS {
            return Err(refusal);
        }
        let saved = flow.load()?;
        // Another request or another process has been faster.
        if saved.bearer().is_some_and(|bearer| Some(bearer) != sent) {
            return Ok(());
        }
        let mut server = AuthorizationServer::discover(flow, Saved { challenge: Some(header.clone()), ..saved })?;
        let challenged = WWWAuthenticateParams::parse(header, flow.url).scope;
        server.widen_scopes(challenged.filter(|_| *status == 403 || flow.settings.scopes.is_empty()))?;
        // A refreshed token has no more scopes, and is no better if the last one was new.
        if (flow.is_unattended() || (*status == 401 && *refusals == 1)) && server.renew()? {
            return Ok(());
        }
        let url = server.begin()?;
        match self.client.clock.stopped(|| self.host.authorize(&url))? {
            Some(callback) => server.finish(&callback),
            None => Err(Error::new(
                ErrorKind::Authorization { status: 0, url: Some(url) },
                "The user must authorize this client first.",
            )),
        }
    }

    /// Exchanges the code in the URL that the user came back to, or in its query.
    pub fn finish_authorization(&self, callback: &str) -> Result<(), Error> {
        let flow = self.flow().ok_or_else(|| Error::authorization("This client does not use OAuth."))?;
        let saved = flow.load()?;
        pending_for(&saved, callback)?;
        AuthorizationServer::discover(flow, saved)?.finish(callback)
    }
}

#[derive(Clone, Copy)]
struct Flow<'a> {
    errand: &'a Errand<'a>,
    url: &'a Url,
    settings: &'a OAuthSettings,
}

impl<'a> Flow<'a> {
    fn is_unattended(self) -> bool {
        matches!(self.settings.grant, Grant::ClientCredentials)
    }

    /// One store can serve many servers and clients. The key is short and plain enough for any cache.
    fn key(self) -> String {
        let OAuthSettings { grant, client_id, scopes, issuer, .. } = self.settings;
        let redirect_uri = match grant {
            Grant::AuthorizationCode { redirect_uri, .. } => Some(redirect_uri),
            Grant::ClientCredentials => None,
        };
        let identity = serde_json::json!([self.url.as_str(), redirect_uri, client_id, scopes, issuer]).to_string();
        format!("roxy.oauth1.{}", &blake3::hash(identity.as_bytes()).to_hex()[..32])
    }

    fn load(self) -> Result<Saved, Error> {
        let credentials = &self.errand.client.credentials;
        let stored = self.errand.host.load(&self.key())?.and_then(|json| serde_json::from_str(&json).ok());
        let saved = stored.or_else(|| credentials.remembered()).unwrap_or_default();
        credentials.adopt(&saved);
        Ok(saved)
    }

    fn save(self, saved: &Saved) -> Result<(), Error> {
        self.errand.client.credentials.adopt(saved);
        self.errand.host.save(&self.key(), &serde_json::to_string(saved).expect("it has only text for keys"))
    }
}

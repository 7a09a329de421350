//! The steps of OAuth with one authorization server, as rmcp takes them.

use reqwest::Url;
use rmcp::transport::auth::{
    AuthError, AuthorizationCallback, AuthorizationManager, AuthorizationMetadata, ClientCredentialsConfig,
    CredentialStore, InMemoryCredentialStore, InMemoryStateStore, OAuthClientConfig, StateStore,
    StoredAuthorizationState,
};

use super::registration::register;
use super::{Flow, Grant, Saved};
use crate::access::is_secure_url;
use crate::client::Error;
use crate::client::error::sample;
use crate::client::http::choose_cryptography;
use crate::client::link::Link;
use crate::store::unix_seconds;

/// Authorizations that may be under way at once, as in several tabs, and for how many seconds each.
const MOST_PENDING: usize = 8;
const PENDING_FOR: u64 = 3600;

pub struct AuthorizationServer<'a> {
    flow: Flow<'a>,
    manager: AuthorizationManager,
    metadata: AuthorizationMetadata,
    tokens: InMemoryCredentialStore,
    states: InMemoryStateStore,
    saved: Saved,
    link: Link,
}

impl<'a> AuthorizationServer<'a> {
    pub fn discover(flow: Flow<'a>, mut saved: Saved) -> Result<AuthorizationServer<'a>, Error> {
        choose_cryptography();
        let link = Link::new()?;
        let (mut manager, metadata) = flow.errand.wait(
            &link,
            Box::pin(async {
                // Where the application has named the issuer, a server cannot send us into the private network at will.
                let mut manager = match flow.settings.issuer {
                    Some(_) => AuthorizationManager::new_allowing_private_addresses(flow.url.clone()).await?,
                    None => AuthorizationManager::new(flow.url.clone()).await?,
                };
                flow.settings.issuer.iter().try_for_each(|issuer| manager.set_expected_issuer(issuer))?;
                let found = manager.resolve_metadata_from_challenge(saved.challenge.as_deref()).await?;
                Ok::<_, AuthError>((manager, found.metadata))
            }),
        )??;
        let endpoints = [
            Some(&metadata.authorization_endpoint),
            Some(&metadata.token_endpoint),
            metadata.registration_endpoint.as_ref(),
        ];
        if let Some(url) = endpoints.into_iter().flatten().find(|url| !is_secure_url(url)) {
            return Err(Error::authorization(format!(
                "The authorization server's endpoint {} is not https.",
                sample(url.as_bytes())
            )));
        }
        let name = metadata.issuer.clone().unwrap_or_else(|| metadata.token_endpoint.clone());
        if let Some(earlier) = saved.server.as_ref().filter(|earlier| **earlier != name) {
            if flow.settings.client_id.is_some() {
                let change = format!(
                    "The server now names the authorization server {name:?}, but the client id is for {earlier:?}"
                );
                return Err(Error::authorization(format!(
                    "{change}. If that is right, give the new one as the issuer."
                )));
            }
            saved = Saved { challenge: saved.challenge, ..Saved::default() };
        }
        saved.server = Some(name);
        let (tokens, states) = (InMemoryCredentialStore::new(), InMemoryStateStore::new());
        manager.set_metadata(metadata.clone());
        manager.set_credential_store(tokens.clone());
        manager.set_state_store(states.clone());
        Ok(AuthorizationServer { flow, manager, metadata, tokens, states, saved, link })
    }

    fn wait<T>(&self, step: impl Future<Output = T>) -> Result<T, Error> {
        self.flow.errand.wait(&self.link, Box::pin(step))
    }

    pub fn widen_scopes(&mut self, challenged: Option<String>) -> Result<(), Error> {
        let mut wanted = self.flow.settings.scopes.clone();
        if wanted.is_empty() && self.saved.scopes.is_empty() {
            wanted = self.wait(self.manager.select_initial_scopes(&[]))?;
            wanted.retain(|scope| scope != "offline_access" || !self.flow.is_unattended());
        }
        for scope in
            wanted.into_iter().chain(challenged.iter().flat_map(|scopes| scopes.split_whitespace().map(str::to_owned)))
        {
            if !self.saved.scopes.contains(&scope) {
                self.saved.scopes.push(scope);
            }
        }
        Ok(())
    }

    /// Tells rmcp who we are to this server, and registers if it does not know us yet.
    fn identify(&mut self) -> Result<(), Error> {
        let settings = self.flow.settings;
        let Grant::AuthorizationCode { redirect_uri, client_metadata_url } = &settings.grant else { return Ok(()) };
        let reads_documents =
            self.metadata.additional_fields.get("client_id_metadata_document_supported") == Some(&true.into());
        let known = (settings.client_id.clone().map(|id| (id, settings.client_secret.clone())))
            .or_else(|| client_metadata_url.clone().filter(|_| reads_documents).map(|url| (url, None)))
            .or_else(|| self.saved.registration.clone());
        let (id, secret) = match known {
            Some(known) => known,
            None => {
                let registration =
                    self.wait(register(self.flow, &self.metadata, redirect_uri, &self.saved.scopes))??;
                self.saved.registration.insert(registration).clone()
            }
        };
        let mut config = OAuthClientConfig::new(id, redirect_uri);
        config.client_secret = secret;
        Ok(self.manager.configure_client(config)?)
    }

    /// Gets a new token without the user, if that can be done.
    pub fn renew(&mut self) -> Result<bool, Error> {
        if self.flow.is_unattended() {
            let config = ClientCredentialsConfig::ClientSecret {
                client_id: self.flow.settings.client_id.clone().unwrap_or_default(),
                client_secret: self.flow.settings.client_secret.clone().unwrap_or_default(),
                scopes: self.saved.scopes.clone(),
                resource: Some(self.flow.url.to_string()),
            };
            self.manager.validate_client_credentials_metadata(&config)?;
            self.manager.configure_client_credentials(&config)?;
            self.wait(self.manager.exchange_client_credentials(&config))??;
            return self.keep_tokens().map(|()| true);
        }
        let Some(tokens) = self.saved.tokens.clone().filter(|_| self.saved.can_refresh()) else {
            self.saved.tokens = None;
            return self.flow.save(&self.saved).map(|()| false);
        };
        self.identify()?;
        self.wait(self.tokens.save(tokens))??;
        match self.wait(self.manager.refresh_token())? {
            Ok(_) => return self.keep_tokens().map(|()| true),
            Err(AuthError::TokenRefreshRejected(_) | AuthError::AuthorizationRequired) => {}
            // The server has forgotten our registration.
            Err(AuthError::TokenRefreshFailed(reason))
                if reason.contains("invalid_client") && self.saved.registration.is_some() =>
            {
                self.saved.registration = None;
            }
            Err(error) => return Err(error.into()),
        }
        // A refresh token may be good for one use, which another process has made.
        if self.flow.load()?.bearer().is_some_and(|bearer| Some(bearer) != self.saved.bearer()) {
            return Ok(true);
        }
        self.saved.tokens = None;
        self.flow.save(&self.saved).map(|()| false)
    }

    /// The URL at which the user gives access.
    pub fn begin(&mut self) -> Result<String, Error> {
        self.identify()?;
        let scopes: Vec<_> = self.saved.scopes.iter().map(String::as_str).collect();
        let url = self.wait(self.manager.get_authorization_url(&scopes))??;
        let parsed = Url::parse(&url).map_err(AuthError::from)?;
        let state = parsed.query_pairs().filter(|(name, _)| name == "state").last().unwrap_or_default().1;
        let pending = self.wait(self.states.load(&state))??;
        self.saved.pending.extend(pending);
        self.saved.pending.drain(..self.saved.pending.len().saturating_sub(MOST_PENDING));
        self.flow.save(&self.saved)?;
        Ok(url)
    }

    pub fn finish(&mut self, callback: &str) -> Result<(), Error> {
        let (answer, place) = pending_for(&self.saved, callback)?;
        self.identify()?;
        let pending = self.saved.pending.remove(place);
        self.wait(self.states.save(&answer.csrf_token, pending))??;
        self.wait(self.manager.exchange_code_for_token_with_issuer(
            &answer.code,
            &answer.csrf_token,
            answer.issuer.as_deref(),
        ))??;
        self.keep_tokens()
    }

    fn keep_tokens(&mut self) -> Result<(), Error> {
        self.saved.tokens = self.wait(self.tokens.load())??;
        self.flow.save(&self.saved)
    }
}

/// The answer in `callback`, and the place of the authorization that it belongs to.
pub fn pending_for(saved: &Saved, callback: &str) -> Result<(AuthorizationCallback, usize), Error> {
    let query = callback.split_once('?').map_or(callback, |(_, query)| query);
    let url = Url::parse(&format!("http://localhost/?{query}")).map_err(AuthError::from)?;
    let param = |name: &str| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value);
    let is_awaited = |pending: &StoredAuthorizationState| {
        param("state")
            .is_some_and(|state| blake3::hash(state.as_bytes()) == blake3::hash(pending.csrf_token.as_bytes()))
            && unix_seconds() < pending.created_at.saturating_add(PENDING_FOR)
    };
    let place = saved.pending.iter().position(is_awaited).ok_or_else(|| {
        Error::authorization("The callback's state belongs to no authorization that is under way in this token store.")
    })?;
    let is_from_issuer =
        param("iss").is_none_or(|issuer| saved.pending[place].expected_issuer.as_deref() == Some(&issuer));
    if let Some(error) = param("error").filter(|_| is_from_issuer) {
        return Err(Error::authorization(format!("The authorization was refused: {}", sample(error.as_bytes()))));
    }
    Ok((AuthorizationCallback::from_redirect_url(url.as_str())?, place))
}

//! Finds out who sent an HTTP request, and tells a client that is refused what to do about it.

use std::borrow::Cow;

use super::{Body, Endpoint, Head, Request, Response};
use crate::access::{METADATA_PATH, OAuth, Principal, Rejection};
use crate::dispatch::{Failure, Host};
use crate::protocol::{Advice, Error, ErrorKind, Fault};

pub fn bearer_token(credentials: &[u8]) -> Option<&[u8]> {
    let (scheme, token) = credentials.split_at_checked("Bearer ".len())?;
    Some(token.trim_ascii()).filter(|token| scheme.eq_ignore_ascii_case(b"Bearer ") && !token.is_empty())
}

impl<H: Host> Endpoint<'_, H> {
    /// The caller that the request's credentials stand for, if the server needs one and was given none.
    #[inline]
    pub(super) fn authenticate(&self, request: &Request<'_>) -> Result<Option<Principal>, Error> {
        if self.principal.is_some() || !self.pipeline.config.access.requires_principal {
            return Ok(None);
        }
        self.pipeline.host.isolate(|| {
            self.identify(request).map(Some).map_err(|failure| self.pipeline.tell("Authentication", failure))
        })
    }

    fn identify(&self, request: &Request<'_>) -> Result<Principal, Failure> {
        let (host, config) = (self.pipeline.host, self.pipeline.config);
        let credentials = request.headers.get("authorization");
        let token = credentials.as_deref().and_then(bearer_token);
        if let Some(principal) = token.and_then(|token| host.principal_for_token(token)) {
            return Ok(principal);
        }
        let rejection = match config
            .access
            .oauth
            .as_ref()
            .zip(token)
            .map(|(oauth, token)| (oauth, oauth.verify(token, &config.state_dir)))
        {
            Some((oauth, Ok(principal))) if oauth.scopes.iter().all(|scope| principal.has_scope(scope.as_bytes())) => {
                return Ok(principal);
            }
            Some((oauth, Ok(_))) => return Err(Error::lacks_scopes(oauth.scopes.clone()).into()),
            Some((_, Err(rejection))) => Some(rejection),
            None => token.map(|_| Rejection::Invalid("the token is not known")),
        };
        match (host.authenticate(token, &request.headers)?, rejection) {
            (Some(principal), _) => Ok(principal),
            (None, Some(Rejection::Unavailable(reason))) => {
                let concealed = self.pipeline.conceal("Checking a token", *Fault::new(reason));
                Err(Error::new(ErrorKind::Busy, &*concealed.message).into())
            }
            (None, Some(Rejection::Invalid(reason))) => Err(Error::unauthenticated(Some(reason)).into()),
            (None, None) => Err(Error::unauthenticated(None).into()),
        }
    }

    /// Adds the challenge that goes with a refusal, if one does.
    #[inline]
    pub(super) fn challenge(&self, head: Head, advice: Option<&Advice>) -> Head {
        match advice.and_then(|advice| challenge(advice, self.pipeline.config.access.oauth.as_ref())) {
            Some(challenge) => head.with("www-authenticate", challenge),
            None => head,
        }
    }

    /// The protected resource's metadata, if that is what `request` is for. It is public, to any page.
    #[inline]
    pub(super) fn metadata(&self, request: &Request<'_>) -> Option<Response> {
        let oauth = self
            .pipeline
            .config
            .access
            .oauth
            .as_ref()
            .filter(|_| request.path.starts_with(METADATA_PATH.as_bytes()))?;
        let head = Head::default().with("access-control-allow-origin", "*");
        Some(match request.method {
            b"OPTIONS" => {
                head.with("access-control-allow-methods", "GET").with("access-control-allow-headers", "*").empty(204)
            }
            b"GET" | b"HEAD" => {
                let head = Head { status: 200, ..head }
                    .with("content-type", "application/json")
                    .with("cache-control", "max-age=300");
                Response { head, body: Body::Bytes(oauth.metadata().into_bytes()) }
            }
            _ => head.with("allow", "GET, HEAD, OPTIONS").empty(405),
        })
    }
}

fn challenge(advice: &Advice, oauth: Option<&OAuth>) -> Option<String> {
    let mut scopes: Vec<_> = oauth.iter().flat_map(|oauth| &oauth.scopes).collect();
    let mut parameters: Vec<(&str, Cow<'_, str>)> = match advice {
        Advice::RetryAfter(_) => return None,
        Advice::Authenticate(None) => Vec::new(),
        Advice::Authenticate(Some(reason)) => {
            vec![("error", "invalid_token".into()), ("error_description", (*reason).into())]
        }
        Advice::Scopes(needed) => {
            let others: Vec<_> = needed.iter().filter(|scope| !scopes.contains(scope)).collect();
            scopes.extend(others);
            vec![("error", "insufficient_scope".into())]
        }
    };
    let prefix = oauth.map_or("", |oauth| &oauth.scope_prefix);
    let scopes: Vec<_> = scopes
        .iter()
        .filter(|scope| crate::access::is_scope(scope.as_bytes()))
        .map(|scope| format!("{prefix}{scope}"))
        .collect();
    parameters.extend((!scopes.is_empty()).then(|| ("scope", scopes.join(" ").into())));
    parameters.extend(oauth.map(|oauth| ("resource_metadata", oauth.metadata_url().into())));
    let parameters: Vec<_> = parameters.iter().map(|(name, value)| format!("{name}=\"{value}\"")).collect();
    Some(format!("Bearer {}", parameters.join(", ")).trim_end().to_owned())
}

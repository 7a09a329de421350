//! The one rule for who may see and use a definition, and how often.

use smallvec::SmallVec;

use super::pipeline::Job;
use super::{Definition, Failure, Host};
use crate::access::OAuth;
use crate::protocol::{Advice, Error, ErrorKind, Kind};
use crate::store::{Allowance, RateLimit, Refusal};

/// What a server demands of every caller.
#[derive(Default)]
pub struct Access {
    pub requires_principal: bool,
    pub oauth: Option<OAuth>,
    pub rate_limit: Option<RateLimit>,
}

/// What one definition demands.
pub struct Rule<'a> {
    pub scopes: SmallVec<[&'a [u8]; 2]>,
    pub has_callback: bool,
    pub rate_limit: Option<RateLimit>,
}

impl Rule<'_> {
    pub(super) fn scope_names(&self) -> Vec<String> {
        self.scopes.iter().map(|scope| String::from_utf8_lossy(scope).into_owned()).collect()
    }
}

fn rate_limited((limit, wait): Refusal) -> Error {
    let seconds = wait.as_millis().div_ceil(1000) as u64;
    let message =
        format!("Rate limit reached: {} calls in {} seconds. Retry in {seconds} seconds.", limit.calls, limit.seconds);
    Error::new(ErrorKind::RateLimited, message)
        .with_data(|out| out.key("retryAfter").int(seconds as i64))
        .advising(Advice::RetryAfter(seconds))
}

impl<H: Host> Job<'_, H> {
    /// Lets the call go on if the caller may use `definition` now, and counts it.
    #[inline(always)]
    pub(super) fn admit(&self, kind: Kind, definition: &H::Definition) -> Result<(), Failure> {
        if let Some(trail) = &self.trail {
            trail.found(definition.metadata().key());
        }
        match definition.rule() {
            None if self.config.access.rate_limit.is_none() => Ok(()),
            rule => self.enforce(kind, definition, rule.as_ref()),
        }
    }

    #[inline(never)]
    fn enforce(&self, kind: Kind, definition: &H::Definition, rule: Option<&Rule<'_>>) -> Result<(), Failure> {
        if let Some(refusal) = rule.map(|rule| self.refusal(definition, rule)).transpose()?.flatten() {
            return Err(refusal.into());
        }
        self.count_call(rule.and_then(|rule| rule.rate_limit).map(|limit| (limit, kind, definition)))
    }

    /// Counts the call against the server's limit, and the one of its definition's `own`.
    pub(super) fn count_call(&self, own: Option<(RateLimit, Kind, &H::Definition)>) -> Result<(), Failure> {
        if self.is_counted {
            return Ok(());
        }
        let (server, caller) =
            (self.config.info.name.as_bytes(), self.principal.map_or(&[][..], |principal| principal.id.as_bytes()));
        let overall = self.config.access.rate_limit.map(|limit| Allowance::new(limit, &[server, caller]));
        let own = own.map(|(limit, kind, definition)| {
            Allowance::new(limit, &[server, caller, kind.noun().as_bytes(), definition.metadata().key()])
        });
        match overall.into_iter().chain(own).collect::<SmallVec<[_; 2]>>()[..] {
            [] => Ok(()),
            ref allowances => Ok(self.config.store().charge(allowances)?.map_err(rate_limited)?),
        }
    }

    /// Why the caller may not use `definition`, if there is a reason.
    #[inline]
    pub(super) fn refusal_for(&self, definition: &H::Definition) -> Result<Option<Error>, Failure> {
        definition.rule().map_or(Ok(None), |rule| self.refusal(definition, &rule))
    }

    fn refusal(&self, definition: &H::Definition, rule: &Rule<'_>) -> Result<Option<Error>, Failure> {
        if rule.scopes.is_empty() && !rule.has_callback {
            return Ok(None);
        }
        let Some(principal) = self.principal else { return Ok(Some(Error::unauthenticated(None))) };
        if !rule.scopes.iter().all(|scope| principal.has_scope(scope)) {
            return Ok(Some(Error::lacks_scopes(rule.scope_names())));
        }
        let is_allowed = !rule.has_callback || self.with_call(|call| self.host.authorize(definition, call))?;
        Ok((!is_allowed).then(|| Error::new(ErrorKind::Forbidden, "Forbidden: this caller may not do that.")))
    }

    /// Whoever may read a resource may hear that it has changed.
    pub(super) fn refusal_to_watch(&self, uri: &str) -> Result<Option<Error>, Failure> {
        match self.resolve(uri)? {
            Some((resource, _)) => self.refusal_for(&resource),
            // It may exist for someone else, from a provider.
            None => Ok((self.principal.is_some() || self.host.provider_count(Kind::Resource) > 0)
                .then(|| Error::unknown_resource(uri))),
        }
    }
}

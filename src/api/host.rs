//! The PHP application, as the pipeline's [`Host`].

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;

use super::bridge::Bridge;
use super::call_context::with_context;
use super::definition::{Held, field};
use super::marked::Handler;
use super::provider::Role;
use super::registry::Registry;
use super::result::{self, Returned};
use super::scope::Scope;
use super::server::Server;
use super::{call_context, event, middleware, principal, task_runner, tokens};
use crate::access::{Identity, Principal};
use crate::catalog::Contract;
use crate::dispatch::{Call, Candidates, Failure, Host, Input, LogEntry, Record, Runner};
use crate::json::Node;
use crate::protocol::{Error, ErrorKind, Fault, Headers, Kind, Level, Request};
use crate::zend::{
    self, Obj, Owned, Thrown, View, Zv, call_closure, capture_output, decode, fits_in_memory, for_each, guard, throw,
};

pub struct PhpHost<'a> {
    pub registry: Registry<'a>,
    pub server: &'a Server<'a>,
    /// False where PHP's output cannot reach the client anyway.
    pub captures_output: bool,
    /// Set where the process goes on to other calls.
    pub scope: Option<&'a Scope>,
    /// Set when a handler fails.
    pub has_failed: Cell<bool>,
}

impl PhpHost<'_> {
    fn providers(&self, kind: Kind) -> impl Iterator<Item = (&'static Role, Obj<'_>)> {
        let providers = self.registry.providers();
        providers
            .filter_map(move |provider| Some((Role::of(kind).filter(|role| role.is_played_by(provider))?, provider)))
    }

    fn ask_provider<T: Default>(
        &self,
        kind: Kind,
        index: usize,
        call: &Call<'_>,
        ask: impl FnOnce(&Role, Obj<'_>, Owned) -> Result<T, Thrown>,
    ) -> Result<T, Failure> {
        let Some((role, provider)) =
            self.providers(kind).nth(index).map(|(role, provider)| (role, provider.to_owned()))
        else {
            return Ok(T::default());
        };
        with_context(call, |context| Ok(ask(role, provider.as_object().expect("it was an object"), context)?))
    }

    #[cold]
    fn handler_failed(&self, failure: Failure) -> Failure {
        self.has_failed.set(true);
        zend::Touch::THROWN.note();
        match self.server.bridge() {
            Some(bridge) => bridge.translate(failure),
            None => failure,
        }
    }

    pub fn note(&self, level: Level, message: &str) {
        self.log(LogEntry { level, message, reference: None, cause: None });
    }

    /// A destructor may throw when we let go of a value. The reply is good all the same.
    #[inline]
    pub fn log_leftover_exception(&self) {
        while let Err(thrown) = Thrown::check() {
            let fault = Box::<Fault>::from(thrown);
            self.log(LogEntry {
                level: Level::Error,
                message: &format!("A destructor failed: {}", fault.summary),
                reference: None,
                cause: fault.cause,
            });
        }
    }
}

#[cold]
pub fn out_of_memory() -> Error {
    Error::new(ErrorKind::TooLarge, "The request is too large for what is left of the server's memory_limit.")
}

#[inline]
pub fn check_room_for(node: Node<'_>) -> Result<(), Error> {
    if fits_in_memory(node) { Ok(()) } else { Err(out_of_memory()) }
}

#[inline]
pub fn decode_within_limit(node: Node<'_>) -> Result<Owned, Error> {
    check_room_for(node).map(|()| decode(node))
}

impl Host for PhpHost<'_> {
    type Definition = Held;
    type Output = Returned;

    #[inline]
    fn find(&self, kind: Kind, key: &str) -> Option<Held> {
        self.registry.find(kind, key.as_bytes())
    }

    #[inline]
    fn registered(&self, kind: Kind, filter: impl FnMut(&[u8]) -> bool) -> Vec<Held> {
        self.registry.select(kind, filter)
    }

    fn templates_for(&self, uri: &str) -> Vec<Held> {
        self.registry.templates_for(uri)
    }

    #[inline(always)]
    fn check_room(&self, bytes: usize) -> Result<(), Error> {
        if zend::has_room_for_string(bytes) { Ok(()) } else { Err(out_of_memory()) }
    }

    fn provider_count(&self, kind: Kind) -> usize {
        self.providers(kind).count()
    }

    fn find_provided(&self, kind: Kind, provider: usize, key: &str, call: &Call<'_>) -> Result<Option<Held>, Failure> {
        self.ask_provider(kind, provider, call, |role, provider, context| role.find(provider, key, context))
    }

    fn list_provided(
        &self,
        kind: Kind,
        provider: usize,
        offset: usize,
        limit: Option<usize>,
        call: &Call<'_>,
    ) -> Result<Vec<Held>, Failure> {
        self.ask_provider(kind, provider, call, |role, provider, context| role.list(provider, offset, limit, context))
    }

    #[inline]
    fn contract(&self, definition: &Held) -> Result<Rc<Contract>, Box<Fault>> {
        self.registry.contract(definition)
    }

    #[inline]
    fn invoke(&self, definition: &Held, input: Input<'_>, call: &Call<'_>) -> Result<Returned, Failure> {
        with_context(call, |context| {
            let (family, object) = (definition.family, definition.object());
            if let Some(chain) = self.registry.middleware() {
                let arguments = input.arguments.map(decode_within_limit).transpose()?;
                let result = middleware::run(chain, definition, call.request, arguments, context)?;
                return Ok(Returned { result, is_typed: Handler::of_definition(family, object).is_some() });
            }
            if let Some(handler) = Handler::of_definition(family, object) {
                return handler.answer(input.uri, input.arguments, &context);
            }
            let arguments = input.arguments.map(decode_within_limit).transpose()?;
            let returned = family.invoke(object, || Owned::optional_string(input.uri), arguments, context);
            Ok(Returned { result: result::from_returned(returned?)?, is_typed: false })
        })
        .map_err(|failure| self.handler_failed(failure))
    }

    fn complete(
        &self,
        definition: &Held,
        argument: &str,
        typed: &str,
        others: Node<'_>,
        limit: usize,
        call: &Call<'_>,
    ) -> Result<Candidates, Failure> {
        let completer = self.registry.completer(definition, argument);
        if let Some(handler) = completer.as_deref().and_then(Zv::as_object).and_then(Handler::of) {
            return with_context(call, |context| read_matching(&*handler.call(typed, Some(others), &context)??, limit));
        }
        let sources = field(definition.object().slots(), definition.family.layout.completions).and_then(Zv::as_array);
        let Some(source) = sources.and_then(|sources| sources.get(argument)).map(Zv::to_owned) else {
            return Ok(Candidates::All(Vec::new()));
        };
        if source.as_array().is_some() {
            return Ok(Candidates::All(read_strings(&source, usize::MAX)?.0));
        }
        with_context(call, |context| {
            read_matching(
                &*call_closure(&source, &[Owned::string(typed), decode_within_limit(others)?, context])?,
                limit,
            )
        })
    }

    fn authorize(&self, definition: &Held, call: &Call<'_>) -> Result<bool, Failure> {
        let callback =
            field(definition.object().slots(), definition.family.layout.authorize).map_or(Owned::NULL, Zv::to_owned);
        with_context(call, |context| {
            Ok(call_closure(&callback, &[principal::object(call.principal), context])?.is_true())
        })
    }

    fn principal_for_token(&self, token: &[u8]) -> Option<Principal> {
        tokens::look_up(self.server.tokens(), token)
    }

    fn authenticate(&self, token: Option<&[u8]>, headers: &Headers<'_>) -> Result<Option<Principal>, Failure> {
        let Some(callback) = self.server.authenticator().present().map(Zv::to_owned) else { return Ok(None) };
        let found = call_closure(&callback, &[Owned::optional_string(token), call_context::header_map(headers)]);
        // Whatever it throws may quote the token, so the client is told none of it.
        Ok(found.and_then(|found| principal::read(&found)).map_err(Box::<Fault>::from)?)
    }

    fn prepare(&self, caller: Option<&Principal>) -> Result<Option<Principal>, Failure> {
        let returned = call_closure(&self.server.preparer().to_owned(), &[principal::object(caller)])?;
        match principal::read(&returned).map_err(Box::<Fault>::from)? {
            // Sessions, seals and tasks belong to the caller that was authenticated.
            Some(fresh) if caller.is_none_or(|caller| caller.id != fresh.id) => {
                Err(Fault::new("prepare must return null, or a Principal with the id of the one that it was given")
                    .into())
            }
            fresh => {
                caller.map(|caller| task_runner::require_user(caller, fresh.as_ref().unwrap_or(caller))).transpose()?;
                Ok(fresh)
            }
        }
    }

    fn identity(&self, caller: &Principal) -> Result<Identity, Box<Fault>> {
        principal::identity(caller)
    }

    fn place(&self) -> Result<Option<String>, Failure> {
        self.server.bridge().map_or(Ok(None), Bridge::place)
    }

    fn capture(&self) -> Result<Option<String>, Failure> {
        self.server.bridge().map_or(Ok(None), Bridge::capture)
    }

    fn end_batched_message(&self) {
        self.scope.into_iter().for_each(|scope| scope.end_batched_message(self));
    }

    fn task_runner(&self) -> Option<Runner> {
        task_runner::kind(self.server)
    }

    fn offer_task(&self, id: &str, caller: Option<&Principal>) -> Result<(), Failure> {
        task_runner::offer(self.server, id, caller)
    }

    fn call_started(&self, request: &Request<'_>, principal: Option<&Principal>) {
        event::started(self, self.server.events(), request, principal);
    }

    fn call_finished(&self, record: &Record<'_>) {
        event::finished(self, self.server.events(), self.server.state.audits.then(|| self.server.logger()), record);
    }

    fn call_cut_short(&self, record: &Record<'_>) {
        if self.server.state.audits {
            super::log::write_last_words(&format!("{} {}", record.summary(), record.arguments.unwrap_or_default()));
        }
    }

    fn log(&self, entry: LogEntry<'_>) {
        super::log::write(self.server.logger(), entry);
    }

    #[inline]
    fn isolate<T>(&self, work: impl FnOnce() -> T) -> T {
        // Returning it would copy it through each layer of guards.
        let mut result = None;
        let work = || {
            zend::without_trace_arguments(|| result = Some(work()));
            self.log_leftover_exception();
        };
        if self.captures_output {
            capture_output(work, |text| {
                self.note(Level::Warning, &format!("A handler printed: {}", String::from_utf8_lossy(text)))
            });
        } else {
            guard(work);
        }
        result.expect("a guard that returns has done its work")
    }

    fn heed_signals(&self) {
        if zend::run_signal_handlers().is_err() {
            zend::abandon();
        }
    }
}

fn read_matching(matching: &Zv, limit: usize) -> Result<Candidates, Failure> {
    let (values, is_all) = read_strings(matching, limit)?;
    Ok(Candidates::Matching {
        total: matching.as_array().map(|all| all.len()).or(is_all.then_some(values.len())),
        values,
    })
}

/// At most `limit` values of an iterable, and whether those were all.
fn read_strings(iterable: &Zv, limit: usize) -> Result<(Vec<String>, bool), Thrown> {
    let mut values = Vec::new();
    let is_all = for_each(iterable, |value| {
        values.push(match value.view() {
            View::Int(number) => number.to_string(),
            _ => value.text().ok_or_else(|| {
                throw("TypeError", format!("A completion must be a string, not {}.", value.type_name()))
            })?,
        });
        Ok(if values.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok((values, is_all))
}

//! What roxy's Laravel provider and Symfony bundle do for a server: the PHP class `Framework\Bridge`.

use std::cell::Cell;

use super::exception::misuse;
use super::host::{PhpHost, decode_within_limit};
use super::server::{self, Server};
use super::{call_context, principal, roxy};
use crate::dispatch::{Failure, Host, Incoming, Outcome, Pipeline, Waiting};
use crate::json::{Document, Writer};
use crate::protocol::{Encode, Error, ErrorKind, Expect, Fault};
use crate::zend::{
    Class, Exception, Frame, Lendable, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, Zv, borrow,
    call_method, lend, method,
};

pub const TYPE: Type = Type::class(roxy!("Framework\\Bridge"));

/// What a bridge calls once it is inside the application's middleware.
pub static PROCEED: Class = Class::sealed(roxy!("Internal\\Proceed"))
    .not_serializable()
    .properties(&[Property::private("ticket", Type::INT)])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(
            Signature::new(
                "__invoke",
                &[principal::PARAM, Param::optional("server", Type::class(server::NAME))],
                Type::BOOL
            ),
            proceed
        ),
    ]);

#[derive(Clone, Copy)]
pub struct Bridge<'a>(Obj<'a>);

impl<'a> Bridge<'a> {
    #[inline(always)]
    pub fn of(value: &'a Zv) -> Option<Self> {
        value.as_object().map(Self)
    }

    pub fn to_owned(self) -> Owned {
        self.0.to_owned()
    }

    /// The value of a parameter that has one of the framework's attributes.
    pub fn resolve(self, parameter: Owned) -> Result<Owned, Thrown> {
        call_method(self.0, "resolve", &[parameter])
    }

    /// Tells the client of an exception that the framework would have answered with a 4xx status.
    #[cold]
    pub fn translate(self, failure: Failure) -> Failure {
        let Failure::Hidden(fault) = &failure else { return failure };
        let Some(exception) = fault.cause.as_ref().and_then(|cause| cause.downcast_ref::<Exception>()) else {
            return failure;
        };
        call_method(self.0, "refuse", &[exception.object().to_owned()]).map_or_else(Failure::from, |_| failure)
    }

    pub fn place(self) -> Result<Option<String>, Failure> {
        Ok(call_method(self.0, "place", &[])?.text())
    }

    pub fn capture(self) -> Result<Option<String>, Failure> {
        let (captured, mut json) = (call_method(self.0, "capture", &[])?, Writer::default());
        captured.present().map(|captured| captured.encode(&mut json, Expect::Object)).transpose()?;
        Ok(captured.present().map(|_| json.into_string()))
    }

    /// Handles a message that came with no request of the application's, inside the middleware of one that is rebuilt.
    pub fn handle(
        self,
        host: &PhpHost<'_>,
        incoming: Incoming<'_>,
        waiting: Option<Box<Waiting>>,
        captured: Option<&str>,
    ) -> Outcome {
        let pipeline = Pipeline { host, config: &host.server.state.config };
        let turn = Turn { host, incoming, waiting: Cell::new(Some(waiting)), outcome: Cell::new(None) };
        let ran = host.isolate(|| {
            lend::<Pending, _>(&turn, |ticket| {
                let arguments = [
                    captured.map_or(Ok(Owned::NULL), |json| decode_within_limit(Document::reread(json).root()))?,
                    incoming.headers.map_or_else(Owned::empty_array, call_context::header_map),
                    Owned::string(incoming.body),
                    principal::object(incoming.caller.ok().flatten()),
                    PROCEED.with([ticket.into()]),
                ];
                Ok::<_, Failure>(call_method(self.0, "run", &arguments).map(drop)?)
            })
        });
        // If the middleware fails after the handler, it may have undone the handler's work.
        let outcome =
            ran.and_then(|()| Ok(turn.outcome.take().ok_or_else(|| Fault::new("it did not run the call"))?));
        outcome.unwrap_or_else(|failure| {
            let error = pipeline.tell("The application's middleware", failure);
            let error = match error.kind {
                ErrorKind::Refused(401) => Error::new(ErrorKind::Unauthenticated, &*error.message),
                ErrorKind::Refused(_) => Error::new(ErrorKind::Forbidden, &*error.message),
                _ => error,
            };
            pipeline.handle(Incoming { caller: Err(&error), ..incoming }, None)
        })
    }
}

struct Turn<'a> {
    host: &'a PhpHost<'a>,
    incoming: Incoming<'a>,
    /// None once the message has been handled.
    waiting: Cell<Option<Option<Box<Waiting>>>>,
    outcome: Cell<Option<Outcome>>,
}

struct Pending;

impl Lendable for Pending {
    type Value<'a> = Turn<'a>;
}

/// Handles the message, as the caller and by the server given, if any are. Says whether it went without an exception.
fn proceed(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [caller, server] = frame.args();
    let (caller, server) = (principal::read(&caller)?, server.as_object().map(Server::of).transpose()?);
    let run = |turn: &Turn<'_>| {
        let waiting = turn.waiting.take()?;
        let other = server.as_ref().map(|server| server.serving(true));
        let host = other.as_ref().unwrap_or(turn.host);
        let incoming =
            Incoming { caller: Ok(caller.as_ref().or(turn.incoming.caller.ok().flatten())), ..turn.incoming };
        turn.outcome.set(Some(Pipeline { host, config: &host.server.state.config }.handle(incoming, waiting)));
        Some(!host.has_failed.replace(false))
    };
    let ran = frame.this().slot(0).as_int().and_then(|ticket| borrow::<Pending, _>(ticket, run)?);
    ran.map(Owned::from).ok_or_else(|| misuse("This call has been run already."))
}

/// Tells the classes that the application has registered as services from those that hold data.
#[derive(Clone, Default)]
pub struct Services(Option<(Owned, &'static str)>);

impl Services {
    pub fn of(bridge: Option<Bridge<'_>>, container: &Zv) -> Self {
        // Other containers claim to have every class that they could build.
        let lists_services = |container: &Obj<'_>| {
            container.is_named("Illuminate\\Contracts\\Container\\Container")
                || container.is_named("Symfony\\Component\\DependencyInjection\\ContainerInterface")
        };
        let container = || container.as_object().filter(lists_services).map(|container| (container.to_owned(), "has"));
        Self(bridge.map(|bridge| (bridge.to_owned(), "isservice")).or_else(container))
    }

    pub fn has(&self, class: &str) -> Result<bool, Thrown> {
        let Some((source, method)) = self.0.as_ref().and_then(|(source, method)| Some((source.as_object()?, method)))
        else {
            return Ok(false);
        };
        Ok(call_method(source, method, &[Owned::string(class)])?.is_true())
    }
}

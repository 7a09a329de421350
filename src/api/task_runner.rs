//! Where PHP runs a task: after a PHP-FPM response, in a process of the server's own, or in `Server::runTask()`.

use std::cell::Cell;

use super::exception::misuse;
use super::scope::{Scope, Tenure};
use super::server::{self, Server};
use super::{principal, roxy};
use crate::access::{Identity, Principal};
use crate::dispatch::{Failure, Host, Incoming, Pipeline, Runner};
use crate::protocol::{Fault, Headers, Level};
use crate::store::Slot;
use crate::transport::http::bearer_token;
use crate::transport::tasks::{self, Hand, Overtime, Resumed};
use crate::zend::{
    Class, Frame, Method, Owned, Property, Signature, Thrown, Type, call_closure, call_function, method, sapi, throw,
};

/// The shutdown function that runs one task.
pub static AFTER_RESPONSE: Class = Class::sealed(roxy!("Internal\\TaskRun"))
    .not_serializable()
    .properties(&[
        Property::private("server", Type::class(server::NAME)),
        Property::private("principal", principal::PARAM.kind),
        Property::private("turn", Type::MIXED),
    ])
    .methods(&[Method::NO_CONSTRUCTOR, method!(Signature::new("__invoke", &[], Type::VOID), run_after_response)]);

struct Turn {
    id: String,
    /// The application's own shutdown functions come first: it may send its response in one.
    has_yielded: Cell<bool>,
    has_run: Cell<bool>,
    _slot: Slot,
}

impl Drop for Turn {
    fn drop(&mut self) {
        if !self.has_run.get() {
            super::log::write_last_words("A task could not start, since a shutdown function ended the script first.");
        }
    }
}

pub fn kind(server: &Server<'_>) -> Option<Runner> {
    match server.task_queue().present() {
        Some(_) => Some(Runner::Queue),
        None => (sapi::name() == b"fpm-fcgi").then_some(Runner::AfterResponse),
    }
}

pub fn offer(server: &Server<'_>, id: &str, caller: Option<&Principal>) -> Result<(), Failure> {
    let config = &server.state.config;
    let offered = if let Some(queue) = server.task_queue().present() {
        call_closure(&queue.to_owned(), &[Owned::string(id)])
    } else if let Some(slot) = Slot::take(&config.state_dir, "task-slots", config.limits.task_workers)? {
        let turn = Owned::native(Turn {
            id: id.to_owned(),
            has_yielded: Cell::new(false),
            has_run: Cell::new(false),
            _slot: slot,
        });
        let run = AFTER_RESPONSE.with([server.object.to_owned(), principal::object(caller), turn]);
        call_function("register_shutdown_function", &[run])
    } else {
        return Ok(());
    };
    Ok(offered.map(drop).map_err(Box::<Fault>::from)?)
}

fn run_after_response(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let this = frame.this();
    let parts = this.slot(0).as_object().zip(this.slot(2).as_native::<Turn>());
    let (server, turn) = parts.ok_or_else(|| misuse("This TaskRun has not been constructed."))?;
    if !turn.has_yielded.replace(true) {
        return call_function("register_shutdown_function", &[this.to_owned()]).map(|_| Owned::NULL);
    }
    turn.has_run.set(true);
    // Any of these may be disabled, and only the response matters. An open session would block the user's other requests.
    for (function, arguments) in [
        ("ignore_user_abort", &[true.into()][..]),
        ("set_time_limit", &[0.into()]),
        ("session_write_close", &[]),
        ("fastcgi_finish_request", &[]),
    ] {
        drop(call_function(function, arguments).map_err(Thrown::catch));
    }
    // The middleware may open the session again, which PHP refuses once a head has been sent.
    sapi::ignore_further_heads();
    run_or_log(&Server::of(server)?, &turn.id, principal::read(this.slot(1))?.as_ref(), &Scope::new(Tenure::Guest));
    Ok(Owned::NULL)
}

/// If this process was started to run the server's tasks, does that and exits.
pub fn serve_if_hired(server: &Server<'_>, caller: Option<&Principal>) -> Result<(), Thrown> {
    let Some(hand) = Hand::inherit() else { return Ok(()) };
    // A task has a timeout of its own.
    drop(call_function("set_time_limit", &[0.into()]).map_err(Thrown::catch));
    let scope = Scope::new(Tenure::Worker);
    hand.serve(|id| {
        run_or_log(server, id, caller, &scope);
        scope.is_clean() && sapi::memory_limit().is_none_or(|limit| sapi::memory_used() < limit / 2)
    })
    .map_err(|error| throw("RuntimeException", format!("Running tasks failed: {error}")))?;
    // What follows in the script is for the server alone.
    sapi::exit()
}

fn run_or_log(server: &Server<'_>, id: &str, at_hand: Option<&Principal>, scope: &Scope) {
    if let Err(error) = run(server, id, at_hand, scope, Overtime::Exit) {
        server.serving(false).note(Level::Error, &format!("A task could not be run: {error}"));
    }
}

pub fn run_task(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    run(
        &Server::of(frame.this())?,
        &frame.arg(0).text().unwrap_or_default(),
        None,
        &Scope::new(Tenure::Guest),
        Overtime::Tolerate,
    )
    .map(Owned::from)
    .map_err(|error| throw("RuntimeException", format!("The task could not be run: {error}")))
}

fn run(
    server: &Server<'_>,
    id: &str,
    at_hand: Option<&Principal>,
    scope: &Scope,
    overtime: Overtime,
) -> std::io::Result<bool> {
    let (host, config) = (server.serving(true), &server.state.config);
    let sign_in = |stored: Identity, headers: Option<&Headers<'_>>| {
        let user = if stored.has_user { find_user(&host, &stored, at_hand, headers)? } else { None };
        let caller = principal::restore(stored, user);
        if !config.prepares_requests {
            require_user(&caller, &caller)?;
        }
        Ok::<_, Failure>(caller)
    };
    let pipeline = Pipeline { host: &host, config };
    let handle = |Resumed { incoming, waiting, caller, captured }: Resumed<'_>| {
        scope.run(&host, incoming.body, || {
            let caller = host.isolate(|| caller.map(|caller| sign_in(caller, incoming.headers)).transpose())?;
            let incoming = Incoming { caller: Ok(caller.as_ref()), ..incoming };
            Ok(match server.bridge() {
                Some(bridge) => bridge.handle(&host, incoming, Some(waiting), captured),
                None => pipeline.handle(incoming, Some(waiting)),
            })
        })
    };
    tasks::run(&pipeline, id, &handle, overtime)
}

/// Fails if a task's `stored` caller had a user that `found` lacks: its handler could take that for a guest.
pub fn require_user(stored: &Principal, found: &Principal) -> Result<(), Box<Fault>> {
    match stored.has_user && principal::user(found).is_none() {
        true => Err(Fault::new("its caller's user was not found again, by their credentials or by the option prepare")),
        false => Ok(()),
    }
}

/// The user of the principal `at_hand`, or else of the call's own credentials, if that is the same caller.
fn find_user(
    host: &impl Host,
    stored: &Identity,
    at_hand: Option<&Principal>,
    headers: Option<&Headers<'_>>,
) -> Result<Option<Owned>, Failure> {
    let user_of = |other: &Principal| principal::user(other).filter(|_| other.id == stored.id);
    let Some(headers) = headers.filter(|_| at_hand.and_then(user_of).is_none()) else {
        return Ok(at_hand.and_then(user_of));
    };
    let credentials = headers.get("authorization");
    let token = credentials.as_deref().and_then(bearer_token);
    let known = token.and_then(|token| host.principal_for_token(token));
    Ok(known.map_or_else(|| host.authenticate(token, headers), |known| Ok(Some(known)))?.as_ref().and_then(user_of))
}

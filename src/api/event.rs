//! `Event\*`, and the audit record: what the application hears of each call.

use super::host::PhpHost;
use super::{log, principal, roxy};
use crate::access::Principal;
use crate::dispatch::{Host, LogEntry, Record};
use crate::json::Document;
use crate::protocol::{Fault, Level, Request};
use crate::zend::{Class, Owned, Param, Type, Zv, call_method, decode, fits_in_memory, method};

const METHOD: Param = Param::new("method", Type::STRING);
const NAME: Param = Param::new("name", Type::STRING.or_null());
const PRINCIPAL: Param = Param::new("principal", principal::PARAM.kind);

const STARTED_PARAMS: &[Param] = &[METHOD, NAME, PRINCIPAL];
const FINISHED_PARAMS: &[Param] = &[
    METHOD,
    NAME,
    PRINCIPAL,
    Param::new("arguments", Type::ARRAY.or_null()),
    Param::new("outcome", Type::STRING),
    Param::new("seconds", Type::FLOAT),
    Param::optional("error", Type::STRING),
];

static STARTED: Class =
    Class::sealed(roxy!("Event\\CallStarted")).promotes(STARTED_PARAMS).methods(&[method!(promotes STARTED_PARAMS)]);
static FINISHED: Class =
    Class::sealed(roxy!("Event\\CallFinished")).promotes(FINISHED_PARAMS).methods(&[method!(promotes FINISHED_PARAMS)]);

pub static CLASSES: [&Class; 2] = [&STARTED, &FINISHED];

/// A listener that fails does not fail the call.
fn dispatch(host: &PhpHost<'_>, dispatcher: &Zv, event: impl FnOnce() -> Owned) {
    if let Some(Err(thrown)) = dispatcher.as_object().map(|dispatcher| call_method(dispatcher, "dispatch", &[event()]))
    {
        let Fault { summary, cause } = *Box::from(thrown);
        host.log(LogEntry {
            level: Level::Error,
            message: &format!("An event listener failed: {summary}"),
            reference: None,
            cause,
        });
    }
}

pub fn started(host: &PhpHost<'_>, dispatcher: &Zv, request: &Request<'_>, caller: Option<&Principal>) {
    dispatch(host, dispatcher, || {
        STARTED.with([
            Owned::string(request.method_name),
            Owned::optional_string(request.target),
            principal::object(caller),
        ])
    });
}

/// `audit_log` is the logger, or null for PHP's error log, if there is to be an audit record.
pub fn finished(host: &PhpHost<'_>, dispatcher: &Zv, audit_log: Option<&Zv>, record: &Record<'_>) {
    let (request, outcome) = (record.request, record.verdict.as_str());
    let arguments = record.arguments.map(Document::reread);
    let arguments = arguments
        .as_ref()
        .map(Document::root)
        .filter(|&arguments| arguments.is_object() && fits_in_memory(arguments))
        .map_or(Owned::NULL, decode);
    let target = record.target();
    let [method, name, verdict] =
        [Owned::string(request.method_name), Owned::optional_string(target.as_deref()), Owned::string(outcome)];
    let seconds = Owned::from(record.duration.as_secs_f64());

    if let Some(logger) = audit_log {
        let caller = record.principal.map(|principal| &principal.id);
        let values = [
            method.clone(),
            name.clone(),
            Owned::optional_string(caller),
            arguments.clone(),
            verdict.clone(),
            seconds.clone(),
        ];
        let context =
            Owned::map(["method", "name", "principal", "arguments", "outcome", "seconds"].into_iter().zip(values));
        log::write_record(
            logger,
            if record.verdict.is_refusal() { Level::Warning } else { Level::Info },
            &record.summary(),
            context,
        );
    }
    dispatch(host, dispatcher, || {
        FINISHED.with([
            method,
            name,
            principal::object(record.principal),
            arguments,
            verdict,
            seconds,
            Owned::optional_string(record.error),
        ])
    });
}

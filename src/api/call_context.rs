//! `CallContext`. Most handlers read none of it, so all but its properties are built on demand.

use super::exception::{invalid, rethrow};
use super::host::decode_within_limit;
use super::{principal, roxy};
use crate::dispatch::{Call, Exchange, Failure, Input};
use crate::json::{Document, Node, Value};
use crate::protocol::{AskKind, Error, Headers, Level, random_id};
use crate::zend::{
    Class, Frame, Initial, Lendable, Obj, Owned, Param, Property, Signature, Thrown, Type, Zv, borrow, decode,
    fits_in_memory, is_lent_here, lend, method,
};

pub const NAME: &str = roxy!("CallContext");
pub const PARAM: Param = Param::new("context", Type::class(NAME));

const PARAMS: &[Param] = &[
    Param::optional("sessionId", Type::STRING),
    Param::optional("requestId", Type::STRING),
    Param::optional("elicitationResults", Type::ARRAY),
    Param::new("elicitationContext", Type::MIXED).or(Initial::Null),
    principal::PARAM,
];
const RESULTS: usize = 2;
const PRINCIPAL: usize = 4;
/// Finds the call while it is running.
const TICKET: usize = 5;
/// By key.
const ANSWERS: usize = 6;
/// Built when first needed.
const DETAILS: usize = 7;

const fn getter(name: &'static str, returns: Type) -> Signature {
    Signature::new(name, &[], returns)
}

const PROGRESS_PARAMS: &[Param] = &[
    Param::new("progress", Type::FLOAT),
    Param::optional("total", Type::FLOAT),
    Param::optional("message", Type::STRING),
];
const LOG_PARAMS: &[Param] =
    &[Param::new("level", Type::STRING), Param::new("data", Type::MIXED), Param::optional("logger", Type::STRING)];

pub static CLASS: Class = Class::sealed(NAME)
    .promotes(PARAMS)
    .properties(&[
        Property::private("ticket", Type::INT),
        Property::private("answers", Type::ARRAY),
        Property::private("details", Type::ARRAY),
    ])
    .not_serializable()
    .methods(&[
        method!(promotes PARAMS),
        method!(getter("hasElicitationResults", Type::BOOL), |frame| Ok(first_result(frame).is_some().into())),
        method!(getter("firstElicitationResult", Type::ARRAY.or_null()), |frame| Ok(first_result(frame)
            .filter(|first| first.as_array().is_some())
            .unwrap_or(Owned::NULL))),
        method!(Signature::new("answer", &[Param::new("key", Type::STRING)], Type::ARRAY.or_null()), |frame| Ok(
            member(frame.this().slot(ANSWERS), frame.arg(0).bytes())
        )),
        method!(getter("exchangeId", Type::STRING), |frame| Ok(exchange_id(frame))),
        method!(Signature::new("progress", PROGRESS_PARAMS, Type::VOID), progress),
        method!(Signature::new("log", LOG_PARAMS, Type::VOID), log),
        method!(getter("isCancelled", Type::BOOL), |frame| Ok(with_call(frame.this(), |call| call.is_cancelled())
            .unwrap_or(false)
            .into())),
        method!(getter("protocolVersion", Type::STRING.or_null()), |frame| Ok(detail(frame, "protocolVersion"))),
        method!(getter("clientInfo", Type::ARRAY.or_null()), |frame| Ok(detail(frame, "clientInfo"))),
        method!(getter("clientCapabilities", Type::ARRAY), |frame| Ok(array_detail(frame, "clientCapabilities"))),
        method!(Signature::new("header", &[Param::new("name", Type::STRING)], Type::STRING.or_null()), |frame| {
            Ok(member(&detail(frame, "headers"), &frame.arg(0).bytes().to_ascii_lowercase()))
        }),
        method!(getter("headers", Type::ARRAY), |frame| Ok(array_detail(frame, "headers"))),
        method!(getter("meta", Type::ARRAY), |frame| Ok(array_detail(frame, "meta"))),
        method!(getter("traceContext", Type::ARRAY), |frame| Ok(array_detail(frame, "traceContext"))),
    ]);

struct RunningCall;

impl Lendable for RunningCall {
    type Value<'a> = Call<'a>;
}

/// Runs `work` with a context for `call`.
#[inline]
pub fn with_context<T>(call: &Call<'_>, work: impl FnOnce(Owned) -> Result<T, Failure>) -> Result<T, Failure> {
    lend::<RunningCall, _>(call, |ticket| {
        let (request, exchange) = (call.request, call.exchange);
        let request_id = request.address.id.map_or(Owned::NULL, |id| match id.value() {
            Value::Str(text) => Owned::string(text),
            Value::Int(number) => Owned::string(itoa::Buffer::new().format(number)),
            _ => Owned::string(id.to_json()),
        });
        let (results, answers) =
            if exchange.answers.is_empty() { (Owned::NULL, None) } else { decode_answers(exchange)? };
        let context = CLASS.with([
            Owned::optional_string(request.session_id),
            request_id,
            results,
            exchange.context.as_deref().map_or(Ok(Owned::NULL), from_json)?,
            principal::object(call.principal),
            ticket.into(),
        ]);
        answers.zip(context.as_object()).into_iter().for_each(|(answers, context)| context.init(ANSWERS, answers));
        let result = work(context.clone());
        // A context that is kept after its call still knows what it knew.
        if let Some(kept) = context.as_object().filter(|context| context.is_shared()) {
            details(kept);
        }
        result
    })
}

/// The answers to forms in order, and all of them by key.
#[cold]
fn decode_answers(exchange: &Exchange) -> Result<(Owned, Option<Owned>), Error> {
    let (mut results, mut answers) = (Owned::NULL, Owned::empty_array());
    for answer in &exchange.answers {
        let value = from_json(&answer.value)?;
        if answer.kind == AskKind::Form {
            results.push(value.clone());
        }
        answers.set(&answer.key, value);
    }
    Ok((results, Some(answers)))
}

#[inline(never)]
fn from_json(json: &str) -> Result<Owned, Error> {
    decode_within_limit(Document::reread(json).root())
}

fn with_call<T>(context: Obj<'_>, work: impl FnOnce(&Call<'_>) -> T) -> Option<T> {
    borrow::<RunningCall, T>(context.slot(TICKET).as_int()?, work)
}

/// Runs `work` on the handler's input, if the context's call is running in this fiber. `work` may suspend it.
pub fn with_input<T>(context: &Zv, work: impl FnOnce(Input<'_>) -> T) -> Option<T> {
    let is_here = |context: &Obj<'_>| context.slot(TICKET).as_int().is_some_and(is_lent_here);
    let context = context.as_object().filter(|context| context.is_exactly(&CLASS)).filter(is_here)?;
    with_call(context, |call| call.input.map(work))?
}

fn details(context: Obj<'_>) -> &Zv {
    if !context.slot(DETAILS).is_set() {
        context.init(
            DETAILS,
            with_call(context, describe).unwrap_or_else(|| Owned::map([("exchangeId", Owned::string(random_id()))])),
        );
    }
    context.slot(DETAILS)
}

fn describe(call: &Call<'_>) -> Owned {
    let request = call.request;
    let value = |node: Option<Node<'_>>| node.filter(|&node| fits_in_memory(node)).map_or(Owned::NULL, decode);
    Owned::map([
        ("exchangeId", Owned::string(call.exchange.id())),
        (
            "protocolVersion",
            Owned::optional_string(request.address.dialect.revision().map(|revision| revision.as_str())),
        ),
        ("clientInfo", value(request.client_info())),
        ("clientCapabilities", value(request.capabilities())),
        ("meta", value(request.meta)),
        ("headers", request.headers.map_or(Owned::NULL, header_map)),
        ("traceContext", Owned::map(call.trace_context().into_iter().map(|(key, value)| (key, Owned::string(value))))),
    ])
}

/// By lower-case name.
pub fn header_map(headers: &Headers<'_>) -> Owned {
    let mut map = Owned::empty_array();
    for (name, value) in headers.iter() {
        let name = name.to_ascii_lowercase();
        let joined = member(&map, &name).as_bytes().map(|earlier| [earlier, b", ", value].concat());
        map.set(name, Owned::string(joined.as_deref().unwrap_or(value)));
    }
    map
}

pub fn principal_of(context: &Zv) -> Option<Owned> {
    context.as_object().filter(|context| context.is_exactly(&CLASS))?.slot(PRINCIPAL).present().map(Zv::to_owned)
}

fn member(array: &Zv, key: &[u8]) -> Owned {
    array.as_array().and_then(|array| array.get(key)).map_or(Owned::NULL, Zv::to_owned)
}

fn detail(frame: &Frame<'_>, key: &str) -> Owned {
    member(details(frame.this()), key.as_bytes())
}

fn array_detail(frame: &Frame<'_>, key: &str) -> Owned {
    Some(detail(frame, key)).filter(|value| value.as_array().is_some()).unwrap_or_else(Owned::empty_array)
}

fn exchange_id(frame: &Frame<'_>) -> Owned {
    Owned::string(detail(frame, "exchangeId").bytes())
}

fn first_result(frame: &Frame<'_>) -> Option<Owned> {
    frame.this().slot(RESULTS).as_array()?.values().next().map(Zv::to_owned)
}

fn progress(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [progress, total, message] = frame.args();
    let (progress, total) = (progress.as_float().unwrap_or_default(), total.as_float());
    if !progress.is_finite() || total.is_some_and(|total| !total.is_finite()) {
        return Err(invalid("progress and total must be finite numbers."));
    }
    with_call(frame.this(), |call| call.progress(progress, total, message.as_bytes()));
    Thrown::check().map(|()| Owned::NULL)
}

fn log(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [level, data, logger] = frame.args();
    let level = Level::parse(level.bytes())
        .ok_or_else(|| invalid(format!("level must be one of: {}.", Level::NAMES.join(", "))))?;
    with_call(frame.this(), |call| call.log(level, &*data, logger.as_bytes())).transpose().map_err(rethrow)?;
    Thrown::check().map(|()| Owned::NULL)
}

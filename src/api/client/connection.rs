//! `Client`.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use super::host::{self, Callbacks};
use super::{options, result, values};
use crate::api::exception::{invalid, misuse};
use crate::api::roxy;
use crate::client::{Client, Errand, Error, Extent, List, Reply, Request};
use crate::json::Document;
use crate::zend::{
    Arr, Class, Frame, Initial, Key, Owned, Param, Signature, Thrown, Type, Zv, call_function, method,
    to_optional_closure,
};

const NAME: Param = Param::new("name", Type::STRING);
const ARGUMENTS: Param = Param::new("arguments", Type::ARRAY).or(Initial::EmptyArray);
const PROGRESS: Param = Param::optional("progress", Type::CALLABLE);
const TIMEOUT: Param = Param::optional("timeout", options::SECONDS);
const TASK: Param = Param::new("taskId", Type::STRING);
const TOPICS: &[Param] = &[Param::new("topics", Type::STRING).variadic()];
const RESULT: Type = Type::class(result::NAME);

const CALLS: &[Param] =
    &[Param::new("calls", Type::ARRAY), PROGRESS, TIMEOUT, Param::new("concurrency", Type::INT).or(Initial::Int(16))];
const COMPLETION: &[Param] = &[
    Param::new("of", Type::STRING),
    Param::new("argument", Type::STRING),
    Param::new("value", Type::STRING).or(Initial::Str("")),
    ARGUMENTS,
];
const ANY_REQUEST: &[Param] =
    &[Param::new("method", Type::STRING), Param::new("params", Type::ARRAY).or(Initial::EmptyArray), PROGRESS, TIMEOUT];
const CALLBACK: &[Param] = &[Param::new("callback", Type::STRING.or(Type::ARRAY)).sensitive()];

/// Over HTTP each call in flight takes a connection.
const MOST_AT_ONCE: i64 = 512;

pub static CLASS: Class = Class::sealed(roxy!("Client")).not_serializable().properties(&host::PROPERTIES).methods(&[
    method!(Signature::constructor(options::PARAMS), construct),
    method!(Signature::new("info", &[], Type::ARRAY), |frame| {
        let info = perform(frame, Owned::NULL, None, |errand| errand.info())?;
        Ok(values::to_php(Document::reread(&info).root())?)
    }),
    method!(Signature::new("listTools", &[], Type::ARRAY), |frame| values::to_php_exactly(
        list(frame, List::Tools)?.root()
    )),
    method!(Signature::new("listResources", &[], Type::ARRAY), |frame| entries(frame, List::Resources)),
    method!(Signature::new("listResourceTemplates", &[], Type::ARRAY), |frame| entries(frame, List::ResourceTemplates)),
    method!(Signature::new("listPrompts", &[], Type::ARRAY), |frame| entries(frame, List::Prompts)),
    method!(Signature::new("callTool", &[NAME, ARGUMENTS, PROGRESS, TIMEOUT], RESULT), |frame| {
        let call = Request::call_tool(&text(frame, 0), &values::to_object("arguments", &frame.arg(1))?);
        Ok(result::of(request(frame, call, 2)?.root())?)
    }),
    method!(Signature::new("callTools", CALLS, Type::ARRAY), call_tools),
    method!(
        Signature::new("readResource", &[Param::new("uri", Type::STRING), PROGRESS, TIMEOUT], Type::ARRAY),
        |frame| { list_in(&request(frame, Request::read_resource(&text(frame, 0)), 1)?, &["contents"]) }
    ),
    method!(Signature::new("getPrompt", &[NAME, ARGUMENTS, PROGRESS, TIMEOUT], Type::ARRAY), |frame| {
        let get = Request::get_prompt(&text(frame, 0), &values::to_object("arguments", &frame.arg(1))?);
        list_in(&request(frame, get, 2)?, &["messages"])
    }),
    method!(Signature::new("complete", COMPLETION, Type::ARRAY), |frame| {
        let arguments = values::to_object("arguments", &frame.arg(3))?;
        let complete = Request::complete(&text(frame, 0), &text(frame, 1), &text(frame, 2), &arguments);
        list_in(&perform(frame, Owned::NULL, None, |errand| errand.request(complete))?, &["completion", "values"])
    }),
    method!(Signature::new("waitForTask", &[TASK, PROGRESS, TIMEOUT], RESULT), |frame| {
        Ok(result::of(request(frame, Request::wait_for_task(&text(frame, 0)), 1)?.root())?)
    }),
    method!(Signature::new("cancelTask", &[TASK], Type::VOID), |frame| {
        act(frame, |errand| errand.request(Request::cancel_task(&text(frame, 0))).map(drop))
    }),
    method!(Signature::new("subscribe", TOPICS, Type::VOID), |frame| {
        topics(frame).and_then(|topics| act(frame, |errand| errand.subscribe(topics)))
    }),
    method!(Signature::new("unsubscribe", TOPICS, Type::VOID), |frame| {
        topics(frame).and_then(|topics| act(frame, |errand| errand.unsubscribe(topics)))
    }),
    method!(Signature::new("waitForChange", &[TIMEOUT], Type::STRING.or_null()), |frame| {
        if !client(frame)?.has_subscriptions() {
            return Err(misuse("There is nothing to wait for: call subscribe() first."));
        }
        perform(frame, Owned::NULL, values::seconds(&frame.arg(0))?, |errand| errand.wait_for_change())
            .map(Owned::optional_string)
    }),
    method!(Signature::new("request", ANY_REQUEST, Type::ARRAY), |frame| {
        let params = values::to_object("params", &frame.arg(1))?;
        let custom = Request::custom(&text(frame, 0), Document::reread(&params).root());
        Ok(values::to_php(request(frame, custom, 2)?.root())?)
    }),
    method!(Signature::new("finishAuthorization", CALLBACK, Type::VOID), |frame| {
        let callback = frame.arg(0);
        let query = if callback.as_array().is_some() { query_of(callback)? } else { callback };
        act(frame, |errand| errand.finish_authorization(&query.text().unwrap_or_default()))
    }),
    method!(Signature::new("close", &[], Type::VOID), |frame| {
        client(frame)?.close();
        Ok(Owned::NULL)
    }),
]);

/// Closes the client when PHP frees it. A fatal error can leave a method's own count on it unreleased.
struct Owner(Rc<Client>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn construct(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let this = frame.this();
    if this.slot(host::STATE).is_set() {
        return Err(misuse("This Client has been constructed already."));
    }
    let settings = options::read(frame)?;
    for (place, name) in host::CALLBACKS.into_iter().enumerate() {
        this.init(host::FIRST_CALLBACK + place, to_optional_closure(options::argument(frame, name))?);
    }
    this.init(host::OAUTH, options::argument(frame, "oauth"));
    this.init(host::STATE, Owned::native(Owner(Rc::new(Client::new(settings)))));
    Ok(Owned::NULL)
}

fn client(frame: &Frame<'_>) -> Result<Rc<Client>, Thrown> {
    let owner = frame.this().slot(host::STATE).as_native::<Owner>();
    owner
        .map(|owner| owner.0.clone())
        .ok_or_else(|| misuse("This Client's constructor has not run, or its request has ended."))
}

fn text(frame: &Frame<'_>, index: usize) -> String {
    frame.arg(index).text().unwrap_or_default()
}

fn perform<T>(
    frame: &Frame<'_>,
    progress: Owned,
    timeout: Option<Duration>,
    work: impl FnOnce(Errand<'_>) -> Result<T, Error>,
) -> Result<T, Thrown> {
    let (client, host) = (client(frame)?, Callbacks::new(frame.this(), progress)?);
    Ok(work(client.errand(&host, timeout))?)
}

fn act(frame: &Frame<'_>, work: impl FnOnce(Errand<'_>) -> Result<(), Error>) -> Result<Owned, Thrown> {
    perform(frame, Owned::NULL, None, work).map(|()| Owned::NULL)
}

/// `progress` is where that parameter stands, with the timeout after it.
fn request(frame: &Frame<'_>, request: Request, progress: usize) -> Result<Reply, Thrown> {
    perform(frame, frame.arg(progress), values::timeout(&frame.arg(progress + 1))?, |errand| errand.request(request))
}

fn list(frame: &Frame<'_>, list: List) -> Result<Reply, Thrown> {
    perform(frame, Owned::NULL, None, |errand| errand.list(list, Extent::Usual))
}

fn entries(frame: &Frame<'_>, of: List) -> Result<Owned, Thrown> {
    Ok(values::to_php(list(frame, of)?.root())?)
}

fn list_in(reply: &Reply, path: &[&str]) -> Result<Owned, Thrown> {
    let found =
        path.iter().try_fold(reply.root(), |node, name| node.get(name)).filter(|found| found.elements().is_some());
    let missing = || Error::protocol(format!("The server's result has no list of {}.", path.join(" ")));
    Ok(found.ok_or_else(missing).and_then(values::to_php)?)
}

fn topics(frame: &Frame<'_>) -> Result<BTreeSet<String>, Thrown> {
    let topics: Option<_> =
        frame.variadic().map(|topic| topic.text().filter(|topic| Client::is_topic(topic))).collect();
    topics.ok_or_else(|| invalid("A topic is a resource's URI, or one of 'tools', 'resources' and 'prompts'."))
}

fn query_of(params: Owned) -> Result<Owned, Thrown> {
    call_function("http_build_query", &[params, Owned::string(""), Owned::string("&")])
}

fn call_tools(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [calls, progress, timeout, at_once] = frame.args();
    let at_once = at_once.as_int().filter(|count| (1..=MOST_AT_ONCE).contains(count));
    let at_once = at_once.ok_or_else(|| invalid(format!("concurrency must be from 1 to {MOST_AT_ONCE}.")))?;
    let (client, mut host) = (client(frame)?, Callbacks::new(frame.this(), progress)?);
    let (mut requests, mut outcomes) = (Vec::new(), Vec::new());
    for (key, call) in calls.as_array().into_iter().flat_map(Arr::iter) {
        requests.push(tool_call(key, &call.to_owned())?);
        outcomes.push(Owned::NULL);
        host.keys.push(match key {
            Key::Int(index) => index.into(),
            Key::Str(name) => Owned::string(name),
        });
    }
    client.errand(&host, values::timeout(&timeout)?).request_all(
        requests,
        at_once as usize,
        &mut |place, outcome| {
            outcomes[place] =
                outcome.and_then(|reply| result::of(reply.root())).or_else(|error| result::failed(&error))?;
            Ok(())
        },
    )?;
    if calls.as_array().is_some_and(Arr::is_list) {
        return Ok(Owned::list(outcomes));
    }
    let name = |key: &Owned| key.as_int().map_or_else(|| key.bytes().to_vec(), |index| index.to_string().into_bytes());
    Ok(Owned::map(host.keys.iter().map(name).zip(outcomes)))
}

fn tool_call(key: Key<'_>, call: &Zv) -> Result<Request, Thrown> {
    let pair = call.as_array().filter(|pair| pair.is_list() && pair.len() <= 2);
    let mut parts = pair.into_iter().flat_map(Arr::values).map(Zv::to_owned);
    let name = parts.next().and_then(|name| name.text()).ok_or_else(|| {
        invalid(format!("calls[{}] must be a tool's name and its arguments, as in ['add', ['a' => 1]].", key.text()))
    })?;
    Ok(Request::call_tool(
        &name,
        &values::to_object("A call's arguments", &parts.next().unwrap_or_else(Owned::empty_array))?,
    ))
}

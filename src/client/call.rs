//! One request from start to result, through any rounds of questions and any task that it becomes.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use http::HeaderValue;

use super::error::sample;
use super::host::{Deadline, Errand};
use super::session::{Session, object, parse};
use super::wire::Outgoing;
use super::{Error, ErrorKind, Progress, Reply};
use crate::json::{Document, Node, Value, Writer};

/// Rounds of `input_required`, after which the server is taken to be going in circles.
const MOST_ROUNDS: u32 = 32;
/// Before asking again, where the server has not said how long to wait.
const PAUSE: Duration = Duration::from_millis(100);
const INTERNAL_ERROR: i32 = -32603;
const INVALID_PARAMS: i32 = -32602;
const RATE_LIMITED: i32 = 429;
const HEADER_MISMATCH: i32 = -32020;

#[derive(Clone)]
pub struct Request {
    method: Arc<str>,
    subject: Option<(&'static str, Arc<str>)>,
    params: Arc<[u8]>,
    /// The application's own members of `_meta`, each followed by a comma.
    meta: String,
    /// Set if the request only waits for this task.
    task: Option<Arc<str>>,
}

impl Request {
    pub fn with(method: &str, write: impl FnOnce(&mut Writer)) -> Request {
        let params = object(write).into_bytes().into();
        Request { method: method.into(), subject: None, params, meta: String::new(), task: None }
    }

    pub(super) fn about(method: &str, member: &'static str, subject: &str, write: impl FnOnce(&mut Writer)) -> Request {
        Request {
            subject: Some((member, subject.into())),
            ..Request::with(method, |out| write(out.key(member).str(subject)))
        }
    }

    /// `arguments` is a JSON object, here and below.
    pub fn call_tool(name: &str, arguments: &[u8]) -> Request {
        Request::about("tools/call", "name", name, |out| _ = out.key("arguments").raw(arguments))
    }

    pub fn get_prompt(name: &str, arguments: &[u8]) -> Request {
        Request::about("prompts/get", "name", name, |out| write_as_text(out.key("arguments"), arguments))
    }

    pub fn read_resource(uri: &str) -> Request {
        Request::about("resources/read", "uri", uri, |_| {})
    }

    /// `of` is the name of a prompt, or a URI template.
    pub fn complete(of: &str, argument: &str, value: &str, arguments: &[u8]) -> Request {
        let (kind, member) = if of.contains('{') { ("ref/resource", "uri") } else { ("ref/prompt", "name") };
        Request::with("completion/complete", |out| {
            out.key("ref").raw("{").key("type").str(kind).key(member).str(of).raw("}");
            out.key("argument").raw("{").key("name").str(argument).key("value").str(value).raw("}");
            write_as_text(out.key("context").raw("{").key("arguments"), arguments);
            out.raw("}");
        })
    }

    pub fn wait_for_task(id: &str) -> Request {
        Request { task: Some(id.into()), ..Request::about("tasks/get", "taskId", id, |_| {}) }
    }

    pub fn cancel_task(id: &str) -> Request {
        Request::about("tasks/cancel", "taskId", id, |_| {})
    }

    /// Any method at all.
    pub fn custom(method: &str, params: Node<'_>) -> Request {
        let subject =
            ["taskId", "uri", "name"].into_iter().find_map(|member| Some((member, params.get_str(member)?.into())));
        let is_ours = |name: &str| name == "progressToken" || name.starts_with("io.modelcontextprotocol/");
        let meta = params.get("_meta").into_iter().flat_map(Node::entries).filter(|(name, _)| !is_ours(name));
        let meta = Writer::build(|out| meta.for_each(|(name, value)| _ = out.str(name).raw(":").node(value).raw(",")));
        let members = params.entries().filter(|(name, _)| *name != "_meta");
        Request {
            subject,
            meta,
            ..Request::with(method, |out| members.for_each(|(name, value)| _ = out.name(name).node(value)))
        }
    }

    /// Asks a roxy server also for the tools that it leaves to a search or to an app. Others ignore this.
    pub(super) fn unabridged(self) -> Request {
        Request { meta: r#""roxy/unabridged":true,"#.into(), ..self }
    }

    pub(super) fn tool(&self) -> Option<&str> {
        self.subject.as_ref().filter(|_| &*self.method == "tools/call").map(|(_, name)| &**name)
    }

    fn extended(&self, write: impl FnOnce(&mut Writer)) -> Request {
        let params = Writer::build(|out| {
            write(out.raw(&self.params).reopen());
            out.raw("}");
        });
        Request { params: params.into_bytes().into(), ..self.clone() }
    }

    pub(super) fn outgoing(&self, session: &Session) -> Outgoing {
        Outgoing {
            method: self.method.clone(),
            subject: self.subject.clone(),
            params: self.params.clone(),
            meta: if self.meta.is_empty() {
                session.meta.clone()
            } else {
                format!("{}{}", self.meta, session.meta).into()
            },
            wants_progress: false,
            headers: Vec::new(),
        }
    }
}

/// The arguments of a prompt are all strings.
fn write_as_text(out: &mut Writer, arguments: &[u8]) {
    out.raw("{");
    for (name, value) in Document::reread(arguments).root().entries().filter(|(_, value)| !value.is_null()) {
        if value.is_str() {
            out.name(name).node(value)
        } else {
            out.name(name).str(&value.to_json())
        };
    }
    out.raw("}");
}

pub enum Step {
    Done(Reply),
    /// Send the next message after this long.
    Again(Duration),
}

pub struct Call {
    /// Its place among the requests that were made at once.
    pub place: usize,
    pub deadline: Deadline,
    original: Request,
    next: Request,
    task: Option<Task>,
    rounds: u32,
    refusals: u32,
    has_relisted: bool,
    /// The credentials that the last message was sent with.
    bearer: Option<HeaderValue>,
}

#[derive(Default)]
struct Task {
    id: Arc<str>,
    answered: HashSet<String>,
    status_message: Option<String>,
    status_messages: u32,
}

impl Call {
    pub fn new(place: usize, request: Request, deadline: Deadline) -> Call {
        let task = request.task.clone().map(|id| Task { id, ..Task::default() });
        let next = request.clone();
        Call {
            place,
            deadline,
            original: request,
            next,
            task,
            rounds: 0,
            refusals: 0,
            has_relisted: false,
            bearer: None,
        }
    }

    pub fn task(&self) -> Option<&str> {
        self.task.as_ref().map(|task| &*task.id)
    }

    /// The task that this call has started, of which the application knows nothing yet.
    pub fn own_task(&self) -> Option<&str> {
        self.task().filter(|_| self.original.task.is_none())
    }

    pub fn message(&mut self, errand: &Errand<'_>, session: &Session) -> Result<Outgoing, Error> {
        let mut message = self.next.outgoing(session);
        if let Some(tool) = self.next.tool() {
            if errand.needs_task(session, tool)? {
                message.params = self.next.extended(|out| _ = out.key("task").raw("{}")).params;
            }
            message.headers = errand.client.tools.headers(tool, &self.next.params);
        }
        message.wants_progress = errand.host.wants_progress() && self.task.is_none();
        self.bearer = errand.client.credentials.bearer();
        Ok(message)
    }

    pub fn advance(
        &mut self,
        errand: &Errand<'_>,
        session: &Session,
        outcome: Result<Reply, Error>,
    ) -> Result<Step, Error> {
        let reply = match outcome {
            Ok(reply) => reply,
            Err(error) => return self.recover(errand, session, error).map(Step::Again),
        };
        self.refusals = 0;
        let (result, is_stateless) = (reply.root(), session.revision.is_stateless());
        let older_task =
            || result.get("task").filter(|task| task.get("taskId").is_some() && result.get("content").is_none());
        match (self.task.as_ref().map(|_| &*self.next.method), result.get_str("resultType")) {
            (Some("tasks/get"), _) => self.follow_task(errand, result, is_stateless),
            (Some("tasks/update"), _) => Ok(self.poll_task(PAUSE)),
            (None, Some("input_required")) => self.give_input(errand, result),
            (None, Some("task")) => self.adopt_task(errand, result),
            (None, None)
                if self.next.tool().is_some()
                    && let Some(task) = older_task() =>
            {
                self.adopt_task(errand, task)
            }
            (_, None | Some("complete")) => Ok(Step::Done(reply)),
            (_, Some(other)) => {
                Err(Error::protocol(format!("The result type {} is not known.", sample(other.as_bytes()))))
            }
        }
    }

    /// Removes the cause of an error that left the request unrun, or fails with it. Gives the pause
    /// before the request is sent again.
    fn recover(&mut self, errand: &Errand<'_>, session: &Session, error: Error) -> Result<Duration, Error> {
        if matches!(error.kind, ErrorKind::Challenge { .. }) {
            return errand.meet_challenge(error, self.bearer.take(), &mut self.refusals).map(|()| Duration::ZERO);
        }
        if error.has_code(HEADER_MISMATCH)
            && self.next.tool().is_some()
            && !std::mem::replace(&mut self.has_relisted, true)
        {
            return errand.learn_tools(session).map(|_| Duration::ZERO);
        }
        if self.task.is_none() {
            return Err(error);
        }
        // A task goes on while its server is busy. Where there is no HTTP, only the code says that it is.
        let is_poll = &*self.next.method == "tasks/get";
        let is_busy = error.has_code(RATE_LIMITED) || (is_poll && error.has_code(INTERNAL_ERROR));
        if is_poll && error.has_code(INVALID_PARAMS) {
            self.task = None;
        }
        error.retry_after.or(is_busy.then_some(10 * PAUSE)).map(|pause| pause.max(PAUSE)).ok_or(error)
    }

    fn count_round(&mut self) -> Result<(), Error> {
        self.rounds += 1;
        if self.rounds > MOST_ROUNDS {
            return Err(Error::protocol(format!("The server still asks for input after {MOST_ROUNDS} rounds.")));
        }
        Ok(())
    }

    fn give_input(&mut self, errand: &Errand<'_>, result: Node<'_>) -> Result<Step, Error> {
        self.count_round()?;
        let requests = result.get("inputRequests").filter(|requests| requests.entries().len() > 0);
        let answers = requests.map(|requests| errand.answer_all(requests.entries())).transpose()?;
        self.next = self.original.extended(|out| {
            if let Some(answers) = &answers {
                out.key("inputResponses").raw(answers);
            }
            out.optional("requestState", result.get_str("requestState"));
        });
        Ok(Step::Again(if answers.is_some() { Duration::ZERO } else { PAUSE }))
    }

    fn adopt_task(&mut self, errand: &Errand<'_>, state: Node<'_>) -> Result<Step, Error> {
        let id = state.get_str("taskId").ok_or_else(|| Error::protocol("The server made a task with no taskId."))?;
        self.task = Some(Task { id: id.into(), ..Task::default() });
        errand.host.task_started(id);
        self.report_status(errand, state)?;
        Ok(self.poll_task(if state.get_str("status") == Some("working") {
            poll_interval(state)
        } else {
            Duration::ZERO
        }))
    }

    fn ask_task(&mut self, method: &str, write: impl FnOnce(&mut Writer)) {
        self.next = Request::about(method, "taskId", self.task().unwrap_or_default(), write);
    }

    fn poll_task(&mut self, pause: Duration) -> Step {
        self.ask_task("tasks/get", |_| {});
        Step::Again(pause)
    }

    /// A task has no progress but its status message, so each new one counts as a step.
    fn report_status(&mut self, errand: &Errand<'_>, state: Node<'_>) -> Result<(), Error> {
        let message = state.get_str("statusMessage").filter(|_| errand.host.wants_progress());
        let Some(task) =
            self.task.as_mut().filter(|task| message.is_some() && task.status_message.as_deref() != message)
        else {
            return Ok(());
        };
        (task.status_message, task.status_messages) = (message.map(str::to_owned), task.status_messages + 1);
        errand.host.progress(self.place, Progress { done: task.status_messages.into(), total: None, message })
    }

    fn follow_task(&mut self, errand: &Errand<'_>, state: Node<'_>, is_stateless: bool) -> Result<Step, Error> {
        self.report_status(errand, state)?;
        let member = |name: &str| {
            state
                .get(name)
                .map(Node::to_json)
                .ok_or_else(|| Error::protocol(format!("The server's task has no {name}.")))
        };
        let status = state.get_str("status").unwrap_or_default();
        if status == "cancelled" || (is_stateless && status == "failed") {
            self.task = None;
        }
        match status {
            "working" => Ok(self.poll_task(poll_interval(state))),
            "cancelled" => Err(Error::new(ErrorKind::Server { code: 0, data: None }, "The task was cancelled.")),
            // In 2025-11-25 this gives the outcome, and carries the task's questions until there is one.
            _ if !is_stateless => {
                self.ask_task("tasks/result", |_| {});
                Ok(Step::Again(Duration::ZERO))
            }
            "completed" => parse(member("result")?.into_bytes()).map(Step::Done),
            "failed" => Err(serde_json::from_str::<rmcp::ErrorData>(&member("error")?)
                .map_or_else(|_| Error::protocol("The server's task failed with a malformed error."), Error::from)),
            "input_required" => self.give_task_input(errand, state),
            other => Err(Error::protocol(format!("The task status {} is not known.", sample(other.as_bytes())))),
        }
    }

    /// A question stays in the task's state until the server has taken in its answer.
    fn give_task_input(&mut self, errand: &Errand<'_>, state: Node<'_>) -> Result<Step, Error> {
        let requests = state.get("inputRequests").into_iter().flat_map(Node::entries);
        let is_new =
            |(key, _): &(&str, Node<'_>)| self.task.as_mut().is_some_and(|task| task.answered.insert((*key).into()));
        let fresh: Vec<_> = requests.filter(is_new).collect();
        if fresh.is_empty() {
            return Ok(self.poll_task(poll_interval(state)));
        }
        self.count_round()?;
        let answers = errand.answer_all(fresh.into_iter())?;
        self.ask_task("tasks/update", |out| _ = out.key("inputResponses").raw(answers));
        Ok(Step::Again(Duration::ZERO))
    }
}

fn poll_interval(state: Node<'_>) -> Duration {
    let milliseconds = state.get("pollIntervalMs").or(state.get("pollInterval")).and_then(as_number);
    milliseconds.map_or(5 * PAUSE, |milliseconds| Duration::from_millis(milliseconds.clamp(1.0, 60_000.0) as u64))
}

pub fn as_number(node: Node<'_>) -> Option<f64> {
    match node.value() {
        Value::Int(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

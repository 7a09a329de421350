//! A connection on which the revision has been agreed.

use std::cell::{Cell, RefCell};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::OptionFuture;
use rmcp::model::{
    ClientConfig, ClientResult, CustomResult, ErrorCode, ProtocolVersion, ServerNotification, ServerRequest,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, NotificationContext, PeerRequestOptions, RequestContext, RequestHandle,
    RunningService, serve_client_with_lifecycle,
};
use rmcp::transport::DynamicTransportError;
use rmcp::{ErrorData, RoleClient, Service, ServiceError};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::error::with_causes;
use super::host::Errand;
use super::http::{self, HttpError};
use super::link::Link;
use super::mailbox::{Event, Mailbox, QUESTION_MEMBER, number};
use super::wire::Outgoing;
use super::{Error, ErrorKind, Reply, Request, Settings, Target};
use crate::json::{DEEPEST, Document, Node, Writer};
use crate::protocol::Revision;

/// How long closing waits for an HTTP server to forget the session.
const FAREWELL: Duration = Duration::from_secs(1);

pub struct Session {
    pub link: Rc<Link>,
    service: RefCell<Option<RunningService<RoleClient, Listener>>>,
    pub revision: Revision,
    pub greeting: Reply,
    /// The members of every request's `_meta`.
    pub meta: Arc<str>,
    /// How many of the mailbox's renewals have been seen to.
    renewals: Cell<usize>,
    pub is_subscribed: Cell<bool>,
    pub listening: RefCell<Option<Pending>>,
}

/// A request that has been sent. Dropping it before its reply cancels it.
pub struct Pending {
    pub id: i64,
    link: Rc<Link>,
    /// None if it took the shortcut.
    handle: Option<Box<RequestHandle<RoleClient>>>,
    is_open: bool,
}

impl Errand<'_> {
    /// The live connection, which is made if there is none.
    pub(super) fn session(&self) -> Result<Rc<Session>, Error> {
        self.prepare_credentials()?;
        let current = self.client.session.borrow().clone();
        let is_http = matches!(self.client.settings.target, Target::Endpoint(_));
        let current = current.filter(|session| !session.link.is_inherited());
        if let Some(session) = current.as_ref().filter(|_| is_http) {
            session.link.catch_up();
        }
        let session = match current {
            Some(session) if session.link.fault().is_none() => session,
            _ => {
                self.client.close();
                let session = Rc::new(self.connect()?);
                self.client.session.replace(Some(session.clone()));
                session
            }
        };
        if session.is_renewed() {
            session.renewals.set(session.link.mailbox.open().renewals);
            session.is_subscribed.set(false);
            self.ask_for_logs(&session)?;
        }
        Ok(session)
    }

    fn connect(&self) -> Result<Session, Error> {
        let (mut pinned, mut refusals) = (self.client.settings.revision, 0);
        loop {
            let sent = self.client.credentials.bearer();
            let error = match self.attempt(pinned) {
                Ok(session) => return Ok(session),
                Err(error) => error,
            };
            match error.kind {
                ErrorKind::Challenge { .. } => self.meet_challenge(error, sent, &mut refusals)?,
                // Some servers of the handshake era die of a first request that is not `initialize`, or answer
                // it with something other than a JSON-RPC error.
                ErrorKind::Connection { .. } | ErrorKind::Protocol if pinned.is_none() => {
                    pinned = Some(Revision::NEWEST_HANDSHAKE);
                }
                _ => return Err(error),
            }
        }
    }

    fn attempt(&self, pinned: Option<Revision>) -> Result<Session, Error> {
        let (settings, link) = (&self.client.settings, Rc::new(Link::new()?));
        let offered = pinned.filter(|revision| !revision.is_stateless()).unwrap_or(Revision::NEWEST_HANDSHAKE);
        let introduction = introduction(settings, offered);
        let listener = Listener { mailbox: link.mailbox.clone(), config: typed(introduction.clone()) };
        let preferred_versions = vec![typed::<ProtocolVersion>(Revision::NEWEST.as_str().into())];
        let lifecycle = match pinned {
            None => ClientLifecycleMode::Auto { preferred_versions, legacy_version: None },
            Some(revision) if revision.is_stateless() => ClientLifecycleMode::Discover { preferred_versions },
            Some(_) => ClientLifecycleMode::Initialize,
        };
        let started = match &settings.target {
            Target::Program(program) => {
                let transport = link.start(program, settings.max_message_bytes)?;
                self.wait(&link, Box::pin(serve_client_with_lifecycle(listener, transport, lifecycle)))
            }
            Target::Endpoint(endpoint) => {
                let (bearer, mailbox) = (self.client.credentials.shared_bearer(), link.mailbox.clone());
                let transport =
                    link.block_on(async { http::open(endpoint, bearer, mailbox, settings.max_message_bytes) })?;
                self.wait(&link, Box::pin(serve_client_with_lifecycle(listener, transport, lifecycle)))
            }
        };
        let service = started.and_then(|started| started.map_err(not_started)).map_err(|error| {
            if link.is_inherited() || error.kind == ErrorKind::Interrupted {
                return error;
            }
            let had_fault = link.fault().is_some();
            link.stop_child();
            link.explain(link.fault().filter(|_| had_fault).unwrap_or(error))
        })?;
        let agreed = service.peer_info().and_then(|info| Revision::parse(info.protocol_version.as_str().as_bytes()));
        let revision =
            agreed.ok_or_else(|| Error::protocol("The server chose a protocol version that is not known."))?;
        if let Some(wanted) = settings.revision.filter(|wanted| *wanted != revision) {
            let (wanted, offered) = (wanted.as_str(), revision.as_str());
            return Err(Error::protocol(format!("The server does not speak {wanted}: it offers {offered}.")));
        }
        let greeting = parse(std::mem::take(&mut link.mailbox.open().greeting).into_bytes())?;
        Ok(Session {
            link,
            service: RefCell::new(Some(service)),
            revision,
            greeting,
            meta: if revision.is_stateless() {
                request_meta(settings, revision, &introduction).into()
            } else {
                "".into()
            },
            renewals: Cell::new(0),
            is_subscribed: Cell::new(false),
            listening: RefCell::default(),
        })
    }

    fn ask_for_logs(&self, session: &Session) -> Result<(), Error> {
        let is_asked_once = !session.revision.is_stateless() && session.capability(&["logging"]).is_some();
        let Some(level) = self.client.settings.abilities.logs.filter(|_| is_asked_once) else { return Ok(()) };
        match self
            .request_on(session, Request::with("logging/setLevel", |out| _ = out.key("level").str(level.as_str())))
        {
            // Servers declare logging without letting the level be set. What comes is filtered here too.
            Ok(_) | Err(Error { kind: ErrorKind::Server { .. }, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// The params of `initialize`.
fn introduction(settings: &Settings, revision: Revision) -> Value {
    let abilities = &settings.abilities;
    let mut capabilities = json!({ "extensions": { rmcp::model::TASKS_EXTENSION_ID: {} } });
    for (mode, is_able) in [("form", abilities.forms), ("url", abilities.urls)] {
        if is_able {
            capabilities["elicitation"][mode] = json!({});
        }
    }
    for (name, is_able) in [("sampling", abilities.sampling), ("roots", abilities.roots)] {
        if is_able {
            capabilities[name] = json!({});
        }
    }
    let info = json!({ "name": settings.name, "version": settings.version });
    json!({ "protocolVersion": revision.as_str(), "capabilities": capabilities, "clientInfo": info })
}

fn request_meta(settings: &Settings, revision: Revision, introduction: &Value) -> String {
    let members = [
        ("protocolVersion", Some(revision.as_str().into())),
        ("clientInfo", Some(introduction["clientInfo"].clone())),
        ("clientCapabilities", Some(introduction["capabilities"].clone())),
        ("logLevel", settings.abilities.logs.map(|level| level.as_str().into())),
    ];
    let written =
        |(name, value): (&str, Option<Value>)| Some(format!(r#""io.modelcontextprotocol/{name}":{},"#, value?));
    members.into_iter().filter_map(written).collect()
}

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).expect("it is written as the specification has it")
}

pub fn parse(json: Vec<u8>) -> Result<Reply, Error> {
    let parsed = Document::parse_owned(json, DEEPEST);
    let reply = parsed.map_err(|error| Error::protocol(format!("The server's message cannot be read: {error}.")))?;
    if !reply.root().is_object() {
        return Err(Error::protocol(format!(
            "The server sent a value of type {} for an object.",
            reply.root().type_name()
        )));
    }
    Ok(reply)
}

fn not_started(error: ClientInitializeError) -> Error {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => not_started(*fallback),
        ClientInitializeError::JsonRpcError(refusal) => refusal.into(),
        ClientInitializeError::TransportError { error, .. } => not_sent(error),
        ClientInitializeError::ConnectionClosed(_) => cut_off(),
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            let offered: Vec<_> = server_supported.iter().map(ProtocolVersion::as_str).collect();
            Error::protocol(format!("No protocol version is shared with the server, which offers {offered:?}."))
        }
        ClientInitializeError::ExpectedInitResult(_) => Error::protocol("The server did not introduce itself."),
        other => Error::protocol(format!("The server did not introduce itself: {other}")),
    }
}

fn not_sent(error: DynamicTransportError) -> Error {
    match error.error.downcast::<HttpError>().map(|error| *error) {
        Ok(HttpError::Client(error)) => error,
        Ok(HttpError::ReinitializationFailed(refusal)) => refusal.into(),
        Ok(other) => Error::connection(format!("The request failed: {}", with_causes(&other))),
        Err(other) => Error::connection(other.to_string()),
    }
}

fn cut_off() -> Error {
    Error::connection("The connection ended before the server had answered.")
}

impl Session {
    /// What the server has declared under this path of its capabilities.
    pub fn capability(&self, path: &[&str]) -> Option<Node<'_>> {
        path.iter().try_fold(self.greeting.root().get("capabilities")?, |node, name| node.get(name))
    }

    pub fn is_renewed(&self) -> bool {
        self.renewals.get() != self.link.mailbox.open().renewals
    }

    pub fn send(&self, request: Outgoing) -> Result<Pending, Error> {
        let service = self.service.borrow();
        let service = service.as_ref().filter(|_| !self.link.is_inherited()).ok_or_else(cut_off)?;
        let sent = self.link.block_on(async {
            if let Some(shortcut) = self.link.shortcut.get() {
                return Some((shortcut.send(&request)?, None));
            }
            let handle =
                Box::pin(service.send_request_with_option(request.into_request(), PeerRequestOptions::no_options()))
                    .await
                    .ok()?;
            Some((number(&handle.id)?, Some(Box::new(handle))))
        });
        let (id, handle) = sent.ok_or_else(cut_off).inspect_err(|fault| self.link.mailbox.fail(fault.clone()))?;
        self.link.mailbox.open().awaited.insert(id, None);
        Ok(Pending { id, link: self.link.clone(), handle, is_open: true })
    }

    /// Sends a request whose reply is of no interest.
    pub fn send_and_forget(&self, request: Outgoing) {
        if let Ok(mut pending) = self.send(request) {
            pending.is_open = false;
            let reply = pending.handle.take().map(|handle| handle.rx);
            self.link.add_chore(async move { _ = OptionFuture::from(reply).await });
        }
    }

    /// The error as the application gets it. If the connection is to blame, that is ended first.
    pub fn explain(&self, error: Error) -> Error {
        let is_answer = matches!(error.kind, ErrorKind::Server { .. } | ErrorKind::Interrupted);
        if is_answer || self.link.fault().is_none() {
            return self.link.explain(error);
        }
        self.end();
        self.link.explain(self.link.fault().unwrap_or(error))
    }

    pub fn close(&self) {
        self.end();
        self.link.mailbox.open().fault = Some(Error::connection("The client was closed."));
    }

    fn end(&self) {
        let Some(mut service) = self.service.take().filter(|_| !self.link.is_inherited()) else { return };
        self.listening.take();
        self.link.finish_chores();
        let _ = self.link.block_on(async { service.close_with_timeout(FAREWELL).await });
        self.link.stop_child();
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.end();
    }
}

impl Pending {
    /// The mailbox wakes whoever waits on the link, so a request that took the shortcut needs no waker.
    pub fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<Reply, Error>> {
        let failure = match self.handle.as_mut().map(|handle| Pin::new(&mut handle.rx).poll(context)) {
            Some(Poll::Pending) => return Poll::Pending,
            Some(Poll::Ready(Ok(Err(ServiceError::McpError(refusal))))) => Some(refusal.into()),
            Some(Poll::Ready(Ok(Err(ServiceError::TransportSend(error))))) => Some(not_sent(error)),
            Some(Poll::Ready(_)) | None => None,
        };
        let delivered = self.link.mailbox.open().awaited.get_mut(&self.id).and_then(Option::take);
        if delivered.is_none() && self.handle.take().is_none() {
            return Poll::Pending;
        }
        self.is_open = false;
        Poll::Ready(delivered.unwrap_or_else(|| Err(failure.unwrap_or_else(cut_off))).and_then(parse))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        let mut mail = self.link.mailbox.open();
        mail.awaited.remove(&self.id);
        mail.events.retain(|event| event.request() != Some(self.id));
        drop(mail);
        match (self.handle.take(), self.link.shortcut.get()) {
            (Some(handle), _) if self.is_open => self.link.add_chore(async move { _ = handle.cancel(None).await }),
            (_, Some(shortcut)) if self.is_open => self.link.add_chore(shortcut.cancellation(self.id)),
            _ => {}
        }
    }
}

/// Our side of rmcp's service: it passes a server's requests to whoever is waiting.
struct Listener {
    mailbox: Arc<Mailbox>,
    config: ClientConfig,
}

impl Service<RoleClient> for Listener {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        let method = request.method().to_owned();
        if method == "ping" {
            return Ok(ClientResult::empty(()));
        }
        let params = match &request {
            ServerRequest::CustomRequest(request) => {
                request.params.as_ref().and_then(|params| params[QUESTION_MEMBER].as_str())
            }
            _ => None,
        };
        let (answer, answered) = oneshot::channel();
        self.mailbox.post(Event::Question { method, params: params.unwrap_or("{}").into(), answer });
        let failed = || ErrorData::new(ErrorCode::INTERNAL_ERROR, "The client could not answer.", None);
        let json = context.ct.run_until_cancelled(answered).await.and_then(Result::ok).ok_or_else(failed)??;
        Ok(CustomResult(serde_json::from_str(&json).map_err(|_| failed())?).into())
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        self.config.clone()
    }
}

/// A JSON object with the members that `write` adds.
pub fn object(write: impl FnOnce(&mut Writer)) -> String {
    Writer::build(|out| {
        write(out.raw("{"));
        out.raw("}");
    })
}

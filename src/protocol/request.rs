//! Reads a parsed message, in any dialect, as one kind of [`Request`].

use super::headers::mismatch;
use super::{Dialect, Error, ErrorKind, Headers, Kind, Level, Revision, Session, excerpt};
use crate::json::{Document, Node, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Discover,
    Initialize,
    Ping,
    List(Kind),
    CallTool,
    ReadResource,
    GetPrompt,
    Complete,
    Listen,
    Subscribe,
    Unsubscribe,
    SetLevel,
    Cancel,
    GetTask,
    UpdateTask,
    CancelTask,
    /// The envelope's `discover`: all three lists at once.
    DiscoverAll,
    /// The envelope's `elicitation_cancelled`.
    AbandonCall,
    Other,
}

impl Method {
    #[inline]
    fn named(name: &str, dialect: Dialect) -> Method {
        match (name, dialect.is_stateless()) {
            ("tools/call", _) => Method::CallTool,
            ("resources/read", _) => Method::ReadResource,
            ("prompts/get", _) => Method::GetPrompt,
            ("tools/list", _) => Method::List(Kind::Tool),
            ("resources/list", _) => Method::List(Kind::Resource),
            ("resources/templates/list", _) => Method::List(Kind::Template),
            ("prompts/list", _) => Method::List(Kind::Prompt),
            ("completion/complete", _) => Method::Complete,
            ("notifications/cancelled", _) => Method::Cancel,
            ("server/discover", true) => Method::Discover,
            ("subscriptions/listen", true) => Method::Listen,
            ("tasks/get", true) => Method::GetTask,
            ("tasks/update", true) => Method::UpdateTask,
            ("tasks/cancel", true) => Method::CancelTask,
            ("initialize", false) => Method::Initialize,
            ("ping", false) => Method::Ping,
            ("resources/subscribe", false) => Method::Subscribe,
            ("resources/unsubscribe", false) => Method::Unsubscribe,
            ("logging/setLevel", false) => Method::SetLevel,
            _ => Method::Other,
        }
    }

    /// The parameter that names what this method acts on.
    fn target_key(self) -> Option<&'static str> {
        match self {
            Method::CallTool | Method::GetPrompt | Method::AbandonCall => Some("name"),
            Method::ReadResource => Some("uri"),
            Method::GetTask | Method::UpdateTask | Method::CancelTask => Some("taskId"),
            _ => None,
        }
    }

    /// Whether the method's result carries cache hints.
    pub fn is_cacheable(self) -> bool {
        matches!(self, Method::Discover | Method::List(_) | Method::ReadResource)
    }
}

/// All that is needed to answer a message.
#[derive(Clone, Copy)]
pub struct Address<'a> {
    pub dialect: Dialect,
    /// The JSON-RPC id, or the envelope's `request_id`.
    pub id: Option<Node<'a>>,
}

impl Address<'_> {
    #[inline(always)]
    pub(super) fn is_id(node: Node<'_>) -> bool {
        matches!(node.value(), Value::Str(_) | Value::Int(_) | Value::Float(_) | Value::Huge(_))
    }

    pub fn is_notification(&self) -> bool {
        self.id.is_none() && self.dialect != Dialect::Envelope
    }
}

/// What a message turned out to be.
pub enum Message<'a> {
    Request,
    /// A handshake client's answer to a request of ours, with that request's id.
    Response(Option<&'a str>),
}

pub struct Request<'a> {
    pub address: Address<'a>,
    pub method: Method,
    /// For an envelope, the name of the MCP method that it stands for.
    pub method_name: &'a str,
    /// The name or URI of what is being called, read or got.
    pub target: Option<&'a str>,
    /// The call came inside another, so its client has not been given the tool as one to call.
    pub is_relayed: bool,
    pub params: Option<Node<'a>>,
    pub arguments: Option<Node<'a>>,
    pub meta: Option<Node<'a>>,
    /// `requestState`, or the envelope's `context`.
    pub sealed_state: Option<Node<'a>>,
    /// `inputResponses`, or the envelope's `elicitation_results`.
    pub responses: Option<Node<'a>>,
    pub progress_token: Option<Node<'a>>,
    pub log_level: Option<Level>,
    pub session_id: Option<&'a str>,
    pub headers: Option<&'a Headers<'a>>,
    session: Option<&'a Session>,
    capabilities: Option<Node<'a>>,
    client_info: Option<Node<'a>>,
}

/// The top-level members that tell dialects and kinds of message apart.
#[derive(Default)]
struct Frame<'a> {
    jsonrpc: Option<Node<'a>>,
    id: Option<Node<'a>>,
    method: Option<Node<'a>>,
    params: Option<Node<'a>>,
    envelope_type: Option<Node<'a>>,
    is_response: bool,
}

/// The `_meta` members that only a stateless request must get right.
#[derive(Default)]
struct Claims<'a> {
    version: Option<Node<'a>>,
    log_level: Option<Node<'a>>,
}

/// The revision of a handshake client, as far as its transport knows.
pub fn handshake_revision(headers: Option<&Headers<'_>>, session: Option<&Session>) -> Revision {
    let named = headers.and_then(|headers| Revision::handshake(&headers.get("mcp-protocol-version")?));
    let assumed = if headers.is_some() { Revision::ASSUMED_OVER_HTTP } else { Revision::NEWEST_HANDSHAKE };
    named.or_else(|| session?.revision()).unwrap_or(assumed)
}

impl<'a> Request<'a> {
    /// Fills in a blank request. Its address is right even if this fails.
    #[inline(always)]
    pub fn read(&mut self, root: Node<'a>, session: Option<&'a Session>) -> Result<Message<'a>, Error> {
        let mut frame = Frame::default();
        for (key, value) in root.entries() {
            match key {
                "jsonrpc" => frame.jsonrpc = Some(value),
                "id" => frame.id = Some(value),
                "method" => frame.method = Some(value),
                "params" => frame.params = Some(value),
                "type" => frame.envelope_type = Some(value),
                "result" | "error" => frame.is_response = true,
                _ => {}
            }
        }
        if frame.is_response && frame.method.is_none() && frame.jsonrpc.is_some() {
            return Ok(Message::Response(frame.id.and_then(Node::as_str)));
        }
        match (frame.jsonrpc, frame.envelope_type) {
            (None, Some(envelope_type)) => self.read_envelope(root, envelope_type)?,
            _ => self.read_jsonrpc(&frame, root, session)?,
        }
        self.check_responses()?;
        self.headers.map(|headers| headers.check_routing(self)).transpose()?;
        Ok(Message::Request)
    }

    /// Gives `look` the message, if it is a valid request or notification: for a transport that must act on
    /// one outside the pipeline.
    pub fn glance<T>(
        body: &[u8],
        max_depth: usize,
        headers: Option<&Headers<'_>>,
        look: impl FnOnce(&Request<'_>) -> Option<T>,
    ) -> Option<T> {
        let document = Document::parse(body, max_depth).ok()?;
        let mut request = Request::blank(headers);
        matches!(request.read(document.root(), None), Ok(Message::Request)).then(|| look(&request))?
    }

    #[inline(always)]
    pub fn blank(headers: Option<&'a Headers<'a>>) -> Self {
        Self {
            address: Address { dialect: Dialect::Envelope, id: None },
            method: Method::Other,
            method_name: "",
            target: None,
            is_relayed: false,
            params: None,
            arguments: None,
            meta: None,
            sealed_state: None,
            responses: None,
            progress_token: None,
            log_level: None,
            session_id: None,
            headers,
            session: None,
            capabilities: None,
            client_info: None,
        }
    }

    fn read_envelope(&mut self, root: Node<'a>, envelope_type: Node<'a>) -> Result<(), Error> {
        self.params = Some(root);
        (self.method, self.method_name) = match envelope_type.as_str() {
            Some("call_tool") => (Method::CallTool, "tools/call"),
            Some("discover") => (Method::DiscoverAll, "server/discover"),
            Some("read_resource") => (Method::ReadResource, "resources/read"),
            Some("get_prompt") => (Method::GetPrompt, "prompts/get"),
            Some("elicitation_cancelled") => (Method::AbandonCall, "tools/call"),
            _ => {
                return Err(Error::invalid_request(format!(
                    "Unknown request type: {}",
                    excerpt(&envelope_type.to_json())
                )));
            }
        };
        for (key, value) in present_members(Some(root)) {
            match key {
                "request_id" => self.address.id = Some(value).filter(|&id| Address::is_id(id)),
                "session_id" => self.session_id = value.as_str(),
                "arguments" => self.arguments = Some(value),
                "context" => self.sealed_state = Some(value),
                "elicitation_results" => self.responses = Some(value),
                _ if Some(key) == self.method.target_key() => self.target = value.as_str(),
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn read_jsonrpc(&mut self, frame: &Frame<'a>, root: Node<'a>, session: Option<&'a Session>) -> Result<(), Error> {
        // PHP clients encode empty params as [].
        self.params = frame.params.filter(|params| !params.is_null() && !params.is_empty_array());
        let (mut name, mut uri) = (None, None);
        for (key, value) in present_members(self.params) {
            match key {
                "name" => name = Some(value),
                "uri" => uri = Some(value),
                "arguments" => self.arguments = Some(value),
                "_meta" => self.meta = Some(value).filter(|meta| meta.is_object()),
                "requestState" => self.sealed_state = Some(value),
                "inputResponses" => self.responses = Some(value),
                _ => {}
            }
        }
        let claims = self.read_meta();
        let method = frame.method.and_then(Node::as_str);
        let version_header = self.headers.and_then(|headers| headers.get("mcp-protocol-version"));
        let is_stateless = claims.version.is_some()
            || method == Some("server/discover")
            || version_header.as_ref().is_some_and(|name| Revision::handshake(name).is_none());
        let revision = if is_stateless { Revision::NEWEST } else { handshake_revision(self.headers, session) };
        self.address = Address { dialect: Dialect::Mcp(revision), id: frame.id.filter(|&id| Address::is_id(id)) };

        self.method_name = check_frame(frame, root, method)?;
        self.method = Method::named(self.method_name, self.address.dialect);
        let target = self.method.target_key().and_then(|key| match key {
            "name" => name,
            "uri" => uri,
            _ => self.param(key),
        });
        self.target = target.and_then(Node::as_str);
        if self.params.is_some_and(|params| !params.is_object()) {
            return Err(Error::invalid_params("\"params\" must be an object."));
        }
        if !is_stateless {
            (self.session, self.session_id) = (session, session.map(Session::id));
            (self.capabilities, self.client_info, self.sealed_state, self.responses) = (None, None, None, None);
        } else if self.address.id.is_some() {
            self.check_claims(&claims, version_header.as_deref())?;
        }
        Ok(())
    }

    #[inline]
    fn read_meta(&mut self) -> Claims<'a> {
        let mut claims = Claims::default();
        for (key, value) in present_members(self.meta) {
            match key.strip_prefix("io.modelcontextprotocol/") {
                Some("protocolVersion") => claims.version = Some(value),
                Some("logLevel") => claims.log_level = Some(value),
                Some("clientCapabilities") => {
                    self.capabilities = Some(value).filter(|value| value.is_object() || value.is_empty_array());
                }
                Some("clientInfo") => self.client_info = Some(value).filter(|value| value.is_object()),
                None if key == "progressToken" => {
                    self.progress_token = Some(value).filter(|&token| Address::is_id(token))
                }
                _ => {}
            }
        }
        claims
    }

    #[inline]
    fn check_claims(&mut self, claims: &Claims<'a>, version_header: Option<&[u8]>) -> Result<(), Error> {
        let missing = |key: &str, kind: &str| {
            Error::new(
                ErrorKind::InvalidMeta,
                format!("params._meta must hold the {kind} \"io.modelcontextprotocol/{key}\"."),
            )
        };
        let Some(version) = claims.version.and_then(Node::as_str) else {
            return Err(match version_header.filter(|name| Revision::parse(name).is_none()) {
                Some(unknown) => unsupported_version(&String::from_utf8_lossy(unknown)),
                None => missing("protocolVersion", "string"),
            });
        };
        if version_header.is_some_and(|header| header != version.as_bytes()) {
            return Err(mismatch("The MCP-Protocol-Version header does not match the version in params._meta.".into()));
        }
        if version != Revision::NEWEST.as_str() {
            return Err(unsupported_version(version));
        }
        if self.capabilities.is_none() {
            return Err(missing("clientCapabilities", "object"));
        }
        if self.headers.is_some() && version_header.is_none() {
            return Err(mismatch("The MCP-Protocol-Version header is missing.".into()));
        }
        self.log_level = claims.log_level.map(read_level).transpose()?;
        Ok(())
    }

    #[inline]
    fn check_responses(&self) -> Result<(), Error> {
        match self.responses.filter(|responses| !responses.is_empty_array()) {
            Some(list) if self.address.dialect == Dialect::Envelope && list.elements().is_none() => {
                Err(Error::invalid_params("\"elicitation_results\" must be a list."))
            }
            Some(map) if self.address.dialect != Dialect::Envelope && !map.is_object() => {
                Err(Error::invalid_params("\"inputResponses\" must be an object."))
            }
            _ => Ok(()),
        }
    }

    pub fn param(&self, key: &str) -> Option<Node<'a>> {
        self.params?.get(key).filter(|value| !value.is_null())
    }

    pub fn text_param(&self, key: &str) -> Result<&'a str, Error> {
        self.param(key)
            .and_then(Node::as_str)
            .ok_or_else(|| Error::invalid_params(format!("\"{key}\" must be given, as a string.")))
    }

    #[inline]
    pub fn required_target(&self) -> Result<&'a str, Error> {
        self.target.map_or_else(|| self.text_param(self.method.target_key().unwrap_or("name")), Ok)
    }

    /// The id, as JSON, of the request that this notification cancels.
    pub fn cancelled_id(&self) -> Option<String> {
        (self.method == Method::Cancel && self.address.is_notification())
            .then(|| self.param("requestId"))?
            .map(Node::to_json)
    }

    /// The `level` of `logging/setLevel`.
    pub fn level_param(&self) -> Result<Level, Error> {
        self.text_param("level").and_then(parse_level)
    }

    pub fn capabilities(&self) -> Option<Node<'a>> {
        self.capabilities.or_else(|| self.session?.capabilities())
    }

    pub fn client_info(&self) -> Option<Node<'a>> {
        self.client_info.or_else(|| self.session?.client_info())
    }
}

/// A member that is null counts as absent.
#[inline(always)]
fn present_members(node: Option<Node<'_>>) -> impl Iterator<Item = (&str, Node<'_>)> {
    let mut members = node.map(Node::entries);
    std::iter::from_fn(move || members.as_mut()?.find(|(_, value)| !value.is_null()))
}

#[inline]
fn check_frame<'a>(frame: &Frame<'a>, root: Node<'a>, method: Option<&'a str>) -> Result<&'a str, Error> {
    if !root.is_object() {
        return Err(Error::invalid_request(format!(
            "A message must be a JSON object, not a JSON {}.",
            root.type_name()
        )));
    }
    if frame.jsonrpc.and_then(Node::as_str) != Some("2.0") {
        return Err(Error::invalid_request("\"jsonrpc\" must be the string \"2.0\"."));
    }
    if frame.id.is_some_and(|id| !Address::is_id(id)) {
        return Err(Error::invalid_request("\"id\" must be a string or a number."));
    }
    method.ok_or_else(|| Error::invalid_request("\"method\" must be given, as a string."))
}

fn read_level(level: Node<'_>) -> Result<Level, Error> {
    parse_level(level.as_str().unwrap_or_default())
}

fn parse_level(name: &str) -> Result<Level, Error> {
    Level::parse(name.as_bytes())
        .ok_or_else(|| Error::invalid_params(format!("The log level must be one of: {}.", Level::NAMES.join(", "))))
}

fn unsupported_version(requested: &str) -> Error {
    // Offering a handshake revision to a client that has just named it in `_meta` would make it loop.
    let names_handshake = Revision::handshake(requested.as_bytes()).is_some();
    let supported =
        Revision::ALL.into_iter().filter(|revision| revision.is_stateless() || !names_handshake).map(Revision::as_str);
    let requested = excerpt(requested);
    Error::new(ErrorKind::UnsupportedVersion, format!("Unsupported protocol version: {requested}"))
        .with_data(|out| out.key("supported").strings(supported).key("requested").str(&requested))
}

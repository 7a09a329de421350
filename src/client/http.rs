//! The requests of Streamable HTTP. rmcp decides which to make, and keeps the session.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use parking_lot::Mutex;
use reqwest::{RequestBuilder, Response, Url, redirect};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::FixedInterval;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError, StreamableHttpPostResponse,
};
use rustls_platform_verifier::BuilderVerifierExt;
use sse_stream::{Sse, SseStream};

use super::error::{sample, with_causes};
use super::mailbox::{Mailbox, StandingStream, number};
use super::settings::shown;
use super::wire::{self, Outgoing};
use super::{Endpoint, Error, ErrorKind};
use crate::protocol::is_loopback_host;

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const MOST_REDIRECTS: usize = 5;
/// Failures in a row to open a stream, a second apart, after which the server counts as gone.
const MOST_STREAM_FAILURES: usize = 3;

/// The `Authorization` header that OAuth has obtained.
pub type Bearer = Arc<Mutex<Option<HeaderValue>>>;
pub type HttpError = StreamableHttpError<Error>;
type Events = BoxStream<'static, Result<Sse, sse_stream::Error>>;

#[derive(Clone)]
pub struct Http(Arc<Shared>);

struct Shared {
    client: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    bearer: Bearer,
    mailbox: Arc<Mailbox>,
    limit: usize,
    stream_failures: AtomicUsize,
}

/// Call inside the runtime.
pub fn open(
    endpoint: &Endpoint,
    bearer: Bearer,
    mailbox: Arc<Mailbox>,
    limit: usize,
) -> Result<StreamableHttpClientTransport<Http>, Error> {
    let url = endpoint.url.clone();
    let mut config = StreamableHttpClientTransportConfig::with_uri(url.as_str()).max_concurrent_requests(usize::MAX);
    config.retry_config = Arc::new(FixedInterval::default());
    let (client, headers) = (client_for(&url, None)?, endpoint.headers.clone());
    let shared = Shared { client, url, headers, bearer, mailbox, limit, stream_failures: AtomicUsize::new(0) };
    Ok(StreamableHttpClientTransport::with_client(Http(Arc::new(shared)), config))
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but it is the one provider that we link")]
fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// reqwest takes its cryptography from the process's default.
pub fn choose_cryptography() {
    let _ = cryptography().install_default();
}

/// `overrides` are the only addresses that the URL's host may stand for.
pub fn client_for(url: &Url, overrides: Option<&[SocketAddr]>) -> Result<reqwest::Client, Error> {
    // Reading the system's certificates takes milliseconds, and PHP-FPM makes a client for each request.
    static TLS: OnceLock<Result<rustls::ClientConfig, rustls::Error>> = OnceLock::new();
    let unusable =
        |error: &dyn std::error::Error| Error::connection(format!("TLS cannot be set up: {}", with_causes(error)));
    choose_cryptography();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("roxy/", env!("CARGO_PKG_VERSION")))
        .referer(false)
        .pool_idle_timeout(Duration::from_secs(30))
        .redirect(redirect::Policy::custom(follow_within_origin));
    if url.host_str().is_some_and(is_loopback_host) {
        builder = builder.no_proxy();
    }
    if let Some((host, addresses)) = url.domain().zip(overrides) {
        builder = builder.resolve_to_addrs(host, addresses);
    }
    builder = if url.scheme() == "https" {
        let tls = TLS.get_or_init(|| {
            let versions = rustls::ClientConfig::builder_with_provider(Arc::new(cryptography()))
                .with_safe_default_protocol_versions();
            Ok(versions?.with_platform_verifier()?.with_no_client_auth())
        });
        builder.tls_backend_preconfigured(tls.clone().map_err(|error| unusable(&error))?)
    } else {
        builder.tls_certs_only([])
    };
    builder.build().map_err(|error| unusable(&error))
}

/// Any header, and the body too, may hold a secret. Other statuses would turn a POST into a GET.
fn follow_within_origin(attempt: redirect::Attempt<'_>) -> redirect::Action {
    let keeps_request = matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
    if keeps_request && stays && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
}

fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// How long to leave the server alone, if the response says that it will be back.
fn retry_after(response: &Response) -> Option<Duration> {
    let seconds = || header(response, "retry-after").and_then(|seconds| seconds.parse::<u32>().ok()).unwrap_or(1);
    matches!(response.status().as_u16(), 429 | 502..=504).then(|| Duration::from_secs(seconds().into()))
}

fn is_event_stream(response: &Response) -> bool {
    let media_type = header(response, CONTENT_TYPE.as_str()).and_then(|value| value.split(';').next());
    response.status().is_success() && media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case(EVENT_STREAM))
}

pub fn broken(url: &Url, error: reqwest::Error) -> Error {
    let error = error.without_url();
    let cause = with_causes(std::error::Error::source(&error).unwrap_or(&error));
    Error::connection(format!("The request to {} failed: {cause}", shown(url)))
}

pub fn refused(url: &Url, status: StatusCode, body: &[u8]) -> Error {
    let detail = if body.is_empty() { ".".into() } else { format!(": {}", sample(body)) };
    Error::new(ErrorKind::Connection { status: status.as_u16() }, format!("{} answered {status}{detail}", shown(url)))
}

pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(|error| broken(response.url(), error))? {
        if body.len() + chunk.len() > limit {
            return Err(Error::too_large(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

impl Shared {
    fn request(
        &self,
        method: Method,
        session: Option<&str>,
        protocol: HashMap<HeaderName, HeaderValue>,
    ) -> RequestBuilder {
        let mut headers = self.headers.clone();
        headers.extend(protocol);
        headers.extend(self.bearer.lock().clone().map(|bearer| (AUTHORIZATION, bearer)));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let request = self.client.request(method, self.url.clone()).headers(headers);
        session.into_iter().fold(request, |request, id| request.header(SESSION_ID, id))
    }

    /// Fails on the answers that mean the same for every request.
    async fn send(&self, request: RequestBuilder, has_session: bool) -> Result<Response, HttpError> {
        let response = request.send().await.map_err(|error| HttpError::Client(broken(&self.url, error)))?;
        let (status, url) = (response.status(), || shown(&self.url));
        let challenge = || {
            let values = response.headers().get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
            values.collect::<Vec<_>>().join(", ")
        };
        let error = match status.as_u16() {
            404 if has_session => return Err(HttpError::SessionExpired),
            code @ (401 | 403) if code == 401 || challenge().contains("insufficient_scope") => {
                let header = challenge();
                let detail = if header.is_empty() { ".".into() } else { format!(": {}", sample(header.as_bytes())) };
                Error::new(
                    ErrorKind::Challenge { status: code, header },
                    format!("{} answered {status}{detail}", url()),
                )
            }
            code @ 300..=399 => {
                let target = header(&response, LOCATION.as_str()).and_then(|location| self.url.join(location).ok());
                let target = target.map_or("nowhere".into(), |target| shown(&target));
                let rule = "Only 307 and 308 within the same origin are followed";
                Error::new(ErrorKind::Connection { status: code }, format!("{} redirects to {target}. {rule}.", url()))
            }
            _ => return Ok(response),
        };
        Err(HttpError::Client(error))
    }

    /// The reply to the request `id`, from a response that is not a stream.
    async fn reply(&self, response: Response, id: i64) -> Result<rmcp::model::ServerJsonRpcMessage, Error> {
        let retry_after = retry_after(&response);
        let (status, body) = (response.status(), read_body(response, self.limit).await?);
        match self.mailbox.sort(&body) {
            Ok(Some(JsonRpcMessage::Error(refusal))) if retry_after.is_some() => {
                Err(Error { retry_after, ..refusal.error.into() })
            }
            Ok(Some(JsonRpcMessage::Error(refusal))) => {
                Ok(JsonRpcMessage::error(refusal.error, Some(RequestId::Number(id))))
            }
            _ if !status.is_success() => Err(Error { retry_after, ..refused(&self.url, status, &body) }),
            Ok(Some(JsonRpcMessage::Response(reply))) if number(&reply.id) == Some(id) => {
                Ok(JsonRpcMessage::Response(reply))
            }
            Ok(_) => {
                Err(Error::protocol(format!("The server's answer is not a reply to the request: {}", sample(&body))))
            }
            Err(error) => Err(error),
        }
    }

    /// The stream's events, each with only what rmcp is to see of its message.
    fn events(&self, response: Response) -> Events {
        let (limit, unfinished) = (self.limit, Arc::new(AtomicUsize::new(0)));
        let (mailbox, counted) = (self.mailbox.clone(), unfinished.clone());
        let chunks = response.bytes_stream().map(move |chunk| {
            let chunk = chunk.map_err(std::io::Error::other)?;
            if counted.fetch_add(chunk.len(), Relaxed) > limit.saturating_add(1024) {
                mailbox.fail(Error::too_large(limit));
                return Err(std::io::ErrorKind::FileTooLarge.into());
            }
            // Comments that keep a stream alive end this way, and are no events.
            if chunk.ends_with(b"\n\n") || chunk.ends_with(b"\r\n\r\n") {
                counted.store(0, Relaxed);
            }
            Ok::<_, std::io::Error>(chunk)
        });
        let mailbox = self.mailbox.clone();
        let sort = move |mut event: Sse| {
            unfinished.store(0, Relaxed);
            let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
            if let Some(data) = event.data.take().filter(|data| is_message && !data.trim().is_empty()) {
                match if data.len() > limit { Err(Error::too_large(limit)) } else { mailbox.sort(data.as_bytes()) } {
                    Ok(message) => event.data = message.and_then(|message| serde_json::to_string(&message).ok()),
                    Err(fault) => mailbox.fail(fault),
                }
            }
            event
        };
        SseStream::from_bytes_stream(chunks).map(move |event| event.map(&sort)).boxed()
    }
}

impl StreamableHttpClient for Http {
    type Error = Error;

    async fn post_message(
        &self,
        _: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        mut headers: HashMap<HeaderName, HeaderValue>,
    ) -> Result<StreamableHttpPostResponse, HttpError> {
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.extend(Outgoing::within(&message).into_iter().flat_map(|request| request.headers.iter().cloned()));
        let request = self.0.request(Method::POST, session.as_deref(), headers).body(wire::encode(&message));
        let response = self.0.send(request, session.is_some()).await?;
        let (status, session) = (response.status(), header(&response, SESSION_ID).map(str::to_owned));
        if matches!(&message, JsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::InitializeRequest(_)))
        {
            // rmcp opens a standing stream only for a session.
            self.0.mailbox.open().stream =
                if session.is_some() { StandingStream::Opening } else { StandingStream::Refused };
        }
        match wire::id_of(&message) {
            None if status.is_success() => Ok(StreamableHttpPostResponse::Accepted),
            None => Err(HttpError::Client(refused(
                &self.0.url,
                status,
                &read_body(response, self.0.limit).await.unwrap_or_default(),
            ))),
            Some(_) if is_event_stream(&response) => {
                Ok(StreamableHttpPostResponse::Sse(self.0.events(response), session))
            }
            Some(id) => Ok(StreamableHttpPostResponse::Json(
                self.0.reply(response, id).await.map_err(HttpError::Client)?,
                session,
            )),
        }
    }

    async fn delete_session(
        &self,
        _: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: HashMap<HeaderName, HeaderValue>,
    ) -> Result<(), HttpError> {
        self.0.send(self.0.request(Method::DELETE, Some(&session), headers), true).await.map(drop)
    }

    async fn get_stream(
        &self,
        _: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: HashMap<HeaderName, HeaderValue>,
    ) -> Result<Events, HttpError> {
        let request = self.0.request(Method::GET, session.as_deref(), headers);
        let is_resuming = last_event.is_some();
        let request = last_event.into_iter().fold(request, |request, id| request.header("last-event-id", id));
        let is_first = !is_resuming && self.0.mailbox.open().stream == StandingStream::Opening;
        let outcome = match self.0.send(request, session.is_some()).await {
            Ok(response) if is_event_stream(&response) => Ok(self.0.events(response)),
            // A server with no route for GET says 404 too, and its session is as good as ever.
            _ if is_first => Err(HttpError::ServerDoesNotSupportSse),
            Ok(response) if response.status().is_server_error() => {
                Err(HttpError::Client(refused(&self.0.url, response.status(), b"")))
            }
            Ok(_) => Err(HttpError::ServerDoesNotSupportSse),
            Err(error) => Err(error),
        };
        let failures = if outcome.is_ok() { 0 } else { self.0.stream_failures.load(Relaxed) + 1 };
        self.0.stream_failures.store(failures, Relaxed);
        match &outcome {
            Err(HttpError::Client(error)) if failures >= MOST_STREAM_FAILURES => self.0.mailbox.fail(error.clone()),
            _ if is_resuming => {}
            Ok(_) => self.0.mailbox.open().set_stream(StandingStream::Open),
            Err(HttpError::ServerDoesNotSupportSse) => self.0.mailbox.open().set_stream(StandingStream::Refused),
            Err(_) => {}
        }
        outcome
    }
}

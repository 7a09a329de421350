//! What the front does with one HTTP request: routes it, reads its body, and admits or refuses it.

use std::rc::Rc;

use http::header::{CONNECTION, CONTENT_LENGTH};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use smallvec::SmallVec;

use super::board::Flag;
use super::connection::{Activity, Busy};
use super::frame::{self, Fields};
use super::front::{Front, Phase};
use super::job::{self, Job, Response};
use crate::access::METADATA_PATH;
use crate::protocol::{self, Error, ErrorKind, Salvage};
use crate::transport::http::{Head, Request, outside_sign};

/// Of a body that is too large, this much is read to find whom to answer.
const SALVAGED_BYTES: usize = 64 << 10;
/// What the bodies being read and those in flight may take together, unless one message may be larger.
const MOST_BODY_BYTES: usize = 256 << 20;
/// Bodies up to this size are bounded well enough by their number.
const SMALL_BODY: usize = 64 << 10;
const LONGEST_CANCELLATION: usize = 4096;

/// Which of the server's addresses a connection came in on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Mcp,
    Metrics,
}

pub async fn answer(
    front: Rc<Front>,
    site: Site,
    activity: Rc<Activity>,
    request: http::Request<Incoming>,
) -> Response {
    let busy = Busy::new(activity);
    let is_exposed = !front.options.is_public && (site == Site::Metrics || !front.config().access.requires_principal);
    let mut response = match request.uri().path() {
        path if is_exposed
            && (path, site) != ("/health", Site::Mcp)
            && let Some(header) = outside_sign(request.headers()) =>
        {
            refuse_outsider(header)
        }
        "/metrics" if site == Site::Metrics => metrics(&front),
        _ if site == Site::Metrics => text(404, "Metrics are at /metrics.\n"),
        path if matches!(path, "/mcp" | "/mcp/")
            || (path.starts_with(METADATA_PATH) && front.config().access.oauth.is_some()) =>
        {
            forward(&front, &busy, request).await
        }
        "/health" if front.phase() == Phase::Serving && front.pool.borrow().ready_count() > 0 => text(200, "ok\n"),
        "/health" => text(503, "unavailable\n"),
        _ => text(404, "The MCP endpoint is at /mcp.\n"),
    };
    response.body_mut().keeps = Some(busy);
    response
}

fn text(status: u16, body: &'static str) -> Response {
    job::whole(&Head { status, ..Head::default() }.with("content-type", "text/plain; charset=utf-8"), body)
}

#[cold]
fn refuse_outsider(header: &str) -> Response {
    let (head, body) = Head::default().refused(
        403,
        format!(
            "The header {header} shows that this request comes from another machine, and this address has no \
             authentication. Configure some, or pass public: true to listen()."
        ),
    );
    job::whole(&head, body)
}

fn metrics(front: &Front) -> Response {
    let pool = front.pool.borrow();
    let text = front.metrics.borrow().render(pool.in_flight(), pool.ready_count(), front.streams.open.get());
    job::whole(
        &Head { status: 200, ..Head::default() }.with("content-type", "text/plain; version=0.0.4; charset=utf-8"),
        text.unwrap_or_default(),
    )
}

fn overloaded(what: &str) -> Error {
    Error::new(ErrorKind::Busy, format!("The server is at its limit of {what}. Try again shortly."))
}

async fn forward(front: &Rc<Front>, busy: &Busy, request: http::Request<Incoming>) -> Response {
    let (parts, incoming) = request.into_parts();
    let declared = parts.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let mut body = SmallVec::<[u8; 512]>::new();
    let read = tokio::time::timeout(front.options.read_timeout, read_body(front, incoming, declared, &mut body)).await;
    let fields = frame::request_fields(&parts, &body);
    let may_cancel = body.len() < LONGEST_CANCELLATION && memchr::memmem::find(&body, b"cancelled").is_some();
    drop((parts, body));
    if may_cancel && let Some(accepted) = Fields(&fields).with_request(|request| cancel(front, request)) {
        return accepted;
    }

    let (error, status, is_unread) = match read {
        Ok(Ok(())) if front.pool.borrow().in_flight() < front.options.most_in_flight => {
            let (job, response) = Job::new(fields, busy.presence());
            front.submit(job);
            return response.await.unwrap_or_else(|_| text(503, "The server is shutting down.\n"));
        }
        Ok(Ok(())) => {
            (overloaded(&format!("{} requests in flight (maxInFlight)", front.options.most_in_flight)), None, false)
        }
        Ok(Err(error)) => (error, None, true),
        Err(_) => (Error::invalid_request("The body did not arrive in time (readTimeout)."), Some(408), true),
    };
    let (mut head, bytes) =
        Fields(&fields).with_request(|request| job::refusal(request, &error, &front.config().allowed_origins, false));
    head.status = status.unwrap_or(head.status);
    job::whole(&if is_unread { head.with(CONNECTION.as_str(), "close") } else { head }, bytes)
}

/// Passes a handshake client's cancellation straight to the call, since it matters most when no worker is
/// free to read it. The front cannot tell who sent it, so it must carry the same credentials as the call.
fn cancel(front: &Front, request: &Request<'_>) -> Option<Response> {
    let id = protocol::Request::glance(request.body, 16, Some(&request.headers), |message| message.cancelled_id())?;
    let head =
        Head::for_origin(request, &front.config().allowed_origins).ok().filter(|_| request.session().is_some())?;
    let is_target = |call: &Request<'_>| {
        ["mcp-session-id", "authorization", "cookie"]
            .iter()
            .all(|name| call.headers.get(name) == request.headers.get(name))
            && Salvage::of(call.body).id().as_ref() == Some(&id)
    };
    front.pool.borrow().jobs().find(|job| job.with_request(is_target))?.presence.raise(Flag::Cancelled);
    Some(job::whole(&Head { status: 202, ..head }, ""))
}

async fn read_body(
    front: &Front,
    mut incoming: Incoming,
    declared: Option<usize>,
    body: &mut SmallVec<[u8; 512]>,
) -> Result<(), Error> {
    /// Counts a large body among those being read.
    struct Counted<'a>(&'a Front, usize);
    impl Drop for Counted<'_> {
        fn drop(&mut self) {
            self.0.bytes_being_read.update(|bytes| bytes - self.1);
        }
    }
    let (limit, mut counted) = (front.config().limits.message_bytes, Counted(front, 0));
    let is_too_large = declared.is_some_and(|declared| declared > limit);
    while let Some(frame) = incoming.frame().await {
        let Ok(piece) = frame.map_err(|_| Error::invalid_request("The body is incomplete or malformed."))?.into_data()
        else {
            continue;
        };
        body.extend_from_slice(&piece);
        if body.len() > limit || (is_too_large && (body.len() >= SALVAGED_BYTES || Salvage::of(body).id().is_some())) {
            return Err(Error::too_large(limit));
        }
        if body.len() > SMALL_BODY {
            counted.1 += piece.len();
            front.bytes_being_read.update(|bytes| bytes + piece.len());
            if front.bytes_being_read.get() + front.pool.borrow().jobs().map(|job| job.request.len()).sum::<usize>()
                > MOST_BODY_BYTES.max(2 * limit)
            {
                return Err(overloaded("memory for request bodies"));
            }
        }
    }
    Ok(())
}

//! What the front does with one HTTP request: routes it, reads its body, and admits or refuses it.

use std::rc::Rc;

use http::header::{CONNECTION, CONTENT_LENGTH};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use smallvec::SmallVec;

use super::connection::{Activity, Busy};
use super::frame::{self, Fields};
use super::front::{Front, Phase};
use super::job::{self, Job, Response};
use crate::protocol::{Error, ErrorKind};
use crate::transport::http::Head;

/// Of a body that is too large, this much is read to find whom to answer.
const SALVAGED_BYTES: usize = 64 << 10;
/// What the bodies being read and those in flight may take together, unless one message may be larger.
const MOST_BODY_BYTES: usize = 256 << 20;
/// Bodies up to this size are bounded well enough by their number.
const SMALL_BODY: usize = 64 << 10;

pub async fn answer(front: Rc<Front>, activity: Rc<Activity>, request: http::Request<Incoming>) -> Response {
    let busy = Busy::new(activity);
    let mut response = match request.uri().path() {
        "/mcp" | "/mcp/" => forward(&front, &busy, request).await,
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

fn overloaded(what: &str) -> Error {
    Error::new(ErrorKind::Busy, format!("The server is at its limit of {what}. Try again shortly."))
}

async fn forward(front: &Rc<Front>, busy: &Busy, request: http::Request<Incoming>) -> Response {
    let (parts, incoming) = request.into_parts();
    let declared = parts.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    let mut body = SmallVec::<[u8; 512]>::new();
    let read = tokio::time::timeout(front.options.read_timeout, read_body(front, incoming, declared, &mut body)).await;
    let fields = frame::request_fields(&parts, &body);
    drop((parts, body));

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
        if body.len() > limit
            || (is_too_large && (body.len() >= SALVAGED_BYTES || crate::protocol::Salvage::of(body).id().is_some()))
        {
            return Err(Error::too_large(limit));
        }
        if body.len() > SMALL_BODY {
            counted.1 += piece.len();
            front.bytes_being_read.update(|bytes| bytes + piece.len());
            if front.bytes_being_read.get() + front.pool.borrow().bytes_in_flight() > MOST_BODY_BYTES.max(2 * limit) {
                return Err(overloaded("memory for request bodies"));
            }
        }
    }
    Ok(())
}

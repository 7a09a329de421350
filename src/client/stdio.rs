//! A line for each message, over a child's pipes.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::ready;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, WeakUnboundedSender, unbounded_channel};

use super::Error;
use super::child::Pipes;
use super::error::sample;
use super::mailbox::Mailbox;
use super::wire::{self, Outgoing};

/// How much of the standard error is kept.
const TAIL_BYTES: usize = 4096;

/// Many servers print a banner or a warning. More than this between two messages is not a server.
const MOST_STRAY_BYTES: usize = 64 << 10;

/// The requests that open a connection are rmcp's, and have ids below this.
const RMCP_IDS: i64 = 100;

/// What a server has written besides its messages.
#[derive(Default)]
pub struct Noise {
    pub stderr: Vec<u8>,
    /// The first line since its last message, quoted.
    pub stray: Option<String>,
}

pub struct Stdio {
    mailbox: Arc<Mailbox>,
    outgoing: Option<UnboundedSender<Vec<u8>>>,
    incoming: UnboundedReceiver<Result<ServerJsonRpcMessage, Error>>,
}

/// Sends requests past rmcp. Over a pipe it would only number them, at a fifth of the cost of a call.
pub struct Shortcut {
    outgoing: WeakUnboundedSender<Vec<u8>>,
    last_id: Cell<i64>,
}

impl Shortcut {
    /// Gives the request's id.
    pub fn send(&self, request: &Outgoing) -> Option<i64> {
        self.last_id.update(|id| id + 1);
        self.outgoing.upgrade()?.send(request.encode(self.last_id.get())).ok().map(|()| self.last_id.get())
    }

    pub fn cancellation(&self, id: i64) -> impl Future<Output = ()> + Send + 'static {
        let outgoing = self.outgoing.clone();
        let line = format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{{"requestId":{id}}}}}"#);
        async move { _ = outgoing.upgrade().map(|outgoing| outgoing.send(line.into())) }
    }
}

impl Stdio {
    /// Call inside the runtime. Dropping the result closes the server's input.
    pub fn open(
        pipes: Pipes,
        mailbox: Arc<Mailbox>,
        noise: Arc<Mutex<Noise>>,
        limit: usize,
    ) -> io::Result<(Stdio, Shortcut)> {
        let ((outgoing, to_write), (read, incoming)) = (unbounded_channel(), unbounded_channel());
        tokio::spawn(write_lines(pipe::Sender::from_owned_fd(pipes.input.into())?, to_write));
        tokio::spawn(keep_tail(pipe::Receiver::from_owned_fd(pipes.errors.into())?, noise.clone()));
        let mut output = BufReader::with_capacity(64 << 10, pipe::Receiver::from_owned_fd(pipes.output.into())?);
        let sorter = mailbox.clone();
        tokio::spawn(async move {
            let Err(fault) = read_lines(&mut output, &sorter, &noise, limit, &read).await;
            let _ = read.send(Err(fault));
            // A server that is ending must not block on its last words.
            let _ = tokio::io::copy_buf(&mut output, &mut tokio::io::sink()).await;
        });
        let shortcut = Shortcut { outgoing: outgoing.downgrade(), last_id: Cell::new(RMCP_IDS) };
        Ok((Stdio { mailbox, outgoing: Some(outgoing), incoming }, shortcut))
    }
}

impl Transport<RoleClient> for Stdio {
    type Error = Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<(), Error>> + Send + 'static {
        let line = wire::encode(&message);
        ready(self.outgoing.as_ref().and_then(|outgoing| outgoing.send(line).ok()).ok_or_else(closed))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await?.map_err(|fault| self.mailbox.fail(fault)).ok()
    }

    async fn close(&mut self) -> Result<(), Error> {
        self.outgoing = None;
        Ok(())
    }
}

fn closed() -> Error {
    Error::connection("The server closed its output.")
}

async fn write_lines(mut input: pipe::Sender, mut lines: UnboundedReceiver<Vec<u8>>) -> io::Result<()> {
    while let Some(mut batch) = lines.recv().await {
        while let Ok(line) = lines.try_recv() {
            batch.push(b'\n');
            batch.extend(line);
        }
        batch.push(b'\n');
        input.write_all(&batch).await?;
    }
    Ok(())
}

async fn read_lines(
    output: &mut BufReader<pipe::Receiver>,
    mailbox: &Mailbox,
    noise: &Mutex<Noise>,
    limit: usize,
    messages: &UnboundedSender<Result<ServerJsonRpcMessage, Error>>,
) -> Result<Infallible, Error> {
    let mut stray_bytes = 0;
    loop {
        let mut line = Vec::new();
        let length = output.take(limit as u64 + 1).read_until(b'\n', &mut line).await.map_err(|_| closed())?;
        if length == 0 || messages.is_closed() {
            return Err(closed());
        }
        if length > limit && !line.ends_with(b"\n") {
            return Err(Error::too_large(limit));
        }
        match mailbox.sort(&line) {
            Ok(message) => {
                if std::mem::take(&mut stray_bytes) > 0 {
                    noise.lock().stray = None;
                }
                if let Some(message) = message.and_then(|message| mailbox.settle(message)) {
                    let _ = messages.send(Ok(message));
                }
            }
            // A server that dies in the middle of a message is dead, which says more than that it is malformed.
            Err(_) if !line.ends_with(b"\n") => return Err(closed()),
            Err(fault) if memchr::memmem::find(&line, br#""jsonrpc""#).is_some() => return Err(fault),
            Err(_) => {
                if !line.trim_ascii().is_empty() {
                    noise.lock().stray.get_or_insert_with(|| sample(&line));
                }
                stray_bytes += length;
                if stray_bytes > MOST_STRAY_BYTES {
                    return Err(Error::protocol("The server keeps writing lines that are not MCP messages."));
                }
            }
        }
        // Lets the waiting caller see its deadline, however fast the lines come.
        tokio::task::coop::consume_budget().await;
    }
}

async fn keep_tail(mut errors: pipe::Receiver, noise: Arc<Mutex<Noise>>) {
    let mut chunk = vec![0; 16 << 10];
    while let Ok(length @ 1..) = errors.read(&mut chunk).await {
        let tail = &mut noise.lock().stderr;
        tail.extend_from_slice(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
}

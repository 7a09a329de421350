//! Reaches a Redis server: quickly, or not at all.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redis::{Client, Connection, IntoConnectionInfo, RedisError, RedisResult};

use crate::store::pool::Pool;

/// For connecting, and for each read and write.
const TIMEOUT: Duration = Duration::from_secs(2);

static IDLE: Pool<Arc<str>, Connection> = Pool::new();
/// The server that last kept us waiting, and when. It is spared for as long again, so that workers stay free.
static SILENT: Mutex<Option<(Arc<str>, Instant)>> = Mutex::new(None);

#[derive(Clone)]
pub struct RedisAddress {
    /// May hold a password.
    url: Arc<str>,
    client: Client,
}

impl RedisAddress {
    /// The reason for a failure quotes nothing of the URL.
    pub fn parse(url: &str) -> Result<Self, String> {
        let client = url.into_connection_info().and_then(|info| {
            // Each command of a greeting would be waited for in turn.
            let settings = info.redis_settings().clone().set_skip_set_lib_name();
            Client::open(info.set_redis_settings(settings))
        });
        client.map(|client| Self { url: url.into(), client }).map_err(|error| error.to_string())
    }

    /// `command` runs twice if the server has closed a kept connection, as it does when it restarts.
    pub(super) fn ask<T>(&self, command: impl Fn(&mut Connection) -> RedisResult<T>) -> io::Result<T> {
        if SILENT.lock().as_ref().is_some_and(|(url, since)| *url == self.url && since.elapsed() < TIMEOUT) {
            return Err(self.failed("it is not answering"));
        }
        let run = |mut connection| command(&mut connection).inspect(|_| IDLE.keep(&self.url, connection));
        let answer = match IDLE.take(&self.url).map(run) {
            Some(answer) if !answer.as_ref().is_err_and(|error| error.is_io_error() && !error.is_timeout()) => answer,
            _ => self.connect().and_then(run),
        };
        answer.map_err(|error: RedisError| {
            if !error.is_timeout() {
                return self.failed(error);
            }
            *SILENT.lock() = Some((self.url.clone(), Instant::now()));
            self.failed(format_args!("it did not answer within {} seconds", TIMEOUT.as_secs()))
        })
    }

    fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client.get_connection_with_timeout(TIMEOUT)?;
        connection.set_read_timeout(Some(TIMEOUT))?;
        connection.set_write_timeout(Some(TIMEOUT))?;
        Ok(connection)
    }

    fn failed(&self, reason: impl std::fmt::Display) -> io::Error {
        let address = self.client.get_connection_info().addr();
        io::Error::new(ErrorKind::NotConnected, format!("Redis at {address} cannot be used: {reason}"))
    }
}

//! The store for many hosts, in Redis or Valkey. Every key expires, but for the default secret.

mod inbox;
mod link;

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use redis::{Cmd, FromRedisValue, Script, ScriptInvocation, cmd};

use super::{
    Allowance, EVENT_LIFETIME, Inbox, MOST_ENTRIES, MOST_TASK_BYTES, Refusal, Store, digest, random_secret,
    too_many_tasks,
};
pub use link::RedisAddress;

/// The version of the keys' layout and of what they hold.
const FORMAT: &str = "v1";

/// About this many events are kept for listeners that are busy.
const MOST_EVENTS: usize = 10_000;

static PUT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("put.lua")));
static PUBLISH: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("publish.lua")));
static CHARGE: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("charge.lua")));
static ADD_TASK: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("add_task.lua")));
static SWAP_TASK: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("swap_task.lua")));

#[derive(Clone)]
pub struct Redis {
    address: RedisAddress,
    /// Begins every key: `roxy:v1:shop:`.
    prefix: String,
}

impl Redis {
    /// Nothing is sent until it is needed.
    pub fn new(address: RedisAddress, server: &str) -> Self {
        Self { address, prefix: format!("roxy:{FORMAT}:{server}:") }
    }

    fn key(&self, name: &str) -> String {
        [&self.prefix, name].concat()
    }

    fn key_of(&self, kind: &str, parts: &[&str]) -> String {
        format!("{}{kind}:{}", self.prefix, &digest(&self.prefix, parts).to_hex()[..32])
    }

    fn query<T: FromRedisValue>(&self, command: &Cmd) -> io::Result<T> {
        self.address.ask(|connection| command.query(connection))
    }

    fn run<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> io::Result<T> {
        self.address.ask(|connection| script.invoke(connection))
    }
}

impl Store for Redis {
    fn check(&self) -> io::Result<()> {
        self.query(&cmd("PING"))
    }

    fn default_secret(&self) -> io::Result<Vec<u8>> {
        let key = self.key("secret");
        loop {
            if let Some(secret) = self.query(cmd("GET").arg(&key))? {
                return Ok(secret);
            }
            self.query::<()>(cmd("SET").arg(&key).arg(&random_secret()?[..]).arg("NX"))?;
        }
    }

    fn put(&self, key: &[&str], value: &[u8], lifetime: Duration) -> io::Result<()> {
        let keys = [self.key_of("entry", key), self.key("entries")];
        self.run(PUT.key(&keys).arg(value).arg(lifetime.as_millis() as u64).arg(MOST_ENTRIES))
    }

    fn get(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        self.query(cmd("GET").arg(self.key_of("entry", key)))
    }

    fn take(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        self.query(cmd("GETDEL").arg(self.key_of("entry", key)))
    }

    fn claim(&self, key: &[&str], lifetime: Duration) -> io::Result<bool> {
        // The command is sent again when its connection breaks, and may then meet its own claim.
        let (key, ours) = (self.key_of("claim", key), random_secret()?);
        self.query::<()>(cmd("SET").arg(&key).arg(&ours[..]).arg("NX").arg("PX").arg(lifetime.as_millis() as u64))?;
        Ok(self.query::<Option<Vec<u8>>>(cmd("GET").arg(&key))?.is_some_and(|holder| holder == ours))
    }

    fn is_claimed(&self, key: &[&str]) -> io::Result<bool> {
        self.query(cmd("EXISTS").arg(self.key_of("claim", key)))
    }

    fn publish(&self, event: &[u8]) -> io::Result<()> {
        self.run(PUBLISH.key(self.key("events")).arg((event, MOST_EVENTS, EVENT_LIFETIME.as_secs())))
    }

    fn wake_inboxes(&self) {
        // An inbox that cannot be reached has been woken by that.
        let _ = self.publish(b"");
    }

    fn inbox(&self) -> io::Result<Box<dyn Inbox>> {
        Ok(Box::new(inbox::Listener::start(self.clone())?))
    }

    fn charge(&self, allowances: &[Allowance]) -> io::Result<Result<(), Refusal>> {
        let mut script = CHARGE.prepare_invoke();
        for Allowance { key, limit } in allowances {
            script.key(format!("{}rate:{key:016x}", self.prefix)).arg((limit.calls, limit.seconds * 1000));
        }
        let refusal: Option<(usize, u64)> = self.run(&script)?;
        Ok(refusal.map_or(Ok(()), |(place, wait)| Err((allowances[place].limit, Duration::from_millis(wait)))))
    }

    fn add_task(&self, id: &str, state: &[u8], call: &[u8], lifetime: Duration) -> io::Result<()> {
        let keys = [self.key_of("task", &[id]), self.key("task-bytes")];
        let is_added: bool = self.run(ADD_TASK.key(&keys).arg((state, call, lifetime.as_secs(), MOST_TASK_BYTES)))?;
        is_added.then_some(()).ok_or_else(too_many_tasks)
    }

    fn task_state(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        self.query(cmd("HGET").arg(self.key_of("task", &[id])).arg("state"))
    }

    fn task_state_and_call(&self, id: &str) -> io::Result<[Option<Vec<u8>>; 2]> {
        self.query(cmd("HMGET").arg(self.key_of("task", &[id])).arg("state").arg("call"))
    }

    fn swap_task(&self, id: &str, before: &[u8], after: &[u8], is_last: bool) -> io::Result<bool> {
        let keys = [self.key_of("task", &[id]), self.key("task-bytes")];
        self.run(SWAP_TASK.key(&keys).arg((before, after, is_last)))
    }
}

//! `Server::listen()`.

use std::path::PathBuf;

use super::exception::{invalid, misuse};
use super::host::PhpHost;
use super::options::{bounded, seconds};
use super::scope::{Scope, Tenure};
use super::server::{Server, State};
use crate::dispatch::Pipeline;
use crate::transport::Hub;
use crate::transport::http::Endpoint;
use crate::transport::listen::{self, Address, Options, Owner, Script, Worker};
use crate::zend::{Arr, Frame, Initial, Owned, Param, Thrown, Type, Zv, call_function, sapi, throw};

const fn duration(name: &'static str, default: i64) -> Param {
    Param::new(name, Type::INT.or(Type::FLOAT)).or(Initial::Int(default))
}

pub const PARAMS: &[Param] = &[
    Param::new("address", Type::STRING).or(Initial::Str("127.0.0.1:8080")),
    Param::optional("workers", Type::INT),
    Param::new("public", Type::BOOL).or(Initial::Bool(false)),
    Param::new("watch", Type::BOOL.or(Type::ARRAY)).or(Initial::Bool(false)),
    Param::new("maxInFlight", Type::INT).or(Initial::Int(1024)),
    Param::optional("maxRequests", Type::INT),
    Param::optional("maxMemoryBytes", Type::INT),
    duration("readTimeout", 30),
    duration("idleTimeout", 120),
    duration("drainTimeout", 30),
    Param::optional("metrics", Type::STRING),
];

pub fn listen(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    if sapi::name() != b"cli" {
        return Err(misuse("listen() works on the command line. Under a web server, call run()."));
    }
    let server = Server::of(frame.this())?;
    let options = read_options(frame, server.state.config.access.requires_principal)?;
    super::task_runner::serve_if_hired(&server, None)?;
    let failed = |error: std::io::Error| throw("RuntimeException", format!("listen() failed: {error}"));
    let Some(worker) = Worker::inherit().map_err(failed)? else {
        return listen::run(server.state.clone(), options).map(|()| Owned::NULL).map_err(failed);
    };
    let scope = Scope::new(Tenure::Worker);
    let host = PhpHost { scope: Some(&scope), ..server.serving(false) };
    let pipeline = Pipeline { host: &host, config: &server.state.config };
    worker
        .serve(
            &Endpoint { pipeline, hub: server.hub(), principal: None, stream_cap: None },
            &options,
            &ThisScript(&host, &scope),
        )
        .map_err(failed)?;
    // What follows listen() in the script is for the front alone.
    sapi::exit()
}

fn read_options(frame: &Frame<'_>, authenticates: bool) -> Result<Options, Thrown> {
    let [address, workers, public, watch, in_flight, requests, memory, read, idle, drain, metrics] = frame.args();
    let read_address = |name: &str, value: &Zv, is_protected: bool, danger: &str| {
        let text = value.text().unwrap_or_default();
        match Address::parse(&text) {
            Some(address) if address.is_local() || is_protected || public.is_true() => Ok(address),
            Some(_) => Err(invalid(format!("Anyone who can reach {text} could {danger}, or pass public: true."))),
            None => Err(invalid(format!("{name} must be host:port or unix:/path, but is \"{text}\"."))),
        }
    };
    let required = |name: &str, value: &Zv| seconds(name, value).map(Option::unwrap_or_default);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Ok(Options {
        address: read_address("address", &address, authenticates, "call every tool. Configure authentication")?,
        metrics: metrics
            .present()
            .map(|metrics| read_address("metrics", metrics, false, "read the metrics. Use a loopback address"))
            .transpose()?,
        is_public: public.is_true(),
        workers: bounded("workers", &workers, 1..=1024)?.unwrap_or(cores.max(2)),
        watch: (watch.is_true() || watch.as_array().is_some())
            .then(|| watch.as_array().into_iter().flat_map(Arr::values).map(directory).collect())
            .transpose()?,
        most_in_flight: bounded("maxInFlight", &in_flight, 1..=1 << 20)?.unwrap_or_default(),
        most_requests: bounded("maxRequests", &requests, 1..=1 << 40)?,
        most_memory: bounded("maxMemoryBytes", &memory, 1..=1 << 40)?
            .or(sapi::memory_limit().map(|limit| limit / 5 * 4)),
        read_timeout: required("readTimeout", &read)?,
        idle_timeout: required("idleTimeout", &idle)?,
        drain_timeout: required("drainTimeout", &drain)?,
    })
}

fn directory(value: &Zv) -> Result<PathBuf, Thrown> {
    let given = value.to_owned().text().unwrap_or_else(|| value.type_name());
    std::fs::canonicalize(&given)
        .map_err(|_| invalid(format!("watch must list directories that exist, but has \"{given}\".")))
}

impl Owner for State {
    fn hub(&self) -> Hub<'_> {
        Hub { config: &self.config, state: &self.hub }
    }
}

struct ThisScript<'a>(&'a PhpHost<'a>, &'a Scope);

impl Script for ThisScript<'_> {
    #[inline]
    fn call<T>(&self, message: &[u8], work: impl FnOnce() -> T) -> (T, bool) {
        (self.1.run(self.0, message, work), self.1.is_clean())
    }

    fn memory_used(&self) -> usize {
        sapi::memory_used()
    }

    fn files(&self, known: usize) -> Option<Vec<Vec<u8>>> {
        let files = call_function("get_included_files", &[]).map_err(Thrown::catch).ok()?;
        Some(files.as_array().filter(|files| files.len() > known)?.values().map(|file| file.bytes().to_vec()).collect())
    }
}

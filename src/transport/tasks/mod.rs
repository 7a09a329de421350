//! Runs tasks: the stored call goes through the pipeline again, with the store in the client's place.

mod crew;
mod pulse;

use std::io;
use std::time::{Duration, Instant};

pub use crew::{Crew, Hand, ROLE};
use pulse::Pulse;

use super::or_else_crashed;
use crate::access::Identity;
use crate::dispatch::{Ending, Failure, Host, Incoming, Outcome, Pipeline, Records, StoredCall, Task, Waiting};
use crate::protocol::{Fault, Headers, Level, OwnedHeaders};

/// How long a result waits for a store that has failed.
const STORE_PATIENCE: Duration = Duration::from_secs(300);
const STORE_RETRY_DELAY: Duration = Duration::from_millis(250);

/// A task's call, which has yet to get its caller and its surroundings back.
pub struct Resumed<'a> {
    /// Its caller is nobody.
    pub incoming: Incoming<'a>,
    pub waiting: Box<Waiting>,
    pub caller: Option<Identity>,
    /// See [`Host::capture`].
    pub captured: Option<&'a str>,
}

/// Puts a call through the pipeline.
pub type Handle<'a> = &'a dyn Fn(Resumed<'_>) -> Result<Outcome, Failure>;

/// What becomes of a handler that runs on past its task's timeout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overtime {
    /// The process has nothing else to do, so it is ended.
    Exit,
    Tolerate,
}

/// Runs a task until it ends or asks for input. Says whether it was there to be run.
pub fn run<H: Host>(pipeline: &Pipeline<'_, H>, id: &str, handle: Handle<'_>, overtime: Overtime) -> io::Result<bool> {
    let (records, [state, sealed]) = (Records::of(pipeline.config), pipeline.config.store().task_state_and_call(id)?);
    // Opened first, so that a store which fails to give the secret leaves the task as it was.
    let stored = sealed.map_or(Ok(None), |sealed| StoredCall::open(pipeline.config, id, &sealed))?;
    let Some((_, claim)) = records.update_from(id, state, Task::claim)? else {
        let hint = "it has expired, or its server has another name, stateDir or store than this one";
        pipeline.log(Level::Warning, &format!("A task to be run was not found: {hint}."), None);
        return Ok(false);
    };
    let Some((run, waiting)) = claim else { return Ok(false) };
    let pulse = Pulse::start(records.clone(), id, run.clone(), overtime)?;
    let end = |ending: &Ending| {
        // A child that the handler forked has no say.
        if pulse.is_own() { records.update(id, |task, now| task.end(&run, ending, now)).map(drop) } else { Ok(()) }
    };
    let ending = or_else_crashed(|| call(stored, waiting, handle, &pulse), || _ = end(&Ending::Crashed));
    let ending = ending.unwrap_or_else(|failure| Ending::failed(&pipeline.tell("A task", failure)));

    let first_try = Instant::now();
    if let Err(error) = end(&ending) {
        pipeline.log(Level::Warning, &format!("A task's result is waiting for the store: {error}"), None);
        while let Err(error) = end(&ending) {
            if first_try.elapsed() > STORE_PATIENCE {
                return Err(error);
            }
            std::thread::sleep(STORE_RETRY_DELAY);
        }
    }
    Ok(true)
}

fn call(
    stored: Option<StoredCall>,
    mut waiting: Box<Waiting>,
    handle: Handle<'_>,
    pulse: &Pulse,
) -> Result<Ending, Failure> {
    let StoredCall { message, mut headers, caller, captured } =
        stored.ok_or_else(|| Fault::new("its call was stored under another secret"))?;
    if let Some((headers, fresh)) = headers.as_mut().zip(waiting.credentials.take()) {
        headers.set("authorization", fresh);
    }
    let pairs = headers.as_ref().map(OwnedHeaders::pairs);
    let headers = pairs.as_deref().map(Headers);
    let incoming =
        Incoming { body: message.as_bytes(), headers: headers.as_ref(), session: None, peer: pulse, caller: Ok(None) };
    Ok(match handle(Resumed { incoming, waiting, caller, captured: captured.as_deref() })? {
        Outcome::Reply(reply) => Ending::Replied(reply),
        Outcome::Waiting(waiting) => Ending::Asking(waiting),
        _ => unreachable!("a tool call on a live peer replies or asks"),
    })
}

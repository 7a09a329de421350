//! Runs tasks: the stored call goes through the pipeline again, with the store in the client's place.

mod crew;
mod pulse;

use std::io;
use std::time::{Duration, Instant};

pub use crew::{Crew, Hand};
use pulse::Pulse;

use super::or_else_crashed;
use crate::access::{Identity, Principal};
use crate::dispatch::{Ending, Failure, Host, Incoming, Outcome, Pipeline, StoredCall, Task, Waiting};
use crate::protocol::{Fault, Headers, Level};

/// How long a result waits for a store that has failed.
const STORE_PATIENCE: Duration = Duration::from_secs(300);
const STORE_RETRY_DELAY: Duration = Duration::from_millis(250);

/// Makes a task's caller a principal again, given the headers of its call.
pub type SignIn<'a> = &'a dyn Fn(Identity, Option<&Headers<'_>>) -> Result<Principal, Failure>;

/// What becomes of a handler that runs on past its task's timeout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overtime {
    /// The process has nothing else to do, so it is ended.
    Exit,
    Tolerate,
}

/// Runs a task until it ends or asks for input. Says whether it was there to be run.
pub fn run<H: Host>(pipeline: &Pipeline<'_, H>, id: &str, sign_in: SignIn<'_>, overtime: Overtime) -> io::Result<bool> {
    // Read first, so that a store which fails now leaves the task as it was.
    let (store, stored) = (pipeline.config.store(), StoredCall::load(pipeline.config, id)?);
    let Some((_, claim)) = Task::update(&**store, id, Task::claim)? else {
        let hint = "it has expired, or its server has another name, stateDir or store than this one";
        pipeline.log(Level::Warning, &format!("A task to be run was not found: {hint}."), None);
        return Ok(false);
    };
    let Some((run, waiting)) = claim else { return Ok(false) };
    let pulse = Pulse::start(store.clone(), id, run.clone(), overtime)?;
    let end = |ending: &Ending| {
        // A child that the handler forked has no say.
        if pulse.is_own() {
            Task::update(&**store, id, |task, now| task.end(&run, ending, now)).map(drop)
        } else {
            Ok(())
        }
    };
    let ending = or_else_crashed(|| call(pipeline, stored, waiting, sign_in, &pulse), || _ = end(&Ending::Crashed));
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

fn call<H: Host>(
    pipeline: &Pipeline<'_, H>,
    stored: Option<StoredCall>,
    waiting: Box<Waiting>,
    sign_in: SignIn<'_>,
    pulse: &Pulse,
) -> Result<Ending, Failure> {
    let StoredCall { message, headers, caller } =
        stored.ok_or_else(|| Fault::new("its call was stored under another secret"))?;
    let pairs: Option<Vec<_>> = headers
        .as_ref()
        .map(|headers| headers.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect());
    let headers = pairs.as_deref().map(Headers);
    let principal = pipeline.host.isolate(|| caller.map(|caller| sign_in(caller, headers.as_ref())).transpose())?;
    let incoming = Incoming {
        body: message.as_bytes(),
        headers: headers.as_ref(),
        session: None,
        peer: pulse,
        caller: Ok(principal.as_ref()),
        is_counted: true,
    };
    Ok(match pipeline.handle(incoming, Some(waiting)) {
        Outcome::Reply(reply) => Ending::Replied(reply),
        Outcome::Waiting(waiting) => Ending::Asking(waiting),
        _ => unreachable!("a tool call on a live peer replies or asks"),
    })
}

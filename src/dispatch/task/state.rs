//! What is known of a task, and every way in which that changes.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::TaskOptions;
use crate::access::Principal;
use crate::dispatch::Waiting;
use crate::json::{Node, Writer};
use crate::protocol::reply::{self, Reply};
use crate::protocol::{Address, Dialect, Error, ErrorKind, Revision, random_id};

const FORMAT: u32 = 2;

// Times are in Unix milliseconds.
/// A runner renews its lease this often.
const RENEWAL: u64 = 1000;
const LEASE: u64 = 3000;
/// A lapsed lease is first only doubted, for this long: the store may have been down, or clocks may differ.
const GRACE: u64 = 3000;
/// A queue may have lost a task that has not started for this long.
const QUEUE_PATIENCE: u64 = 60_000;
const MOST_RETRIES: u32 = 3;

/// Stored as JSON.
#[derive(Serialize, Deserialize)]
pub struct Task {
    format: u32,
    owner: Option<String>,
    /// A digest of its [`Host::place`](crate::dispatch::Host::place), since a URL can hold a token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    place: Option<String>,
    /// Those that its tool demands.
    scopes: Vec<String>,
    created: u64,
    updated: u64,
    deadline: u64,
    expires: u64,
    retries_left: u32,
    message: Option<String>,
    stage: Stage,
}

#[derive(Serialize, Deserialize)]
enum Stage {
    Queued { waiting: Box<Waiting>, offered: u64 },
    Running { waiting: Box<Waiting>, run: String, lease: u64, is_doubted: bool },
    Asking(Box<Waiting>),
    Completed(Box<RawValue>),
    Failed(Box<RawValue>),
    Cancelled,
}

/// One runner's hold on a task.
#[derive(Clone)]
pub struct Run {
    id: String,
    pub deadline: u64,
}

/// How a run ended.
pub enum Ending {
    Replied(Reply),
    Asking(Box<Waiting>),
    /// The handler ended its script.
    Crashed,
}

impl Stage {
    fn of_reply(reply: &Reply) -> Stage {
        #[derive(Deserialize)]
        struct Members {
            result: Option<Box<RawValue>>,
            error: Option<Box<RawValue>>,
        }
        let Members { result, error } = serde_json::from_slice(&reply.json).expect("a reply is JSON");
        result.map(Stage::Completed).or(error.map(Stage::Failed)).expect("a reply has a result or an error")
    }
}

impl Ending {
    pub fn failed(error: &Error) -> Self {
        Ending::Replied(error_reply(error))
    }
}

fn digest(place: &str) -> String {
    blake3::hash(place.as_bytes()).to_hex()[..32].to_owned()
}

fn error_reply(error: &Error) -> Reply {
    reply::error(Address { dialect: Dialect::Mcp(Revision::NEWEST), id: None }, error)
}

impl Task {
    pub(super) fn new(
        options: &TaskOptions,
        owner: Option<&Principal>,
        scopes: Vec<String>,
        waiting: Box<Waiting>,
        now: u64,
    ) -> Self {
        let deadline = now + options.timeout.as_millis() as u64;
        Self {
            format: FORMAT,
            owner: owner.map(|owner| owner.id.clone()),
            place: None,
            scopes,
            created: now,
            updated: now,
            deadline,
            expires: deadline + options.keep.as_millis() as u64,
            retries_left: if options.is_idempotent { MOST_RETRIES } else { 0 },
            message: None,
            stage: Stage::Queued { waiting, offered: now },
        }
    }

    pub(super) fn lifetime(&self) -> Duration {
        Duration::from_millis(self.expires - self.created)
    }

    pub(super) fn parse(json: &[u8]) -> io::Result<Self> {
        let task = serde_json::from_slice::<Task>(json).ok().filter(|task| (1..=FORMAT).contains(&task.format));
        task.map(|task| Self { format: FORMAT, ..task })
            .ok_or_else(|| io::Error::other("the task was stored by a newer roxy"))
    }

    pub(super) fn is_over(&self) -> bool {
        matches!(self.stage, Stage::Completed(_) | Stage::Failed(_) | Stage::Cancelled)
    }

    /// Whether it holds a result, progress, a question or an answer.
    pub(super) fn is_confidential(&self) -> bool {
        match &self.stage {
            Stage::Completed(_) | Stage::Asking(_) => true,
            Stage::Queued { waiting, .. } | Stage::Running { waiting, .. } => {
                self.message.is_some() || waiting.exchange.has_asked()
            }
            Stage::Failed(_) | Stage::Cancelled => false,
        }
    }

    pub(super) fn at(self, place: Option<&str>) -> Self {
        Self { place: place.map(digest), ..self }
    }

    pub(super) fn belongs_to(&self, caller: Option<&Principal>, place: Option<&str>) -> bool {
        self.owner.as_ref() == caller.map(|caller| &caller.id)
            && (self.place.is_none() || self.place == place.map(digest))
    }

    pub(super) fn scopes(&self) -> &[String] {
        &self.scopes
    }

    fn enter(&mut self, stage: Stage, now: u64) {
        (self.stage, self.message, self.updated) = (stage, None, now.max(self.updated));
    }

    fn fail(&mut self, reason: String, now: u64) {
        self.enter(Stage::of_reply(&error_reply(&Error::new(ErrorKind::Internal, &*reason))), now);
        self.message = Some(reason);
    }

    /// Draws the consequences of time having passed.
    pub(super) fn settle(&mut self, now: u64) {
        self.enforce_deadline(now);
        match &mut self.stage {
            Stage::Running { lease, is_doubted: true, .. } if now > *lease => self.lose_runner(now),
            Stage::Running { lease, is_doubted, .. } if now > *lease => (*lease, *is_doubted) = (now + GRACE, true),
            _ => {}
        }
    }

    fn enforce_deadline(&mut self, now: u64) {
        if now > self.deadline && !self.is_over() {
            let seconds = (self.deadline - self.created) / 1000;
            self.fail(format!("The task did not finish within its timeout of {seconds} seconds."), now);
        }
    }

    fn lose_runner(&mut self, now: u64) {
        match (&self.stage, self.retries_left.checked_sub(1)) {
            (Stage::Running { waiting, .. }, Some(retries_left)) => {
                self.retries_left = retries_left;
                self.enter(Stage::Queued { waiting: waiting.clone(), offered: 0 }, now);
            }
            _ => self.fail("The task's process ended before it could finish.".into(), now),
        }
    }

    /// Whether a runner should be told of it now. One that `remembers` is told only now and then.
    pub(super) fn take_offer(&mut self, remembers: bool, now: u64) -> bool {
        match &mut self.stage {
            Stage::Queued { .. } if !remembers => true,
            Stage::Queued { offered, .. } if now > *offered + QUEUE_PATIENCE => {
                *offered = now;
                true
            }
            _ => false,
        }
    }

    /// Takes those of `responses`, an object, whose keys are outstanding. `credentials` came with them.
    pub(super) fn answer(&mut self, responses: Node<'_>, credentials: Option<&[u8]>, now: u64) {
        let Stage::Asking(waiting) = &mut self.stage else { return };
        if responses.entries().filter(|&(key, response)| waiting.accept_result(key, Some(response))).count() > 0 {
            waiting.credentials = credentials.map(|header| String::from_utf8_lossy(header).into_owned());
            let waiting = waiting.clone();
            self.enter(
                if waiting.is_over() { Stage::Queued { waiting, offered: 0 } } else { Stage::Asking(waiting) },
                now,
            );
        }
    }

    pub(super) fn cancel(&mut self, now: u64) {
        if !self.is_over() {
            self.enter(Stage::Cancelled, now);
        }
    }

    /// Starts a run, unless the task has one or needs none. Also gives the exchange to go on from.
    pub fn claim(&mut self, now: u64) -> Option<(Run, Box<Waiting>)> {
        self.settle(now);
        let Stage::Queued { waiting, .. } = &self.stage else { return None };
        let (run, waiting) = (Run { id: random_id(), deadline: self.deadline }, waiting.clone());
        self.stage =
            Stage::Running { waiting: waiting.clone(), run: run.id.clone(), lease: now + LEASE, is_doubted: false };
        Some((run, waiting))
    }

    /// Notes that `run` is alive and how far it has got. Says whether it is still wanted.
    pub fn renew(&mut self, run: &Run, progress: Option<&str>, now: u64) -> bool {
        self.enforce_deadline(now);
        let Stage::Running { run: current, lease, is_doubted, .. } = &mut self.stage else { return false };
        if *current != run.id {
            return false;
        }
        if *is_doubted || *lease <= now + LEASE - RENEWAL {
            (*lease, *is_doubted) = (now + LEASE, false);
        }
        if progress != self.message.as_deref() {
            (self.message, self.updated) = (progress.map(String::from), now.max(self.updated));
        }
        true
    }

    /// Has no effect if the task has been cancelled, or taken from `run`.
    pub fn end(&mut self, run: &Run, ending: &Ending, now: u64) {
        match ending {
            _ if !matches!(&self.stage, Stage::Running { run: current, .. } if *current == run.id) => {}
            Ending::Replied(reply) => self.enter(Stage::of_reply(reply), now),
            Ending::Asking(waiting) => self.enter(Stage::Asking(waiting.clone()), now),
            Ending::Crashed => self.lose_runner(now),
        }
    }

    /// Writes the members of a `DetailedTask`.
    pub(super) fn write(&self, out: &mut Writer, id: &str, now: u64) {
        let status = match &self.stage {
            Stage::Queued { .. } | Stage::Running { .. } => "working",
            Stage::Asking(_) => "input_required",
            Stage::Completed(_) => "completed",
            Stage::Failed(_) => "failed",
            Stage::Cancelled => "cancelled",
        };
        let date = |moment| humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(moment)).to_string();
        out.key("taskId").str(id).key("status").str(status).optional("statusMessage", self.message.as_ref());
        out.key("createdAt").str(&date(self.created)).key("lastUpdatedAt").str(&date(self.updated));
        out.key("ttlMs").int((self.expires - self.created) as i64);
        // Polling then adds a tenth to the wait, and little to the load.
        out.key("pollIntervalMs").int((now.saturating_sub(self.created) / 10).clamp(100, 5000) as i64);
        match &self.stage {
            Stage::Asking(waiting) => waiting.write_input_requests(out),
            Stage::Completed(result) => _ = out.key("result").raw(result.get()),
            Stage::Failed(error) => _ = out.key("error").raw(error.get()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dispatch::Exchange;
    use crate::json::Document;

    fn task(is_idempotent: bool) -> Task {
        let (timeout, keep) = (Duration::from_secs(600), Duration::from_secs(60));
        let options = TaskOptions { is_required: false, asks_first: false, is_idempotent, timeout, keep };
        Task::new(&options, None, Vec::new(), Waiting::new("1".into(), Exchange::default(), 0), 0)
    }

    fn shown(task: &Task, member: &str) -> String {
        let json = Writer::build(|out| {
            task.write(out.raw("{"), "id", 0);
            out.raw("}");
        });
        Document::reread(&json).root().get(member).map(Node::to_json).unwrap_or_default()
    }

    fn replied(result: &str) -> Ending {
        Ending::Replied(Reply { json: format!(r#"{{"result":{result}}}"#).into(), status: 200, advice: None })
    }

    #[test]
    fn a_runner_that_is_heard_from_within_the_grace_keeps_its_task() {
        let mut task = task(false);
        let (run, _) = task.claim(0).unwrap();
        task.settle(100_000);
        assert!(task.renew(&run, None, 0));
        task.settle(200_000);
        task.settle(200_000 + GRACE);
        assert_eq!(shown(&task, "status"), r#""working""#);

        task.settle(200_001 + GRACE);
        task.end(&run, &replied("{}"), 300_000);
        assert_eq!(shown(&task, "status"), r#""failed""#);
    }

    #[test]
    fn an_idempotent_task_is_retried_a_few_times() {
        let mut task = task(true);
        let mut runs = 0;
        while let Some((run, _)) = task.claim(0) {
            task.end(&run, &Ending::Crashed, 0);
            runs += 1;
        }
        assert_eq!((runs, &*shown(&task, "status")), (MOST_RETRIES + 1, r#""failed""#));
    }

    #[test]
    fn whatever_happens_a_task_ends_once_and_only_its_latest_run_counts() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut task, mut runs, mut now, mut end) = (task(random.bool()), Vec::<Run>::new(), 0, None);
            for _ in 0..60 {
                now += random.u64(..2 * LEASE);
                match (random.u8(..40), random.choice(0..runs.len())) {
                    (0, _) => task.cancel(now),
                    (1..4, Some(run)) => task.end(&runs[run], &replied(&run.to_string()), now),
                    (4..8, Some(run)) => task.end(&runs[run], &Ending::Crashed, now),
                    (8..20, Some(run)) => assert!(!task.renew(&runs[run], Some("on"), now) || run == runs.len() - 1),
                    (20..30, _) => task.settle(now),
                    _ => runs.extend(task.claim(now).map(|(run, _)| run)),
                }
                let stored = serde_json::to_vec(&task).unwrap();
                task = Task::parse(&stored).unwrap();
                if task.is_over() || end.is_some() {
                    assert_eq!(*end.get_or_insert(stored.clone()), stored, "seed {seed}");
                }
            }
            task.settle(600_001);
            assert!(task.is_over(), "seed {seed}");
            assert!(
                [String::new(), runs.len().saturating_sub(1).to_string()].contains(&shown(&task, "result")),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn format_1_opens_and_a_later_one_is_left_alone() {
        let waiting = r#"{"call_id":"1","exchange":{"id":"x","context":"7","answers":[{"key":"a","kind":"Form","value":"{}"}],
            "asked":[{"key":"b","kind":"Roots","params":"{}"}],"proxy_answers":0,"progress":null},
            "attempts":0,"failure":null,"requests":[{"id":"k","key":"b","result":null}]}"#;
        let stored = |format: u32, stage: &str| {
            let stage = stage.replace("WAITING", waiting);
            Task::parse(
                format!(
                    r#"{{"format":{format},"owner":"ada","scopes":[],"created":1000,"updated":2000,"deadline":9000,
                    "expires":11000,"retries_left":0,"message":null,"stage":{stage}}}"#
                )
                .as_bytes(),
            )
        };
        for (stage, member, value) in [
            (r#"{"Queued":{"waiting":WAITING,"offered":0}}"#, "createdAt", r#""1970-01-01T00:00:01.000Z""#),
            (r#"{"Running":{"waiting":WAITING,"run":"r","lease":1,"is_doubted":false}}"#, "ttlMs", "10000"),
            (r#"{"Asking":WAITING}"#, "inputRequests", r#"{"k":{"method":"roots/list","params":{}}}"#),
            (r#"{"Completed":{"content":[]}}"#, "result", r#"{"content":[]}"#),
            (r#"{"Failed":{"code":1}}"#, "error", r#"{"code":1}"#),
            (r#""Cancelled""#, "status", r#""cancelled""#),
        ] {
            assert_eq!(shown(&stored(1, stage).unwrap(), member), value);
        }
        assert!(stored(3, r#""Cancelled""#).is_err());
    }
}

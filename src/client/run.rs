//! Keeps any number of calls going on one connection, until each has its outcome.

use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use super::call::{Call, Step, as_number};
use super::host::{Deadline, Errand};
use super::link::Turn;
use super::mailbox::Event;
use super::session::{Pending, Session, parse};
use super::{Error, ErrorKind, Progress, Reply, Request};

type Finish<'a> = &'a mut dyn FnMut(usize, Result<Reply, Error>) -> Result<(), Error>;

struct Run<'a> {
    errand: &'a Errand<'a>,
    session: &'a Session,
    sent: Vec<(Call, Pending)>,
    resting: Vec<(Call, Instant)>,
    finish: Finish<'a>,
}

impl Errand<'_> {
    pub fn request(&self, request: Request) -> Result<Reply, Error> {
        self.request_on(&*self.session()?, request)
    }

    /// Gives `finish` each request's place and outcome, as they come. The timeout is for each request,
    /// from its own start. Fails only if none could be sent, or if the host does.
    pub fn request_all(&self, requests: Vec<Request>, at_once: usize, finish: Finish<'_>) -> Result<(), Error> {
        if requests.is_empty() {
            return Ok(());
        }
        self.run(&*self.session()?, requests, at_once, finish)
    }

    pub(super) fn request_on(&self, session: &Session, request: Request) -> Result<Reply, Error> {
        let mut outcome = None;
        self.run(session, vec![request], 1, &mut |_, finished| {
            outcome = Some(finished);
            Ok(())
        })?;
        outcome.expect("a run finishes every request")
    }

    fn run(&self, session: &Session, requests: Vec<Request>, at_once: usize, finish: Finish<'_>) -> Result<(), Error> {
        let mut run = Run { errand: self, session, sent: Vec::new(), resting: Vec::new(), finish };
        let mut waiting = requests.into_iter().enumerate();
        loop {
            while run.len() < at_once
                && let Some((place, request)) = waiting.next()
            {
                let is_first_wave = place < at_once;
                let deadline = if is_first_wave {
                    self.deadline
                } else {
                    Deadline::new(&self.client.clock, self.deadline.timeout)
                };
                run.send(Call::new(place, request, deadline))?;
            }
            if run.len() == 0 {
                return Ok(());
            }
            run.turn()?;
        }
    }
}

impl Run<'_> {
    fn len(&self) -> usize {
        self.sent.len() + self.resting.len()
    }

    fn errand_of(&self, call: &Call) -> Errand<'_> {
        Errand { deadline: call.deadline, ..*self.errand }
    }

    fn send(&mut self, mut call: Call) -> Result<(), Error> {
        match call.message(&self.errand_of(&call), self.session).and_then(|message| self.session.send(message)) {
            Ok(pending) => self.sent.push((call, pending)),
            Err(error) => self.fail(&call, error)?,
        }
        Ok(())
    }

    fn fail(&mut self, call: &Call, error: Error) -> Result<(), Error> {
        if error.kind == ErrorKind::Interrupted {
            self.cancel_task(call);
            return Err(error);
        }
        let task = call.task().map(Box::from);
        (self.finish)(call.place, Err(Error { task, ..self.session.explain(error) }))
    }

    fn cancel_task(&self, call: &Call) {
        if let Some(task) = call.own_task() {
            self.session.send_and_forget(Request::cancel_task(task).outgoing(self.session));
        }
    }

    fn turn(&mut self) -> Result<(), Error> {
        let owns = |sent: &Vec<(Call, Pending)>, id| sent.iter().any(|(_, pending)| pending.id == id);
        let first_reply = |sent: &mut Vec<(Call, Pending)>, context: &mut Context<'_>| {
            let mut polled = sent
                .iter_mut()
                .enumerate()
                .map(|(index, (_, pending))| pending.poll(context).map(|outcome| (index, outcome)));
            polled.find(Poll::is_ready).unwrap_or(Poll::Pending)
        };
        match self.session.link.turn(&mut self.sent, owns, first_reply) {
            Ok(Turn::Done((index, outcome))) => {
                let (call, _) = self.sent.remove(index);
                return self.advance(call, outcome);
            }
            Ok(Turn::Event(event)) => self.attend(event)?,
            Ok(Turn::Tick) => self.errand.host.tick()?,
            Err(fault) => return self.take_calls().iter().try_for_each(|call| self.fail(call, fault.clone())),
        }
        self.keep_time()
    }

    fn advance(&mut self, mut call: Call, outcome: Result<Reply, Error>) -> Result<(), Error> {
        match call.advance(&self.errand_of(&call), self.session, outcome) {
            Ok(Step::Done(reply)) => (self.finish)(call.place, Ok(reply)),
            Ok(Step::Again(Duration::ZERO)) => self.send(call),
            Ok(Step::Again(pause)) => {
                self.resting.push((call, self.errand.client.clock.now() + pause));
                Ok(())
            }
            Err(error) => self.fail(&call, error),
        }
    }

    fn attend(&mut self, event: Event) -> Result<(), Error> {
        let index = self.sent.iter().position(|(_, pending)| event.request() == Some(pending.id));
        match (event, index) {
            (Event::Progress { params, .. }, Some(index)) => {
                let Ok(params) = parse(params.into_bytes()) else { return Ok(()) };
                let (number, message) =
                    (|name| params.root().get(name).and_then(as_number), params.root().get_str("message"));
                let progress = number("progress").map(|done| Progress { done, total: number("total"), message });
                progress.map_or(Ok(()), |progress| self.errand.host.progress(self.sent[index].0.place, progress))
            }
            // This is the answer to `subscriptions/listen`, which then stays open in place of the last one.
            (Event::Acknowledged { params, .. }, Some(index)) => {
                let (call, pending) = self.sent.remove(index);
                self.session.listening.replace(Some(pending));
                (self.finish)(call.place, parse(params.into_bytes()))
            }
            (event, _) => self.errand.attend(event),
        }
    }

    fn keep_time(&mut self) -> Result<(), Error> {
        let now = self.errand.client.clock.now();
        let mut due: Vec<_> =
            self.sent.extract_if(.., |(call, _)| call.deadline.at <= now).map(|(call, _)| call).collect();
        due.extend(
            self.resting.extract_if(.., |(call, until)| call.deadline.at.min(*until) <= now).map(|(call, _)| call),
        );
        for call in due {
            if call.deadline.at <= now {
                self.fail(&call, call.deadline.missed(call.task()))?;
            } else {
                self.send(call)?;
            }
        }
        Ok(())
    }

    fn take_calls(&mut self) -> Vec<Call> {
        self.sent.drain(..).map(|(call, _)| call).chain(self.resting.drain(..).map(|(call, _)| call)).collect()
    }
}

/// However the caller leaves, the server hears which requests and tasks it has given up.
impl Drop for Run<'_> {
    fn drop(&mut self) {
        self.take_calls().iter().for_each(|call| self.cancel_task(call));
        self.session.link.finish_chores();
    }
}

//! Which worker has which job. It does no waiting itself.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

use super::board::{Board, Flag, PLACES, Ticket};
use super::frame::{self, Kind};
use super::job::Job;

/// A batch ends once it is this large: moving more would delay its first job.
const BATCH_BYTES: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Booting,
    Ready,
    /// It finishes what it has, and gets no more.
    Retiring,
}

pub struct Member {
    pub id: u64,
    pub generation: u64,
    pub stage: Stage,
    board: Rc<Board>,
    /// In the order in which it takes them. Only the first can be running.
    jobs: VecDeque<(Ticket, Job)>,
    /// When the first job could start.
    since: Instant,
    /// Frames for the task that writes to the worker, which `wake` wakes.
    pub outbox: Vec<u8>,
    pub wake: Rc<Notify>,
}

impl Member {
    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    fn is_free(&self) -> bool {
        self.stage == Stage::Ready && self.jobs.is_empty()
    }

    /// For how long the first job has been running.
    pub fn busy_for(&self) -> Option<Duration> {
        self.jobs.front().map(|_| self.since.elapsed())
    }

    pub fn job(&mut self, ticket: Ticket) -> Option<&mut Job> {
        self.jobs.front_mut().filter(|(running, _)| *running == ticket).map(|(_, job)| job)
    }

    /// The worker is done with its first job.
    #[inline]
    pub fn release(&mut self, ticket: Ticket, now: Instant) -> Option<Job> {
        let (_, job) = self.jobs.pop_front_if(|(running, _)| *running == ticket)?;
        self.since = now;
        if self.stage == Stage::Retiring {
            self.wake.notify_one();
        }
        Some(job)
    }

    /// Takes back its last job, unless the worker has started that.
    fn take_back(&mut self) -> Option<Job> {
        let (_, job) = self.jobs.pop_back_if(|(ticket, _)| self.board.take(*ticket))?;
        job.presence.withdrawn();
        Some(job)
    }
}

#[derive(Default)]
pub struct Pool {
    pub members: Vec<Member>,
    queue: VecDeque<Job>,
    last_id: u64,
}

impl Pool {
    pub fn in_flight(&self) -> usize {
        self.queue.len() + self.members.iter().map(|member| member.jobs.len()).sum::<usize>()
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.members.iter().flat_map(|member| &member.jobs).map(|(_, job)| job).chain(&self.queue)
    }

    pub fn ready_count(&self) -> usize {
        self.members.iter().filter(|member| member.stage == Stage::Ready).count()
    }

    pub fn enlist(&mut self, generation: u64, board: Board, wake: Rc<Notify>) -> u64 {
        self.last_id += 1;
        let (id, board, since) = (self.last_id, Rc::new(board), Instant::now());
        self.members.push(Member {
            id,
            generation,
            stage: Stage::Booting,
            board,
            jobs: VecDeque::new(),
            since,
            outbox: Vec::new(),
            wake,
        });
        id
    }

    pub fn member(&mut self, id: u64) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.id == id)
    }

    pub fn push(&mut self, job: Job) {
        self.queue.push_back(job);
    }

    /// Removes a worker that has ended. What it had not started goes to others; the rest is returned.
    pub fn discharge(&mut self, id: u64) -> Vec<Job> {
        let Some(mut member) = self.members.extract_if(.., |member| member.id == id).next() else { return Vec::new() };
        while let Some(job) = member.take_back() {
            self.queue.push_front(job);
        }
        member.jobs.into_iter().map(|(_, job)| job).collect()
    }

    pub fn take_queue(&mut self) -> VecDeque<Job> {
        std::mem::take(&mut self.queue)
    }

    /// Gives the free workers something to do: what is queued, or else what others have not started.
    pub fn dispatch(&mut self) {
        let mut free = self.members.iter().filter(|member| member.is_free()).count();
        if free > 0 && self.queue.is_empty() {
            self.reclaim();
        }
        if free == 0 || self.queue.is_empty() {
            return;
        }
        let now = Instant::now();
        for member in self.members.iter_mut().filter(|member| member.is_free()) {
            let share = self.queue.len().div_ceil(free).min(PLACES);
            free -= 1;
            while member.jobs.len() < share && (member.jobs.is_empty() || member.outbox.len() < BATCH_BYTES) {
                let Some(job) = self.queue.pop_front() else { break };
                // Only in the stateless era does hanging up cancel a call.
                if job.presence.has(Flag::ClientGone) && job.with_request(|request| request.is_stateless()) {
                    continue;
                }
                self.last_id += 1;
                let ticket = Ticket { id: self.last_id, place: member.jobs.len() as u8 };
                member.board.offer(ticket);
                job.presence.offered(&member.board, ticket);
                frame::write(&mut member.outbox, Kind::Job, ticket, |out| {
                    frame::field(out, &job.waiting);
                    out.extend_from_slice(&job.request);
                });
                member.jobs.push_back((ticket, job));
            }
            if !member.jobs.is_empty() {
                member.since = now;
                member.wake.notify_one();
            }
        }
    }

    /// Queues again the later half of what waits behind the first job of the busiest worker.
    fn reclaim(&mut self) {
        let Some(busiest) = self.members.iter_mut().max_by_key(|member| member.jobs.len()) else { return };
        for _ in 0..busiest.jobs.len() / 2 {
            let Some(job) = busiest.take_back() else { break };
            self.queue.push_front(job);
        }
    }
}

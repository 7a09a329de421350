//! Tool calls that outlive their request.
//!
//! A task is a stored call and a [`Task`] state, which any process changes by compare-and-swap. There is no
//! shared queue: a task is offered to a runner by a request that names it, when it is created and whenever
//! a poll finds it unstarted. So it runs only in a server that its own caller has reached.

mod call;
mod methods;
mod records;
mod state;

use std::time::Duration;

pub use call::StoredCall;
pub use records::Records;
pub use state::{Ending, Run, Task};

/// How a tool runs as a task.
#[derive(Clone, Copy)]
pub struct TaskOptions {
    /// Clients without the extension are refused, rather than served inline.
    pub is_required: bool,
    /// The handler runs inline until it has its first answers.
    pub asks_first: bool,
    /// It may be run again when its worker dies.
    pub is_idempotent: bool,
    pub timeout: Duration,
    /// How long past the timeout the task is kept.
    pub keep: Duration,
}

/// A way that the application has to run tasks, where the transport has none or is not to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    /// It keeps what it is offered.
    Queue,
    /// The process that is offered a task runs it once it has responded, if it may.
    AfterResponse,
}

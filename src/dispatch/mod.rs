//! The one pipeline. Every entry point, revision and dialect goes through [`Pipeline::handle`].
//!
//! It reaches the application through [`Host`] and the client through [`Peer`], and so knows neither
//! PHP nor sockets.

mod admit;
mod call;
mod complete;
mod config;
mod conversation;
mod exchange;
mod host;
mod invoke;
mod list;
mod peer;
mod pipeline;
mod record;
mod search;
mod task;
mod waiting;

pub use admit::{Access, Rule};
pub use call::Call;
pub use config::{Config, Limits};
pub use exchange::Exchange;
pub use host::{Candidates, Definition, Failure, Host, Input, LogEntry, Output, Product};
pub use peer::{Peer, Reach, Signal, Unreachable};
pub use pipeline::{Incoming, Outcome, Pipeline};
pub use record::{Record, Verdict};
pub use task::{Ending, Records, Run, Runner, StoredCall, Task, TaskOptions};
pub use waiting::Waiting;

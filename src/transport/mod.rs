//! The ways by which messages reach the pipeline.

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic when nobody reads that any more.
macro_rules! report {
    ($($message:tt)*) => {{
        let line = format!("roxy: {}\n", format_args!($($message)*));
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }};
}

mod children;
pub mod environment;
pub mod http;
mod hub;
pub mod listen;
pub mod process;
pub mod stdio;
pub mod tasks;
mod wait;

pub use hub::{Hub, HubState};

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs `work`. If that unwinds, as it does when a handler ends the script, `last_words` runs first.
fn or_else_crashed<T>(work: impl FnOnce() -> T, last_words: impl FnOnce()) -> T {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        last_words();
        resume_unwind(payload)
    })
}

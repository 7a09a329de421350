//! Threads beside PHP's.

use std::io;
use std::thread::JoinHandle;

use nix::sys::signal::{SigSet, SigmaskHow};

/// Starts a thread that no signal is delivered to: PHP's handlers must run on PHP's thread.
pub fn spawn_quiet(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread_local! {
        static PIN: Box<u8> = Box::new(0);
    }
    // PHP unloads the extension when it shuts down, and the new thread may still be running its code. A library
    // that the calling thread has a destructor in stays loaded.
    PIN.with(|_| ());
    let before = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
    let thread = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    before.thread_set_mask()?;
    thread
}

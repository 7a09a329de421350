//! Sleeping until there is something to read.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use smallvec::SmallVec;

pub struct Interrupted;

/// Says for each source whether it can be read, or has ended. None can, once the timeout has passed.
pub fn readable<const N: usize>(
    sources: [Option<BorrowedFd<'_>>; N],
    timeout: Option<Duration>,
) -> Result<[bool; N], Interrupted> {
    let mut polled: SmallVec<[PollFd<'_>; 2]> =
        sources.iter().flatten().map(|&source| PollFd::new(source, PollFlags::POLLIN)).collect();
    // Rounded up, so that a deadline has passed on waking.
    let timeout = timeout.map_or(PollTimeout::NONE, |timeout| {
        PollTimeout::try_from(timeout.as_micros().div_ceil(1000)).unwrap_or(PollTimeout::MAX)
    });
    if poll(&mut polled, timeout) == Err(Errno::EINTR) {
        return Err(Interrupted);
    }
    let mut results = polled.iter().map(|source| source.any().unwrap_or(true));
    Ok(sources.map(|source| source.is_some() && results.next() == Some(true)))
}

/// Waits for room in a descriptor that someone else has made non-blocking.
pub fn writable(sink: BorrowedFd<'_>) {
    let _ = poll(&mut [PollFd::new(sink, PollFlags::POLLOUT)], PollTimeout::NONE);
}

//! Running this same script again, in a new process or in place of this one, and handing it descriptors.

#![allow(unsafe_code)]

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use parking_lot::Mutex;

use super::children::Children;
use super::environment;

/// Holds a role and the descriptors for it, then any children that are to be killed: `stdio,5,6,7;4711,4712`.
pub(super) const HANDOVER: &str = "ROXY_HANDOVER";

/// How this process was started. A script can change all of it.
struct Launch {
    arguments: Vec<OsString>,
    environment: Vec<(OsString, OsString)>,
    directory: PathBuf,
}

static LAUNCH: OnceLock<Launch> = OnceLock::new();
static INHERITED: Mutex<Option<(String, Vec<OwnedFd>)>> = Mutex::new(None);

/// Call once, when PHP's command line starts: before the script, and before any thread.
pub fn remember_launch() {
    if let Ok(handover) = std::env::var(HANDOVER) {
        // SAFETY: there is no other thread yet. The script's own children must not see this.
        unsafe { std::env::remove_var(HANDOVER) };
        let (handover, children) = handover.split_once(';').unwrap_or((&handover, ""));
        Children::kill_listed(children);
        let mut fields = handover.split(',');
        let role = fields.next().unwrap_or_default().to_owned();
        let is_open = |&number: &RawFd| number > 2 && set_inheritable(number, false).is_ok();
        // SAFETY: each is open, and was left so for us alone.
        let descriptors = fields
            .filter_map(|field| field.parse().ok())
            .filter(is_open)
            .map(|number| unsafe { OwnedFd::from_raw_fd(number) });
        *INHERITED.lock() = Some((role, descriptors.collect()));
    }
    let directory = std::env::current_dir().unwrap_or_else(|_| "/".into());
    LAUNCH.get_or_init(|| Launch { arguments: arguments(), environment: environment::variables(), directory });
}

/// PHP has by now reused the pointers that `args_os` would read.
#[cfg(target_os = "linux")]
fn arguments() -> Vec<OsString> {
    use std::os::unix::ffi::OsStringExt;
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    line.strip_suffix(&[0])
        .into_iter()
        .flat_map(|line| line.split(|&byte| byte == 0))
        .map(|argument| OsString::from_vec(argument.to_vec()))
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn arguments() -> Vec<OsString> {
    std::env::args_os().collect()
}

/// The descriptors that this process was started with, if it was started for `role`.
pub fn inherited<const N: usize>(role: &str) -> Option<[OwnedFd; N]> {
    INHERITED.lock().take_if(|(given, _)| given == role)?.1.try_into().ok()
}

/// Whether this process was started for `role`, and has not taken it up yet.
pub fn is_started_for(role: &str) -> bool {
    INHERITED.lock().as_ref().is_some_and(|(given, _)| given == role)
}

fn set_inheritable(descriptor: RawFd, is_inheritable: bool) -> io::Result<()> {
    // SAFETY: sets a flag, or fails if the descriptor is not open.
    match unsafe { libc::fcntl(descriptor, libc::F_SETFD, if is_inheritable { 0 } else { libc::FD_CLOEXEC }) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Every open descriptor but the standard three.
fn open_descriptors() -> Vec<RawFd> {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|&number| number > 2).collect()
}

/// The command that runs the script again. Of this process's descriptors it gets the standard three and
/// `descriptors`: never a database connection or a lock of the script's.
pub fn relaunch(role: &str, descriptors: &[BorrowedFd<'_>]) -> io::Result<Command> {
    relaunch_killing(role, descriptors, &Children::default())
}

/// As [`relaunch`], for a run that takes this process's place and begins by killing `children`.
pub(super) fn relaunch_killing(role: &str, descriptors: &[BorrowedFd<'_>], children: &Children) -> io::Result<Command> {
    let unknown = || io::Error::other("the command line that started this script is not known");
    let launch = LAUNCH.get().ok_or_else(unknown)?;
    let (name, arguments) = launch.arguments.split_first().ok_or_else(unknown)?;
    let numbers: Vec<_> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
    let handover =
        numbers.iter().fold(role.to_owned(), |text, number| format!("{text},{number}")) + ";" + &children.to_text();
    for descriptor in open_descriptors() {
        let _ = set_inheritable(descriptor, false);
    }
    // Linux marks the path of a program that an upgrade has replaced.
    let program = std::env::current_exe()?.to_string_lossy().trim_end_matches(" (deleted)").to_owned();
    let mut command = Command::new(program);
    command.arg0(name).args(arguments).current_dir(&launch.directory);
    environment::replace(&mut command, launch.environment.iter().cloned().chain([(HANDOVER.into(), handover.into())]))?;
    // SAFETY: the closure calls only fcntl and sigprocmask, which are safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            SigSet::empty().thread_set_mask()?;
            numbers.iter().try_for_each(|&number| set_inheritable(number, true))
        })
    };
    Ok(command)
}

/// Points every other descriptor for the pipe, socket or file that `original` writes to at standard error.
pub fn divert_copies(original: BorrowedFd<'_>, keep: &[BorrowedFd<'_>]) {
    let identity = |descriptor: RawFd| {
        // SAFETY: `fstat` fills the struct, or fails if the descriptor has been closed since it was listed.
        let status = nix::sys::stat::fstat(unsafe { BorrowedFd::borrow_raw(descriptor) }).ok()?;
        // A terminal or /dev/null may be open for reasons of its own.
        (status.st_mode & libc::S_IFMT != libc::S_IFCHR).then_some((status.st_dev, status.st_ino))
    };
    let Some(wanted) = identity(original.as_raw_fd()) else { return };
    for descriptor in open_descriptors() {
        if identity(descriptor) == Some(wanted) && keep.iter().all(|kept| kept.as_raw_fd() != descriptor) {
            // SAFETY: the descriptor stays open, so its owner's handle stays valid.
            unsafe { libc::dup2(libc::STDERR_FILENO, descriptor) };
        }
    }
}

/// Makes the system kill the child if this thread's process dies. Elsewhere than on Linux, a worker ends
/// when it next reads from its closed socket.
pub fn end_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is safe between fork and exec.
    unsafe {
        command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?));
    }
    #[cfg(not(target_os = "linux"))]
    let _ = command;
}

fn handle_stop_signals(handler: SigHandler) -> io::Result<()> {
    for signal in [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP] {
        // SAFETY: the handlers given here do nothing.
        unsafe { sigaction(signal, &SigAction::new(handler, SaFlags::SA_RESTART, SigSet::empty())) }?;
    }
    Ok(())
}

/// PHP's handlers end the process, and tokio would call them after its own.
pub fn forget_stop_signal_handlers() -> io::Result<()> {
    handle_stop_signals(SigHandler::SigDfl)
}

/// Unlike ignoring them, this is not inherited by the programs that a handler runs.
pub fn disregard_stop_signals() -> io::Result<()> {
    extern "C" fn disregard(_: libc::c_int) {}
    handle_stop_signals(SigHandler::Handler(disregard))
}

/// From now on, waking this process does not interrupt the one that woke it, unless its policy was chosen.
pub fn wake_gently() {
    #[cfg(target_os = "linux")]
    // SAFETY: the parameters are plain numbers, which this policy needs to be zero.
    unsafe {
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        }
    }
}

/// Each connection takes a descriptor, and the usual soft limit is 1,024.
pub fn raise_descriptor_limit() {
    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
    let _ = getrlimit(RLIMIT_NOFILE).and_then(|(_, hard)| setrlimit(RLIMIT_NOFILE, hard, hard));
}

static IS_FORK: AtomicBool = AtomicBool::new(false);

/// Whether this process is a copy that the script forked. It has the protocol's descriptors, and must
/// leave them alone.
#[inline]
pub fn is_fork() -> bool {
    IS_FORK.load(Ordering::Relaxed)
}

/// Makes [`is_fork`] true in the copies that are made of this process from now on.
pub fn notice_forks() {
    extern "C" fn in_child() {
        IS_FORK.store(true, Ordering::Relaxed);
    }
    IS_FORK.store(false, Ordering::Relaxed);
    // SAFETY: the handler only stores to an atomic.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// Ends the process from any thread, with no clean-up.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: it never returns.
    unsafe { libc::_exit(status) }
}

//! The process of a server that we start, and every process that it starts in turn.

#![allow(unsafe_code)]

use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::sys::signal::SigSet;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::Program;
use crate::transport::environment;
use crate::transport::process::end_with_parent;

/// The application's environment holds its secrets, so a server gets only what any program needs.
const INHERITED: [&str; 10] = ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

/// How long a server has to end after its input is closed, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);

pub struct Child {
    process: std::process::Child,
    /// While the pipe has a reader, writing to a dead server raises no SIGPIPE.
    _input: PipeReader,
    is_reaped: bool,
}

pub struct Pipes {
    pub input: PipeWriter,
    pub output: PipeReader,
    pub errors: PipeReader,
}

impl Child {
    pub fn start(program: &Program) -> io::Result<(Child, Pipes)> {
        let ((its_input, input), (output, its_output), (errors, its_errors)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let mut command = Command::new(&program.path);
        command
            .args(&program.arguments)
            .stdin(its_input.try_clone()?)
            .stdout(its_output)
            .stderr(its_errors)
            .process_group(0);
        let inherited = INHERITED.iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
        environment::replace(&mut command, inherited.chain(program.environment.iter().cloned()))?;
        if let Some(directory) = &program.directory {
            command.current_dir(directory);
        }
        end_with_parent(&mut command);
        // SAFETY: both calls are safe between fork and exec.
        unsafe {
            // PHP leaves its sockets and files inheritable, PHP-FPM's connection to the web server included.
            command.pre_exec(|| {
                close_fds::set_fds_cloexec(3, &[]);
                Ok(SigSet::empty().thread_set_mask()?)
            });
        }
        Ok((Child { process: command.spawn()?, _input: its_input, is_reaped: false }, Pipes { input, output, errors }))
    }

    /// Call once its input is closed. Says how it ended, if it did so by itself.
    pub async fn stop(mut self) -> Option<String> {
        let ended_by_itself = self.ends_within(GRACE).await;
        if !ended_by_itself {
            self.signal(Signal::TERM);
            self.ends_within(GRACE).await;
        }
        let status = self.kill().filter(|_| ended_by_itself)?;
        Some(match status.signal() {
            Some(signal) => format!("was killed by signal {signal}"),
            None => format!("exited with status {}", status.code()?),
        })
    }

    /// Leaves it unreaped, which keeps the group's id from being reused. Fails if the application has
    /// reaped it, or ignores SIGCHLD.
    fn has_ended(&self) -> rustix::io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        waitid(WaitId::Pid(Pid::from_child(&self.process)), options).map(|status| status.is_some())
    }

    async fn ends_within(&self, limit: Duration) -> bool {
        let start = Instant::now();
        while self.has_ended() == Ok(false) {
            if start.elapsed() >= limit {
                return false;
            }
            tokio::time::sleep(start.elapsed() / 8).await;
        }
        true
    }

    fn signal(&self, signal: Signal) {
        let pid = Pid::from_child(&self.process);
        // Once it has been reaped, a process with its id is a stranger. The id is not reused while its group lives.
        if self.has_ended().is_ok() || rustix::process::test_kill_process(pid) == Err(rustix::io::Errno::SRCH) {
            let _ = kill_process_group(pid, signal);
        }
    }

    fn kill(&mut self) -> Option<ExitStatus> {
        if std::mem::replace(&mut self.is_reaped, true) {
            return None;
        }
        self.signal(Signal::KILL);
        // It may have left its group. One that we may not signal, as under sudo, is not waited for.
        if !self.has_ended().ok()? {
            self.process.kill().ok()?;
        }
        self.process.wait().ok()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

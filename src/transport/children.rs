//! The programs that a handler has started, which must end when it is stopped.
//!
//! They are suspended first. A handler that saw its child die would go on, and a child could start others.

use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::sys::wait::waitpid;
use nix::unistd::Pid;

#[derive(Default)]
pub struct Children(Vec<Pid>);

impl Children {
    /// Suspends what the process `parent` has started within the last `span`, and what that has started.
    pub fn stop(parent: u32, span: Duration) -> Self {
        let mut stopped = Vec::new();
        loop {
            let found = find(Pid::from_raw(parent as i32), span, &stopped);
            if found.is_empty() {
                return Self(stopped);
            }
            found.iter().for_each(|&child| _ = kill(child, Signal::SIGSTOP));
            stopped.extend(found);
        }
    }

    pub fn kill(self) {
        self.0.iter().for_each(|&child| _ = kill(child, Signal::SIGKILL));
    }

    /// For the program that takes this process's place, and with it the children.
    pub fn to_text(&self) -> String {
        self.0.iter().map(Pid::to_string).collect::<Vec<_>>().join(",")
    }

    /// Kills the children that [`Children::to_text`] has listed, and leaves no zombies.
    pub fn kill_listed(text: &str) {
        let children: Vec<_> =
            text.split(',').filter_map(|id| id.parse().ok().filter(|&id| id > 1)).map(Pid::from_raw).collect();
        Self(children.clone()).kill();
        children.into_iter().for_each(|child| _ = waitpid(child, None));
    }
}

#[cfg(target_os = "linux")]
fn find(root: Pid, span: Duration, known: &[Pid]) -> Vec<Pid> {
    use std::collections::HashMap;
    use std::fs;

    struct Process {
        parent: Pid,
        group: Pid,
        /// In hundredths of a second since the system started.
        started: u64,
    }
    let read = |id: Pid| {
        let status = fs::read(format!("/proc/{id}/stat")).ok()?;
        // The fields follow the program's name, which may hold anything.
        let fields: Vec<_> = str::from_utf8(&status[memchr::memrchr(b')', &status)? + 2..]).ok()?.split(' ').collect();
        let pid = |place: usize| fields.get(place)?.parse().ok().map(Pid::from_raw);
        Some((id, Process { parent: pid(1)?, group: pid(2)?, started: fields.get(19)?.parse().ok()? }))
    };
    let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let all: HashMap<_, _> = names.filter_map(|name| read(Pid::from_raw(name.to_str()?.parse().ok()?))).collect();
    let uptime = fs::read_to_string("/proc/uptime").ok().and_then(|text| text.split(' ').next()?.parse::<f64>().ok());
    let Some(since) = uptime.map(|uptime| ((uptime - span.as_secs_f64()) * 100.0) as u64) else { return Vec::new() };
    let is_descendant = |process: &Process| {
        // One that a shell has left behind has another parent by now, but is still in the group.
        let is_orphan = process.group == root && all.get(&process.parent).is_none_or(|parent| parent.group != root);
        process.parent == root || known.contains(&process.parent) || is_orphan
    };
    let is_ours = |id: Pid| {
        fs::read(format!("/proc/{id}/environ"))
            .is_ok_and(|all| memchr::memmem::find(&all, super::process::HANDOVER.as_bytes()).is_some())
    };
    let candidates =
        all.iter().filter(|(id, process)| **id != root && process.started + 1 >= since && !known.contains(id));
    candidates.filter(|(id, process)| is_descendant(process) && !is_ours(**id)).map(|(id, _)| *id).collect()
}

/// Only Linux tells when a process was started, and by whom.
#[cfg(not(target_os = "linux"))]
fn find(_: Pid, _: Duration, _: &[Pid]) -> Vec<Pid> {
    Vec::new()
}

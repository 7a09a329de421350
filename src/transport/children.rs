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
        let (since, mut stopped) = (ticks_before(span), Vec::new());
        loop {
            let found = find(Pid::from_raw(parent as i32), since, &stopped);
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
        let children = text.split(',').filter_map(|id| id.parse().ok().filter(|&id| id > 1)).map(Pid::from_raw);
        let killed: Vec<_> = children.filter(|&child| kill(child, Signal::SIGKILL).is_ok()).collect();
        killed.into_iter().for_each(|child| _ = waitpid(child, None));
    }
}

#[cfg(target_os = "linux")]
fn ticks_before(span: Duration) -> u64 {
    let now = nix::time::ClockId::CLOCK_BOOTTIME.now();
    now.map_or(u64::MAX, |now| Duration::from(now).saturating_sub(span).as_millis() as u64 / 10)
}

#[cfg(target_os = "linux")]
fn find(root: Pid, since: u64, known: &[Pid]) -> Vec<Pid> {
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
    let Some(group) = all.get(&root).map(|root| root.group) else { return Vec::new() };
    let open = fs::read_dir(format!("/proc/{root}/fd")).into_iter().flatten().flatten().map(|entry| entry.path());
    let pipes: Vec<_> = open
        .filter(|descriptor| !descriptor.ends_with("1") && !descriptor.ends_with("2"))
        .filter_map(|descriptor| {
            fs::read_link(descriptor).ok().filter(|target| target.to_string_lossy().starts_with("pipe:"))
        })
        .collect();
    let writes_to_root =
        |id: Pid| fs::read_link(format!("/proc/{id}/fd/1")).is_ok_and(|output| pipes.contains(&output));
    // One that a shell has left behind has another parent by now. From the first instant, it may be the last call's.
    let is_left_behind = |id: Pid, process: &Process| {
        process.group == group
            && all.get(&process.parent).is_none_or(|parent| parent.group != group)
            && ((group == root && process.started > since) || writes_to_root(id))
    };
    // A process for tasks leads a group, which a copy that the handler has forked does not.
    let runs_tasks = |id: Pid, process: &Process| {
        let is_marked =
            |variables: Vec<u8>| memchr::memmem::find(&variables, super::process::HANDOVER.as_bytes()).is_some();
        process.group == id && fs::read(format!("/proc/{id}/environ")).is_ok_and(is_marked)
    };
    let is_wanted = |&(&id, process): &(&Pid, &Process)| {
        (id != root && process.started >= since && !known.contains(&id))
            && (process.parent == root || known.contains(&process.parent) || is_left_behind(id, process))
            && !runs_tasks(id, process)
    };
    all.iter().filter(is_wanted).map(|(&id, _)| id).collect()
}

/// Only Linux tells when a process was started, and by whom.
#[cfg(not(target_os = "linux"))]
fn ticks_before(_: Duration) -> u64 {
    u64::MAX
}

#[cfg(not(target_os = "linux"))]
fn find(_: Pid, _: u64, _: &[Pid]) -> Vec<Pid> {
    Vec::new()
}

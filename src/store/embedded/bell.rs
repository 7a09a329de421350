//! Wakes the processes that wait on the store, so that none of them polls.
//!
//! Each waiter holds a FIFO open in one directory. Unlike a socket's, its path may be of any length.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::protocol::random_id;
use crate::store::state_dir::create_private;

pub struct Bell {
    fifo: File,
    path: PathBuf,
    owner: u32,
}

fn open_fifo(path: &Path, read: bool) -> io::Result<File> {
    OpenOptions::new().read(read).write(true).custom_flags(libc::O_NONBLOCK).open(path)
}

impl Bell {
    pub fn hang(directory: &Path) -> io::Result<Self> {
        create_private(directory)?;
        // Under another name until it has a reader: `ring_all` removes a FIFO that has none.
        let path = directory.join(random_id());
        let draft = path.with_extension("new");
        nix::unistd::mkfifo(&draft, nix::sys::stat::Mode::S_IRWXU)?;
        // Open for writing too, or it would read as ended whenever nobody is ringing.
        let fifo = open_fifo(&draft, true)?;
        fs::rename(&draft, &path)?;
        Ok(Self { fifo, path, owner: std::process::id() })
    }

    pub fn silence(&self) {
        while (&self.fifo).read(&mut [0; 512]).is_ok_and(|read| read == 512) {}
    }

    pub fn ring_all(directory: &Path) {
        let paths = fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path());
        for path in paths.filter(|path| path.extension().is_none()) {
            match open_fifo(&path, false) {
                // A full FIFO is ringing already.
                Ok(mut fifo) => _ = fifo.write(&[0]),
                // Its owner has died.
                Err(error) if error.raw_os_error() == Some(libc::ENXIO) => _ = fs::remove_file(&path),
                Err(_) => {}
            }
        }
    }
}

impl AsFd for Bell {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fifo.as_fd()
    }
}

impl Drop for Bell {
    fn drop(&mut self) {
        // A forked child must leave its parent's bell alone.
        if self.owner == std::process::id() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

//! Notices when the script's files change, for development.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use super::front::Front;
use super::supervisor;

/// Looking, unlike the system's notifications, also works across the mounts of containers and VMs.
const INTERVAL: Duration = Duration::from_millis(250);

/// Differs whenever a file has been written, replaced or removed.
type Stamp = Option<(i64, i64, u64, u64)>;

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|file| (file.mtime(), file.mtime_nsec(), file.size(), file.ino()))
}

/// The files that workers have loaded.
#[derive(Default)]
pub struct Watched(BTreeMap<PathBuf, Stamp>);

impl Watched {
    pub fn add<'a>(&mut self, paths: impl Iterator<Item = &'a [u8]>) {
        for path in paths.map(|path| PathBuf::from(OsStr::from_bytes(path))) {
            self.0.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    fn has_changed(&mut self) -> bool {
        self.0
            .iter_mut()
            .filter(|(path, known)| **known != stamp(path))
            .map(|(path, known)| *known = stamp(path))
            .count()
            > 0
    }
}

/// Hidden files are editors' and tools' own.
fn list(directories: &[PathBuf]) -> Vec<(PathBuf, Stamp)> {
    let is_visible = |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_bytes().starts_with(b".");
    let entries = directories.iter().flat_map(|directory| {
        walkdir::WalkDir::new(directory).sort_by_file_name().into_iter().filter_entry(is_visible)
    });
    entries
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .map(|entry| (entry.path().to_owned(), stamp(entry.path())))
        .collect()
}

pub async fn watch(front: Rc<Front>) {
    let Some(directories) = &front.options.watch else { return };
    let mut listed = list(directories);
    loop {
        tokio::time::sleep(INTERVAL).await;
        let before = std::mem::replace(&mut listed, list(directories));
        if front.watched.borrow_mut().has_changed() || before != listed {
            supervisor::reload(&front);
        }
    }
}

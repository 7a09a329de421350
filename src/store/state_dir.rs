//! An application's private directory, made when it is first needed.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::protocol::random_id;

/// The name holds the version of the file's format: 32 random bytes.
const KEY_FILE: &str = "key-v1";

#[derive(Clone)]
pub enum StateDir {
    Given(PathBuf),
    /// In the system's temporary directory, under a name made from what identifies the application.
    Default {
        application: Vec<u8>,
    },
}

impl StateDir {
    pub fn path(&self) -> PathBuf {
        match self {
            // Without a trailing slash, which would make the system follow a link.
            StateDir::Given(path) => path.components().collect(),
            StateDir::Default { application } => {
                let user = nix::unistd::geteuid().as_raw();
                std::env::temp_dir().join(format!("roxy-{user}-{}", &blake3::hash(application).to_hex()[..16]))
            }
        }
    }

    /// The directory, created if need be, once it is known to be private to this user.
    pub fn open(&self) -> io::Result<PathBuf> {
        let path = self.path();
        let metadata = match fs::symlink_metadata(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                create_private(&path).and_then(|()| fs::symlink_metadata(&path))
            }
            found => found,
        };
        let problem = match metadata {
            Err(error) => format!("cannot be created ({error})"),
            Ok(metadata) if metadata.is_symlink() => "is a symbolic link".into(),
            Ok(metadata) if !metadata.is_dir() => "is not a directory".into(),
            Ok(metadata) if metadata.uid() != nix::unistd::geteuid().as_raw() => "belongs to another user".into(),
            Ok(metadata) if metadata.mode() & 0o077 != 0 => "is open to other users".into(),
            Ok(_) => return Ok(path),
        };
        Err(io::Error::other(format!(
            "the state directory {} {problem}: set stateDir to a directory of this user's with mode 0700, or to one that does not exist yet",
            path.display()
        )))
    }

    /// The secret of an application that has set none. Read afresh each time, so that all processes
    /// still agree after a cleaner of temporary files has removed it.
    pub fn default_secret(&self) -> io::Result<Vec<u8>> {
        let path = self.open()?.join(KEY_FILE);
        let secret = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => create_secret(&path).and_then(|()| fs::read(&path)),
            found => found,
        }?;
        if secret.len() != 32 {
            return Err(io::Error::other(format!("{} is damaged: delete it", path.display())));
        }
        Ok(secret)
    }
}

pub(super) fn create_private(directory: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(directory)
}

/// Of several processes that race here, one wins, and none sees half a key.
fn create_secret(path: &Path) -> io::Result<()> {
    let secret = super::random_secret()?;
    let draft = path.with_extension(random_id());
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&draft)?;
    let linked = file.write_all(&secret).and_then(|()| file.sync_all()).and_then(|()| fs::hard_link(&draft, path));
    fs::remove_file(&draft)?;
    linked.or_else(|error| if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

//! Opens the SQLite files of a state directory.

use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params, Transaction, TransactionBehavior};

use crate::store::StateDir;
use crate::store::pool::Pool;

/// With the inode of the file that each has open.
static IDLE: Pool<PathBuf, (Option<u64>, Connection)> = Pool::new();

pub struct Database {
    pub file: &'static str,
    /// Kept in SQLite's `user_version`.
    pub format: i64,
    pub schema: &'static str,
    /// Pragmas for each connection.
    pub settings: &'static str,
}

fn failed(error: rusqlite::Error) -> io::Error {
    io::Error::other(format!("the embedded store failed: {error}"))
}

impl Database {
    /// None until some process has used it. A cleaner of temporary files may also remove it.
    pub fn inode(&self, state: &StateDir) -> Option<u64> {
        state.path().join(self.file).metadata().ok().map(|file| file.ino())
    }

    /// Runs `work`, creating the database if need be.
    pub fn with<T>(&self, state: &StateDir, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        self.with_file(state, self.inode(state), work)
    }

    fn with_file<T>(
        &self,
        state: &StateDir,
        inode: Option<u64>,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> io::Result<T> {
        let path = state.path().join(self.file);
        let open = match IDLE.take(&path).filter(|(known, _)| *known == inode) {
            Some(open) => open,
            // The directory is checked whenever a file of it is opened.
            None => state.open().and_then(|_| self.open(&path)).map(|connection| (self.inode(state), connection))?,
        };
        let result = work(&open.1).map_err(failed)?;
        IDLE.keep(&path, open);
        Ok(result)
    }

    pub fn write<T>(&self, state: &StateDir, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> io::Result<T> {
        self.with(state, |connection| {
            let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit().map(|()| result)
        })
    }

    /// The one value that `statement` gives, if any. Nothing is created for it.
    pub fn value(&self, state: &StateDir, statement: &str, values: impl Params) -> io::Result<Option<Vec<u8>>> {
        let inode @ Some(_) = self.inode(state) else { return Ok(None) };
        self.with_file(state, inode, |connection| {
            connection.prepare_cached(statement)?.query_one(values, |row| row.get(0)).optional()
        })
    }

    fn open(&self, path: &Path) -> io::Result<Connection> {
        // Setting a database up does not wait its turn in SQLite, as other writes do.
        let turn = File::open(path.with_file_name("."))?;
        turn.lock()?;
        let mut connection = Connection::open(path).map_err(failed)?;
        match self.prepare(&mut connection).map_err(failed)? {
            format if format == self.format => Ok(connection),
            newer => Err(io::Error::other(format!("{} has format {newer}, from a newer roxy", path.display()))),
        }
    }

    fn prepare(&self, connection: &mut Connection) -> rusqlite::Result<i64> {
        let Database { format, schema, settings, .. } = *self;
        connection.busy_handler(Some(wait_for_writer))?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.execute_batch(&format!("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; {settings}"))?;
        match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => connection
                .execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN; {schema} PRAGMA user_version = {format}; COMMIT"
                ))
                .map(|()| format),
            found => Ok(found),
        }
    }
}

/// Waits about five seconds in all. SQLite's own first pause is many times as long as one of our writes.
fn wait_for_writer(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(20 << tries.min(8)));
    tries < 1000
}

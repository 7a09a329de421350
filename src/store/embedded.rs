//! The embedded store: expiring entries and a short log of events, in SQLite.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use super::bell::Bell;
use super::{Slot, StateDir, unix_seconds};

const FILE: &str = "store.sqlite";

/// Kept in SQLite's `user_version`.
const FORMAT: i64 = 1;

const SCHEMA: &str = "
    CREATE TABLE entries (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, value BLOB NOT NULL, expires INTEGER NOT NULL);
    CREATE INDEX entries_by_expiry ON entries (expires);
    CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, server TEXT NOT NULL, event BLOB NOT NULL, expires INTEGER NOT NULL);
    CREATE INDEX events_by_expiry ON events (expires);";

/// Past this many rows in a table, the oldest go.
const MOST_ROWS: i64 = 100_000;
/// 256 MiB.
const MOST_PAGES: i64 = 65_536;
/// How long a listener that is busy has to catch up.
const EVENT_LIFETIME: u64 = 600;

pub struct Store {
    database: Connection,
    directory: PathBuf,
    inode: Option<u64>,
    /// Servers that share a directory see neither each other's entries nor events.
    server: String,
}

fn failed(error: rusqlite::Error) -> io::Error {
    io::Error::other(format!("the embedded store failed: {error}"))
}

fn inode(directory: &Path) -> Option<u64> {
    directory.join(FILE).metadata().ok().map(|file| file.ino())
}

impl Store {
    pub fn open(state: &StateDir, server: &str) -> io::Result<Self> {
        let directory = state.open()?;
        // Setting a database up does not wait its turn in SQLite, as other writes do.
        let turn = File::open(&directory)?;
        turn.lock()?;
        let database = Connection::open(directory.join(FILE)).map_err(failed)?;
        match Self::prepare(&database).map_err(failed)? {
            FORMAT => Ok(Self { database, inode: inode(&directory), directory, server: server.to_owned() }),
            newer => Err(io::Error::other(format!(
                "the store in {} has format {newer}, from a newer roxy",
                directory.display()
            ))),
        }
    }

    /// Whether any process has used the store yet. If not, nobody is listening and nothing is stored.
    pub fn exists(state: &StateDir) -> bool {
        state.path().join(FILE).exists()
    }

    /// Whether the file is still the one that other processes would open.
    pub fn is_current(&self) -> bool {
        inode(&self.directory) == self.inode
    }

    fn prepare(database: &Connection) -> rusqlite::Result<i64> {
        database.busy_timeout(Duration::from_secs(5))?;
        // PHP-FPM opens and closes it for single requests.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        database.execute_batch(&format!("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 200; PRAGMA max_page_count = {MOST_PAGES}"))?;
        match database.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => database
                .execute_batch(&format!(
                    "PRAGMA journal_mode = WAL; BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT"
                ))
                .map(|()| FORMAT),
            format => Ok(format),
        }
    }

    /// Keys are made of clients' text, so they are hashed to a fixed size.
    fn key(&self, parts: &[&str]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        for part in [self.server.as_str()].iter().chain(parts) {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
        }
        hasher.finalize().into()
    }

    /// Adds a row to `table`, and drops its expired and surplus ones.
    fn insert(&self, table: &str, statement: &str, values: impl rusqlite::Params) -> io::Result<()> {
        let write = || {
            let transaction = Transaction::new_unchecked(&self.database, TransactionBehavior::Immediate)?;
            transaction
                .prepare_cached(&format!("DELETE FROM {table} WHERE expires < ?1"))?
                .execute([unix_seconds() as i64])?;
            transaction.prepare_cached(statement)?.execute(values)?;
            transaction
                .prepare_cached(&format!("DELETE FROM {table} WHERE id <= last_insert_rowid() - {MOST_ROWS}"))?
                .execute([])?;
            transaction.commit()
        };
        write().map_err(failed)
    }

    pub fn put(&self, key: &[&str], value: &[u8], lifetime: Duration) -> io::Result<()> {
        let expires = (unix_seconds() + lifetime.as_secs()) as i64;
        self.insert(
            "entries",
            "REPLACE INTO entries (key, value, expires) VALUES (?1, ?2, ?3)",
            params![self.key(key), value, expires],
        )
    }

    fn value_of(&self, statement: &str, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        let values = params![self.key(key), unix_seconds() as i64];
        self.database
            .prepare_cached(statement)
            .and_then(|mut statement| statement.query_one(values, |row| row.get(0)).optional())
            .map_err(failed)
    }

    pub fn get(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        self.value_of("SELECT value FROM entries WHERE key = ?1 AND expires >= ?2", key)
    }

    /// Removes an entry. Of several processes, one alone gets its value.
    pub fn take(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        self.value_of("DELETE FROM entries WHERE key = ?1 AND expires >= ?2 RETURNING value", key)
    }

    /// Delivers `event` to every open [`Inbox`].
    pub fn publish(&self, event: &[u8]) -> io::Result<()> {
        let expires = (unix_seconds() + EVENT_LIFETIME) as i64;
        self.insert(
            "events",
            "INSERT INTO events (server, event, expires) VALUES (?1, ?2, ?3)",
            params![self.server, event, expires],
        )?;
        self.wake_inboxes();
        Ok(())
    }

    pub fn wake_inboxes(&self) {
        Bell::ring_all(&self.directory.join("bells"));
    }

    /// Starts to receive the events that are published from now on.
    pub fn inbox(&self) -> io::Result<Inbox> {
        let bell = Bell::hang(&self.directory.join("bells"))?;
        let last_seen =
            self.database.query_row("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0)).map_err(failed)?;
        Ok(Inbox { bell, last_seen })
    }

    /// The events that have reached `inbox` since it was last read.
    pub fn read(&self, inbox: &mut Inbox) -> io::Result<Vec<Vec<u8>>> {
        inbox.bell.silence();
        let select = || {
            let mut statement = self
                .database
                .prepare_cached("SELECT id, event FROM events WHERE id > ?1 AND server = ?2 ORDER BY id")?;
            statement
                .query_map(params![inbox.last_seen, self.server], |row| Ok((row.get(0)?, row.get(1)?)))?
                .collect::<Result<Vec<(i64, Vec<u8>)>, _>>()
        };
        let rows = select().map_err(failed)?;
        inbox.last_seen = rows.last().map_or(inbox.last_seen, |&(id, _)| id);
        Ok(rows.into_iter().map(|(_, event)| event).collect())
    }

    /// One of `cap` slots, if any is free.
    pub fn take_slot(&self, cap: usize) -> io::Result<Option<Slot>> {
        Slot::take(&self.directory.join("slots"), cap)
    }
}

/// Its descriptor becomes readable when there may be events.
pub struct Inbox {
    bell: Bell,
    last_seen: i64,
}

impl AsFd for Inbox {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn state() -> (tempfile::TempDir, StateDir) {
        let parent = tempfile::tempdir().unwrap();
        let state = StateDir::Given(parent.path().join("state"));
        (parent, state)
    }

    #[test]
    fn entries_belong_to_their_server_and_expire() {
        let (_parent, state) = state();
        let (store, other) = (Store::open(&state, "a").unwrap(), Store::open(&state, "b").unwrap());
        store.put(&["x", "y"], b"1", MINUTE).unwrap();

        assert_eq!(store.get(&["x", "y"]).unwrap().unwrap(), b"1");
        assert_eq!(store.get(&["xy"]).unwrap(), None);
        assert_eq!(other.get(&["x", "y"]).unwrap(), None);

        store.database.execute("UPDATE entries SET expires = expires - 61", []).unwrap();
        assert_eq!(store.get(&["x", "y"]).unwrap(), None);
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let (_parent, state) = state();
        let store = Store::open(&state, "a").unwrap();
        store.put(&["old"], b"", MINUTE).unwrap();
        store.put(&["recent"], b"", MINUTE).unwrap();
        store.database.execute("UPDATE entries SET id = ?1 WHERE id = 2", [MOST_ROWS]).unwrap();
        store.put(&["new"], b"", MINUTE).unwrap();

        assert_eq!(["old", "recent", "new"].map(|key| store.get(&[key]).unwrap().is_some()), [false, true, true]);
    }

    #[test]
    fn racing_openers_agree_and_one_takes_each_entry() {
        let (_parent, state) = state();
        let barrier = std::sync::Barrier::new(8);
        let race = || {
            let store = Store::open(&state, "a").unwrap();
            if barrier.wait().is_leader() {
                (0..50).for_each(|n| store.put(&[&n.to_string()], b"", MINUTE).unwrap());
            }
            barrier.wait();
            (
                state.default_secret().unwrap(),
                (0..50).filter(|n| store.take(&[&n.to_string()]).unwrap().is_some()).count(),
            )
        };
        let results: Vec<_> =
            std::thread::scope(|scope| [(); 8].map(|()| scope.spawn(race)).map(|racer| racer.join().unwrap()).into());

        assert!(results.iter().all(|(secret, _)| *secret == results[0].0));
        assert_eq!(results.iter().map(|(_, taken)| taken).sum::<usize>(), 50);
    }

    #[test]
    fn an_inbox_gets_each_later_event_once() {
        let (_parent, state) = state();
        let (listener, publisher) = (Store::open(&state, "a").unwrap(), Store::open(&state, "a").unwrap());
        publisher.publish(b"before").unwrap();
        let mut inbox = listener.inbox().unwrap();
        publisher.publish(b"after").unwrap();
        Store::open(&state, "b").unwrap().publish(b"foreign").unwrap();

        assert_eq!(listener.read(&mut inbox).unwrap(), [b"after"]);
        assert!(listener.read(&mut inbox).unwrap().is_empty());
    }

    #[test]
    fn a_newer_format_is_left_alone() {
        let (_parent, state) = state();
        Store::open(&state, "a").unwrap().database.pragma_update(None, "user_version", FORMAT + 1).unwrap();
        assert!(Store::open(&state, "a").err().unwrap().to_string().contains("newer roxy"));
    }
}

//! The store for one host, in the state directory: three SQLite files, a table of rates, and FIFOs.

mod bell;
mod database;
mod rates;

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Params, params};

use super::{
    Allowance, EVENT_LIFETIME, Inbox, MOST_ENTRIES, MOST_TASK_BYTES, News, Refusal, StateDir, Store, digest,
    too_many_tasks, unix_seconds,
};
use bell::Bell;
use database::Database;
use rates::RateTable;

static MESSAGES: Database = Database {
    file: "store.sqlite",
    format: 1,
    schema: "
        CREATE TABLE entries (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, value BLOB NOT NULL, expires INTEGER NOT NULL);
        CREATE INDEX entries_by_expiry ON entries (expires);
        CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, server TEXT NOT NULL, event BLOB NOT NULL, expires INTEGER NOT NULL);
        CREATE INDEX events_by_expiry ON events (expires);",
    // 256 MiB.
    settings: "PRAGMA wal_autocheckpoint = 200; PRAGMA max_page_count = 65536",
};

/// A call has a table of its own, since SQLite writes a whole row again when part of it changes.
static TASKS: Database = Database {
    file: "tasks.sqlite",
    format: 1,
    schema: "
        CREATE TABLE tasks (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, expires INTEGER NOT NULL, state BLOB NOT NULL);
        CREATE INDEX tasks_by_expiry ON tasks (expires);
        CREATE TABLE calls (task INTEGER PRIMARY KEY REFERENCES tasks ON DELETE CASCADE, call BLOB NOT NULL);",
    settings: "PRAGMA wal_autocheckpoint = 4000; PRAGMA foreign_keys = ON",
};

static CLAIMS: Database = Database {
    file: "claims.sqlite",
    format: 1,
    schema: "
        CREATE TABLE claims (key BLOB PRIMARY KEY, expires INTEGER NOT NULL) WITHOUT ROWID;
        CREATE INDEX claims_by_expiry ON claims (expires);",
    // Its keys are random, so a larger cache would only fill up.
    settings: "PRAGMA wal_autocheckpoint = 4000; PRAGMA cache_size = 16",
};

/// So that no caller pays for a whole backlog.
const MOST_SWEPT: usize = 1024;

const BELLS: &str = "bells";

pub struct Embedded {
    state: StateDir,
    server: String,
    /// With the process that opened it: a lock is shared with the copies that a fork makes.
    rates: Mutex<Option<(u32, RateTable)>>,
    /// The second in which no expired task was left.
    swept: AtomicI64,
}

fn now() -> i64 {
    unix_seconds() as i64
}

fn after(lifetime: Duration) -> i64 {
    now() + lifetime.as_secs() as i64
}

impl Embedded {
    /// Nothing is created until it is needed.
    pub fn new(state: StateDir, server: &str) -> Self {
        Self { state, server: server.to_owned(), rates: Mutex::new(None), swept: AtomicI64::new(0) }
    }

    fn key(&self, parts: &[&str]) -> [u8; 32] {
        digest(&self.server, parts).into()
    }

    /// Adds a row to `table`, and drops its expired and surplus ones.
    fn insert(&self, table: &str, statement: &str, values: impl Params) -> io::Result<()> {
        MESSAGES.write(&self.state, |database| {
            database.prepare_cached(&format!("DELETE FROM {table} WHERE expires < ?1"))?.execute([now()])?;
            database.prepare_cached(statement)?.execute(values)?;
            database
                .prepare_cached(&format!("DELETE FROM {table} WHERE id <= last_insert_rowid() - {MOST_ENTRIES}"))?
                .execute([])
                .map(drop)
        })
    }
}

impl Store for Embedded {
    fn check(&self) -> io::Result<()> {
        MESSAGES.with(&self.state, |_| Ok(()))
    }

    fn default_secret(&self) -> io::Result<Vec<u8>> {
        self.state.default_secret()
    }

    fn put(&self, key: &[&str], value: &[u8], lifetime: Duration) -> io::Result<()> {
        let values = params![self.key(key), value, after(lifetime)];
        self.insert("entries", "REPLACE INTO entries (key, value, expires) VALUES (?1, ?2, ?3)", values)
    }

    fn get(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        MESSAGES.value(
            &self.state,
            "SELECT value FROM entries WHERE key = ?1 AND expires >= ?2",
            (self.key(key), now()),
        )
    }

    fn take(&self, key: &[&str]) -> io::Result<Option<Vec<u8>>> {
        let statement = "DELETE FROM entries WHERE key = ?1 AND expires >= ?2 RETURNING value";
        MESSAGES.value(&self.state, statement, (self.key(key), now()))
    }

    fn claim(&self, key: &[&str], lifetime: Duration) -> io::Result<bool> {
        CLAIMS.write(&self.state, |database| {
            database
                .prepare_cached("DELETE FROM claims WHERE key IN (SELECT key FROM claims WHERE expires < ?1 LIMIT 8)")?
                .execute([now()])?;
            database
                .prepare_cached(
                    "INSERT INTO claims VALUES (?1, ?2) ON CONFLICT DO UPDATE SET expires = ?2 WHERE expires < ?3",
                )?
                .execute((self.key(key), after(lifetime), now()))
                .map(|changed| changed == 1)
        })
    }

    fn is_claimed(&self, key: &[&str]) -> io::Result<bool> {
        let statement = "SELECT key FROM claims WHERE key = ?1 AND expires >= ?2";
        Ok(CLAIMS.value(&self.state, statement, (self.key(key), now()))?.is_some())
    }

    fn publish(&self, event: &[u8]) -> io::Result<()> {
        // A listener would have created it.
        if MESSAGES.inode(&self.state).is_some() {
            let values = params![self.server, event, after(EVENT_LIFETIME)];
            self.insert("events", "INSERT INTO events (server, event, expires) VALUES (?1, ?2, ?3)", values)?;
            self.wake_inboxes();
        }
        Ok(())
    }

    fn wake_inboxes(&self) {
        Bell::ring_all(&self.state.path().join(BELLS));
    }

    fn inbox(&self) -> io::Result<Box<dyn Inbox>> {
        let (state, server) = (self.state.clone(), self.server.clone());
        let bell = Bell::hang(&state.open()?.join(BELLS))?;
        let last_seen = MESSAGES.with(&state, |database| {
            database.query_one("SELECT coalesce(max(id), 0) FROM events", [], |row| row.get(0))
        })?;
        Ok(Box::new(Listener { inode: MESSAGES.inode(&state), state, server, bell, last_seen }))
    }

    fn charge(&self, allowances: &[Allowance]) -> io::Result<Result<(), Refusal>> {
        let (mut rates, process) = (self.rates.lock(), std::process::id());
        match &*rates {
            Some((opener, table)) if *opener == process => table.charge(allowances),
            _ => rates.insert((process, RateTable::open(&self.state)?)).1.charge(allowances),
        }
    }

    fn add_task(&self, id: &str, state: &[u8], call: &[u8], lifetime: Duration) -> io::Result<()> {
        self.sweep()?;
        let is_added = TASKS.write(&self.state, |database| {
            let count = |pragma: &str| database.prepare_cached(pragma)?.query_one([], |row| row.get::<_, i64>(0));
            let pages = count("PRAGMA page_count")?;
            // Pages are 4 KiB.
            if pages << 12 > MOST_TASK_BYTES && (pages - count("PRAGMA freelist_count")?) << 12 > MOST_TASK_BYTES {
                return Ok(false);
            }
            let task = database
                .prepare_cached("INSERT INTO tasks (key, expires, state) VALUES (?1, ?2, ?3)")?
                .insert((self.key(&[id]), after(lifetime), state))?;
            database
                .prepare_cached("INSERT INTO calls (task, call) VALUES (?1, ?2)")?
                .execute((task, call))
                .map(|_| true)
        })?;
        is_added.then_some(()).ok_or_else(too_many_tasks)
    }

    fn task_state(&self, id: &str) -> io::Result<Option<Vec<u8>>> {
        let statement = "SELECT state FROM tasks WHERE key = ?1 AND expires >= ?2";
        match TASKS.value(&self.state, statement, (self.key(&[id]), now()))? {
            None => self.sweep().map(|()| None),
            found => Ok(found),
        }
    }

    fn task_state_and_call(&self, id: &str) -> io::Result<[Option<Vec<u8>>; 2]> {
        let statement = "SELECT call FROM calls JOIN tasks ON task = id WHERE key = ?1 AND expires >= ?2";
        Ok([self.task_state(id)?, TASKS.value(&self.state, statement, (self.key(&[id]), now()))?])
    }

    fn swap_task(&self, id: &str, before: &[u8], after: &[u8], is_last: bool) -> io::Result<bool> {
        let key = self.key(&[id]);
        TASKS.write(&self.state, |database| {
            let changed = database
                .prepare_cached("UPDATE tasks SET state = ?1 WHERE key = ?2 AND expires >= ?3 AND state = ?4")?
                .execute((after, key, now(), before))?;
            if changed == 1 && is_last {
                database
                    .prepare_cached("DELETE FROM calls WHERE task = (SELECT id FROM tasks WHERE key = ?1)")?
                    .execute([key])?;
            }
            Ok(changed == 1)
        })
    }

    fn sweep(&self) -> io::Result<()> {
        let (now, expired) = (now(), "SELECT key FROM tasks WHERE expires < ?1 LIMIT ?2");
        if self.swept.swap(now, Ordering::Relaxed) == now || TASKS.value(&self.state, expired, (now, 1))?.is_none() {
            return Ok(());
        }
        TASKS.with(&self.state, |database| {
            let statement = format!("DELETE FROM tasks WHERE key IN ({expired})");
            if database.execute(&statement, (now, MOST_SWEPT as i64))? == MOST_SWEPT {
                self.swept.store(0, Ordering::Relaxed);
            }
            // Deleting overwrites the pages, but the log still has their earlier contents.
            database.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        })
    }
}

struct Listener {
    state: StateDir,
    server: String,
    inode: Option<u64>,
    bell: Bell,
    last_seen: i64,
}

impl Inbox for Listener {
    fn read(&mut self) -> Vec<News> {
        self.bell.silence();
        let rows = MESSAGES.with(&self.state, |database| {
            database
                .prepare_cached("SELECT id, event FROM events WHERE id > ?1 AND server = ?2 ORDER BY id")?
                .query_map(params![self.last_seen, self.server], |row| Ok((row.get(0)?, row.get(1)?)))?
                .collect::<Result<Vec<(i64, Vec<u8>)>, _>>()
        });
        match rows {
            Ok(rows) => {
                self.last_seen = rows.last().map_or(self.last_seen, |&(id, _)| id);
                rows.into_iter().map(|(_, event)| Ok(event)).collect()
            }
            Err(error) => vec![Err(error)],
        }
    }

    fn is_current(&self) -> bool {
        MESSAGES.inode(&self.state) == self.inode
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.bell.as_fd()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn store() -> (tempfile::TempDir, Embedded) {
        let parent = tempfile::tempdir().unwrap();
        let store = Embedded::new(StateDir::Given(parent.path().join("state")), "a");
        (parent, store)
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let (_parent, store) = store();
        store.put(&["old"], b"", MINUTE).unwrap();
        store.put(&["recent"], b"", MINUTE).unwrap();
        let statement = "UPDATE entries SET id = ?1 WHERE id = 2";
        MESSAGES.with(&store.state, |database| database.execute(statement, [MOST_ENTRIES])).unwrap();
        store.put(&["new"], b"", MINUTE).unwrap();

        assert_eq!(["old", "recent", "new"].map(|key| store.get(&[key]).unwrap().is_some()), [false, true, true]);
    }

    #[test]
    fn looking_creates_nothing() {
        let (_parent, store) = store();
        assert_eq!(
            [store.get(&["x"]), store.take(&["x"]), store.task_state("x")].map(Result::unwrap),
            [None, None, None]
        );
        store.publish(b"unheard").unwrap();
        assert!(!store.state.path().exists());
    }

    #[test]
    fn a_newer_format_is_left_alone() {
        let (_parent, store) = store();
        let newer = rusqlite::Connection::open(store.state.open().unwrap().join(MESSAGES.file)).unwrap();
        newer.pragma_update(None, "user_version", MESSAGES.format + 1).unwrap();
        assert!(store.check().unwrap_err().to_string().contains("newer roxy"));
    }
}

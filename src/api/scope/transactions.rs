//! Database transactions that a call has left open. Later calls would write into them, and lose it all.

use std::cell::RefCell;

use crate::zend::{
    Exception, Loaded, Owned, Thrown, call_method, live_objects, suspect_all_queries, with_warnings_thrown,
};

const PDO_AUTOCOMMIT: i64 = 0;
const PDO_DRIVER_NAME: i64 = 16;
const MYSQL_IN_TRANSACTION: i64 = 1568;
const MYSQL_OUT_OF_SYNC: i64 = 2014;

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    Pdo,
    Mysqli,
    Sqlite3,
}

const DRIVERS: [(Driver, &str); 3] = [(Driver::Pdo, "PDO"), (Driver::Mysqli, "mysqli"), (Driver::Sqlite3, "SQLite3")];

struct Connection {
    driver: Driver,
    class: Loaded,
    object: Owned,
}

#[derive(Clone, Copy, PartialEq)]
struct State {
    is_open: bool,
    autocommits: bool,
}

impl State {
    const IDLE: State = State { is_open: false, autocommits: true };
}

fn attempt(work: impl FnOnce() -> Result<Owned, Thrown>) -> Result<Owned, Exception> {
    with_warnings_thrown(work).map_err(Thrown::catch)
}

impl Connection {
    fn all() -> impl Iterator<Item = Connection> {
        let classes = DRIVERS.map(|(_, name)| Loaded::find(name));
        let connect = move |(place, object): (usize, _)| {
            Some(Connection { driver: DRIVERS[place].0, class: classes[place]?, object })
        };
        live_objects(&classes).into_iter().filter_map(connect)
    }

    fn call(&self, method: &str, arguments: &[Owned]) -> Result<Owned, Exception> {
        attempt(|| self.class.call_on(&self.object, method, arguments))
    }

    /// Says whether it went well, however the connection reports errors.
    fn run(&self, sql: &str) -> bool {
        let method = if self.driver == Driver::Mysqli { "query" } else { "exec" };
        self.call(method, &[Owned::string(sql)]).is_ok_and(|result| !result.is_same(&Owned::from(false)))
    }

    /// None if it cannot be asked. One that is closed is idle.
    fn state(&self) -> Option<State> {
        match self.driver {
            Driver::Pdo => {
                let Ok(driver) = self.call("getattribute", &[PDO_DRIVER_NAME.into()]) else { return Some(State::IDLE) };
                let is_off = |value: Owned| value.as_int() == Some(0) || value.is_same(&Owned::from(false));
                Some(State {
                    is_open: self.call("intransaction", &[]).ok()?.is_true()
                        || (driver.bytes() == b"sqlite" && self.is_sqlite_open()),
                    autocommits: driver.bytes() != b"mysql"
                        || !self.call("getattribute", &[PDO_AUTOCOMMIT.into()]).is_ok_and(is_off),
                })
            }
            Driver::Sqlite3 => Some(State { is_open: self.is_sqlite_open(), ..State::IDLE }),
            Driver::Mysqli => self.mysql_state(),
        }
    }

    /// Only SQLite knows of a transaction that was begun in SQL. Within one, it refuses to set this, even to what it is.
    fn is_sqlite_open(&self) -> bool {
        let sql = [Owned::string("PRAGMA synchronous")];
        let level = match self.driver {
            Driver::Pdo => self.call("query", &sql).ok().and_then(|rows| {
                let rows = rows.as_object()?;
                attempt(|| call_method(rows, "fetchcolumn", &[])).ok()
            }),
            _ => self.call("querysingle", &sql).ok(),
        };
        let level = level.and_then(|level| level.as_int().or_else(|| level.text()?.parse().ok()));
        level.is_some_and(|level| !self.run(&format!("PRAGMA synchronous = {level}")))
    }

    fn mysql_state(&self) -> Option<State> {
        let error = || {
            attempt(|| crate::zend::call_function("mysqli_errno", std::slice::from_ref(&self.object))).ok()?.as_int()
        };
        let rows = self.call("query", &[Owned::string("SELECT @@autocommit")]).ok();
        let Some(rows) = rows.as_ref().and_then(|rows| rows.as_object()) else {
            return (error() != Some(MYSQL_OUT_OF_SYNC)).then_some(State::IDLE);
        };
        let autocommit = attempt(|| call_method(rows, "fetch_column", &[])).ok()?;
        // MySQL has no variable for it. This is refused within a transaction, and else undone by the rollback.
        let is_idle = self.run("SET TRANSACTION READ ONLY") && self.run("ROLLBACK");
        Some(State {
            is_open: !is_idle && error() == Some(MYSQL_IN_TRANSACTION),
            autocommits: autocommit.bytes() != b"0" && autocommit.as_int() != Some(0),
        })
    }

    fn roll_back(&self) {
        if self.driver == Driver::Pdo && self.call("intransaction", &[]).is_ok_and(|answer| answer.is_true()) {
            drop(self.call("rollback", &[]));
        } else {
            self.run("ROLLBACK");
        }
    }

    /// Laravel and Doctrine count nested transactions themselves, so they must be the ones to end them.
    fn roll_back_through_wrappers(&self) {
        let classes = ["Illuminate\\Database\\Connection", "Doctrine\\DBAL\\Connection"].map(Loaded::find);
        for (place, wrapper) in live_objects(&classes) {
            let call = |method: &str, arguments: &[Owned]| {
                attempt(|| call_method(wrapper.as_object().expect("it is live"), method, arguments)).ok()
            };
            let wraps = |getter: &str| call(getter, &[]).is_some_and(|inner| inner.is_same(&self.object));
            let depth = || call("gettransactionnestinglevel", &[]).and_then(|depth| depth.as_int()).unwrap_or(0);
            if place == 0 && wraps("getrawpdo") {
                call("rollback", &[0.into()]);
            } else if place == 1 && depth() > 0 && wraps("getnativeconnection") {
                (0..depth()).for_each(|_| drop(call("rollback", &[])));
            }
        }
    }
}

/// The connections that were not idle before the call, which is the script's own business.
pub struct Transactions(RefCell<Vec<(Owned, State)>>);

impl Transactions {
    pub fn take() -> Self {
        let transactions = Self(RefCell::default());
        transactions.accept();
        transactions
    }

    /// Takes the way things are now for the way they should be.
    #[cold]
    pub fn accept(&self) {
        let states = Connection::all().filter_map(|connection| Some((connection.state()?, connection.object)));
        let busy: Vec<_> =
            states.filter(|(state, _)| *state != State::IDLE).map(|(state, object)| (object, state)).collect();
        if busy.iter().any(|(_, state)| !state.autocommits) {
            suspect_all_queries();
        }
        drop(self.0.replace(busy));
    }

    /// Rolls back what has been begun since. Gives what was not as it should be.
    #[cold]
    pub fn roll_back(&self) -> Vec<String> {
        let mut problems = Vec::new();
        for connection in Connection::all() {
            let before = self
                .0
                .borrow()
                .iter()
                .find(|(object, _)| object.is_same(&connection.object))
                .map_or(State::IDLE, |(_, state)| *state);
            let (class, state) = (connection.object.type_name(), connection.state());
            if state.is_some_and(|state| state.is_open && !(before.is_open && before.autocommits)) {
                connection.roll_back_through_wrappers();
                connection.roll_back();
                // Without autocommit, even a read leaves one.
                problems.extend(
                    before.autocommits.then(|| format!("left a transaction open on {class}, so it was rolled back")),
                );
            }
            match state {
                None => problems.push(format!("left a result unread on {class}")),
                Some(state) if before.autocommits && !state.autocommits => {
                    problems.push(format!("left autocommit off on {class}"))
                }
                Some(_) => {}
            }
        }
        problems
    }
}

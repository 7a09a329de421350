//! Ends a call as PHP would end a request, in a process that goes on to the next.

mod session;
mod settings;
mod transactions;

use std::cell::Cell;

use super::host::PhpHost;
use crate::json::DEEPEST;
use crate::protocol::{Level, Request, excerpt};
use crate::zend::{self, Ini, Owned, Snapshot, Thrown, Touch, call_function, with_warnings_thrown};
use session::Session;
use settings::Settings;
use transactions::Transactions;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    /// The process does nothing but serve calls, for any caller.
    Worker,
    /// Likewise, for one caller, whose calls may build on each other.
    OneCaller,
    /// The process is the application's, and runs one call.
    Guest,
}

/// How the script has left things.
pub struct Scope {
    tenure: Tenure,
    /// Whether [`Touch`] hears of every change.
    is_watching: bool,
    ini: Ini,
    transactions: Transactions,
    rest: Option<(Snapshot, Settings, Session)>,
    is_in_doubt: Cell<bool>,
}

/// The result of a PHP function, unless that is missing or fails.
fn try_call(function: &str, arguments: &[Owned]) -> Option<Owned> {
    let call = || with_warnings_thrown(|| call_function(function, arguments)).map_err(Thrown::catch).ok();
    zend::has_function(function).then(call)?
}

impl Scope {
    pub fn new(tenure: Tenure) -> Self {
        let is_watching = tenure != Tenure::Guest && zend::watch_functions();
        let scope = Self {
            tenure,
            is_watching,
            ini: Ini::take(),
            transactions: Transactions::take(),
            rest: (tenure != Tenure::OneCaller).then(|| (Snapshot::take(), Settings::take(), Session::take())),
            is_in_doubt: Cell::new(false),
        };
        scope.touched();
        scope
    }

    /// False once a call has left something that could not be put back.
    pub fn is_clean(&self) -> bool {
        !self.is_in_doubt.get()
    }

    #[inline]
    pub fn run<T>(&self, host: &PhpHost<'_>, message: &[u8], call: impl FnOnce() -> T) -> T {
        zend::clear_stat_cache();
        self.ini.start_clock();
        let result = call();
        self.end_call(host, message);
        result
    }

    #[inline]
    fn touched(&self) -> Touch {
        match self.tenure {
            // What has been noted is for the call that this one runs within, if any.
            Tenure::Guest => Touch::ALL,
            _ if self.is_watching => Touch::take(),
            _ => Touch::take().and(Touch::ALL),
        }
    }

    /// In the order in which PHP ends a request: saving a session may well commit a transaction.
    #[inline]
    fn end_call(&self, host: &PhpHost<'_>, message: &[u8]) {
        let check = |is_restored: bool, what: &str| {
            if !is_restored {
                self.report(host, message, &format!("has changed {what} for good"));
            }
        };
        let mut touched = self.touched();
        if let Some((snapshot, _, session)) = &self.rest {
            check(snapshot.end_output(), "the output buffers");
            check(!touched.has(Touch::SESSION) || session.restore(), "the session");
            touched = touched.and(self.touched());
        }
        self.end_transactions(host, message, touched);
        if let Some((snapshot, settings, _)) = &self.rest {
            let has_other_ini = self.ini.has_changed();
            // A framework sets up sessions once, when it first needs one.
            let is_wanted = |name: &[u8]| host.server.bridge().is_none() || !name.starts_with(b"session.");
            check(!has_other_ini || self.ini.restore(is_wanted), "an ini value");
            // Some ini values overwrite these.
            check(!(has_other_ini || touched.has(Touch::SETTINGS)) || settings.restore(), "a setting of the process");
            if touched.has(Touch::RANDOM_SEED) && self.tenure == Tenure::Worker {
                try_call("mt_srand", &[]);
            }
            snapshot.restore();
            // A destructor may have thrown.
            host.log_leftover_exception();
        }
        self.ini.stop_clock();
        if self.tenure == Tenure::Guest {
            self.ini.start_clock();
        } else {
            // Putting things back has touched them.
            Touch::take();
        }
    }

    /// Between the messages of a batch, which are one request in all else.
    pub fn end_batched_message(&self, host: &PhpHost<'_>) {
        let touched = self.touched();
        self.end_transactions(host, b"", touched);
        if self.tenure == Tenure::Worker {
            touched.note();
        }
        zend::clear_stat_cache();
    }

    #[inline]
    fn end_transactions(&self, host: &PhpHost<'_>, message: &[u8], touched: Touch) {
        let cause = if self.tenure == Tenure::OneCaller { Touch::THROWN } else { Touch::TRANSACTIONS };
        if touched.has(cause) {
            // All are rolled back first, since the logger may write to one of these databases.
            self.transactions.roll_back().iter().for_each(|problem| self.report(host, message, problem));
        } else if touched.has(Touch::TRANSACTIONS) {
            self.transactions.accept();
        }
    }

    /// Even after a rollback the process is in doubt, since the application's objects may still count on the transaction.
    #[cold]
    fn report(&self, host: &PhpHost<'_>, message: &[u8], problem: &str) {
        self.is_in_doubt.set(true);
        let name =
            |call: &Request<'_>| Some(format!("The call of {:?}", excerpt(call.target.unwrap_or(call.method_name))));
        let call = Request::glance(message, DEEPEST, None, name).unwrap_or_else(|| "A call".into());
        let consequence = if self.tenure == Tenure::Worker { " Its worker is replaced." } else { "" };
        host.note(Level::Error, &format!("{call} {problem}.{consequence}"));
    }
}

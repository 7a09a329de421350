//! Ends a call as PHP would end a request, in a process that goes on to the next.

mod session;
mod settings;
mod transactions;

use std::cell::Cell;

use super::host::PhpHost;
use crate::protocol::Level;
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
    pub fn run<T>(&self, host: &PhpHost<'_>, call: impl FnOnce() -> T) -> T {
        zend::clear_stat_cache();
        self.ini.start_clock();
        let result = call();
        self.end_call(host);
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

    #[inline]
    fn end_call(&self, host: &PhpHost<'_>) {
        let touched = self.touched();
        self.end_transactions(host, touched);
        if let Some((snapshot, settings, session)) = &self.rest {
            let check = |is_restored: bool, what: &str| {
                if !is_restored && !self.is_in_doubt.replace(true) {
                    let consequence = if self.tenure == Tenure::Worker { ", so its worker is replaced" } else { "" };
                    host.note(Level::Warning, &format!("A call has changed {what} for good{consequence}."));
                }
            };
            check(snapshot.end_output(), "the output buffers");
            check(!touched.has(Touch::SESSION) || session.restore(), "the session");
            let has_other_ini = self.ini.has_changed();
            check(!has_other_ini || self.ini.restore(), "an ini value");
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
        self.end_transactions(host, touched);
        if self.tenure == Tenure::Worker {
            touched.note();
        }
        zend::clear_stat_cache();
    }

    #[inline]
    fn end_transactions(&self, host: &PhpHost<'_>, touched: Touch) {
        match self.tenure {
            Tenure::OneCaller if touched.has(Touch::THROWN) => _ = self.transactions.roll_back(host),
            Tenure::OneCaller if touched.has(Touch::TRANSACTIONS) => self.transactions.accept(),
            // The application's own objects may still believe in the transaction.
            Tenure::Worker | Tenure::Guest
                if touched.has(Touch::TRANSACTIONS) && !self.transactions.roll_back(host) =>
            {
                self.is_in_doubt.set(true)
            }
            _ => {}
        }
    }
}

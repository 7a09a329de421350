//! Lets a PHP object refer to a running [`Call`], which lives on the Rust stack.
//!
//! The object holds a ticket, not a pointer, so one that outlives the call finds nothing.

use std::cell::RefCell;

use super::{active_fiber, ffi};
use crate::dispatch::Call;

struct Loan {
    ticket: i64,
    call: *const Call<'static>,
    /// The fiber whose stack the call is on.
    fiber: *mut ffi::zend_fiber,
}

super::php_local! {
    static LOANS: RefCell<(i64, Vec<Loan>)> = RefCell::new((0, Vec::new()));
}

/// Runs `work` with a ticket for `call`.
#[inline]
pub fn lend<T>(call: &Call<'_>, work: impl FnOnce(i64) -> T) -> T {
    struct Recall<'a>(&'a RefCell<(i64, Vec<Loan>)>, i64);
    impl Drop for Recall<'_> {
        fn drop(&mut self) {
            let loans = &mut self.0.borrow_mut().1;
            if let Some(place) = loans.iter().rposition(|loan| loan.ticket == self.1) {
                loans.swap_remove(place);
            }
        }
    }
    LOANS.with(|loans| {
        let recall = {
            let (last_ticket, open) = &mut *loans.borrow_mut();
            *last_ticket += 1;
            open.push(Loan { ticket: *last_ticket, call: std::ptr::from_ref(call).cast(), fiber: active_fiber() });
            Recall(loans, *last_ticket)
        };
        // Guarded, so that no bailout can skip the recall.
        super::guard(|| work(recall.1))
    })
}

/// Runs `work` on the call that `ticket` stands for, if that is still running.
pub fn borrow<T>(ticket: i64, work: impl FnOnce(&Call<'_>) -> T) -> Option<T> {
    unsafe extern "C" {
        fn zend_fiber_switch_block();
        fn zend_fiber_switch_unblock();
    }
    struct Unblock;
    impl Drop for Unblock {
        fn drop(&mut self) {
            // SAFETY: pairs with the block below.
            unsafe { zend_fiber_switch_unblock() }
        }
    }
    let (call, fiber) = LOANS.with(|loans| {
        loans.borrow().1.iter().rfind(|loan| loan.ticket == ticket).map(|loan| (loan.call, loan.fiber))
    })?;
    // SAFETY: an open loan's call is alive. From its own fiber, it is below us on the stack. From another,
    // it could end only if its fiber ran again, which the block prevents.
    unsafe {
        let _unblock = (fiber != active_fiber()).then(|| {
            zend_fiber_switch_block();
            Unblock
        });
        Some(work(&*call))
    }
}

pub(super) fn forget_all() {
    LOANS.with(|loans| loans.borrow_mut().1.clear());
}

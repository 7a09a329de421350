//! Lets a PHP object refer to a value that lives on the Rust stack, such as a running call.
//!
//! The object holds a ticket, not a pointer, so one that outlives the value finds nothing.

use std::any::TypeId;
use std::cell::RefCell;

use super::{active_fiber, ffi};

/// Names a type that has a lifetime.
pub trait Lendable: 'static {
    type Value<'a>;
}

struct Loan {
    ticket: i64,
    kind: TypeId,
    value: *const (),
    /// The fiber whose stack the value is on.
    fiber: *mut ffi::zend_fiber,
}

super::php_local! {
    static LOANS: RefCell<(i64, Vec<Loan>)> = RefCell::new((0, Vec::new()));
}

/// Runs `work` with a ticket for `value`.
#[inline]
pub fn lend<L: Lendable, T>(value: &L::Value<'_>, work: impl FnOnce(i64) -> T) -> T {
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
            let (kind, value) = (TypeId::of::<L>(), std::ptr::from_ref(value).cast());
            open.push(Loan { ticket: *last_ticket, kind, value, fiber: active_fiber() });
            Recall(loans, *last_ticket)
        };
        // Guarded, so that no bailout can skip the recall.
        super::guard(|| work(recall.1))
    })
}

/// Whether `ticket` stands for a value of this fiber's, which can be borrowed without blocking fibers.
pub fn is_lent_here(ticket: i64) -> bool {
    LOANS.with(|loans| loans.borrow().1.iter().any(|loan| loan.ticket == ticket && loan.fiber == active_fiber()))
}

/// Runs `work` on the value that `ticket` stands for, if that is still lent.
pub fn borrow<L: Lendable, T>(ticket: i64, work: impl FnOnce(&L::Value<'_>) -> T) -> Option<T> {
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
    let is_wanted = |loan: &&Loan| loan.ticket == ticket && loan.kind == TypeId::of::<L>();
    let (value, fiber) =
        LOANS.with(|loans| loans.borrow().1.iter().rfind(is_wanted).map(|loan| (loan.value, loan.fiber)))?;
    // SAFETY: an open loan's value is alive, and of its kind. From its own fiber, it is below us on the stack. From another,
    // it could end only if its fiber ran again, which the block prevents.
    unsafe {
        let _unblock = (fiber != active_fiber()).then(|| {
            zend_fiber_switch_block();
            Unblock
        });
        Some(work(&*value.cast()))
    }
}

pub(super) fn forget_all() {
    LOANS.with(|loans| loans.borrow_mut().1.clear());
}

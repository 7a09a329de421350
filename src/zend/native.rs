//! Keeps Rust state in a PHP value, as a resource.
//!
//! The state must hold no PHP value: the cycle collector cannot see into it.

use std::any::Any;
use std::rc::Rc;
use std::sync::atomic::{AtomicI32, Ordering};

use super::{Owned, Zv, ffi};

static RESOURCE_TYPE: AtomicI32 = AtomicI32::new(0);

pub(super) fn register(module_number: i32) {
    unsafe extern "C" fn release(resource: *mut ffi::zend_resource) {
        // SAFETY: the engine calls this once for each resource that `Owned::native` made.
        drop(unsafe { Box::from_raw((*resource).ptr.cast::<Rc<dyn Any>>()) });
    }
    // SAFETY: called at module start, with a name that lives forever.
    let id =
        unsafe { ffi::zend_register_list_destructors_ex(Some(release), None, c"roxy state".as_ptr(), module_number) };
    RESOURCE_TYPE.store(id, Ordering::Relaxed);
}

impl Owned {
    pub fn native(state: impl Any) -> Self {
        let state: Box<Rc<dyn Any>> = Box::new(Rc::new(state));
        // SAFETY: a new resource comes with one count, and owns the box from here on.
        unsafe {
            Self::from_raw(
                ffi::IS_RESOURCE_EX,
                ffi::zend_register_resource(Box::into_raw(state).cast(), RESOURCE_TYPE.load(Ordering::Relaxed)),
            )
        }
    }
}

impl Zv {
    /// Changes the state, unless anything else holds it. `change` must run no PHP code.
    pub fn change_native<T: Any>(&self, change: impl FnOnce(&mut T)) -> Option<()> {
        self.as_native::<T>()?;
        // SAFETY: that has shown this to be a resource that holds our box. Nothing else reaches the box
        // while `change` runs, and `get_mut` refuses a state that is in use.
        unsafe {
            let resource = Some(&*self.pointer::<ffi::zend_resource>()).filter(|resource| resource.gc.refcount == 1)?;
            Rc::get_mut(&mut *resource.ptr.cast::<Rc<dyn Any>>())?.downcast_mut().map(change)
        }
    }

    #[inline]
    pub fn as_native<T: Any>(&self) -> Option<Rc<T>> {
        // SAFETY: the type is checked first, and a resource of our type holds our box until it is closed.
        unsafe {
            let resource = (self.kind() == ffi::IS_RESOURCE).then(|| &*self.pointer::<ffi::zend_resource>())?;
            let state = (resource.type_ == RESOURCE_TYPE.load(Ordering::Relaxed))
                .then(|| &*resource.ptr.cast::<Rc<dyn Any>>())?;
            state.clone().downcast().ok()
        }
    }
}

//! The object handlers of native classes. They are the standard ones, but for one thing.
//!
//! `ArrayObject` writes straight into the properties of an object that it wraps, readonly or not, while we may have
//! lent their values. It refuses an object whose `get_properties` is not the standard function.

use std::ffi::c_int;
use std::sync::LazyLock;

use super::ffi;

struct Handlers(ffi::zend_object_handlers);

// SAFETY: it holds only numbers and functions, and never changes.
unsafe impl Sync for Handlers {}
// SAFETY: likewise.
unsafe impl Send for Handlers {}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    // SAFETY: the standard handlers are a constant.
    let standard = unsafe { std::ptr::read(&raw const ffi::std_object_handlers) };
    Handlers(ffi::zend_object_handlers {
        get_properties: Some(properties),
        get_gc: Some(references),
        clone_obj: Some(clone),
        ..standard
    })
});

/// Gives a class that has no parent these handlers. Its subclasses inherit them.
///
/// # Safety
/// Only at module start, before it has subclasses.
pub(super) unsafe fn install(class: *mut ffi::zend_class_entry) {
    // SAFETY: it is a class, so this side of the union is in use.
    unsafe { (*class).__bindgen_anon_2.create_object = Some(create) };
}

#[inline(always)]
unsafe fn allocate(class: *mut ffi::zend_class_entry) -> *mut ffi::zend_object {
    // SAFETY: the engine gives an object whose slots are still to be filled.
    unsafe {
        let object = ffi::zend_objects_new(class);
        (*object).handlers = &HANDLERS.0;
        object
    }
}

unsafe extern "C" fn create(class: *mut ffi::zend_class_entry) -> *mut ffi::zend_object {
    // SAFETY: as the engine makes any object.
    unsafe {
        let object = allocate(class);
        ffi::object_properties_init(object, class);
        object
    }
}

unsafe extern "C" fn clone(original: *mut ffi::zend_object) -> *mut ffi::zend_object {
    // SAFETY: as the engine clones any object: cloning the members expects undefined slots, and calls `__clone()`.
    unsafe {
        let (class, copy) = ((*original).ce, allocate((*original).ce));
        (&raw mut (*copy).properties_table)
            .cast::<ffi::zval>()
            .write_bytes(0, (*class).default_properties_count as usize);
        ffi::zend_objects_clone_members(copy, original);
        copy
    }
}

unsafe extern "C" fn properties(object: *mut ffi::zend_object) -> *mut ffi::zend_array {
    // SAFETY: the engine's own argument is passed on.
    unsafe { ffi::zend_std_get_properties(object) }
}

/// The standard function would build a table of properties, since `get_properties` is not the standard one.
unsafe extern "C" fn references(
    object: *mut ffi::zend_object,
    slots: *mut *mut ffi::zval,
    count: *mut c_int,
) -> *mut ffi::zend_array {
    // SAFETY: only the handlers are changed, and only while the engine reads the object.
    unsafe {
        let own = std::ptr::replace(&raw mut (*object).handlers, &raw const ffi::std_object_handlers);
        let table = ffi::zend_std_get_gc(object, slots, count);
        (*object).handlers = own;
        table
    }
}

//! The object handlers of native classes. They are the standard ones, but for one thing.
//!
//! `ArrayObject` writes straight into the properties of an object that it wraps, readonly or not, while we may have
//! lent their values. It refuses an object whose `get_properties` is not the standard function. The few functions that
//! do the same get no properties from ours.

use std::ffi::c_int;
use std::sync::LazyLock;

use super::class::built_in;
use super::value::bytes_of;
use super::{Obj, Owned, Zv, executor, ffi};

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

/// As `object_init_ex`, which for a class of ours has nothing to check.
///
/// # Safety
/// The class must be registered and concrete.
#[inline(always)]
pub(super) unsafe fn instantiate(class: *mut ffi::zend_class_entry) -> Owned {
    // SAFETY: each way leaves an object with one count. A native class's defaults need no count of their own.
    unsafe {
        if !(*class)
            .__bindgen_anon_2
            .create_object
            .is_some_and(|own| std::ptr::fn_addr_eq(own, create as unsafe extern "C" fn(_) -> _))
        {
            return Owned::filled_by(|object| _ = ffi::object_init_ex(object, class));
        }
        let (object, count) = (allocate(class), (*class).default_properties_count as usize);
        let slots = (&raw mut (*object).properties_table).cast::<ffi::zval>();
        (0..count).for_each(|slot| slots.add(slot).write((*class).default_properties_table.add(slot).read()));
        Owned::from_raw(ffi::IS_OBJECT_EX, object)
    }
}

/// Whether freeing this object can run no PHP code: it is of a native class, and holds only strings and plain values.
#[inline]
pub(super) fn is_inert(object: Obj<'_>) -> bool {
    // SAFETY: the object is alive.
    let (handlers, properties, flags) =
        unsafe { ((*object.as_ptr()).handlers, (*object.as_ptr()).properties, (*object.as_ptr()).gc.u.type_info) };
    std::ptr::eq(handlers, &HANDLERS.0)
        && object.entry().destructor.is_null()
        && properties.is_null()
        // A WeakMap may hold something for it.
        && flags & ffi::IS_OBJ_WEAKLY_REFERENCED == 0
        && !object.is_shared()
        && object.slots().iter().all(Zv::is_flat)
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
    const WRITERS: [&[u8]; 3] = [b"array_walk", b"array_walk_recursive", b"mb_convert_variables"];
    // SAFETY: a running frame's function is live. The engine's own argument is passed on, and it changes no empty table.
    unsafe {
        let running = (*executor()).current_execute_data.as_ref().and_then(|frame| frame.func.as_ref());
        let name = running
            .filter(|function| function.common.scope.is_null())
            .and_then(|function| function.common.function_name.as_ref());
        if !name.is_some_and(|name| WRITERS.contains(&bytes_of(name))) {
            return ffi::zend_std_get_properties(object);
        }
        if (*executor()).exception.is_null() {
            ffi::zend_throw_exception(
                built_in("Error"),
                c"Cannot modify the readonly properties of one of roxy's objects".as_ptr(),
                0,
            );
        }
        (&raw const ffi::zend_empty_array).cast_mut()
    }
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

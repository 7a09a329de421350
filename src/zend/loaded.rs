//! Classes that PHP code has declared: finding them, and making their objects.

use std::marker::PhantomData;
use std::ptr::null_mut;

use super::call::{call, callee};
use super::object::find_function;
use super::value::bytes_of;
use super::{Obj, Owned, Thrown, call_closure, ffi, guard, throw};

/// A linked class. It lives until the request ends, so it must not be kept in a static or a thread-local.
#[derive(Clone, Copy)]
pub struct Loaded(*mut ffi::zend_class_entry, PhantomData<*const ()>);

impl Loaded {
    pub fn of(object: Obj<'_>) -> Loaded {
        Loaded(std::ptr::from_ref(object.entry()).cast_mut(), PhantomData)
    }

    fn look_up(name: &str, flags: u32) -> Option<Loaded> {
        let name = Owned::string(name);
        // SAFETY: the name is a live string. The engine gives null or a linked class.
        let entry = unsafe { ffi::zend_lookup_class_ex(name.pointer(), null_mut(), flags) };
        (!entry.is_null()).then_some(Loaded(entry, PhantomData))
    }

    /// The class, if something has loaded it already.
    pub fn find(name: &str) -> Option<Loaded> {
        Self::look_up(name, ffi::ZEND_FETCH_CLASS_NO_AUTOLOAD)
    }

    pub fn autoload(name: &str) -> Result<Option<Loaded>, Thrown> {
        let class = guard(|| Self::look_up(name, 0));
        Thrown::check().map(|()| class)
    }

    pub fn require(name: &str) -> Result<Loaded, Thrown> {
        Self::autoload(name)?.ok_or_else(|| throw("Error", format!("Class \"{name}\" not found")))
    }

    #[inline(always)]
    fn entry(&self) -> &ffi::zend_class_entry {
        // SAFETY: the request that loaded it is still running.
        unsafe { &*self.0 }
    }

    pub(super) fn as_ptr(self) -> *mut ffi::zend_class_entry {
        self.0
    }

    pub fn name(&self) -> &[u8] {
        // SAFETY: a class has a name for as long as it lives.
        unsafe { bytes_of(self.entry().name) }
    }

    /// None for a class of PHP's own or of an extension.
    pub fn file(&self) -> Option<&[u8]> {
        // SAFETY: the type says which side of the union is in use, and the name lives with the class.
        (self.entry().type_ as u32 == ffi::ZEND_USER_CLASS)
            .then(|| unsafe { bytes_of(self.entry().info.user.filename) })
    }

    pub fn has_instance(self, object: Obj<'_>) -> bool {
        // SAFETY: both classes are linked.
        std::ptr::eq(object.entry(), self.0) || unsafe { ffi::instanceof_function_slow(object.entry(), self.0) }
    }

    /// As `new`. Bails out if memory runs out.
    #[inline]
    pub fn instantiate(self, arguments: &[Owned]) -> Result<Owned, Thrown> {
        let constructor = self.entry().constructor;
        // SAFETY: a constructor lives with its class.
        if unsafe { constructor.as_ref().is_some_and(|function| function.common.fn_flags & ffi::ZEND_ACC_PUBLIC == 0) }
        {
            return Err(throw(
                "Error",
                format!("The constructor of {} is not public", String::from_utf8_lossy(self.name())),
            ));
        }
        // SAFETY: this leaves an object with one count, or else null and an exception.
        let value = unsafe { Owned::filled_by(|object| _ = ffi::object_init_ex(object, self.0)) };
        Thrown::check()?;
        if let Some(object) = value.as_object().filter(|_| !constructor.is_null()) {
            call(constructor, object.as_ptr(), self.0, arguments).inspect_err(|_| {
                // SAFETY: we hold the object. As after a failed `new`, its destructor must never run.
                unsafe { (*object.as_ptr()).gc.u.type_info |= ffi::IS_OBJ_DESTRUCTOR_CALLED }
            })?;
        }
        Ok(value)
    }

    /// Calls the method as this class has it, whatever the class of `object` has made of it.
    pub fn call_on(self, object: &Owned, lowercase_name: &str, arguments: &[Owned]) -> Result<Owned, Thrown> {
        let found = find_function(&self.entry().function_table, lowercase_name)
            .zip(object.as_object().filter(|&object| self.has_instance(object)));
        let (method, object) =
            found.ok_or_else(|| throw("Error", format!("Cannot call {lowercase_name}() on {}", object.type_name())))?;
        call(method, object.as_ptr(), Loaded::of(object).0, arguments)
    }

    pub fn call_static(self, lowercase_name: &str, arguments: &[Owned]) -> Result<Owned, Thrown> {
        const KIND: u32 = ffi::ZEND_ACC_STATIC | ffi::ZEND_ACC_ABSTRACT;
        let method = find_function(&self.entry().function_table, lowercase_name);
        // SAFETY: a method lives with its class.
        let method = method.filter(|&method| unsafe { (*method).common.fn_flags } & KIND == ffi::ZEND_ACC_STATIC);
        let missing =
            || throw("Error", format!("{} has no static {lowercase_name}()", String::from_utf8_lossy(self.name())));
        call(method.ok_or_else(missing)?, null_mut(), self.0, arguments)
    }
}

impl Obj<'_> {
    /// As `$object->method(...)`, but runs no PHP code. The method must not be static.
    pub fn closure_of(self, lowercase_name: &str) -> Option<Owned> {
        unsafe extern "C" {
            fn zend_create_fake_closure(
                closure: *mut ffi::zval,
                function: *mut ffi::zend_function,
                scope: *mut ffi::zend_class_entry,
                called_scope: *mut ffi::zend_class_entry,
                this: *mut ffi::zval,
            );
        }
        let (method, class, this) = (self.method(lowercase_name)?, Loaded::of(self).0, self.to_owned());
        // SAFETY: the method is the object's own. The engine leaves a closure with one count.
        Some(unsafe {
            Owned::filled_by(|closure| zend_create_fake_closure(closure, method, class, class, this.as_ptr()))
        })
    }
}

impl Owned {
    /// In a list of arguments, one that is left to its default.
    #[inline(always)]
    pub fn skipped() -> Owned {
        // SAFETY: an undefined value has no count.
        unsafe { Owned::from_raw(ffi::IS_UNDEF, null_mut::<()>()) }
    }
}

/// Every object that is of one of `classes`, with the place of that class among them.
pub fn live_objects(classes: &[Option<Loaded>]) -> Vec<(usize, Owned)> {
    // SAFETY: the store's first `top` places, but for the first, hold objects, or odd numbers where they are free.
    let objects = unsafe {
        let store = &(*super::executor()).objects_store;
        let places = (1..store.top as usize).map(|handle| *store.object_buckets.add(handle));
        let is_ending = |object: *mut ffi::zend_object| {
            (*object).gc.refcount == 0 || (*object).gc.u.type_info & ffi::IS_OBJ_FREE_CALLED != 0
        };
        places.filter(move |&object| object as usize & 1 == 0 && !is_ending(object)).map(|object| Obj::from_raw(object))
    };
    let place_of = |object| classes.iter().position(|class| class.is_some_and(|class| class.has_instance(object)));
    objects.filter_map(|object| Some((place_of(object)?, object.to_owned()))).collect()
}

/// Where a closure's code is written.
pub struct Site {
    pub file: Vec<u8>,
    pub line: usize,
    /// The class that `self` means in it.
    pub scope: Option<Loaded>,
}

/// None unless the closure is written in PHP.
pub fn site_of(closure: &Owned) -> Option<Site> {
    // SAFETY: the function lives as long as the closure, and its type says which side of the union is in use.
    unsafe {
        let function = &*callee(closure)?.0;
        (u32::from(function.type_) == ffi::ZEND_USER_FUNCTION).then(|| Site {
            file: bytes_of(function.op_array.filename).to_vec(),
            line: function.op_array.line_start as usize,
            scope: (!function.common.scope.is_null()).then_some(Loaded(function.common.scope, PhantomData)),
        })
    }
}

/// The object that `$this` means in a closure.
#[inline]
pub fn bound_object(closure: &super::Zv) -> Option<Obj<'_>> {
    // SAFETY: a closure holds its object.
    callee(closure).map(|(_, this, _)| this).filter(|this| !this.is_null()).map(|this| unsafe { Obj::from_raw(this) })
}

/// As `require_once`, in a scope of the file's own.
pub fn require_once(path: &[u8]) -> Result<(), Thrown> {
    const CODE: &str = "static function () { require_once func_get_arg(0); }";
    // SAFETY: the engine copies the code, and leaves a counted result or none.
    let require = guard(|| unsafe {
        Owned::filled_by(|result| {
            _ = ffi::zend_eval_stringl(CODE.as_ptr().cast(), CODE.len(), result, c"roxy".as_ptr())
        })
    });
    Thrown::check()?;
    call_closure(&require, &[Owned::string(path)]).map(drop)
}

/// Whether a closure has attributes, or the class that it is a method of. For any other object: whether its class, a
/// parent or its `method` has.
#[inline(always)]
pub fn has_attributes(handler: &super::Zv, method: &str) -> bool {
    unsafe extern "C" {
        fn zend_get_closure_method_def(closure: *mut ffi::zend_object) -> *const ffi::zend_function;
    }
    // SAFETY: a closure holds its function and its class, and an object's class is linked.
    handler.as_object().is_some_and(|object| unsafe {
        let in_lineage = |class: Option<&ffi::zend_class_entry>| {
            std::iter::successors(class, |class| class.__bindgen_anon_1.parent.as_ref())
                .any(|class| !class.attributes.is_null())
        };
        if super::is_closure(handler) {
            let function = &(*zend_get_closure_method_def(object.as_ptr())).common;
            let is_method = function.fn_flags & ffi::ZEND_ACC_FAKE_CLOSURE != 0;
            return !function.attributes.is_null()
                || (is_method && in_lineage(callee(handler).and_then(|(.., class)| class.as_ref())));
        }
        in_lineage(Some(object.entry()))
            || object.method(method).is_some_and(|function| !(*function).common.attributes.is_null())
    })
}

/// The class on which a closure such as `$object->method(...)` calls its method.
pub fn called_class(closure: &super::Zv) -> Option<Loaded> {
    let (function, _, class) = callee(closure)?;
    // SAFETY: the function lives as long as the closure.
    (unsafe { (*function).common.fn_flags } & ffi::ZEND_ACC_FAKE_CLOSURE != 0 && !class.is_null())
        .then_some(Loaded(class, PhantomData))
}

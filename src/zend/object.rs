//! PHP objects and the property slots in which native classes keep their state.

use std::marker::PhantomData;

use super::value::bytes_of;
use super::{Class, Owned, Zv, ffi};

#[derive(Clone, Copy)]
pub struct Obj<'a>(*mut ffi::zend_object, PhantomData<&'a Zv>);

impl<'a> Obj<'a> {
    /// # Safety
    /// `object` must stay alive for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw(object: *mut ffi::zend_object) -> Self {
        Self(object, PhantomData)
    }

    #[inline(always)]
    pub(super) fn as_ptr(self) -> *mut ffi::zend_object {
        self.0
    }

    #[inline(always)]
    pub(super) fn entry(self) -> &'a ffi::zend_class_entry {
        // SAFETY: a class outlives its objects.
        unsafe { &*(*self.0).ce }
    }

    /// As `spl_object_id()`: reused once the object is gone.
    #[inline(always)]
    pub fn id(self) -> u32 {
        // SAFETY: alive for `'a`.
        unsafe { (*self.0).handle }
    }

    /// Whether anything but the caller's own value holds the object.
    #[inline(always)]
    pub fn is_shared(self) -> bool {
        // SAFETY: alive for `'a`.
        unsafe { (*self.0).gc.refcount > 1 }
    }

    #[inline(always)]
    pub fn to_owned(self) -> Owned {
        Zv::new(ffi::IS_OBJECT_EX, self.0 as u64).to_owned()
    }

    pub fn class_name(self) -> String {
        // SAFETY: a class has a name for as long as it lives.
        let name = unsafe { bytes_of(self.entry().name) };
        // An anonymous class's name goes on after a NUL.
        String::from_utf8_lossy(name.split(|&byte| byte == 0).next().unwrap_or(name)).into_owned()
    }

    #[inline(always)]
    pub fn is_exactly(self, class: &Class) -> bool {
        std::ptr::eq(self.entry(), class.entry())
    }

    #[inline(always)]
    pub fn is_a(self, class: &Class) -> bool {
        // SAFETY: both classes are linked.
        self.is_exactly(class) || unsafe { ffi::instanceof_function_slow(self.entry(), class.entry()) }
    }

    /// As `instanceof`, for a class or interface that need not be loaded. `name` is spelt as declared.
    #[inline]
    pub fn is_named(self, name: &str) -> bool {
        let class = self.entry();
        // SAFETY: a class that has objects is linked, so its parents and interfaces are resolved.
        unsafe {
            let mut ancestors = std::iter::successors(Some(class), |class| class.__bindgen_anon_1.parent.as_ref());
            let mut interfaces =
                (0..class.num_interfaces as usize).map(|index| &**super::class::interfaces(class).add(index));
            let is_wanted = |class: &ffi::zend_class_entry| bytes_of(class.name) == name.as_bytes();
            ancestors.any(is_wanted) || interfaces.any(is_wanted)
        }
    }

    #[inline(always)]
    fn slot_ptr(self, index: usize) -> *mut Zv {
        assert!(index < self.entry().default_properties_count as usize);
        // SAFETY: an object has a slot for each declared property.
        unsafe { (&raw mut (*self.0).properties_table).cast::<Zv>().add(index) }
    }

    /// A declared property. Reflection and `unserialize()` can put anything of its type there, or nothing.
    /// Unless it is readonly, copy it before PHP code runs.
    #[inline(always)]
    pub fn slot(self, index: usize) -> &'a Zv {
        // SAFETY: the slot lives as long as the object.
        unsafe { &*self.slot_ptr(index) }
    }

    /// All the declared properties. See [`Obj::slot`].
    #[inline(always)]
    pub fn slots(self) -> &'a [Zv] {
        // SAFETY: an object has a slot for each declared property.
        unsafe {
            std::slice::from_raw_parts(
                (&raw const (*self.0).properties_table).cast(),
                self.entry().default_properties_count as usize,
            )
        }
    }

    /// Sets a property unless it is initialized, so what is readonly stays so. `value` must be of its type.
    #[inline(always)]
    pub fn init(self, index: usize, value: Owned) {
        if !self.slot(index).is_set() {
            // SAFETY: nothing is overwritten. The write also clears the slot's "uninitialized" flag.
            unsafe { value.into_raw().store(self.slot_ptr(index), 0) };
        }
    }

    /// Changes a property that is not readonly. `change` must run no PHP code and keep to its type.
    #[inline(always)]
    pub fn update<T>(self, index: usize, change: impl FnOnce(&mut Owned) -> T) -> T {
        // SAFETY: `change` runs no PHP code, so nothing else reaches the slot meanwhile.
        change(unsafe { self.variable(index) })
    }

    /// [`Owned::add`] on a property that is not readonly.
    #[inline(always)]
    pub fn add(self, index: usize, name: &Zv, value: Owned) -> bool {
        // SAFETY: as for `update`.
        unsafe { self.variable(index) }.add(name, value)
    }

    /// [`Owned::append`] on a property that is not readonly.
    #[inline(always)]
    pub fn append(self, index: usize, first: Owned, rest: &[Zv]) -> usize {
        // SAFETY: as for `update`.
        unsafe { self.variable(index) }.append(first, rest)
    }

    /// # Safety
    /// Nothing else may reach the slot while the result is in use.
    #[inline(always)]
    unsafe fn variable(self, index: usize) -> &'a mut Owned {
        let slot = self.slot(index);
        // Only `unserialize()` could put a reference there, and the engine tracks those per property.
        assert!(slot.is_set() && slot.kind() != ffi::IS_REFERENCE, "a property of ours has been tampered with");
        // SAFETY: a slot that holds a plain value is a valid `Owned`.
        unsafe { &mut *self.slot_ptr(index).cast() }
    }

    /// A property of any visibility, as the object's own methods would read it.
    pub(super) fn property(self, scope: *mut ffi::zend_class_entry, name: &str) -> Owned {
        let mut temporary = Owned::NULL;
        // SAFETY: the engine gives a value of the object's, or `temporary`, which then holds a count.
        super::guard(|| unsafe {
            let value = ffi::zend_read_property(
                scope,
                self.0,
                name.as_ptr().cast(),
                name.len(),
                true,
                (&raw mut temporary).cast(),
            );
            (*value.cast::<Zv>()).to_owned()
        })
    }

    /// The method called `lowercase_name`.
    #[inline]
    pub(super) fn method(self, lowercase_name: &str) -> Option<*mut ffi::zend_function> {
        find_function(&self.entry().function_table, lowercase_name)
    }

    /// Whether a PHP class has declared this method.
    #[inline]
    pub fn overrides(self, lowercase_name: &str) -> bool {
        // SAFETY: every kind of function starts with its type.
        self.method(lowercase_name)
            .is_some_and(|function| u32::from(unsafe { (*function).type_ }) == ffi::ZEND_USER_FUNCTION)
    }
}

#[inline]
pub(super) fn find_function(table: *const ffi::zend_array, lowercase_name: &str) -> Option<*mut ffi::zend_function> {
    // SAFETY: callers pass a function table, whose values are pointers to functions.
    unsafe {
        ffi::zend_hash_str_find(table, lowercase_name.as_ptr().cast(), lowercase_name.len())
            .cast::<Zv>()
            .as_ref()
            .map(Zv::pointer)
    }
}

//! PHP values: borrowed as [`Zv`], held as [`Owned`].

use std::ops::Deref;

use super::{Arr, Obj, ffi, halt};

const REFCOUNTED: u32 = ffi::IS_TYPE_REFCOUNTED << ffi::Z_TYPE_FLAGS_SHIFT;

/// Laid out as a `zval`, without a destructor. The last four bytes belong to whatever contains the value,
/// so they are padding here, which also lets a value travel in two registers.
#[repr(C)]
pub struct Zv {
    pub(super) bits: u64,
    pub(super) type_info: u32,
    /// Values stay on the thread that runs their request.
    _local: std::marker::PhantomData<*const ()>,
}

const _: () = assert!(size_of::<Zv>() == size_of::<ffi::zval>());

pub enum View<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a [u8]),
    Array(Arr<'a>),
    Object(Obj<'a>),
    /// Read it through [`Zv::to_owned`].
    Reference,
    /// A resource, or an uninitialized property.
    Other,
}

/// # Safety
/// `string` must stay alive for `'a`.
#[inline(always)]
pub(super) unsafe fn bytes_of<'a>(string: *const ffi::zend_string) -> &'a [u8] {
    // SAFETY: a live string holds `len` bytes at `val`.
    unsafe { std::slice::from_raw_parts((&raw const (*string).val).cast(), (*string).len) }
}

impl Zv {
    #[inline(always)]
    pub(super) const fn new(type_info: u32, bits: u64) -> Self {
        Self { bits, type_info, _local: std::marker::PhantomData }
    }

    #[inline(always)]
    pub(super) fn kind(&self) -> u32 {
        self.type_info & 0xff
    }

    #[inline(always)]
    pub(super) fn pointer<T>(&self) -> *mut T {
        self.bits as *mut T
    }

    /// Stores the value, and beside it the container's own word: a hash chain, or a property's flags.
    ///
    /// # Safety
    /// `place` must be a writable zval whose old value needs no release.
    #[inline(always)]
    pub(super) unsafe fn store(self, place: *mut Zv, extra: u32) {
        // SAFETY: all three lie within a zval.
        unsafe {
            ((*place).bits, (*place).type_info) = (self.bits, self.type_info);
            (*place.cast::<ffi::zval>()).u2.extra = extra;
        }
    }

    pub(super) fn as_ptr(&self) -> *mut ffi::zval {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        match self.kind() {
            // SAFETY: the type says that this holds a string, which lives as long as it does.
            ffi::IS_STRING => View::Str(unsafe { bytes_of(self.pointer()) }),
            ffi::IS_LONG => View::Int(self.bits as i64),
            ffi::IS_DOUBLE => View::Float(f64::from_bits(self.bits)),
            // SAFETY: likewise, an array.
            ffi::IS_ARRAY => View::Array(unsafe { Arr::from_raw(self.pointer()) }),
            // SAFETY: likewise, an object.
            ffi::IS_OBJECT => View::Object(unsafe { Obj::from_raw(self.pointer()) }),
            ffi::IS_NULL => View::Null,
            ffi::IS_FALSE => View::Bool(false),
            ffi::IS_TRUE => View::Bool(true),
            ffi::IS_REFERENCE => View::Reference,
            _ => View::Other,
        }
    }

    #[inline(always)]
    pub fn is_set(&self) -> bool {
        self.kind() != ffi::IS_UNDEF
    }

    /// `None` for null and for an uninitialized property.
    #[inline(always)]
    pub fn present(&self) -> Option<&Zv> {
        (self.kind() > ffi::IS_NULL).then_some(self)
    }

    /// Whether this is a literal array that opcache holds.
    #[inline(always)]
    pub fn is_cached_literal(&self) -> bool {
        self.type_info == ffi::IS_ARRAY && !std::ptr::eq(self.pointer(), &raw const ffi::zend_empty_array)
    }

    /// Whether both are one array, object or string, or the same plain value. A changed array is another one.
    #[inline(always)]
    pub fn is_same(&self, other: &Zv) -> bool {
        self.kind() == other.kind() && (self.kind() <= ffi::IS_TRUE || self.bits == other.bits)
    }

    #[inline(always)]
    pub fn is_true(&self) -> bool {
        self.kind() == ffi::IS_TRUE
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        if let View::Int(value) = self.view() { Some(value) } else { None }
    }

    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        if let View::Float(value) = self.view() { Some(value) } else { None }
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let View::Str(bytes) = self.view() { Some(bytes) } else { None }
    }

    /// A string's bytes; none for any other value.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.as_bytes().unwrap_or_default()
    }

    /// A string as text, with whatever is not UTF-8 replaced.
    pub fn text(&self) -> Option<String> {
        self.as_bytes().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }

    #[inline(always)]
    pub fn as_array(&self) -> Option<Arr<'_>> {
        if let View::Array(array) = self.view() { Some(array) } else { None }
    }

    #[inline(always)]
    pub fn as_object(&self) -> Option<Obj<'_>> {
        if let View::Object(object) = self.view() { Some(object) } else { None }
    }

    /// What a reference refers to; any other value itself. Valid only until PHP code next runs.
    #[inline(always)]
    pub(super) fn referent(&self) -> &Zv {
        if self.kind() != ffi::IS_REFERENCE {
            return self;
        }
        // SAFETY: the type says that this holds a reference, which holds a value.
        unsafe { &*(&raw const (*self.pointer::<ffi::zend_reference>()).val).cast() }
    }

    /// Whether it holds no other value that has a count.
    #[inline(always)]
    pub(super) fn is_flat(&self) -> bool {
        self.type_info & REFCOUNTED == 0 || self.kind() == ffi::IS_STRING
    }

    /// Adds a count, for a bitwise copy that the caller has made.
    #[inline(always)]
    pub(super) fn retain(&self) {
        if self.type_info & REFCOUNTED != 0 {
            // SAFETY: the flag says that the value starts with a reference count.
            unsafe { (*self.pointer::<ffi::zend_refcounted_h>()).refcount += 1 };
        }
    }

    /// A copy, as PHP's `=` makes one. An uninitialized property gives null.
    #[inline(always)]
    pub fn to_owned(&self) -> Owned {
        let value = self.referent();
        value.retain();
        Owned(Zv::new(value.type_info.max(ffi::IS_NULL), value.bits))
    }

    /// What `get_debug_type()` gives, for messages.
    pub fn type_name(&self) -> String {
        match self.referent().view() {
            View::Null => "null".into(),
            View::Bool(_) => "bool".into(),
            View::Int(_) => "int".into(),
            View::Float(_) => "float".into(),
            View::Str(_) => "string".into(),
            View::Array(_) => "array".into(),
            View::Object(object) => object.class_name(),
            View::Reference | View::Other => "resource".into(),
        }
    }
}

/// A value that we hold a count on. Never a reference.
#[repr(transparent)]
pub struct Owned(Zv);

impl Owned {
    pub const NULL: Owned = Owned(Zv::new(ffi::IS_NULL, 0));

    /// # Safety
    /// The caller gives up one count on the value, which must be of the type given.
    #[inline(always)]
    pub(super) unsafe fn from_raw<T>(type_info: u32, pointer: *mut T) -> Self {
        Self(Zv::new(type_info, pointer as u64))
    }

    /// Runs `fill` on an empty zval, and takes what it leaves there.
    ///
    /// # Safety
    /// `fill` must leave the zval undefined, or holding a value with a count for us.
    #[inline(always)]
    pub(super) unsafe fn filled_by(fill: impl FnOnce(*mut ffi::zval)) -> Self {
        let mut value = Zv::new(ffi::IS_UNDEF, 0);
        fill((&raw mut value).cast());
        let value = Self(value);
        if matches!(value.kind(), ffi::IS_UNDEF | ffi::IS_REFERENCE) { Zv::to_owned(&value) } else { value }
    }

    #[inline(always)]
    pub(super) fn into_raw(self) -> Zv {
        let raw = Zv::new(self.0.type_info, self.0.bits);
        std::mem::forget(self);
        raw
    }

    #[inline(always)]
    pub fn string(bytes: impl AsRef<[u8]>) -> Self {
        // SAFETY: the engine's strings of no and one character are interned for the whole process, and
        // `new_string` gives one count.
        unsafe {
            match *bytes.as_ref() {
                [] => Self::from_raw(ffi::IS_INTERNED_STRING_EX, ffi::zend_empty_string),
                [byte] => Self::from_raw(ffi::IS_INTERNED_STRING_EX, ffi::zend_one_char_string[usize::from(byte)]),
                ref bytes => Self::from_raw(ffi::IS_STRING_EX, new_string(bytes)),
            }
        }
    }

    pub fn optional_string(bytes: Option<impl AsRef<[u8]>>) -> Self {
        bytes.map_or(Self::NULL, Self::string)
    }

    #[inline(never)]
    fn destroy(&mut self) {
        // After a fatal error the heap may be in any state, and the request frees all of it anyway.
        if halt::has_bailed_out() {
            return;
        }
        let is_inert = match self.view() {
            View::Str(_) => true,
            // SAFETY: it is counted, or it would not be destroyed. Giving up a shared one can start the collector.
            View::Array(array) => unsafe {
                (*self.pointer::<ffi::zend_refcounted_h>()).refcount == 1
                    && array.len() <= 8
                    && array.values().all(Zv::is_flat)
            },
            View::Object(object) => super::handlers::is_inert(object),
            _ => false,
        };
        // SAFETY: we hold the count that this gives up.
        let mut release = || unsafe { ffi::zval_ptr_dtor((&raw mut self.0).cast()) };
        if is_inert {
            return release();
        }
        // A destructor can end the script, as a handler can.
        let was_halting = halt::is_halting();
        halt::attempt(release);
        if halt::is_halting() && !was_halting && !std::thread::panicking() {
            halt::abandon();
        }
    }
}

/// A string in the request's heap, with one count and no hash yet.
#[inline(always)]
pub(super) fn new_string(bytes: &[u8]) -> *mut ffi::zend_string {
    const HEADER: usize = std::mem::offset_of!(ffi::zend_string, val);
    let string = super::memory::allocate((HEADER + bytes.len() + 1).next_multiple_of(8)).cast::<ffi::zend_string>();
    // SAFETY: the allocation has room for the header, the bytes and a terminator.
    unsafe {
        (*string).gc.refcount = 1;
        (*string).gc.u.type_info = ffi::GC_STRING;
        (*string).h = 0;
        (*string).len = bytes.len();
        let text = string.cast::<u8>().add(HEADER);
        text.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        text.add(bytes.len()).write(0);
    }
    string
}

impl Drop for Owned {
    #[inline(always)]
    fn drop(&mut self) {
        /// The bits that are set once the cycle collector knows of a value, or need never know.
        const NO_NEW_ROOT: u32 = 0xffff_fc00 | ffi::GC_NOT_COLLECTABLE;
        if self.0.type_info & REFCOUNTED == 0 {
            return;
        }
        let counted = self.0.pointer::<ffi::zend_refcounted_h>();
        // SAFETY: the flag says that the value starts with a reference count, of which we hold one.
        unsafe {
            if (*counted).refcount > 1 && (*counted).u.type_info & NO_NEW_ROOT != 0 {
                (*counted).refcount -= 1;
            } else {
                self.destroy();
            }
        }
    }
}

impl Deref for Owned {
    type Target = Zv;

    #[inline(always)]
    fn deref(&self) -> &Zv {
        &self.0
    }
}

impl Clone for Owned {
    #[inline(always)]
    fn clone(&self) -> Self {
        self.0.to_owned()
    }
}

impl From<bool> for Owned {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self(Zv::new(if value { ffi::IS_TRUE } else { ffi::IS_FALSE }, 0))
    }
}

impl From<i64> for Owned {
    #[inline(always)]
    fn from(value: i64) -> Self {
        Self(Zv::new(ffi::IS_LONG, value as u64))
    }
}

impl From<f64> for Owned {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self(Zv::new(ffi::IS_DOUBLE, value.to_bits()))
    }
}

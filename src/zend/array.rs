//! Reading and building PHP arrays.

use std::marker::PhantomData;

use super::value::{bytes_of, new_string};
use super::{Owned, Zv, ffi};

#[derive(Clone, Copy)]
pub struct Arr<'a>(*mut ffi::zend_array, PhantomData<&'a Zv>);

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Int(i64),
    Str(&'a [u8]),
}

impl Key<'_> {
    pub fn text(self) -> String {
        match self {
            Key::Int(index) => index.to_string(),
            Key::Str(name) => String::from_utf8_lossy(name).into_owned(),
        }
    }
}

/// The integer that PHP would store the key `name` as.
#[inline(always)]
pub(super) fn as_index(name: &[u8]) -> Option<u64> {
    if !matches!(name, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..]) {
        return None;
    }
    let mut index = 0;
    // SAFETY: the engine reads only the given length of a key that starts like a number.
    unsafe { ffi::_zend_handle_numeric_str_ex(name.as_ptr().cast(), name.len(), &mut index) }.then_some(index)
}

impl<'a> Arr<'a> {
    /// # Safety
    /// `array` must stay alive for `'a`.
    #[inline(always)]
    pub(super) unsafe fn from_raw(array: *mut ffi::zend_array) -> Self {
        Self(array, PhantomData)
    }

    #[inline(always)]
    fn table(&self) -> &ffi::zend_array {
        // SAFETY: alive for `'a`.
        unsafe { &*self.0 }
    }

    #[inline(always)]
    fn is_packed(self) -> bool {
        // SAFETY: both sides of the union are plain integers.
        unsafe { self.table().u.flags & ffi::HASH_FLAG_PACKED != 0 }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.table().nNumOfElements as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// As `array_is_list()`.
    #[inline(always)]
    pub fn is_list(self) -> bool {
        (self.is_packed() && self.table().nNumUsed == self.table().nNumOfElements)
            || self.iter().zip(0..).all(|((key, _), index)| matches!(key, Key::Int(key) if key == index))
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = (Key<'a>, &'a Zv)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            while next < self.table().nNumUsed as usize {
                let place = next;
                next += 1;
                // SAFETY: the first `nNumUsed` places are initialized, as values if packed, else as buckets.
                let (key, value) = unsafe {
                    if self.is_packed() {
                        (Key::Int(place as i64), &*self.table().__bindgen_anon_1.arPacked.add(place).cast::<Zv>())
                    } else {
                        let bucket = self.table().__bindgen_anon_1.arData.add(place);
                        let value = &*bucket.cast::<Zv>();
                        let has_name = value.is_set() && !(*bucket).key.is_null();
                        (if has_name { Key::Str(bytes_of((*bucket).key)) } else { Key::Int((*bucket).h as i64) }, value)
                    }
                };
                if value.is_set() {
                    return Some((key, value));
                }
            }
            None
        })
    }

    #[inline(always)]
    pub fn values(self) -> impl Iterator<Item = &'a Zv> {
        self.iter().map(|(_, value)| value)
    }

    /// As `$array[$name]`.
    #[inline]
    pub fn get(self, name: impl AsRef<[u8]>) -> Option<&'a Zv> {
        let name = name.as_ref();
        if self.is_empty() {
            return None;
        }
        // SAFETY: a lookup in a live array gives null or one of its values.
        unsafe {
            match as_index(name) {
                Some(index) => ffi::zend_hash_index_find(self.0, index),
                None => ffi::zend_hash_str_find(self.0, name.as_ptr().cast(), name.len()),
            }
            .cast::<Zv>()
            .as_ref()
        }
    }
}

impl Owned {
    #[inline(always)]
    pub fn empty_array() -> Self {
        // SAFETY: the engine's empty array is immutable and not counted.
        unsafe { Self::from_raw(ffi::IS_ARRAY, (&raw const ffi::zend_empty_array).cast_mut()) }
    }

    #[inline(always)]
    pub(super) fn array_with_room(len: usize) -> Self {
        // SAFETY: a new array comes with one count.
        unsafe { Self::from_raw(ffi::IS_ARRAY_EX, ffi::_zend_new_array(len as u32)) }
    }

    pub fn list(values: impl IntoIterator<Item = Owned>) -> Self {
        let mut list = Self::empty_array();
        values.into_iter().for_each(|value| list.push(value));
        list
    }

    pub fn map(members: impl IntoIterator<Item = (impl AsRef<[u8]>, Owned)>) -> Self {
        let mut map = Self::empty_array();
        members.into_iter().for_each(|(name, value)| map.set(name, value));
        map
    }

    /// The array, copied first if anything else holds it. Any other value becomes an empty array.
    #[inline(always)]
    fn table_mut(&mut self) -> *mut ffi::zend_array {
        // SAFETY: the type is checked before the pointer is used; a duplicate comes with one count.
        unsafe {
            if self.kind() != ffi::IS_ARRAY {
                *self = Self::array_with_room(0);
            } else if self.type_info != ffi::IS_ARRAY_EX || (*self.pointer::<ffi::zend_array>()).gc.refcount > 1 {
                *self = Self::from_raw(ffi::IS_ARRAY_EX, ffi::zend_array_dup(self.pointer()));
            }
        }
        self.pointer()
    }

    /// As `$array[] = $value`, for a list.
    pub fn push(&mut self, value: Owned) {
        let table = self.table_mut();
        // SAFETY: we alone hold the table, which takes over the value's count.
        unsafe { ffi::zend_hash_next_index_insert(table, value.into_raw().as_ptr()) };
    }

    /// As `$array[$name] = $value`.
    pub fn set(&mut self, name: impl AsRef<[u8]>, value: Owned) {
        self.remove(name.as_ref());
        // SAFETY: a new string comes with one count.
        let name = unsafe { Self::from_raw(ffi::IS_STRING_EX, new_string(name.as_ref())) };
        self.add(&name, value);
    }

    /// Adds a member under the string `name`, unless there is one. Says whether it did.
    #[inline]
    pub fn add(&mut self, name: &Zv, value: Owned) -> bool {
        let (table, bytes) = (self.table_mut(), name.as_bytes().expect("a key is a string"));
        // SAFETY: we alone hold the table. It takes its own count on the key, and ours on an added value.
        let added = unsafe {
            match as_index(bytes) {
                Some(index) => ffi::zend_hash_index_add(table, index, value.as_ptr()),
                None => ffi::zend_hash_add(table, name.pointer(), value.as_ptr()),
            }
        };
        if !added.is_null() {
            value.into_raw();
        }
        !added.is_null()
    }

    /// An equal value in whose first `levels` of arrays nothing is a reference.
    pub(super) fn without_references(self, levels: usize) -> Owned {
        fn has_reference(value: &Zv, levels: usize) -> bool {
            levels > 0
                && value.as_array().is_some_and(|array| {
                    array.values().any(|value| value.kind() == ffi::IS_REFERENCE || has_reference(value, levels - 1))
                })
        }
        let Some(array) = self.as_array().filter(|_| has_reference(&self, levels)) else { return self };
        let copy = |(key, value): (Key<'_>, &Zv)| {
            (
                if let Key::Str(name) = key { name.to_vec() } else { key.text().into_bytes() },
                value.to_owned().without_references(levels - 1),
            )
        };
        Owned::map(array.iter().map(copy))
    }

    /// Takes a member out. Its destructor, if any, runs only when the caller drops it.
    pub fn remove(&mut self, name: &[u8]) -> Option<Owned> {
        let removed = Zv::to_owned(self.as_array()?.get(name)?);
        let table = self.table_mut();
        // SAFETY: we alone hold the table.
        unsafe {
            match as_index(name) {
                Some(index) => ffi::zend_hash_index_del(table, index),
                None => ffi::zend_hash_str_del(table, name.as_ptr().cast(), name.len()),
            }
        };
        Some(removed)
    }
}

//! Reading and building PHP arrays.

use std::marker::PhantomData;

use super::value::{bytes_of, new_string};
use super::{Owned, Zv, ffi, without_collecting};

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

    /// The array must not change meanwhile, which holds for any array that we or a readonly slot hold.
    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = (Key<'a>, &'a Zv)> {
        // SAFETY: the first `nNumUsed` places are initialized, as values if packed, else as buckets.
        let (first, used, is_packed) =
            (unsafe { self.table().__bindgen_anon_1.arData }, self.table().nNumUsed as usize, self.is_packed());
        // SAFETY: likewise. A hole's key is stale, so it is not read.
        (0..used).filter_map(move |place| unsafe {
            if is_packed {
                let value = &*first.cast::<Zv>().add(place);
                return value.is_set().then_some((Key::Int(place as i64), value));
            }
            let bucket = first.add(place);
            let value = &*bucket.cast::<Zv>();
            value.is_set().then(|| {
                (
                    if (*bucket).key.is_null() {
                        Key::Int((*bucket).h as i64)
                    } else {
                        Key::Str(bytes_of((*bucket).key))
                    },
                    value,
                )
            })
        })
    }

    /// As [`Arr::get`] for a name that is no number. In a small array, looking beats hashing.
    #[inline(always)]
    pub fn member(self, name: &str) -> Option<&'a Zv> {
        if self.table().nNumUsed > 8 {
            return self.get(name);
        }
        self.iter().find_map(|(key, value)| matches!(key, Key::Str(key) if key == name.as_bytes()).then_some(value))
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
        // SAFETY: the array is alive.
        unsafe { find(self.0, name).as_ref() }
    }
}

/// # Safety
/// `table` must be alive.
#[inline(always)]
unsafe fn find(table: *const ffi::zend_array, name: &[u8]) -> *mut Zv {
    // SAFETY: a lookup gives null or one of the table's values.
    unsafe {
        match as_index(name) {
            Some(index) => ffi::zend_hash_index_find(table, index).cast(),
            None => ffi::zend_hash_str_find(table, name.as_ptr().cast(), name.len()).cast(),
        }
    }
}

/// Exchanges an array's value, and keeps its link in the hash chain.
#[inline(always)]
fn swap(place: &mut Zv, value: Owned) -> Owned {
    let value = value.into_raw();
    // SAFETY: the array's count on the old value passes to the caller.
    unsafe {
        Owned::from_raw(
            std::mem::replace(&mut place.type_info, value.type_info),
            std::mem::replace(&mut place.bits, value.bits) as *mut (),
        )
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

    /// A list that is allocated once. `values` may run PHP code.
    #[inline(always)]
    pub fn try_list<E>(values: impl Iterator<Item = Result<Owned, E>>) -> Result<Self, E> {
        let room = values.size_hint().0;
        if room == 0 {
            return values.collect::<Result<Vec<_>, E>>().map(Self::list);
        }
        let mut list = Self::array_with_room(room);
        // SAFETY: the table is new, and ours alone.
        unsafe { ffi::zend_hash_real_init_packed(list.pointer()) };
        for value in values {
            list.append(value?, &[]);
        }
        Ok(list)
    }

    pub fn map(members: impl IntoIterator<Item = (impl AsRef<[u8]>, Owned)>) -> Self {
        let mut map = Self::empty_array();
        members.into_iter().for_each(|(name, value)| map.set(name, value));
        map
    }

    /// The array, copied first if anything else holds it. Any other value becomes an empty array.
    #[inline(always)]
    fn table_mut(&mut self) -> *mut ffi::zend_array {
        // SAFETY: the type is checked before the pointer is used.
        if self.type_info != ffi::IS_ARRAY_EX || unsafe { (*self.pointer::<ffi::zend_array>()).gc.refcount } > 1 {
            self.separate();
        }
        self.pointer()
    }

    #[inline(never)]
    fn separate(&mut self) {
        let copy = match self.as_array() {
            // SAFETY: a duplicate comes with one count.
            Some(array) if !array.is_empty() => unsafe {
                Self::from_raw(ffi::IS_ARRAY_EX, ffi::zend_array_dup(array.0))
            },
            _ => Self::array_with_room(0),
        };
        let original = std::mem::replace(self, copy);
        if original.type_info == ffi::IS_ARRAY_EX {
            without_collecting(|| drop(original));
        }
    }

    /// As `$array[] = $value`, for a list.
    pub fn push(&mut self, value: Owned) {
        let table = self.table_mut();
        // SAFETY: we alone hold the table, which takes over the value's count.
        unsafe { ffi::zend_hash_next_index_insert(table, value.into_raw().as_ptr()) };
    }

    /// Appends `first` and copies of `rest` to a list, and returns the index of `first`.
    #[inline(always)]
    pub(super) fn append(&mut self, first: Owned, rest: &[Zv]) -> usize {
        let (table, count) = (self.table_mut(), rest.len() + 1);
        // SAFETY: we alone hold the table. It is checked to be packed and given room before it is written.
        unsafe {
            let start = (*table).nNumUsed as usize;
            if (*table).u.flags & ffi::HASH_FLAG_PACKED == 0 || start + count > (*table).nTableSize as usize {
                assert!((*table).u.flags & (ffi::HASH_FLAG_PACKED | ffi::HASH_FLAG_UNINITIALIZED) != 0, "a list");
                ffi::zend_hash_extend(table, ((start + count) * 4).max(128) as u32, true);
            }
            let place = (*table).__bindgen_anon_1.arPacked.cast::<Zv>().add(start);
            place.write(first.into_raw());
            place.add(1).copy_from_nonoverlapping(rest.as_ptr(), rest.len());
            rest.iter().for_each(Zv::retain);
            (*table).nNumOfElements += count as u32;
            ((*table).nNumUsed, (*table).nNextFreeElement) = ((start + count) as u32, (start + count) as i64);
            start
        }
    }

    /// Moves the values from `start` on out of a list, each as it is asked for, and leaves nulls.
    #[inline(always)]
    pub fn take_from(&mut self, start: usize) -> impl Iterator<Item = Owned> {
        // SAFETY: we alone hold the table, and it is read as a row of values only if it is packed.
        let values: &mut [Zv] = unsafe {
            let table = Arr::from_raw(self.table_mut());
            if table.is_packed() {
                std::slice::from_raw_parts_mut(
                    table.table().__bindgen_anon_1.arPacked.cast(),
                    table.table().nNumUsed as usize,
                )
            } else {
                &mut []
            }
        };
        values.iter_mut().skip(start).take_while(|value| value.is_set()).map(|value| swap(value, Owned::NULL))
    }

    /// Replaces the values for which `replace` gives another. It must run no PHP code.
    #[inline(always)]
    pub fn replace_values(&mut self, mut replace: impl FnMut(Key<'_>, &Zv) -> Option<Owned>) {
        // SAFETY: we alone hold the table, and a value is written only after `replace` is done with it.
        without_collecting(|| unsafe {
            let table = self.table_mut();
            let first = (*table).__bindgen_anon_1.arData.cast::<Zv>();
            for (key, value) in Arr::from_raw(table).iter() {
                let place = std::ptr::from_ref(value).offset_from(first);
                if let Some(replacement) = replace(key, value) {
                    swap(&mut *first.offset(place), replacement);
                }
            }
        })
    }

    /// Replaces the value of the member `name`, if there is one, in its place.
    pub fn replace(&mut self, name: &[u8], value: Owned) {
        // SAFETY: we alone hold the table.
        if let Some(old) = unsafe { find(self.table_mut(), name).as_mut() } {
            swap(old, value);
        }
    }

    /// As `$array[$name] = $value`.
    pub fn set(&mut self, name: impl AsRef<[u8]>, value: Owned) {
        self.remove(name.as_ref());
        // SAFETY: a new string comes with one count.
        let name = unsafe { Self::from_raw(ffi::IS_STRING_EX, new_string(name.as_ref())) };
        self.add(&name, value);
    }

    /// Adds a member under the string `name`, unless there is one. Says whether it did.
    #[inline(always)]
    pub fn add(&mut self, name: &Zv, value: Owned) -> bool {
        let (table, bytes) = (self.table_mut(), name.as_bytes().expect("a key is a string"));
        // SAFETY: we alone hold the table. It takes its own count on the key, and ours on an added value.
        let added = unsafe {
            // A table of names that has outgrown its first size tends to grow much further.
            if (*table).nNumUsed == 8 && (*table).nTableSize == 8 && (*table).u.flags & ffi::HASH_FLAG_PACKED == 0 {
                ffi::zend_hash_extend(table, 64, false);
            }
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

    /// Adds a member whose name the array does not have. With no search, names that collide cost no more than others.
    pub fn add_distinct(&mut self, name: &str, value: Owned) {
        let (table, value, key) = (self.table_mut(), value.into_raw(), Owned::string(name));
        // SAFETY: we alone hold the table. It takes its own count on the key, and ours on the value.
        unsafe {
            if (*table).u.flags & ffi::HASH_FLAG_UNINITIALIZED != 0 {
                ffi::zend_hash_real_init_mixed(table);
            }
            match as_index(name.as_bytes()) {
                Some(index) => ffi::zend_hash_index_add_new(table, index, value.as_ptr()),
                None => ffi::zend_hash_add_new(table, key.pointer(), value.as_ptr()),
            };
        }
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

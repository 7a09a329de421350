//! Parsed JSON to PHP values, as `json_decode($json, true)` gives them.

use std::ptr::null_mut;

use super::array::as_index;
use super::value::{bytes_of, new_string};
use super::{Owned, Zv, ffi, has_room_for};
use crate::json::{Elements, Members, Node, Value};

/// Values with fewer parts than this have too few repeated keys to be worth remembering.
const FEW_VALUES: usize = 48;
const KEY_SLOTS: usize = 256;

/// Bails out if memory runs out: see [`fits_in_memory`].
#[inline]
pub fn decode(node: Node<'_>) -> Owned {
    if node.descendants().len() < FEW_VALUES {
        return Decoder { keys: &mut [] }.value(node);
    }
    let mut keys = [null_mut(); KEY_SLOTS];
    let value = Decoder { keys: &mut keys }.value(node);
    keys.into_iter().for_each(release);
    value
}

/// Whether [`decode`] would stay within `memory_limit`.
#[inline]
pub fn fits_in_memory(node: Node<'_>) -> bool {
    /// The most that one value adds: a small array of its own, and its place in a table twice as large as needed.
    const WORST_CASE: usize = 460;
    let table = |len: usize, each: usize| if len == 0 { 0 } else { 56 + len.next_power_of_two().max(8) * each };
    let size = |node: Node<'_>| match node.value() {
        Value::Str(text) => 32 + text.len() + text.len().min(16 << 10) / 4,
        Value::Array(elements) => table(elements.len(), 20),
        Value::Object(members) => table(members.len(), 40),
        _ => 0,
    };
    has_room_for(node.descendants().len() * WORST_CASE + node.document().text_len() * 2)
        || has_room_for(node.descendants().map(size).sum())
}

/// `==`, without a call for the short keys that most objects have.
#[inline(always)]
fn is_same(left: &[u8], right: &[u8]) -> bool {
    fn ends<const N: usize>(bytes: &[u8]) -> Option<(&[u8; N], &[u8; N])> {
        bytes.first_chunk().zip(bytes.last_chunk())
    }
    left.len() == right.len()
        && match left.len() {
            2..4 => ends::<2>(left) == ends(right),
            4..8 => ends::<4>(left) == ends(right),
            8..=16 => ends::<8>(left) == ends(right),
            _ => left == right,
        }
}

fn release(key: *mut ffi::zend_string) {
    if !key.is_null() {
        // SAFETY: callers pass a string that they hold a count on.
        unsafe { ffi::ext_php_rs_zend_string_release(key) };
    }
}

struct Decoder<'a> {
    /// Recent keys, each with a count of ours, so that rows share their keys' strings and hashes.
    keys: &'a mut [*mut ffi::zend_string],
}

impl Decoder<'_> {
    #[inline(always)]
    fn value(&mut self, node: Node<'_>) -> Owned {
        match node.value() {
            Value::Str(text) => Owned::string(text),
            Value::Int(value) => value.into(),
            Value::Float(value) => value.into(),
            Value::Bool(value) => value.into(),
            Value::Null => Owned::NULL,
            Value::Huge(text) => text.parse::<f64>().unwrap_or_default().into(),
            Value::Array(elements) => self.list(elements),
            Value::Object(members) => self.map(members),
        }
    }

    fn list(&mut self, elements: Elements<'_>) -> Owned {
        if elements.len() == 0 {
            return Owned::empty_array();
        }
        let list = Owned::array_with_room(elements.len());
        let table = list.pointer::<ffi::zend_array>();
        // SAFETY: the table is new, ours alone, and has room for every element. It counts one only once
        // that is written, so it is valid wherever a bailout leaves it.
        unsafe {
            ffi::zend_hash_real_init_packed(table);
            for element in elements {
                let value = self.value(element).into_raw();
                (*table).__bindgen_anon_1.arPacked.cast::<Zv>().add((*table).nNumUsed as usize).write(value);
                (*table).nNumUsed += 1;
                (*table).nNumOfElements += 1;
            }
            (*table).nNextFreeElement = (*table).nNumUsed.into();
        }
        list
    }

    fn map(&mut self, members: Members<'_>) -> Owned {
        if members.len() == 0 {
            return Owned::empty_array();
        }
        let map = Owned::array_with_room(members.len());
        let table = map.pointer::<ffi::zend_array>();
        // SAFETY: as for a list. A document's keys are distinct, so each is appended with no lookup, as the
        // engine's `_zend_hash_append` does.
        unsafe {
            ffi::zend_hash_real_init_mixed(table);
            (*table).u.flags &= !ffi::HASH_FLAG_STATIC_KEYS;
            for (name, member) in members {
                let value = self.value(member).into_raw();
                if let Some(index) = as_index(name.as_bytes()) {
                    ffi::zend_hash_index_add_new(table, index, value.as_ptr());
                    continue;
                }
                let (key, place) = (self.key(name.as_bytes()), (*table).nNumUsed);
                let chain =
                    (*table).__bindgen_anon_1.arHash.offset(((*key).h as u32 | (*table).nTableMask) as i32 as isize);
                let bucket = (*table).__bindgen_anon_1.arData.add(place as usize);
                value.store(bucket.cast(), chain.replace(place));
                ((*bucket).h, (*bucket).key) = ((*key).h, key);
                (*table).nNumUsed += 1;
                (*table).nNumOfElements += 1;
            }
        }
        map
    }

    /// A hashed string with one count for the caller.
    #[inline(always)]
    fn key(&mut self, name: &[u8]) -> *mut ffi::zend_string {
        let ends =
            name.first().zip(name.last()).map_or(0, |(&first, &last)| usize::from(first) * 31 + usize::from(last) * 7);
        let middle = name.get(name.len() / 2).map_or(0, |&byte| usize::from(byte) * 3);
        let slot = self.keys.get_mut((ends + middle + name.len() * 17) % KEY_SLOTS);
        // SAFETY: a slot is null or holds a string that we have a count on.
        unsafe {
            if let Some(&known) = slot.as_deref().filter(|known| !known.is_null() && is_same(bytes_of(**known), name)) {
                (*known).gc.refcount += 1;
                return known;
            }
            let key = new_string(name);
            ffi::zend_string_hash_func(key);
            if let Some(slot) = slot {
                (*key).gc.refcount += 1;
                release(std::mem::replace(slot, key));
            }
            key
        }
    }
}

//! PHP values to JSON, as `json_encode()` would write them.

use super::value::bytes_of;
use super::{Arr, Exception, Key, Obj, Owned, Thrown, View, Zv, call_method, ffi, guard, memory};
use crate::json::{DEEPEST, Writer};
use crate::protocol::{Encode, Expect, Fault};

/// The output's limit where `memory_limit` sets none. A small value can expand without end, by holding
/// the same array many times over.
const LONGEST: usize = 1 << 30;

/// Strings up to this long are written with no check on the output's length: a container's values
/// take memory themselves, so they cannot add up to much more than it.
const SHORT: usize = 256;

type Encoded = Result<(), Box<Fault>>;

/// Gives the value to write in an object's place, if there is one.
pub(super) type StandIn = fn(Obj<'_>) -> Result<Option<Owned>, Thrown>;

pub(super) fn encode_with(value: &Zv, out: &mut Writer, expect: Expect, stand_in: Option<StandIn>) -> Encoded {
    Encoder { out, longest: memory::limit().unwrap_or(LONGEST).min(LONGEST), stand_in }.value(value, expect, DEEPEST)
}

impl Encode for Zv {
    fn encode(&self, out: &mut Writer, expect: Expect) -> Encoded {
        encode_with(self, out, expect, None)
    }

    fn has(&self, key: &str) -> bool {
        member(self, key).is_some()
    }

    fn text_member(&self, key: &str) -> Option<&[u8]> {
        member(self, key)?.referent().as_bytes()
    }
}

fn member<'a>(value: &'a Zv, key: &str) -> Option<&'a Zv> {
    value.as_array()?.member(key)
}

impl From<Thrown> for Box<Fault> {
    fn from(thrown: Thrown) -> Self {
        thrown.catch().into()
    }
}

impl From<Exception> for Box<Fault> {
    fn from(exception: Exception) -> Self {
        Box::new(Fault { summary: exception.summary(), cause: Some(Box::new(exception)) })
    }
}

#[cold]
fn too_long(longest: usize) -> Box<Fault> {
    Fault::new(format!("the value takes more than {longest} bytes as JSON (memory_limit)"))
}

#[cold]
fn too_deep() -> Box<Fault> {
    Fault::new(format!("the value holds a cycle, or is nested more than {DEEPEST} deep"))
}

#[inline(always)]
fn name_of(key: Key<'_>) -> &[u8] {
    if let Key::Str(name) = key { name } else { b"" }
}

struct Encoder<'a> {
    out: &'a mut Writer,
    longest: usize,
    stand_in: Option<StandIn>,
}

impl Encoder<'_> {
    fn value(&mut self, value: &Zv, expect: Expect, depth: usize) -> Encoded {
        match value.view() {
            View::Str(bytes) => self.out.text(bytes),
            View::Int(number) => self.out.int(number),
            View::Float(number) if number.is_finite() => self.out.number(number),
            View::Bool(flag) => self.out.raw(expect.boolean(flag)),
            View::Null => self.out.raw("null"),
            View::Array(array) => return self.array(array, expect, depth),
            View::Object(object) => return self.object(object, expect, depth),
            View::Reference => return self.changeable(value, expect, depth),
            View::Float(_) => return Err(Fault::new("NAN and INF cannot be written as JSON")),
            View::Other => return Err(Fault::new("a resource cannot be written as JSON")),
        };
        self.check_length()
    }

    #[inline(always)]
    fn check_length(&self) -> Encoded {
        if self.out.position() > self.longest { Err(too_long(self.longest)) } else { Ok(()) }
    }

    /// For a value that a `jsonSerialize()` further down could replace.
    #[inline(never)]
    fn changeable(&mut self, value: &Zv, expect: Expect, depth: usize) -> Encoded {
        self.value(&value.to_owned(), expect, depth)
    }

    #[inline(always)]
    fn descend(&self, depth: usize) -> Result<usize, Box<Fault>> {
        self.check_length()?;
        depth.checked_sub(1).ok_or_else(too_deep)
    }

    /// Writes `lead`, which opens the object or follows a member, and then the key.
    #[inline(always)]
    fn key(&mut self, lead: u8, key: Key<'_>) {
        match key {
            Key::Str(name) => self.out.text_between([lead], name, *b":"),
            Key::Int(index) => _ = self.out.raw([lead, b'"']).int(index).raw("\":"),
        }
    }

    fn array(&mut self, array: Arr<'_>, expect: Expect, depth: usize) -> Encoded {
        let depth = self.descend(depth)?;
        let is_object = expect.wants_object(array.is_list(), array.is_empty());
        match (is_object, array.is_empty()) {
            (true, true) => self.out.raw("{}"),
            (false, true) => self.out.raw("[]"),
            (true, false) => self.members(array, expect, depth).map(|()| self.out.raw("}"))?,
            (false, false) => self.elements(array, expect.element(), depth).map(|()| self.out.raw("]"))?,
        };
        Ok(())
    }

    #[inline(always)]
    fn members(&mut self, array: Arr<'_>, expect: Expect, depth: usize) -> Encoded {
        let mut lead = b'{';
        for (key, value) in array.iter() {
            self.key(std::mem::replace(&mut lead, b','), key);
            let expect = || expect.member(name_of(key)).given_type(|| array.member("type")?.as_bytes());
            match value.view() {
                View::Str(bytes) if bytes.len() < SHORT => self.out.text_between([], bytes, []),
                View::Array(array) => self.array(array, expect(), depth)?,
                _ => self.value(value, expect(), depth)?,
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn elements(&mut self, array: Arr<'_>, expect: Expect, depth: usize) -> Encoded {
        let mut lead = b'[';
        for value in array.values() {
            let lead = [std::mem::replace(&mut lead, b',')];
            match value.view() {
                View::Str(bytes) if bytes.len() < SHORT => self.out.text_between(lead, bytes, []),
                _ => {
                    self.out.raw(lead);
                    self.value(value, expect, depth)?;
                }
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn object(&mut self, object: Obj<'_>, expect: Expect, depth: usize) -> Encoded {
        let (class, depth) = (object.entry(), self.descend(depth)?);
        if class.num_interfaces > 0
            && let Some(stand_in) = self.stand_in
            && let Some(value) = stand_in(object)?
        {
            return self.value(&value, expect, depth);
        }
        if class.num_interfaces > 0 && object.is_named("JsonSerializable") {
            let data = call_method(object, "jsonserialize", &[])?;
            if data.as_object().is_none_or(|data| data.id() != object.id()) {
                return self.value(&data, expect, depth);
            }
        }
        if class.ce_flags & ffi::ZEND_ACC_ENUM != 0 {
            if class.enum_backing_type == ffi::IS_UNDEF {
                return Err(Fault::new(format!(
                    "{} is an enum with no values, which cannot be written as JSON",
                    object.class_name()
                )));
            }
            return self.value(object.slot(1), expect, depth);
        }
        let start = self.out.position();
        if has_only_slots(object) {
            self.slots(object, start, expect, depth)
        } else {
            self.property_table(object, start, expect, depth)
        }?;
        self.out.raw(if self.out.position() == start { "{}" } else { "}" });
        Ok(())
    }

    /// `start` is where the object began in the output.
    #[inline(always)]
    fn property(&mut self, start: usize, key: Key<'_>, value: &Zv, expect: Expect, depth: usize) -> Encoded {
        // The name of a private or protected property starts with a NUL.
        if !value.is_set() || matches!(key, Key::Str([0, ..])) {
            return Ok(());
        }
        self.key(if self.out.position() == start { b'{' } else { b',' }, key);
        let expect = expect.member(name_of(key));
        if value.kind() <= ffi::IS_STRING {
            self.value(value, expect, depth)
        } else {
            self.changeable(value, expect, depth)
        }
    }

    /// Reads the declared properties without making the engine build a table of them.
    fn slots(&mut self, object: Obj<'_>, start: usize, expect: Expect, depth: usize) -> Encoded {
        let class = object.entry();
        for index in 0..class.default_properties_count as usize {
            // SAFETY: a class has an entry, null or live, for each slot.
            let name = unsafe { (*class.properties_info_table.add(index)).as_ref().map(|info| bytes_of(info.name)) };
            if let Some(name) = name {
                self.property(start, Key::Str(name), object.slot(index), expect, depth)?;
            }
        }
        Ok(())
    }

    fn property_table(&mut self, object: Obj<'_>, start: usize, expect: Expect, depth: usize) -> Encoded {
        // SAFETY: the engine gives null or a table with a count for us, unless the table is immutable.
        let table = guard(|| unsafe {
            let table = ffi::zend_get_properties_for(
                object.to_owned().as_ptr(),
                ffi::_zend_prop_purpose_ZEND_PROP_PURPOSE_JSON,
            );
            let is_counted = table.as_ref().is_some_and(|table| table.gc.u.type_info & ffi::GC_IMMUTABLE == 0);
            if table.is_null() {
                Owned::empty_array()
            } else {
                Owned::from_raw(if is_counted { ffi::IS_ARRAY_EX } else { ffi::IS_ARRAY }, table)
            }
        });
        Thrown::check()?;
        // Some classes hand out a table that they go on changing, so PHP code must not run while it is read.
        let runs_code = |value: &Zv| value.kind() > ffi::IS_STRING;
        let entries =
            table.as_array().filter(|entries| entries.values().any(runs_code) && !has_standard_handlers(object));
        // SAFETY: a duplicate comes with one count, and has the values that indirect entries pointed to.
        let copy = entries.map(|_| unsafe { Owned::from_raw(ffi::IS_ARRAY_EX, ffi::zend_array_dup(table.pointer())) });
        for (key, value) in copy.as_ref().unwrap_or(&table).as_array().into_iter().flat_map(Arr::iter) {
            match (value.kind(), key) {
                (ffi::IS_INDIRECT, _) => {
                    // SAFETY: points to a slot of the object, which our caller holds.
                    self.property(start, key, unsafe { &*value.pointer::<Zv>() }, expect, depth)?
                }
                (ffi::IS_PTR, Key::Str([0, ..])) => {}
                (ffi::IS_PTR, _) => {
                    if let Some(value) = read_hooked(object, value)? {
                        self.property(start, key, &value, expect, depth)?;
                    }
                }
                _ => self.property(start, key, value, expect, depth)?,
            }
        }
        Ok(())
    }
}

/// Whether all of an object's properties are plain declared ones.
#[inline(always)]
fn has_only_slots(object: Obj<'_>) -> bool {
    // SAFETY: the object is alive.
    let raw = unsafe { &*object.as_ptr() };
    #[cfg(php84)]
    if object.entry().num_hooked_props > 0 || raw.extra_flags != 0 {
        return false;
    }
    raw.properties.is_null() && has_standard_handlers(object)
}

#[inline(always)]
fn has_standard_handlers(object: Obj<'_>) -> bool {
    // SAFETY: the object is alive.
    std::ptr::eq(unsafe { (*object.as_ptr()).handlers }, &raw const ffi::std_object_handlers)
}

/// The value of a property with hooks, unless it can only be set.
#[cfg(php84)]
fn read_hooked(object: Obj<'_>, info: &Zv) -> Result<Option<Owned>, Thrown> {
    // SAFETY: in a table of properties, a pointer is to a hooked property's description.
    let (info, name, has_getter) = unsafe {
        let info = &*info.pointer::<ffi::zend_property_info>();
        (info, String::from_utf8_lossy(bytes_of(info.name)), !(*info.hooks).is_null())
    };
    let value = (has_getter || info.flags & ffi::ZEND_ACC_VIRTUAL == 0).then(|| object.property(info.ce, &name));
    Thrown::check().map(|()| value)
}

#[cfg(not(php84))]
fn read_hooked(_: Obj<'_>, _: &Zv) -> Result<Option<Owned>, Thrown> {
    Ok(None)
}

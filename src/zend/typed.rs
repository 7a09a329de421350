//! What a typed handler returns, written as its derived schema says: as `json_encode()` would, except
//! that a date is RFC 3339 text and a case of an enum with no values is its name.

use super::encode::encode_with;
use super::{Obj, Owned, Thrown, Zv, call_function, ffi};
use crate::json::Writer;
use crate::protocol::{Encode, Expect, Fault};

#[repr(transparent)]
pub struct Typed(Zv);

impl Zv {
    #[inline(always)]
    pub fn as_typed(&self) -> &Typed {
        // SAFETY: the wrapper is transparent.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl Encode for Typed {
    fn encode(&self, out: &mut Writer, expect: Expect) -> Result<(), Box<Fault>> {
        encode_with(&self.0, out, expect, Some(as_text))
    }

    fn has(&self, key: &str) -> bool {
        self.0.has(key)
    }

    fn text_member(&self, key: &str) -> Option<&[u8]> {
        self.0.text_member(key)
    }
}

fn as_text(object: Obj<'_>) -> Result<Option<Owned>, Thrown> {
    let class = object.entry();
    if class.ce_flags & ffi::ZEND_ACC_ENUM != 0 {
        let is_bare = class.enum_backing_type == ffi::IS_UNDEF && !object.is_named("JsonSerializable");
        return Ok(is_bare.then(|| object.slot(0).to_owned()));
    }
    if !object.is_named("DateTimeInterface") {
        return Ok(None);
    }
    let text = call_function("date_format", &[object.to_owned(), Owned::string("Y-m-d\\TH:i:s.uP")])?;
    Ok(Some(Owned::string(text.text().unwrap_or_default().replace(".000000", ""))))
}

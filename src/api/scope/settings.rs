//! The settings of a process that have a function of their own.

use std::collections::BTreeMap;
use std::ffi::CString;

use super::try_call;
use crate::transport::environment;
use crate::zend::{self, Owned, Zv};

/// The function that reads each, and the one that sets it.
const FUNCTIONS: [(&str, &str); 9] = [
    ("getcwd", "chdir"),
    ("umask", "umask"),
    ("date_default_timezone_get", "date_default_timezone_set"),
    ("mb_internal_encoding", "mb_internal_encoding"),
    ("mb_regex_encoding", "mb_regex_encoding"),
    ("mb_substitute_character", "mb_substitute_character"),
    ("mb_detect_order", "mb_detect_order"),
    ("libxml_use_internal_errors", "libxml_use_internal_errors"),
    ("textdomain", "textdomain"),
];

pub struct Settings {
    /// None where PHP lacks the function.
    values: [Option<Owned>; FUNCTIONS.len()],
    locale: CString,
    /// As [`environment::block`] gives them.
    variables: Vec<u8>,
}

fn read(function: &str) -> Option<Owned> {
    // This one reads when it is given null.
    try_call(function, (function == "textdomain").then_some(Owned::NULL).as_slice())
}

fn is_equal(one: &Zv, other: &Zv) -> bool {
    match one.as_array().zip(other.as_array()) {
        Some((one, other)) => one.values().map(Zv::bytes).eq(other.values().map(Zv::bytes)),
        None => one.is_same(other) || one.as_bytes().is_some_and(|text| Some(text) == other.as_bytes()),
    }
}

/// Each `NAME=value` of a block, by its name.
fn assignments(block: &[u8]) -> BTreeMap<&[u8], &[u8]> {
    block.split(|&byte| byte == 0).filter_map(|entry| Some((&entry[..memchr::memchr(b'=', entry)?], entry))).collect()
}

impl Settings {
    pub fn take() -> Self {
        Self {
            values: FUNCTIONS.map(|(function, _)| read(function)),
            locale: zend::locale(),
            variables: environment::block(),
        }
    }

    /// Says whether all could be put back.
    #[cold]
    pub fn restore(&self) -> bool {
        let restore = |((reader, setter), saved): ((&str, &str), &Option<Owned>)| {
            let Some(saved) = saved else { return true };
            let is_kept = || read(reader).is_some_and(|value| is_equal(&value, saved));
            is_kept() || (try_call(setter, std::slice::from_ref(saved)).is_some() && is_kept())
        };
        try_call("libxml_clear_errors", &[]);
        let lost = FUNCTIONS.into_iter().zip(&self.values).filter(|&setting| !restore(setting)).count();
        (lost == 0) & self.restore_locale() & self.restore_variables()
    }

    fn restore_locale(&self) -> bool {
        if zend::locale() != self.locale {
            zend::set_locale(&self.locale);
            // PHP keeps notes on this category, which it updates only when it sets that itself.
            let category = || Owned::from(i64::from(libc::LC_CTYPE));
            try_call("setlocale", &[category(), Owned::string("0")])
                .map(|name| try_call("setlocale", &[category(), name]));
        }
        zend::locale() == self.locale
    }

    fn restore_variables(&self) -> bool {
        let block = environment::block();
        if block == self.variables {
            return true;
        }
        let (now, saved) = (assignments(&block), assignments(&self.variables));
        let added = now.keys().filter(|name| !saved.contains_key(*name));
        let changed = saved.iter().filter(|(name, entry)| now.get(*name) != Some(entry)).map(|(_, entry)| entry);
        // Through PHP, which keeps a list of the variables that it has set. A bare name removes one.
        added.chain(changed).filter(|entry| try_call("putenv", &[Owned::string(entry)]).is_none()).count() == 0
    }
}

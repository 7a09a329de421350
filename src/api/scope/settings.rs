//! The settings of a process that have a function of their own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::try_call;
use crate::json::Writer;
use crate::protocol::{Encode, Expect};
use crate::transport::environment;
use crate::zend::Owned;

/// The function that reads each, and the one that sets it.
const FUNCTIONS: [(&str, &str); 8] = [
    ("getcwd", "chdir"),
    ("umask", "umask"),
    ("date_default_timezone_get", "date_default_timezone_set"),
    ("mb_internal_encoding", "mb_internal_encoding"),
    ("mb_regex_encoding", "mb_regex_encoding"),
    ("mb_substitute_character", "mb_substitute_character"),
    ("mb_detect_order", "mb_detect_order"),
    ("libxml_use_internal_errors", "libxml_use_internal_errors"),
];

/// A setting, by the arguments with which a function reads it, and those that go before its value to set it.
struct Setting {
    read: (&'static str, Vec<Owned>),
    set: (&'static str, Vec<Owned>),
}

impl Setting {
    fn all() -> impl Iterator<Item = Setting> {
        let plain = FUNCTIONS.into_iter().map(|(read, set)| Setting { read: (read, vec![]), set: (set, vec![]) });
        // PHP refuses the long name that stands for all categories together.
        let locales = (0..=12).filter(|&category| category != libc::LC_ALL).map(|category| Setting {
            read: ("setlocale", vec![i64::from(category).into(), Owned::string("0")]),
            set: ("setlocale", vec![i64::from(category).into()]),
        });
        plain.chain(locales).chain([Setting { read: ("textdomain", vec![Owned::NULL]), set: ("textdomain", vec![]) }])
    }

    fn value(&self) -> Option<Owned> {
        try_call(self.read.0, &self.read.1)
    }

    fn is(&self, wanted: &Owned) -> bool {
        let json = |value: &Owned| Writer::build(|out| _ = value.encode(out, Expect::Any));
        self.value().is_some_and(|value| value.bytes() == wanted.bytes() && json(&value) == json(wanted))
    }

    fn restore(&self, saved: &Owned) -> bool {
        self.is(saved)
            || (try_call(self.set.0, &[&self.set.1[..], std::slice::from_ref(saved)].concat()).is_some()
                && self.is(saved))
    }
}

type Variables = BTreeMap<OsString, OsString>;

pub struct Settings {
    values: Vec<(Setting, Owned)>,
    variables: Variables,
}

impl Settings {
    pub fn take() -> Self {
        let values = Setting::all().filter_map(|setting| setting.value().map(|value| (setting, value))).collect();
        Self { values, variables: environment::variables().into_iter().collect() }
    }

    /// Says whether all could be put back.
    #[cold]
    pub fn restore(&self) -> bool {
        let now: Variables = environment::variables().into_iter().collect();
        let added = now.keys().filter(|name| !self.variables.contains_key(*name)).map(|name| name.as_bytes().to_vec());
        let changed = self.variables.iter().filter(|(name, value)| now.get(*name) != Some(value));
        let assignments = added.chain(changed.map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')));
        // Through PHP, which keeps a list of the variables that it has set.
        let lost = assignments.filter(|assignment| try_call("putenv", &[Owned::string(assignment)]).is_none()).count();
        try_call("libxml_clear_errors", &[]);
        lost + self.values.iter().filter(|(setting, saved)| !setting.restore(saved)).count() == 0
    }
}

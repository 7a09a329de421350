//! This process's environment, and that of the programs that it starts.
//!
//! PHP loads extensions with `RTLD_DEEPBIND`. Where its binary has its own copy of `environ`, as one built
//! from source does, that name means the C library's abandoned original to us. `std::env::vars()` is then
//! empty, and `Command::env()` has no effect. Use these in their place.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

/// The variable that `getenv` and `execvp` read.
fn environ() -> *mut *const *const c_char {
    static VARIABLE: LazyLock<usize> = LazyLock::new(|| {
        // SAFETY: looks a name up as the program itself would. Every Unix has it.
        let variable = unsafe { libc::dlsym(libc::dlopen(std::ptr::null(), libc::RTLD_LAZY), c"environ".as_ptr()) };
        assert!(!variable.is_null(), "the C library has no environ");
        variable.expose_provenance()
    });
    std::ptr::with_exposed_provenance_mut(*VARIABLE)
}

/// Each `NAME=value`, followed by a NUL.
pub fn block() -> Vec<u8> {
    let mut block = Vec::with_capacity(4096);
    // SAFETY: it is null, or a list of C strings that ends with null.
    unsafe {
        let list = Some(*environ()).filter(|list| !list.is_null());
        let entries = (0..).map_while(move |place| Some(CStr::from_ptr((*list?.add(place)).as_ref()?)));
        entries.for_each(|entry| block.extend_from_slice(entry.to_bytes_with_nul()));
    }
    block
}

pub fn variables() -> Vec<(OsString, OsString)> {
    let block = block();
    let pairs = block.split(|&byte| byte == 0).filter_map(|entry| Some(entry.split_at(memchr::memchr(b'=', entry)?)));
    pairs.map(|(name, rest)| (OsStr::from_bytes(name).into(), OsStr::from_bytes(&rest[1..]).into())).collect()
}

/// Gives `command` these variables and no others. Of two with one name, the later counts.
pub fn replace(command: &mut Command, variables: impl IntoIterator<Item = (OsString, OsString)>) -> io::Result<()> {
    let variables: BTreeMap<_, _> = variables.into_iter().collect();
    let entries = variables.iter().map(|(name, value)| CString::new([name.as_bytes(), value.as_bytes()].join(&b'=')));
    let entries = entries.collect::<Result<Vec<_>, _>>()?;
    let list = entries.iter().map(|entry| entry.as_ptr()).chain([std::ptr::null()]).collect();
    let mut replacement = Replacement { variable: environ(), before: None, list, _entries: entries };
    command.env_clear().envs(variables);
    // SAFETY: the closure only writes a pointer, which is safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            replacement.install();
            Ok(())
        })
    };
    Ok(())
}

struct Replacement {
    variable: *mut *const *const c_char,
    before: Option<*const *const c_char>,
    list: Vec<*const c_char>,
    _entries: Vec<CString>,
}

// SAFETY: the pointers are to a global, and into strings that the value owns.
unsafe impl Send for Replacement {}
// SAFETY: likewise.
unsafe impl Sync for Replacement {}

impl Replacement {
    fn install(&mut self) {
        // SAFETY: the list ends with null, and is taken out again before it is freed.
        self.before = Some(unsafe { self.variable.replace(self.list.as_ptr()) });
    }
}

/// Only an `exec` in place of this process that has failed leaves anything to undo.
impl Drop for Replacement {
    fn drop(&mut self) {
        if let Some(before) = self.before {
            // SAFETY: puts back what was there.
            unsafe { self.variable.write(before) };
        }
    }
}

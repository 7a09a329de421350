//! The command that runs a PHP script with this extension loaded.

#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf, absolute};
use std::process::{Command, Stdio};

use crate::transport::environment;

pub fn command(php: &OsStr, script: &str) -> Result<Vec<OsString>, String> {
    let path = absolute(script).ok().filter(|path| path.is_file());
    let path = path.ok_or_else(|| format!("{script:?} is neither a PHP script nor a URL. A command goes after --."))?;
    let mut command = vec![php.to_owned()];
    // The extension may have come to this process by `-d`, which another does not inherit.
    if let Some(library) = this_library().filter(|_| !loads_extension(php)) {
        command.extend(["-d".into(), [OsStr::new("extension="), library.as_os_str()].into_iter().collect()]);
    }
    command.push(path.into());
    Ok(command)
}

fn loads_extension(php: &OsStr) -> bool {
    let mut probe = Command::new(php);
    probe.args(["--ri", "roxy"]).stdin(Stdio::null());
    environment::replace(&mut probe, environment::variables())
        .and_then(|()| probe.output())
        .is_ok_and(|output| output.status.success())
}

fn this_library() -> Option<PathBuf> {
    // SAFETY: zeroes are valid for the struct. On success it names the library, for as long as that is loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(this_library as *const libc::c_void, &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}

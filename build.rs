//! Sets `cfg(php83)`, `cfg(php_zts)` and their like for the PHP being built for, and how to link.

use std::process::Command;

use ext_php_rs_build::{ApiVersion, PHPInfo};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let php = PHPInfo::get(&ext_php_rs_build::find_php()?)?;
    ext_php_rs_build::emit_check_cfg();
    ext_php_rs_build::emit_php_cfg_flags(ApiVersion::try_from(php.zend_version()?)?);
    if php.thread_safety()? {
        println!("cargo:rustc-cfg=php_zts");
    }
    if php.debug()? {
        println!("cargo:rustc-cfg=php_debug");
    }
    // The loader then reads 600 KB less in each process, but one older than 2.36 refuses the file.
    let portable = std::env::var_os("ROXY_PORTABLE").is_some_and(|value| value == "1");
    if !portable && glibc_version().is_some_and(|version| version >= (2, 36)) {
        println!("cargo:rustc-link-arg-cdylib=-Wl,-z,pack-relative-relocs");
    }
    println!("cargo:rerun-if-env-changed=PHP");
    println!("cargo:rerun-if-env-changed=ROXY_PORTABLE");
    Ok(())
}

fn glibc_version() -> Option<(u32, u32)> {
    let answer = String::from_utf8(Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout).ok()?;
    let (major, minor) = answer.trim().strip_prefix("glibc ")?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

//! Sets `cfg(php83)`, `cfg(php_zts)` and their like for the PHP being built for.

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
    println!("cargo:rerun-if-env-changed=PHP");
    Ok(())
}

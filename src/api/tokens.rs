//! Static bearer tokens. Only their hashes are kept, so a dump shows none and a lookup's timing reveals none.

use super::exception::invalid;
use super::principal;
use crate::access::Principal;
use crate::zend::{Arr, Owned, Thrown, Zv};

const SHORTEST: usize = 16;

fn digest(token: &[u8]) -> impl AsRef<[u8]> + use<> {
    *blake3::hash(token).as_bytes()
}

/// The table for the option `tokens`.
pub fn index(tokens: &Zv) -> Result<Owned, Thrown> {
    let mut table = Owned::empty_array();
    for (token, owner) in tokens.as_array().into_iter().flat_map(Arr::iter) {
        let (token, owner) = (token.text(), owner.to_owned());
        if token.len() < SHORTEST
            || !token.bytes().all(|byte| byte.is_ascii_graphic())
            || !owner.as_object().is_some_and(|owner| owner.is_exactly(&principal::CLASS))
        {
            return Err(invalid(format!(
                "tokens must map each token, of at least {SHORTEST} characters and no spaces, to its Principal. Is an environment variable unset?"
            )));
        }
        table.set(digest(token.as_bytes()), owner);
    }
    Ok(table)
}

pub fn look_up(table: &Zv, token: &[u8]) -> Option<Principal> {
    let owner = table.as_array().filter(|table| !table.is_empty())?.get(digest(token))?;
    principal::read(owner).map_err(Thrown::catch).ok()?
}

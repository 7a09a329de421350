//! Who a caller is, and what keeps them from forging state.

mod jwks;
mod oauth;
mod principal;
mod seal;

pub use oauth::{METADATA_PATH, OAuth, Rejection, is_scope, is_secure_url, parse_algorithm};
pub use principal::{Identity, Principal};
pub use seal::{SealKey, Unsealable};

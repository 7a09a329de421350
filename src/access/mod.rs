//! Who a caller is, how often they may call, and what keeps them from forging state.

mod jwks;
mod oauth;
mod principal;
mod rate;
mod seal;

pub use oauth::{METADATA_PATH, OAuth, Rejection, is_scope, is_secure_url, parse_algorithm};
pub use principal::Principal;
pub use rate::{Allowance, RateLimit, RateTable};
pub use seal::{SealKey, Unsealable};

//! Rate limits, as a store counts them: in fixed windows that start at a caller's first call.

use std::time::Duration;

#[derive(Clone, Copy)]
pub struct RateLimit {
    pub calls: u64,
    pub seconds: u64,
}

/// The limit that is used up, and how long that lasts.
pub type Refusal = (RateLimit, Duration);

/// One limit as it applies to one caller.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub(super) key: u64,
    pub(super) limit: RateLimit,
}

impl Allowance {
    /// `owner` says whose it is, and for what.
    pub fn new(limit: RateLimit, owner: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        hasher.update(&limit.seconds.to_le_bytes());
        owner.iter().for_each(|part| _ = hasher.update(&(part.len() as u64).to_le_bytes()).update(part));
        Self { key: u64::from_le_bytes(*hasher.finalize().as_bytes().first_chunk().expect("a hash is longer")), limit }
    }
}

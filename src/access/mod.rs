//! What keeps callers from forging or reading what is not theirs.

mod seal;

pub use seal::{SealKey, Unsealable};

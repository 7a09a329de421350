//! State that travels through the client or rests in the store, where it can be neither read nor changed.
//!
//! A seal is the format's version (1 byte), a random nonce (24), and the XChaCha20-Poly1305 encryption of
//! the expiry (8, Unix seconds, big-endian) and the state. As text it is base64url.

use base64_simd::URL_SAFE_NO_PAD as BASE64;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

const FORMAT: u8 = 2;
const NONCE_LEN: usize = 24;

#[derive(Clone)]
pub struct SealKey([u8; 32]);

#[derive(Debug, PartialEq, Eq)]
pub enum Unsealable {
    Forged,
    Expired,
}

impl SealKey {
    pub fn from_secret(secret: &[u8]) -> Self {
        Self(blake3::derive_key("roxy sealed state, format 1", secret))
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(&self.0.into())
    }

    /// The seal opens only with the same `binding`.
    pub fn seal(&self, state: &[u8], binding: &[u8], expires_at: u64) -> String {
        BASE64.encode_to_string(self.seal_bytes(state, binding, expires_at))
    }

    pub fn seal_bytes(&self, state: &[u8], binding: &[u8], expires_at: u64) -> Vec<u8> {
        let mut nonce = [0; NONCE_LEN];
        getrandom::fill(&mut nonce).expect("the system has a source of randomness");
        let plain = [&expires_at.to_be_bytes(), state].concat();
        let sealed = self
            .cipher()
            .encrypt(&XNonce::from(nonce), Payload { msg: &plain, aad: &[&[FORMAT], binding].concat() })
            .expect("the state is far below the cipher's limit");
        [&[FORMAT][..], &nonce, &sealed].concat()
    }

    pub fn open(&self, seal: &str, binding: &[u8], now: u64) -> Result<Vec<u8>, Unsealable> {
        self.open_bytes(&BASE64.decode_to_vec(seal).map_err(|_| Unsealable::Forged)?, binding, now)
    }

    pub fn open_bytes(&self, seal: &[u8], binding: &[u8], now: u64) -> Result<Vec<u8>, Unsealable> {
        let (aad, rest) = match seal {
            // Format 1 did not authenticate its version.
            [1, rest @ ..] => (binding.to_vec(), rest),
            [FORMAT, rest @ ..] => ([&[FORMAT], binding].concat(), rest),
            _ => return Err(Unsealable::Forged),
        };
        let (nonce, sealed) = rest.split_first_chunk::<NONCE_LEN>().ok_or(Unsealable::Forged)?;
        let plain = self
            .cipher()
            .decrypt(&XNonce::from(*nonce), Payload { msg: sealed, aad: &aad })
            .map_err(|_| Unsealable::Forged)?;
        let (expires_at, state) = plain.split_first_chunk().ok_or(Unsealable::Forged)?;
        if now > u64::from_be_bytes(*expires_at) {
            return Err(Unsealable::Expired);
        }
        Ok(state.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seal_opens_only_unchanged_in_time_and_where_it_was_made() {
        let key = SealKey::from_secret(b"one");
        let seal = key.seal(b"state", b"here", 100);

        assert_eq!(key.open(&seal, b"here", 100).unwrap(), b"state");
        assert_eq!(key.open(&seal, b"here", 101), Err(Unsealable::Expired));
        assert_eq!(key.open(&seal, b"there", 0), Err(Unsealable::Forged));
        assert_eq!(SealKey::from_secret(b"two").open(&seal, b"here", 0), Err(Unsealable::Forged));
        for at in 0..seal.len() {
            let changed =
                format!("{}{}{}", &seal[..at], if &seal[at..=at] == "A" { "B" } else { "A" }, &seal[at + 1..]);
            assert_eq!(key.open(&changed, b"here", 0), Err(Unsealable::Forged));
            assert_eq!(key.open(&seal[..at], b"here", 0), Err(Unsealable::Forged));
        }
    }
}

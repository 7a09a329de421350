//! State that travels through the client or rests in the store, where it can be neither read nor changed.
//!
//! A seal is the format's version (1 byte), a random nonce (24), and the XChaCha20-Poly1305 encryption of
//! the expiry (8, Unix seconds, big-endian) and the state. As text it is base64url.

use base64_simd::URL_SAFE_NO_PAD as BASE64;
use chacha20::{R20, hchacha};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};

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

    /// XChaCha20 as section 2.3 of draft-irtf-cfrg-xchacha defines it. ring lacks it, but is much faster on short states.
    fn cipher(&self, nonce: &[u8; NONCE_LEN]) -> (LessSafeKey, Nonce) {
        let (head, tail) = nonce.split_first_chunk::<16>().expect("the nonce is longer");
        let subkey = hchacha::<R20>(&self.0.into(), head.into());
        let key = UnboundKey::new(&CHACHA20_POLY1305, &subkey).expect("the key has 32 bytes");
        let mut short = [0; 12];
        short[4..].copy_from_slice(tail);
        (LessSafeKey::new(key), Nonce::assume_unique_for_key(short))
    }

    /// The seal opens only with the same `binding`.
    pub fn seal(&self, state: &[u8], binding: &[u8], expires_at: u64) -> String {
        BASE64.encode_to_string(self.seal_bytes(state, binding, expires_at))
    }

    pub fn seal_bytes(&self, state: &[u8], binding: &[u8], expires_at: u64) -> Vec<u8> {
        let mut nonce = [0; NONCE_LEN];
        getrandom::fill(&mut nonce).expect("the system has a source of randomness");
        let (key, short) = self.cipher(&nonce);
        let mut sealed = [&expires_at.to_be_bytes(), state].concat();
        let tag = key
            .seal_in_place_separate_tag(short, Aad::from([&[FORMAT], binding].concat()), &mut sealed)
            .expect("the state is far below the cipher's limit");
        [&[FORMAT][..], &nonce, &sealed, tag.as_ref()].concat()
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
        let ((key, short), mut sealed) = (self.cipher(nonce), sealed.to_vec());
        let plain = key.open_in_place(short, Aad::from(aad), &mut sealed).map_err(|_| Unsealable::Forged)?;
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

    /// The vector of appendix A.3.1 of the draft.
    #[test]
    fn the_cipher_is_xchacha20_poly1305() {
        let key = SealKey(std::array::from_fn(|at| 0x80 + at as u8));
        let (key, nonce) = key.cipher(&std::array::from_fn(|at| 0x40 + at as u8));
        let mut text = *b"Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, \
            sunscreen would be it.";

        let tag = key.seal_in_place_separate_tag(nonce, Aad::from(b"PQRS\xc0\xc1\xc2\xc3\xc4\xc5\xc6\xc7"), &mut text);

        assert_eq!(tag.unwrap().as_ref(), 0xc0875924c1c7987947deafd8780acf49_u128.to_be_bytes());
    }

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

//! Writes the strings that need neither escaping nor a UTF-8 check, which is nearly all of them.
//!
//! Keys and values are mostly a few bytes long, where calling the escaper, the UTF-8 validator and
//! `memcpy` costs several times what checking and copying them in a register or two does.

#![allow(unsafe_code)]

/// Past this, the libraries' wider registers win.
const LONGEST: usize = 512;

const ONES: u64 = u64::MAX / 255;
const PLAIN_FILL: u64 = ONES * b'a' as u64;

/// Nonzero if one of the eight bytes is a control character, a quote, a backslash or not ASCII.
#[inline(always)]
fn special(word: u64) -> u64 {
    // With its top bit clear, a byte below the subtrahend sets that bit.
    let below_space = word.wrapping_sub(ONES * 0x20);
    let equal_to = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
    (word | below_space | equal_to(b'"') | equal_to(b'\\')) & (ONES * 0x80)
}

/// Shows `visit` all of `text` in pieces of fixed sizes, which may overlap, each with its place. Says
/// whether the text is plain.
#[inline(always)]
fn scan(text: &[u8], mut visit: impl FnMut(usize, &[u8])) -> bool {
    #[inline(always)]
    fn ends<const N: usize>(text: &[u8], visit: &mut impl FnMut(usize, &[u8])) -> [u64; 2] {
        let mut read = |at: usize| {
            let (piece, mut word) = (&text[at..at + N], [0; 8]);
            visit(at, piece);
            word[..N].copy_from_slice(piece);
            u64::from_le_bytes(word)
        };
        [read(0), read(text.len() - N)]
    }
    let found = match text.len() {
        17.. => {
            let (mut found, mut at, last) = ([0; 2], 0, text.len() - 16);
            loop {
                let block: &[u8; 16] = text[at..].first_chunk().expect("within the text");
                visit(at, block);
                for (found, half) in found.iter_mut().zip(block.as_chunks().0) {
                    *found |= special(u64::from_le_bytes(*half));
                }
                if at == last {
                    break found[0] | found[1];
                }
                at = (at + 16).min(last);
            }
        }
        8.. => {
            let [first, last] = ends::<8>(text, &mut visit);
            special(first) | special(last)
        }
        4.. => {
            let [first, last] = ends::<4>(text, &mut visit);
            special(first | last << 32)
        }
        2.. => {
            let [first, last] = ends::<2>(text, &mut visit);
            special(first | last << 16 | PLAIN_FILL << 32)
        }
        1 => special(ends::<1>(text, &mut visit)[0] | PLAIN_FILL << 8),
        0 => 0,
    };
    found == 0
}

/// Whether `text` is printable ASCII with nothing to escape.
#[inline(always)]
pub fn is_plain(text: &[u8]) -> bool {
    scan(text, |_, _| {})
}

/// Appends `before`, `text` in quotes and `after`, if the text is plain. Says whether it did.
#[inline(always)]
pub fn append_plain<const B: usize, const A: usize>(
    out: &mut Vec<u8>,
    before: [u8; B],
    text: &[u8],
    after: [u8; A],
) -> bool {
    let len = text.len();
    if len > LONGEST {
        return false;
    }
    let total = B + len + 2 + A;
    out.reserve(total);
    // SAFETY: there is room for `total` bytes, each write lies within that, and the length grows only once
    // all of them have been written.
    unsafe {
        let (used, start) = (out.len(), out.as_mut_ptr().add(out.len()));
        let body = start.add(B + 1);
        if !scan(text, |at, piece| body.add(at).copy_from_nonoverlapping(piece.as_ptr(), piece.len())) {
            return false;
        }
        start.cast::<[u8; B]>().write(before);
        body.sub(1).write(b'"');
        body.add(len).write(b'"');
        body.add(len + 1).cast::<[u8; A]>().write(after);
        out.set_len(used + total);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_in_every_place_of_every_length() {
        for len in 0..70 {
            let plain: Vec<u8> = (b'a'..=b'z').cycle().take(len).collect();
            let mut out = b"[".to_vec();
            assert!(append_plain(&mut out, *b",", &plain, *b":"));
            assert_eq!(out, [b"[,\"", &plain[..], b"\":"].concat());
            for (place, byte) in (0..len).flat_map(|place| (0..=255).map(move |byte| (place, byte))) {
                let (mut text, mut out) = (plain.clone(), Vec::new());
                text[place] = byte;
                let is_plain = matches!(byte, 0x20..=0x7f) && !b"\"\\".contains(&byte);
                assert_eq!(append_plain(&mut out, [], &text, []), is_plain);
                assert_eq!(out.len(), if is_plain { len + 2 } else { 0 });
            }
        }
    }
}

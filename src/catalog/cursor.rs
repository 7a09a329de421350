//! A place in a paged list.

use base64_simd::URL_SAFE_NO_PAD as BASE64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// 0 is what is registered; providers follow in order.
    pub source: usize,
    pub offset: usize,
}

impl Cursor {
    pub fn encode(self) -> String {
        BASE64.encode_to_string(format!("{}:{}", self.source, self.offset))
    }

    pub fn decode(text: &str) -> Option<Self> {
        let decoded = BASE64.decode_to_vec(text).ok()?;
        let (source, offset) = str::from_utf8(&decoded).ok()?.split_once(':')?;
        let number = |digits: &str| digits.parse::<u32>().ok().map(|number| number as usize);
        Some(Self { source: number(source)?, offset: number(offset)? })
    }
}

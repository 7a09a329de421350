//! Records what the `jiter` parser reads as a [`Document`].

use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::fmt;

use foldhash::{HashMap, HashMapExt};
use jiter::{Jiter, JiterError, LinePosition, NumberAny, NumberInt, Peek};

use super::document::{Document, Token};

/// The most nesting that anything here handles: PHP's own default for JSON.
pub const DEEPEST: usize = 512;

/// Up to this many keys, comparing every pair is cheaper than hashing.
const FEW_KEYS: usize = 16;

#[derive(Debug)]
pub enum ParseError {
    Syntax(String),
    TooDeep,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ParseError::Syntax(reason) => formatter.write_str(reason),
            ParseError::TooDeep => formatter.write_str("too deeply nested"),
        }
    }
}

impl<'t> Document<'t> {
    /// Parses `bytes`, which may hold containers nested up to `max_depth` deep.
    pub fn parse(bytes: &'t [u8], max_depth: usize) -> Result<Self, ParseError> {
        let text = simdutf8::compat::from_utf8(bytes).map_err(|error| {
            let position = LinePosition::find(bytes, error.valid_up_to());
            ParseError::Syntax(format!("invalid UTF-8 at {position}"))
        })?;
        if u32::try_from(text.len()).is_err() {
            return Err(ParseError::Syntax("longer than 4 GiB".into()));
        }
        // Room for typical JSON, without reserving much for a message that is one long string.
        let tokens = Vec::with_capacity((text.len() / 6 + 4).min(1 << 15));
        let mut recorder = Recorder { document: Document::with_tokens(text, tokens), text, too_deep: false };
        let mut parser = Jiter::new(bytes);
        let read = parser.peek().and_then(|first| recorder.value(&mut parser, first, max_depth));
        match read.and_then(|()| parser.finish()) {
            Ok(()) => Ok(recorder.document),
            Err(_) if recorder.too_deep => Err(ParseError::TooDeep),
            Err(error) => Err(ParseError::Syntax(error.description(&parser))),
        }
    }

    /// Parses JSON that this program wrote.
    pub fn reread(json: &'t (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::parse(json.as_ref(), usize::MAX).expect("our own JSON parses")
    }
}

struct Recorder<'t> {
    document: Document<'t>,
    text: &'t str,
    too_deep: bool,
}

impl Recorder<'_> {
    #[inline(always)]
    fn push(&mut self, token: Token) {
        self.document.tokens.push(Cell::new(token));
    }

    #[inline(always)]
    fn value(&mut self, parser: &mut Jiter<'_>, first: Peek, depth: usize) -> Result<(), JiterError> {
        match first {
            Peek::String => self.document.push_str(parser.known_str()?),
            Peek::Array | Peek::Object => self.container(parser, first, depth)?,
            Peek::Null => parser.known_null().map(|()| self.push(Token::Null))?,
            Peek::True | Peek::False => parser.known_bool(first).map(|value| self.push(Token::Bool(value)))?,
            _ => self.number(parser, first)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, parser: &mut Jiter<'_>, first: Peek) -> Result<(), JiterError> {
        let start = parser.current_index();
        let token = match parser.known_number(first)? {
            // As json_decode() reads it.
            NumberAny::Int(NumberInt::Int(0)) if first == Peek::Minus => Some(Token::Float(-0.0)),
            NumberAny::Int(NumberInt::Int(value)) => Some(Token::Int(value)),
            NumberAny::Int(NumberInt::BigInt(value)) => i64::try_from(value).ok().map(Token::Int),
            NumberAny::Float(value) => value.is_finite().then_some(Token::Float(value)),
        };
        if let Some(Token::Float(value)) = token {
            // A float beyond i64 is whole too, and the cast saturates there.
            self.document.has_whole_floats |= value as i64 as f64 == value || value.abs() > 9e18;
        }
        match token {
            Some(token) => self.push(token),
            None => self.document.push_huge(&self.text[start..parser.current_index()]),
        }
        Ok(())
    }

    fn container(&mut self, parser: &mut Jiter<'_>, first: Peek, depth: usize) -> Result<(), JiterError> {
        let Some(depth) = depth.checked_sub(1) else {
            self.too_deep = true;
            // Any error will do to stop: the caller reports the depth.
            return parser.next_null();
        };
        let head = self.document.tokens.len();
        self.push(Token::Null);
        let mut len = 0;
        if first == Peek::Array {
            let mut next = parser.known_array()?;
            while let Some(element) = next {
                self.value(parser, element, depth)?;
                len += 1;
                next = parser.array_step()?;
            }
        } else {
            let (mut seen, mut may_repeat) = (0_u64, false);
            let mut next = parser.known_object()?;
            while let Some(key) = next {
                let bits = fingerprint(key);
                may_repeat |= seen & bits == bits;
                seen |= bits;
                self.document.push_str(key);
                let member = parser.peek()?;
                self.value(parser, member, depth)?;
                len += 1;
                next = parser.next_key()?;
            }
            if may_repeat && (len as usize > FEW_KEYS || self.has_repeated_key(head + 1)) {
                len = self.merge_repeated_keys(head + 1);
            }
        }
        let descendants = (self.document.tokens.len() - head - 1) as u32;
        self.document.tokens[head].set(match first {
            Peek::Array => Token::Array { len, descendants },
            _ => Token::Object { len, descendants },
        });
        Ok(())
    }

    /// Where the keys are of the object that has just been read.
    #[inline]
    fn keys(&self, first: usize) -> impl Iterator<Item = usize> {
        let tokens = &self.document.tokens;
        std::iter::successors(Some(first), |&key| {
            Some(key + 1 + tokens[key + 1].get().size()).filter(|&next| next < tokens.len())
        })
    }

    fn has_repeated_key(&self, first: usize) -> bool {
        let mut earlier = [""; FEW_KEYS];
        for (count, key) in self.keys(first).filter_map(|key| self.document.str_at(key)).enumerate() {
            if earlier[..count].contains(&key) {
                return true;
            }
            earlier[count] = key;
        }
        false
    }

    /// Leaves each key once, in its first place with its last value, as json_decode() does, so that
    /// the validator and the handler cannot see different things. Returns the number of members.
    #[inline(never)]
    fn merge_repeated_keys(&mut self, first: usize) -> u32 {
        let document = &self.document;
        let end_of = |key: usize| key + 1 + document.tokens[key + 1].get().size();
        let keys: Vec<_> = self.keys(first).collect();
        let mut places = HashMap::with_capacity(keys.len());
        let mut kept = Vec::with_capacity(keys.len());
        for &key in &keys {
            match places.entry(document.str_at(key)) {
                Entry::Occupied(place) => kept[*place.get()] = key,
                Entry::Vacant(place) => {
                    place.insert(kept.len());
                    kept.push(key);
                }
            }
        }
        if kept.len() < keys.len() {
            let merged: Vec<_> = kept.iter().flat_map(|&key| &document.tokens[key..end_of(key)]).cloned().collect();
            self.document.tokens.truncate(first);
            self.document.tokens.extend(merged);
        }
        kept.len() as u32
    }
}

/// Two bits that equal keys share and different keys seldom do.
#[inline(always)]
fn fingerprint(key: &str) -> u64 {
    let bytes = key.as_bytes();
    let byte = |at: usize| bytes.get(at).map_or(0, |&byte| u64::from(byte));
    let sample =
        bytes.len() as u64 | byte(0) << 32 | byte(bytes.len() / 2) << 40 | byte(bytes.len().wrapping_sub(1)) << 48;
    let mixed = (sample ^ sample >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    1 << (mixed >> 58) | 1 << (mixed >> 52 & 63)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Value;

    fn rewritten(json: &str) -> String {
        Document::reread(json).root().to_json()
    }

    #[test]
    fn a_repeated_key_keeps_its_first_place_and_last_value() {
        assert_eq!(rewritten(r#"{"a":[1,{"x":1,"x":2}],"b":2,"\u0061":{"c":[]}}"#), r#"{"a":{"c":[]},"b":2}"#);
        let many: Vec<_> = (0..100).map(|n| format!(r#""k{}":{n}"#, n % 40)).collect();
        let document = format!("{{{}}}", many.join(","));
        let document = Document::reread(&document);
        assert_eq!(document.root().members().unwrap().len(), 40);
        assert_eq!(document.root().get("k5").unwrap().to_json(), "85");
    }

    #[test]
    fn numbers_are_never_rounded_into_range() {
        let document = Document::reread("[9223372036854775807,-9223372036854775808,9223372036854775808,1e999]");
        let values: Vec<_> = document.root().elements().unwrap().map(|node| node.value()).collect();
        assert!(matches!(
            values[..],
            [Value::Int(i64::MAX), Value::Int(i64::MIN), Value::Huge("9223372036854775808"), Value::Huge("1e999")]
        ));
    }

    #[test]
    fn whole_floats_are_noticed() {
        for (json, whole) in
            [("3.0", true), ("-3.0", true), ("1e30", true), ("-0", true), ("3.5", false), ("-0.5", false), ("3", false)]
        {
            assert_eq!(Document::reread(json).has_whole_floats(), whole, "{json}");
        }
    }

    #[test]
    fn the_depth_limit_is_inclusive() {
        assert!(Document::parse(b"[[{}]]", 3).is_ok());
        assert!(matches!(Document::parse(b"[[{}]]", 2), Err(ParseError::TooDeep)));
    }

    fn random_json(random: &mut fastrand::Rng, depth: usize) -> serde_json::Value {
        let text = |random: &mut fastrand::Rng| -> String {
            (0..random.usize(..40))
                .map(|_| random.choice(['a', '"', '\\', '\n', 'é', '😀', '\0', '/']).unwrap())
                .collect()
        };
        match random.u8(..if depth == 0 { 5 } else { 7 }) {
            0 => serde_json::Value::Null,
            1 => random.bool().into(),
            2 => (random.i64(..) >> random.u8(..64)).into(),
            3 => (random.f64() * 10_f64.powi(random.i32(-30..30))).into(),
            4 => text(random).into(),
            5 => (0..random.usize(..6)).map(|_| random_json(random, depth - 1)).collect(),
            _ => (0..random.usize(..6)).map(|_| (text(random), random_json(random, depth - 1))).collect(),
        }
    }

    #[test]
    fn reading_and_writing_agree_with_serde_json() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let value = random_json(&mut random, 4);
            let json = rewritten(&serde_json::to_string_pretty(&value).unwrap());
            assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap(), value);
        }
    }
}

//! Records what `serde_json` reads as a [`Document`].

use std::cell::Cell;
use std::collections::hash_map::Entry;
use std::fmt;
use std::sync::LazyLock;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use regex::Regex;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::document::{Document, Token};

/// The most nesting that anything here handles: PHP's own default for JSON.
pub const DEEPEST: usize = 512;

/// Up to this many keys, comparing every pair is cheaper than hashing.
const FEW_KEYS: usize = 16;

#[derive(Debug)]
pub enum ParseError {
    Syntax(String),
    /// Valid as far as it goes.
    Incomplete(String),
    TooDeep,
}

impl ParseError {
    /// Shows the character that the parser stopped at, which may be one that the sender cannot see.
    #[cold]
    fn at(error: &serde_json::Error, text: &str) -> Self {
        if error.is_eof() {
            return ParseError::Incomplete(error.to_string());
        }
        let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
        match error.column().checked_sub(1).and_then(|at| line.get(at..)?.chars().next()) {
            Some(found) => ParseError::Syntax(format!("{error}, at {found:?}")),
            None => ParseError::Syntax(error.to_string()),
        }
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ParseError::Syntax(reason) | ParseError::Incomplete(reason) => formatter.write_str(reason),
            ParseError::TooDeep => formatter.write_str("too deeply nested"),
        }
    }
}

impl<'t> Document<'t> {
    /// Parses `bytes`, which may hold containers nested up to `max_depth` deep.
    pub fn parse(bytes: &'t [u8], max_depth: usize) -> Result<Self, ParseError> {
        let text = simdutf8::compat::from_utf8(bytes)
            .map_err(|error| ParseError::Syntax(format!("invalid UTF-8 at byte {}", error.valid_up_to())))?;
        if u32::try_from(text.len()).is_err() {
            return Err(ParseError::Syntax("longer than 4 GiB".into()));
        }
        // Room for typical JSON, without reserving much for a message that is one long string.
        let tokens = Vec::with_capacity((text.len() / 6 + 4).min(1 << 15));
        let mut recorder = Recorder {
            document: Document::with_tokens(text, tokens),
            room: max_depth,
            least_room: max_depth,
            too_deep: false,
            has_repeated_keys: false,
            numbers: 0,
            unscanned: (text, 0),
        };
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.disable_recursion_limit();
        match recorder.deserialize(&mut parser).and_then(|()| parser.end()) {
            Ok(()) => Ok(recorder.finish(max_depth)),
            Err(_) if recorder.too_deep => Err(ParseError::TooDeep),
            Err(error) => Err(ParseError::at(&error, text)),
        }
    }

    /// Parses JSON that this program wrote.
    pub fn reread(json: &'t (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::parse(json.as_ref(), usize::MAX).expect("our own JSON parses")
    }
}

struct Recorder<'t> {
    document: Document<'t>,
    /// How many more levels of containers may open.
    room: usize,
    least_room: usize,
    too_deep: bool,
    has_repeated_keys: bool,
    /// How many numbers have been read.
    numbers: usize,
    /// The text that [`Recorder::literal`] has not passed, and how many numbers come before it.
    unscanned: (&'t str, usize),
}

impl<'de> DeserializeSeed<'de> for &mut Recorder<'_> {
    type Value = ();

    #[inline(always)]
    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Recorder<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.push(Token::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(Token::Bool(value))
    }

    #[inline(always)]
    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.numbers += 1;
        self.push(Token::Int(value))
    }

    #[inline(always)]
    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        match i64::try_from(value) {
            Ok(value) => self.visit_i64(value),
            Err(_) => self.visit_f64(value as f64),
        }
    }

    #[inline(always)]
    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.numbers += 1;
        let is_beyond_integers = value.abs() >= i64::MAX as f64;
        if is_beyond_integers && let Some(digits) = self.literal().filter(|text| !text.contains(['.', 'e', 'E'])) {
            self.document.push_huge(digits);
            return Ok(());
        }
        // An integer has no negative zero, but the parser makes a float of this one to keep its sign.
        if value.to_bits() == (-0.0_f64).to_bits() && self.literal() == Some("-0") {
            return self.push(Token::Int(0));
        }
        self.document.has_whole_floats |= is_beyond_integers || value as i64 as f64 == value;
        self.push(Token::Float(value))
    }

    #[inline(always)]
    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.document.push_str(value);
        Ok(())
    }

    #[inline]
    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let (head, mut len) = (self.open()?, 0);
        while elements.next_element_seed(&mut *self)?.is_some() {
            len += 1;
        }
        self.close(head, |descendants| Token::Array { len, descendants });
        Ok(())
    }

    #[inline]
    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let (head, mut len, mut seen, mut may_repeat) = (self.open()?, 0, 0, false);
        while let Some(bits) = members.next_key_seed(KeyRecorder(&mut self.document))? {
            may_repeat |= seen & bits == bits;
            seen |= bits;
            members.next_value_seed(&mut *self)?;
            len += 1;
        }
        if may_repeat && !self.has_repeated_keys {
            self.has_repeated_keys = self.has_repeated_key(head + 1, len as usize);
        }
        self.close(head, |descendants| Token::Object { len, descendants });
        Ok(())
    }
}

/// Records a key, and gives its [`fingerprint`].
struct KeyRecorder<'a, 't>(&'a mut Document<'t>);

impl<'de> DeserializeSeed<'de> for KeyRecorder<'_, '_> {
    type Value = u64;

    #[inline(always)]
    fn deserialize<D: de::Deserializer<'de>>(self, parser: D) -> Result<u64, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyRecorder<'_, '_> {
    type Value = u64;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    #[inline(always)]
    fn visit_str<E>(self, key: &str) -> Result<u64, E> {
        self.0.push_str(key);
        Ok(fingerprint(key))
    }
}

impl<'t> Recorder<'t> {
    #[inline(always)]
    fn finish(mut self, max_depth: usize) -> Document<'t> {
        self.document.depth = max_depth - self.least_room;
        if self.has_repeated_keys {
            let mut merged = Vec::with_capacity(self.document.tokens.len());
            merge_repeated_keys(&self.document, 0, &mut merged);
            self.document.tokens = merged;
        }
        self.document
    }

    #[inline(always)]
    fn push<E>(&mut self, token: Token) -> Result<(), E> {
        self.document.tokens.push(Cell::new(token));
        Ok(())
    }

    /// Starts a container, and returns the place of its token.
    #[inline(always)]
    fn open<E: de::Error>(&mut self) -> Result<usize, E> {
        self.too_deep = self.room == 0;
        self.room = self.room.checked_sub(1).ok_or_else(|| E::custom(ParseError::TooDeep))?;
        self.least_room = self.least_room.min(self.room);
        self.push(Token::Null).map(|()| self.document.tokens.len() - 1)
    }

    #[inline(always)]
    fn close(&mut self, head: usize, token: impl FnOnce(u32) -> Token) {
        self.room += 1;
        self.document.tokens[head].set(token((self.document.tokens.len() - head - 1) as u32));
    }

    /// How the latest number was spelt. The parser gives a float for an integer that is too large.
    #[cold]
    fn literal(&mut self) -> Option<&'t str> {
        static STRING_OR_NUMBER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[-0-9][-+.eE0-9]*"#).expect("it is valid"));
        let (text, passed) = self.unscanned;
        let found = STRING_OR_NUMBER
            .find_iter(text)
            .filter(|found| !found.as_str().starts_with('"'))
            .nth(self.numbers - passed - 1)?;
        self.unscanned = (&text[found.end()..], self.numbers);
        Some(found.as_str())
    }

    /// Where the keys are of the object that has just been read.
    #[inline]
    fn keys(&self, first: usize) -> impl Iterator<Item = usize> {
        let tokens = &self.document.tokens;
        std::iter::successors(Some(first), |&key| {
            Some(key + 1 + tokens[key + 1].get().size()).filter(|&next| next < tokens.len())
        })
    }

    fn has_repeated_key(&self, first: usize, len: usize) -> bool {
        let mut names = self.keys(first).filter_map(|key| self.document.str_at(key));
        if len > FEW_KEYS {
            let mut earlier = HashSet::with_capacity(len);
            return !names.all(|name| earlier.insert(name));
        }
        let mut earlier = [""; FEW_KEYS];
        for (count, name) in names.enumerate() {
            if earlier[..count].contains(&name) {
                return true;
            }
            earlier[count] = name;
        }
        false
    }
}

/// Copies the value at `place` with each key once, in its first place with its last value, as json_decode()
/// does, so that the validator and the handler cannot see different things.
#[cold]
fn merge_repeated_keys(document: &Document<'_>, place: usize, out: &mut Vec<Cell<Token>>) {
    let (tokens, head) = (&document.tokens, out.len());
    let after = |place: usize| place + tokens[place].get().size();
    out.push(tokens[place].clone());
    match tokens[place].get() {
        Token::Array { len, .. } => {
            (0..len).fold(place + 1, |element, _| {
                merge_repeated_keys(document, element, out);
                after(element)
            });
            out[head].set(Token::Array { len, descendants: (out.len() - head - 1) as u32 });
        }
        Token::Object { len, .. } => {
            let (mut places, mut kept) = (HashMap::with_capacity(len as usize), Vec::new());
            for key in std::iter::successors(Some(place + 1), |key| (*key < after(place)).then(|| after(key + 1)))
                .take(len as usize)
            {
                match places.entry(document.str_at(key)) {
                    Entry::Occupied(place) => kept[*place.get()] = key,
                    Entry::Vacant(place) => {
                        place.insert(kept.len());
                        kept.push(key);
                    }
                }
            }
            for &key in &kept {
                out.push(tokens[key].clone());
                merge_repeated_keys(document, key + 1, out);
            }
            out[head].set(Token::Object { len: kept.len() as u32, descendants: (out.len() - head - 1) as u32 });
        }
        _ => {}
    }
}

/// Two bits that equal keys share and different keys seldom do.
#[inline(always)]
fn fingerprint(key: &str) -> u64 {
    let bytes = key.as_bytes();
    let ends = bytes.first().zip(bytes.last()).map_or(0, |(&first, &last)| u64::from(first) << 8 | u64::from(last));
    let mixed = (ends | (bytes.len() as u64) << 16).wrapping_mul(0x9e37_79b9_7f4a_7c15);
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
        let document = Document::reread(
            "[9223372036854775807,-9223372036854775808,9223372036854775808,{\"1\\\"2\":1e30},-9223372036854775809]",
        );
        let values: Vec<_> = document.root().elements().unwrap().map(|node| node.value()).collect();
        assert!(matches!(
            values[..],
            [
                Value::Int(i64::MAX),
                Value::Int(i64::MIN),
                Value::Huge("9223372036854775808"),
                Value::Object(_),
                Value::Huge("-9223372036854775809")
            ]
        ));
    }

    #[test]
    fn whole_floats_are_noticed() {
        for (json, whole) in [
            ("3.0", true),
            ("-3.0", true),
            ("1e30", true),
            ("-0.0", true),
            ("-0", false),
            ("3.5", false),
            ("-0.5", false),
            ("3", false),
        ] {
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

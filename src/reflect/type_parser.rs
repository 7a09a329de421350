//! Reads a type as PHP, PHPStan and Psalm write it.

use super::{Field, Scalar, Ty};

const DEEPEST: usize = 32;

/// `class` gives the type for a name that is no keyword.
pub fn parse_type<E: From<String>>(text: &str, class: &mut dyn FnMut(&str) -> Result<Ty, E>) -> Result<Ty, E> {
    let mut parser = Parser { whole: text, rest: text, class, depth: 0 };
    let ty = parser.union()?;
    if parser.rest.trim().is_empty() { Ok(ty) } else { Err(parser.unreadable()) }
}

struct Parser<'a, E> {
    whole: &'a str,
    rest: &'a str,
    class: &'a mut dyn FnMut(&str) -> Result<Ty, E>,
    depth: usize,
}

impl<'a, E: From<String>> Parser<'a, E> {
    fn unreadable(&self) -> E {
        format!("the type {} cannot be described in JSON Schema", self.whole).into()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), E> {
        if self.eat(token) { Ok(()) } else { Err(self.unreadable()) }
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let is_part = |part: char| part.is_ascii_alphanumeric() || matches!(part, '_' | '-' | '\\') || !part.is_ascii();
        let word;
        (word, self.rest) = text.split_at(text.find(|part| !is_part(part)).unwrap_or(text.len()));
        word
    }

    fn quoted(&mut self) -> Option<&'a str> {
        let text = self.rest.trim_start();
        let quote = text.chars().next().filter(|first| matches!(first, '\'' | '"'))?;
        let inner;
        (inner, self.rest) = text[1..].split_once(quote)?;
        Some(inner)
    }

    fn union(&mut self) -> Result<Ty, E> {
        let mut members = vec![self.member()?];
        while self.eat("|") {
            members.push(self.member()?);
        }
        Ok(Ty::union(members))
    }

    fn descend(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > DEEPEST { Err(format!("its type is nested more than {DEEPEST} deep").into()) } else { Ok(()) }
    }

    fn member(&mut self) -> Result<Ty, E> {
        let depth = self.depth;
        self.descend()?;
        let is_nullable = self.eat("?");
        let mut ty = self.atom()?;
        while self.eat("[]") {
            self.descend()?;
            ty = Ty::list_of(ty);
        }
        self.depth = depth;
        Ok(if is_nullable { Ty::union([ty, Ty::Null]) } else { ty })
    }

    fn atom(&mut self) -> Result<Ty, E> {
        if self.eat("(") {
            let inner = self.union()?;
            return self.expect(")").map(|()| inner);
        }
        if let Some(text) = self.quoted() {
            return Ok(Ty::Literal(Scalar::Text(text.into())));
        }
        let word = self.word();
        if let Ok(number) = word.parse() {
            return Ok(Ty::Literal(Scalar::Int(number)));
        }
        Ok(match word {
            "mixed" => Ty::Any,
            "null" | "NULL" | "void" | "never" => Ty::Null,
            "bool" | "boolean" => Ty::Bool,
            "true" | "false" => Ty::Literal(Scalar::Bool(word == "true")),
            "int" if self.eat("<") => Ty::Int { min: self.bound("min", ",")?, max: self.bound("max", ">")? },
            "int" | "integer" => Ty::INT,
            "positive-int" => Ty::Int { min: Some(1), max: None },
            "non-negative-int" => Ty::Int { min: Some(0), max: None },
            "negative-int" => Ty::Int { min: None, max: Some(-1) },
            "non-positive-int" => Ty::Int { min: None, max: Some(0) },
            "float" | "double" => Ty::Float,
            "string" => Ty::TEXT,
            "non-empty-string" => Ty::Text { non_empty: true },
            "array-key" => Ty::union([Ty::INT, Ty::TEXT]),
            "scalar" => Ty::union([Ty::Bool, Ty::INT, Ty::Float, Ty::TEXT]),
            "array" | "list" if self.eat("{") => self.shape()?,
            "array" | "list" | "iterable" | "non-empty-array" | "non-empty-list" => self.array(word)?,
            "" | "callable" | "resource" => return Err(self.unreadable()),
            _ if word.contains('-') => return Err(self.unreadable()),
            _ => (self.class)(word)?,
        })
    }

    fn bound(&mut self, open: &str, end: &str) -> Result<Option<i64>, E> {
        let word = self.word();
        let bound = (word != open).then(|| word.replace('_', "").parse()).transpose().map_err(|_| self.unreadable())?;
        self.expect(end).map(|()| bound)
    }

    fn array(&mut self, word: &str) -> Result<Ty, E> {
        let non_empty = word.starts_with("non-empty");
        if !self.eat("<") {
            let is_bare = matches!(word, "array" | "iterable");
            return Ok(if is_bare { Ty::Array } else { Ty::List { item: Box::default(), non_empty } });
        }
        let first = self.union()?;
        let (key, value) = if self.eat(",") { (first, self.union()?) } else { (Ty::INT, first) };
        self.expect(">")?;
        if matches!(key, Ty::Int { .. }) {
            return Ok(Ty::List { item: Box::new(value), non_empty });
        }
        if key.mentions(&mut |ty| matches!(ty, Ty::Class(_))) {
            return Err(self.unreadable());
        }
        let keys = key.choices(&[]).unwrap_or_default().iter().map(|key| Scalar::Text(key.to_text())).collect();
        Ok(Ty::Map { keys, value: Box::new(value), non_empty })
    }

    /// `name:` or `name?:`, if that is next.
    fn key(&mut self) -> Option<(&'a str, bool)> {
        let start = self.rest;
        let key = (self.quoted().unwrap_or_else(|| self.word()), self.eat("?"));
        if !self.eat(":") {
            self.rest = start;
            return None;
        }
        Some(key)
    }

    fn shape(&mut self) -> Result<Ty, E> {
        let (mut fields, mut is_open) = (Vec::new(), false);
        while !self.eat("}") {
            if self.eat("...") {
                is_open = true;
            } else {
                let (name, is_optional) = self
                    .key()
                    .map_or((fields.len().to_string(), false), |(name, is_optional)| (name.into(), is_optional));
                if fields.iter().any(|field: &Field| field.name == name) {
                    return Err(self.unreadable());
                }
                fields.push(Field { name, ty: self.union()?, is_optional, ..Field::default() });
            }
            if !self.eat(",") {
                self.expect("}")?;
                break;
            }
        }
        let is_tuple = !fields.is_empty()
            && fields.iter().enumerate().all(|(place, field)| field.name == place.to_string() && !field.is_optional);
        Ok(if is_tuple {
            Ty::Tuple(fields.into_iter().map(|field| field.ty).collect())
        } else {
            Ty::Shape { fields, is_open }
        })
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// `Line` is the only class.
    pub fn parse(text: &str) -> Result<Ty, String> {
        parse_type(text, &mut |name| if name == "Line" { Ok(Ty::Class(0)) } else { Err(format!("no {name}")) })
    }

    #[test]
    fn spellings_of_one_type_agree() {
        for spellings in [
            &["list<Line>", "Line[]", "array<Line>", "array<int, Line>", "iterable< Line >", "(Line)[]"][..],
            &["?int", "int|null", "integer | null | int"],
            &["positive-int", "int<1, max>"],
            &["array{int, string}", "list{0: int, 1: string,}"],
            &["array{a: int, b?: ?Line}", "array{'a':int, \"b\"?: Line|null}"],
            &["array{a: int, ...}", "array{'a':int,...}"],
            &["mixed", "int|mixed"],
        ] {
            let first = parse(spellings[0]).unwrap();
            spellings.iter().for_each(|spelling| assert_eq!(parse(spelling).as_ref(), Ok(&first), "{spelling}"));
        }
        assert_ne!(parse("array{a: int}"), parse("array{a: int, ...}"));
    }

    #[test]
    fn what_json_cannot_carry_is_refused() {
        let deep = format!("int{}", "[]".repeat(100));
        for text in ["", "callable", "Line&Line", "list<", "int<a, 2>", "array{a: int, a: int}", "Other", &deep] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_docblock_narrows_and_never_widens() {
        for (declared, documented, refined) in [
            ("?array", "list<Line>", "?list<Line>"),
            ("string", "'a'|'b'|null", "'a'|'b'"),
            ("int", "string", "int"),
            ("mixed", "int|Line", "int|Line"),
        ] {
            assert_eq!(parse(declared).unwrap().refined_by(&parse(documented).unwrap()), parse(refined).unwrap());
        }
    }

    #[test]
    fn no_text_panics() {
        const PIECES: [&str; 18] =
            ["array", "list", "int", "Line", "<", ">", "{", "}", ",", ":", "?", "|", "[]", "'", "é", "(", ")", "1"];
        let mut random = fastrand::Rng::with_seed(4);
        let mut text = || (0..random.usize(..8)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>();
        assert!((0..20_000).filter(|_| parse(&text()).is_ok()).count() > 100);
    }
}

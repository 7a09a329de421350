//! Splits a doc comment into its prose and its typed tags.

#[derive(Debug, Default, PartialEq)]
pub struct Tag {
    pub ty: Option<String>,
    pub description: Option<String>,
}

#[derive(Default)]
pub struct Docblock {
    pub description: Option<String>,
    /// Each tag's name and text.
    tags: Vec<(String, String)>,
}

impl Docblock {
    pub fn parse(comment: &str) -> Docblock {
        let inner = comment.trim_start_matches("/**").trim_end_matches("*/");
        let (mut prose, mut tags) = (String::new(), Vec::<(String, String)>::new());
        for line in inner.lines().map(|line| line.trim().trim_start_matches('*').trim()) {
            match (line.strip_prefix('@'), tags.last_mut()) {
                (Some(tag), _) => {
                    let (name, text) = tag.split_once(char::is_whitespace).unwrap_or((tag, ""));
                    tags.push((name.into(), text.into()));
                }
                (None, Some((_, text))) => text.extend([" ", line]),
                (None, None) if line.eq_ignore_ascii_case("{@inheritdoc}") => {}
                (None, None) => {
                    // Lines are wrapped for the editor; only paragraphs and list items mean a break.
                    let is_break = line.is_empty() || line.starts_with("- ") || prose.ends_with('\n');
                    prose.extend([if is_break { "\n" } else { " " }, line]);
                    if line.is_empty() {
                        prose.truncate(prose.trim_end().len());
                        prose.push('\n');
                    }
                }
            }
        }
        Docblock { description: non_empty(&prose), tags }
    }

    /// Whether it leaves everything to the method that is overridden.
    pub fn is_silent(&self) -> bool {
        self.description.is_none() && self.tags.iter().all(|(name, _)| name.eq_ignore_ascii_case("inheritdoc"))
    }

    pub fn param(&self, name: &str) -> Tag {
        self.tag("param", Some(name))
    }

    pub fn returns(&self) -> Tag {
        self.tag("return", None)
    }

    /// A property's `@var`, described by the comment's prose if not by the tag.
    pub fn var(&self) -> Tag {
        self.tag("var", None).or(Tag { ty: None, description: self.description.clone() })
    }

    /// An analyser's own tag has the more exact type.
    fn tag(&self, kind: &str, variable: Option<&str>) -> Tag {
        let named = |prefix| self.tags.iter().filter(move |(name, _)| name.strip_prefix(prefix) == Some(kind));
        let tags = ["phpstan-", "psalm-", ""].into_iter().flat_map(named).filter_map(|(_, text)| {
            let (ty, rest) = split_type(text.trim());
            let rest = rest.trim_start();
            let (name, description) = match rest.trim_start_matches(['.', '&']).strip_prefix('$') {
                Some(named) => named.split_once(char::is_whitespace).unwrap_or((named, "")),
                None => ("", rest),
            };
            variable
                .is_none_or(|wanted| wanted == name)
                .then(|| Tag { ty: non_empty(ty), description: non_empty(description) })
        });
        tags.fold(Tag::default(), Tag::or)
    }
}

impl Tag {
    pub fn or(self, other: Tag) -> Tag {
        Tag { ty: self.ty.or(other.ty), description: self.description.or(other.description) }
    }
}

fn non_empty(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(String::from)
}

/// A type ends at the first space outside its brackets and quotes that is not beside a `|`.
fn split_type(text: &str) -> (&str, &str) {
    let (mut depth, mut quote) = (0_usize, None);
    for (at, character) in text.char_indices() {
        let (before, after) = text.split_at(at);
        match character {
            _ if quote.is_some() => quote = quote.filter(|&open| open != character),
            '\'' | '"' => quote = Some(character),
            '<' | '{' | '(' => depth += 1,
            '>' | '}' | ')' => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            '$' | '.' => return (before, after),
            ' ' | '\t' if !before.trim_end().ends_with('|') && !after.trim_start().starts_with('|') => {
                return (before, after);
            }
            _ => {}
        }
    }
    (text, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tag(ty: &str, description: &str) -> Tag {
        Tag { ty: non_empty(ty), description: non_empty(description) }
    }

    #[test]
    fn prose_keeps_paragraphs_and_lists() {
        let doc =
            Docblock::parse("/**\n * Finds an\n * order.\n *\n *\n * Mind:\n * - one\n * - two\n *\n * @api\n */");
        assert_eq!(doc.description.unwrap(), "Finds an order.\n\nMind:\n- one\n- two");
        assert!(Docblock::parse("/** {@inheritDoc} */").is_silent());
    }

    #[test]
    fn tags_have_a_type_a_name_and_a_description() {
        let doc = Docblock::parse(
            "/**\n * @param array{\n *   a: int,\n * } $shape Two\n *   lines.\n * @param $bare No type.\n\
             * @param int | 'a b' ...$rest\n * @param array $list Items.\n * @phpstan-param list<int> $list\n\
             * @return int<1, 5> Stars. */",
        );
        assert_eq!(doc.param("shape"), tag("array{ a: int, }", "Two lines."));
        assert_eq!(doc.param("bare"), tag("", "No type."));
        assert_eq!(doc.param("rest"), tag("int | 'a b'", ""));
        assert_eq!(doc.param("list"), tag("list<int>", "Items."));
        assert_eq!(doc.param("lis"), Tag::default());
        assert_eq!(doc.returns(), tag("int<1, 5>", "Stars."));
        assert_eq!(Docblock::parse("/** The tags.\n @var string[] */").var(), tag("string[]", "The tags."));
    }
}

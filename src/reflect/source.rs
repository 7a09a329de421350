//! What a PHP file declares and imports, read without running it.

use super::lexer::{Token, tokens};

const MARK_PREFIX: &str = "petstack\\roxy\\attribute\\as";

/// A namespace and its imports.
#[derive(Clone, Default)]
pub struct Scope {
    first_line: usize,
    namespace: String,
    /// Each alias, and the name that it stands for.
    imports: Vec<(String, String)>,
}

impl Scope {
    pub fn of_namespace(namespace: String) -> Scope {
        Scope { namespace, ..Scope::default() }
    }

    /// The full name of a class, by PHP's rules.
    pub fn resolve(&self, name: &str) -> String {
        if let Some(full) = name.strip_prefix('\\') {
            return full.into();
        }
        let (first, rest) = name.split_at(name.find('\\').unwrap_or(name.len()));
        match self.imports.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(first)) {
            Some((_, full)) => format!("{full}{rest}"),
            None if first.eq_ignore_ascii_case("namespace") && !rest.is_empty() => self.qualify(&rest[1..]),
            None => self.qualify(name),
        }
    }

    fn qualify(&self, name: &str) -> String {
        if self.namespace.is_empty() { name.into() } else { format!("{}\\{name}", self.namespace) }
    }

    /// Reads what follows `use`, up to its semicolon.
    fn import(&mut self, statement: &[Token<'_>]) {
        let is_for_class =
            |tokens: &[Token<'_>]| !tokens.first().is_some_and(|first| first.is("function") || first.is("const"));
        let (prefix, clauses) = match statement {
            _ if !is_for_class(statement) => return,
            [Token::Name(prefix), Token::Mark(b'{'), clauses @ .., Token::Mark(b'}')] => (text(prefix), clauses),
            clauses => (String::new(), clauses),
        };
        for clause in clauses.split(|token| *token == Token::Mark(b',')).filter(|clause| is_for_class(clause)) {
            if let (Some(Token::Name(name)), Some(Token::Name(last))) = (clause.first(), clause.last()) {
                let alias = text(last.rsplit(|&byte| byte == b'\\').next().unwrap_or(last));
                self.imports.push((alias, format!("{prefix}{}", text(name)).trim_start_matches('\\').into()));
            }
        }
    }
}

/// A named class, trait, interface or enum.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declaration {
    pub name: String,
    /// Neither abstract, a trait nor an interface.
    pub is_concrete: bool,
    /// It or one of its own methods has one of roxy's `As…` attributes.
    pub is_marked: bool,
    /// Its parent and its traits.
    pub bases: Vec<String>,
}

#[derive(Default)]
pub struct Source {
    scopes: Vec<Scope>,
    pub declarations: Vec<Declaration>,
    /// The classes whose constants it reads.
    pub constant_holders: Vec<String>,
    pub has_docblocks: bool,
    /// The line of each `function` and `fn`.
    function_lines: Vec<usize>,
}

fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

impl Source {
    pub fn read(code: &[u8]) -> Source {
        let (tokens, lines): (Vec<_>, Vec<_>) = tokens(code).into_iter().unzip();
        let mut reader = Reader::default();
        for (at, line) in lines.into_iter().enumerate() {
            reader.step(at.checked_sub(1).map(|before| tokens[before]), &tokens[at..], line);
        }
        reader.source.scopes.push(reader.scope);
        reader.source.has_docblocks = memchr::memmem::find(code, b"/**").is_some();
        reader.source
    }

    pub fn scope_at(&self, line: usize) -> Option<&Scope> {
        self.scopes.iter().rfind(|scope| scope.first_line <= line)
    }

    /// Whether the line alone tells which function is meant.
    pub fn has_one_function_on(&self, line: usize) -> bool {
        self.function_lines.iter().filter(|&&own| own == line).count() == 1
    }
}

#[derive(Default)]
struct Reader {
    source: Source,
    scope: Scope,
    braces: usize,
    /// The depth of the braces directly inside which a namespace's statements stand.
    top: usize,
    /// The depth of the body of the last declaration, until that ends.
    body: Option<usize>,
    /// The brackets that are open in an attribute group.
    brackets: usize,
    /// Since the last statement ended.
    has_mark: bool,
    is_abstract: bool,
}

impl Reader {
    fn step(&mut self, before: Option<Token<'_>>, tokens: &[Token<'_>], line: usize) {
        match tokens[0] {
            Token::Attribute => self.brackets += 1,
            Token::Mark(b'[' | b'(') if self.brackets > 0 => self.brackets += 1,
            Token::Mark(b']' | b')') if self.brackets > 0 => self.brackets -= 1,
            Token::Mark(mark @ (b'{' | b'}' | b';')) => {
                if mark == b'}' && self.body == Some(self.braces) {
                    self.body = None;
                }
                self.braces = (self.braces + usize::from(mark == b'{')).saturating_sub(usize::from(mark == b'}'));
                (self.has_mark, self.is_abstract) = (false, false);
            }
            Token::Name(_) if matches!(before, Some(Token::Colons | Token::Arrow)) => {}
            Token::Name(name) => {
                self.note_use_of(name, &tokens[1..], line);
                if self.brackets == 0 {
                    self.keyword(before, tokens, line);
                }
            }
            _ => {}
        }
    }

    fn note_use_of(&mut self, name: &[u8], after: &[Token<'_>], line: usize) {
        if let [Token::Colons, member @ Token::Name(_), next, ..] = after
            && !member.is("class")
            && *next != Token::Mark(b'(')
        {
            self.source.constant_holders.push(self.scope.resolve(&text(name)));
        }
        if Token::Name(name).is("function") || Token::Name(name).is("fn") {
            self.source.function_lines.push(line);
        }
        self.has_mark |= self.brackets == 1 && self.scope.resolve(&text(name)).to_lowercase().starts_with(MARK_PREFIX);
    }

    fn keyword(&mut self, before: Option<Token<'_>>, tokens: &[Token<'_>], line: usize) {
        let (word, rest) = (tokens[0], &tokens[1..]);
        let until = |ends: &[u8]| {
            &rest[..rest.iter().take_while(|token| !matches!(token, Token::Mark(mark) if ends.contains(mark))).count()]
        };
        let starts_statement = matches!(before, None | Some(Token::Mark(b';' | b'{' | b'}')));
        let is_member = self.body == Some(self.braces);
        let is_declaration = ["class", "trait", "interface", "enum"].iter().any(|kind| word.is(kind));
        match (rest, self.source.declarations.last_mut()) {
            _ if word.is("abstract") => self.is_abstract = true,
            (_, Some(class)) if is_member && word.is("function") => class.is_marked |= self.has_mark,
            (_, Some(class)) if is_member && word.is("use") && starts_statement => {
                class.bases.extend(until(b";{").iter().filter_map(|token| match token {
                    Token::Name(name) => Some(self.scope.resolve(&text(name))),
                    _ => None,
                }))
            }
            _ if self.body.is_some() => {}
            _ if word.is("use") && starts_statement && self.braces == self.top => self.scope.import(until(b";")),
            _ if word.is("namespace") && starts_statement => {
                let namespace = if let [Token::Name(name), ..] = rest { text(name) } else { String::new() };
                self.top = usize::from(rest.get(until(b";{").len()) == Some(&Token::Mark(b'{')));
                let scope = Scope { first_line: line, namespace, imports: Vec::new() };
                self.source.scopes.push(std::mem::replace(&mut self.scope, scope));
            }
            ([named @ Token::Name(name), header @ ..], _)
                if is_declaration
                    && !["extends", "implements", "as", "instanceof"].iter().any(|next| named.is(next)) =>
            {
                let parent = match header {
                    [extends, Token::Name(parent), ..] if extends.is("extends") => {
                        Some(self.scope.resolve(&text(parent)))
                    }
                    _ => None,
                };
                self.source.declarations.push(Declaration {
                    name: self.scope.qualify(&text(name)),
                    is_concrete: !self.is_abstract && (word.is("class") || word.is("enum")),
                    is_marked: self.has_mark,
                    bases: parent.into_iter().collect(),
                });
                self.body = Some(self.braces + 1);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r##"<p>class Html {}</p><?php
        namespace App\Shop;
        use Petstack\Roxy\Attribute\{AsTool as Tool, Schema, function AsPrompt};
        use Petstack\Roxy\Attribute as Mcp, \Lib\Line;
        use function Lib\Order;
        // #[Tool] class Comment {}
        final class Aliased extends Base { use Helps; #[Other([1]), Tool(name: Names::A)] public function a() {} }
        #[Mcp\AsServer] class Prefixed {}
        abstract class Base { #[\Petstack\Roxy\Attribute\AsPrompt] function b() {} }
        class Quoted { function c() { return "#[Tool] {$a["}"]} }" . '\' }' . <<<X
            } #[Tool] function d() {}
            X; } }
        class Inner { function e() { return [#[Tool] function () use ($a) {}, new class { #[Tool] function f() {} }]; } }
        class Foreign { #[AsTool, Other(Tool::class)] function g(#[Schema] $a) {} }
        $a = new class extends Base { #[Tool] function h() {} }; echo Foreign::class;
        namespace Second;
        trait Helps {}"##;

    #[test]
    fn only_real_marks_on_named_classes_count() {
        let source = Source::read(SAMPLE.as_bytes());
        let seen: Vec<_> = source.declarations.iter().map(|one| (&*one.name, one.is_concrete, one.is_marked)).collect();
        let expected = [
            ("App\\Shop\\Aliased", true, true),
            ("App\\Shop\\Prefixed", true, true),
            ("App\\Shop\\Base", false, true),
            ("App\\Shop\\Quoted", true, false),
            ("App\\Shop\\Inner", true, false),
            ("App\\Shop\\Foreign", true, false),
            ("Second\\Helps", false, false),
        ];
        assert_eq!(seen, expected);
        assert_eq!(source.declarations[0].bases, ["App\\Shop\\Base", "App\\Shop\\Helps"]);
        assert_eq!(source.constant_holders, ["App\\Shop\\Names"]);
        assert!(source.has_one_function_on(7) && !source.has_one_function_on(13));
    }

    #[test]
    fn names_resolve_as_in_php() {
        let source = Source::read(SAMPLE.as_bytes());
        for (line, name, full) in [
            (7, "line", "Lib\\Line"),
            (7, "Line\\Part", "Lib\\Line\\Part"),
            (7, "\\Line", "Line"),
            (7, "Order", "App\\Shop\\Order"),
            (7, "AsPrompt", "App\\Shop\\AsPrompt"),
            (7, "namespace\\Line", "App\\Shop\\Line"),
            (17, "Line", "Second\\Line"),
        ] {
            assert_eq!(source.scope_at(line).unwrap().resolve(name), full);
        }
        let braced = Source::read(b"<?php namespace A { use B\\C; }\nnamespace { use D\\C; }");
        assert_eq!([1, 2].map(|line| braced.scope_at(line).unwrap().resolve("C")), ["B\\C", "D\\C"]);
    }

    #[test]
    fn damaged_source_never_panics() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..2000 {
            let mut code = SAMPLE.as_bytes().to_vec();
            let start = random.usize(..code.len());
            code.drain(start..random.usize(start..=code.len()));
            assert!(Source::read(&code).scope_at(usize::MAX).is_some());
        }
    }
}

//! Splits PHP source into names and punctuation, and passes over comments, strings and HTML.

use memchr::memmem;

/// Strings inside the `{$…}` of strings.
const DEEPEST_STRING: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    /// A keyword, a number, or a name with its backslashes.
    Name(&'a [u8]),
    /// `#[`
    Attribute,
    /// `::`
    Colons,
    /// `->`
    Arrow,
    Mark(u8),
    /// A variable or a string.
    Value,
}

impl Token<'_> {
    pub fn is(self, keyword: &str) -> bool {
        matches!(self, Token::Name(name) if name.eq_ignore_ascii_case(keyword.as_bytes()))
    }
}

/// Each token, and the line that it is on.
pub fn tokens(code: &[u8]) -> Vec<(Token<'_>, usize)> {
    let (mut rest, mut tokens) = (after_html(code), Vec::new());
    let (mut line, mut counted) = (1, 0);
    while !rest.is_empty() {
        let (token, after) = next(rest);
        if let Some(token) = token {
            let start = code.len() - rest.len();
            line += code[counted..start].iter().filter(|&&byte| byte == b'\n').count();
            counted = start;
            if token.is("__halt_compiler") {
                break;
            }
            tokens.push((token, line));
        }
        rest = after;
    }
    tokens
}

fn next(code: &[u8]) -> (Option<Token<'_>>, &[u8]) {
    match code {
        [] => (None, code),
        [b'#', b'[', rest @ ..] => (Some(Token::Attribute), rest),
        [b'#', ..] | [b'/', b'/', ..] => {
            let line = &code[..memchr::memchr(b'\n', code).unwrap_or(code.len())];
            (None, &code[memmem::find(line, b"?>").unwrap_or(line.len())..])
        }
        [b'/', b'*', rest @ ..] => (None, after(rest, b"*/")),
        [b'?', b'>', rest @ ..] => (Some(Token::Mark(b';')), after_html(rest)),
        [b':', b':', rest @ ..] => (Some(Token::Colons), rest),
        [b'-', b'>', rest @ ..] => (Some(Token::Arrow), rest),
        [b'<', b'<', b'<', rest @ ..] => (Some(Token::Value), after_heredoc(rest)),
        [quote @ (b'\'' | b'"' | b'`'), rest @ ..] => (Some(Token::Value), after_string(rest, *quote, 0)),
        [b'$', rest @ ..] => (Some(Token::Value), split_name(rest).1),
        [first, rest @ ..] => match split_name(code) {
            ([], _) => ((!first.is_ascii_whitespace()).then_some(Token::Mark(*first)), rest),
            (name, rest) => (Some(Token::Name(name)), rest),
        },
    }
}

fn split_name(code: &[u8]) -> (&[u8], &[u8]) {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..);
    code.split_at(code.iter().take_while(|byte| is_part(byte)).count())
}

fn after<'a>(code: &'a [u8], end: &[u8]) -> &'a [u8] {
    memmem::find(code, end).map_or(&[], |at| &code[at + end.len()..])
}

fn after_html(mut code: &[u8]) -> &[u8] {
    loop {
        code = after(code, b"<?");
        match code {
            [] | [b'=', ..] => return code,
            [b'p' | b'P', b'h' | b'H', b'p' | b'P', rest @ ..] => return rest,
            _ => {}
        }
    }
}

fn after_string(mut code: &[u8], quote: u8, depth: usize) -> &[u8] {
    let mut open_braces = 0;
    loop {
        code = match code {
            [] => return code,
            [inner @ (b'\'' | b'"'), rest @ ..] if open_braces > 0 && depth < DEEPEST_STRING => {
                after_string(rest, *inner, depth + 1)
            }
            [b'\\', _, rest @ ..] => rest,
            [first, rest @ ..] if *first == quote => return rest,
            [first, rest @ ..] => {
                match first {
                    b'{' if open_braces > 0 || (quote != b'\'' && rest.starts_with(b"$")) => open_braces += 1,
                    b'}' if open_braces > 0 => open_braces -= 1,
                    _ => {}
                }
                rest
            }
        };
    }
}

fn after_heredoc(code: &[u8]) -> &[u8] {
    let opening = code.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\'' | b'"')).count();
    let (label, mut rest) = split_name(&code[opening..]);
    while !rest.is_empty() {
        let first;
        (first, rest) = split_name(after(rest, b"\n").trim_ascii_start());
        if first == label {
            break;
        }
    }
    rest
}

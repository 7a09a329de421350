//! RFC 6570 URI templates, run backwards: from a URI to its variables.

use std::fmt::Write;

use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use crate::cache::Cache;
use crate::json::Writer;

/// Longer URIs match no template.
const LONGEST_URI: usize = 64 * 1024;

static MATCHERS: Cache<Option<Matcher>> = Cache::new();

#[derive(Clone, Copy)]
pub struct Template<'a>(pub &'a str);

#[derive(Clone, Copy)]
enum Part<'a> {
    Literal(&'a str),
    /// The operator is 0 for a simple expression.
    Expression {
        operator: u8,
        variables: &'a str,
    },
}

/// A variable's name, and whether it is exploded into a list.
fn variables(list: &str) -> impl Iterator<Item = (&str, bool)> {
    list.split(',').map(|spec| spec.strip_suffix('*').map_or((spec, false), |name| (name, true)))
}

fn is_variable_name(name: &str) -> bool {
    let is_piece = |piece: &str| {
        let bytes = piece.as_bytes();
        let is_escape =
            |at: usize| bytes.get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        !bytes.is_empty()
            && bytes
                .iter()
                .enumerate()
                .all(|(at, &byte)| byte.is_ascii_alphanumeric() || byte == b'_' || (byte == b'%' && is_escape(at)))
    };
    name.split('.').all(is_piece)
}

impl<'a> Template<'a> {
    /// An unclosed expression comes out as a literal, which [`Template::check`] refuses.
    fn parts(self) -> impl Iterator<Item = Part<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let find = |wanted: u8| rest.bytes().position(|byte| byte == wanted);
            let (part, after) = match (rest.starts_with('{').then(|| find(b'}')), rest.is_empty()) {
                (_, true) => return None,
                (Some(Some(end)), _) => {
                    let operator = rest.as_bytes()[1];
                    let operator = if b"+#./;?&".contains(&operator) { operator } else { 0 };
                    (Part::Expression { operator, variables: &rest[1 + usize::from(operator != 0)..end] }, end + 1)
                }
                (Some(None), _) => (Part::Literal(rest), rest.len()),
                (None, _) => {
                    let end = find(b'{').unwrap_or(rest.len());
                    (Part::Literal(&rest[..end]), end)
                }
            };
            rest = &rest[after..];
            Some(part)
        })
    }

    /// Says what to change if URIs cannot be matched against this.
    pub fn check(self) -> Result<(), String> {
        let mut follows_expression = false;
        for part in self.parts() {
            match part {
                Part::Literal(text) if text.bytes().any(|byte| matches!(byte, b'{' | b'}')) => {
                    return Err("its braces do not pair up".into());
                }
                Part::Literal(_) => {}
                Part::Expression { operator: 0 | b'+', variables } if follows_expression => {
                    return Err(format!("nothing marks where \"{variables}\" starts: put a separator before it"));
                }
                Part::Expression { variables: list, .. } => {
                    match variables(list).find(|(name, _)| !is_variable_name(name)) {
                        Some((spec, _)) if spec.contains(':') => {
                            return Err(format!(
                                "\"{spec}\" drops part of its value, so it cannot be read back: remove the prefix modifier"
                            ));
                        }
                        Some((name, _)) => {
                            return Err(format!("\"{name}\" is not a variable name: use letters, digits and _"));
                        }
                        None => {}
                    }
                }
            }
            follows_expression = matches!(part, Part::Expression { .. });
        }
        Ok(())
    }

    pub fn variable_names(self) -> impl Iterator<Item = &'a str> {
        let lists = self.parts().filter_map(|part| match part {
            Part::Expression { variables, .. } => Some(variables),
            Part::Literal(_) => None,
        });
        lists.flat_map(variables).map(|(name, _)| name)
    }

    /// A quick test that rules out most templates, so that few are ever compiled.
    #[inline]
    pub fn could_match(template: &[u8], uri: &str) -> bool {
        let shared =
            template.iter().zip(uri.as_bytes()).take_while(|(left, right)| left == right && **left != b'{').count();
        if template.get(shared).is_some_and(|&byte| byte != b'{' && byte.is_ascii()) {
            return false;
        }
        let Ok(template) = str::from_utf8(template) else { return false };
        let mut rest = uri.as_bytes();
        uri.len() <= LONGEST_URI
            && Template(template).parts().all(|part| match part {
                Part::Literal(text) if text.is_ascii() => {
                    memchr::memmem::find(rest, text.as_bytes()).inspect(|at| rest = &rest[at + text.len()..]).is_some()
                }
                _ => true,
            })
    }

    /// The variables of `uri` as a JSON object, if it matches.
    pub fn read(self, uri: &str) -> Option<String> {
        MATCHERS.get_or_compile(self.0.as_bytes(), || Matcher::compile(self)).as_ref().as_ref()?.read(uri)
    }
}

struct Variable {
    name: String,
    is_list: bool,
    /// The regex group that holds it. Query variables have none: they come in any order.
    group: Option<usize>,
    /// What stands before each of its values.
    lead: String,
}

struct Matcher {
    regex: Regex,
    variables: Vec<Variable>,
    query_groups: Vec<usize>,
}

impl Matcher {
    fn compile(template: Template<'_>) -> Option<Self> {
        let parts: Vec<_> = template.parts().collect();
        let (mut pattern, mut found, mut query_groups, mut groups) = (String::from("(?s)^"), Vec::new(), Vec::new(), 0);
        for (index, part) in parts.iter().enumerate() {
            let (operator, list) = match *part {
                Part::Literal(text) => {
                    let encoded = utf8_percent_encode(text, CONTROLS).to_string();
                    write!(pattern, "(?:{}|{})", regex::escape(text), regex::escape(&encoded)).ok()?;
                    continue;
                }
                Part::Expression { operator, variables } => (operator, variables),
            };
            if matches!(operator, b'?' | b'&') {
                groups += 1;
                query_groups.push(groups);
                pattern.push_str("(?:[?&]([^#]*))?");
                found.extend(variables(list).map(|(name, is_list)| Variable {
                    name: name.into(),
                    is_list,
                    group: None,
                    lead: String::new(),
                }));
                continue;
            }
            // A value stops as early as it can when an optional expression comes next.
            let lazy = if matches!(parts.get(index + 1), Some(Part::Expression { .. })) { "?" } else { "" };
            let comma = if list.contains(',') { "," } else { "" };
            for (place, (name, is_list)) in variables(list).enumerate() {
                let (comma, repeat) = if is_list { ("", "+") } else { (comma, "") };
                let lead = match operator {
                    b'/' | b'.' => char::from(operator).to_string(),
                    b';' => format!(";{name}"),
                    _ => ",".into(),
                };
                let escaped = regex::escape(&lead);
                let value = if operator == 0 {
                    format!("[^/?#{comma}]")
                } else if comma.is_empty() {
                    ".".into()
                } else {
                    "[^,]".into()
                };
                match (operator, place) {
                    (b'/', _) => write!(pattern, "((?:/[^/?#]*{lazy}){repeat})?"),
                    (b'.', _) => write!(pattern, r"((?:\.[^./?#]*{lazy}){repeat})?"),
                    (b';', _) => write!(pattern, "((?:{escaped}(?:=[^;/?#]*{lazy})?){repeat})?"),
                    (b'#', 0) => write!(pattern, "(?:#({value}*{lazy}))?"),
                    (_, 0) => write!(pattern, "({value}+{lazy})"),
                    _ => write!(pattern, "(?:,({value}*{lazy}))?"),
                }
                .ok()?;
                groups += 1;
                found.push(Variable { name: name.into(), is_list, group: Some(groups), lead });
            }
        }
        pattern.push('$');
        Some(Self { regex: Regex::new(&pattern).ok()?, variables: found, query_groups })
    }

    fn read(&self, uri: &str) -> Option<String> {
        let captures = self.regex.captures(uri)?;
        let query = || {
            self.query_groups.iter().filter_map(|&group| captures.get(group)).flat_map(|text| text.as_str().split('&'))
        };
        let mut out = Writer::with_capacity(256);
        out.raw("{");
        for variable in &self.variables {
            let encoded: Vec<&str> = match variable.group.map(|group| captures.get(group)) {
                Some(Some(text)) => variable.split(text.as_str()),
                Some(None) => continue,
                None => query()
                    .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
                    .filter(|(name, _)| *name == variable.name)
                    .map(|(_, value)| value)
                    .collect(),
            };
            let values = encoded
                .into_iter()
                .map(|value| percent_decode_str(value).decode_utf8().ok())
                .collect::<Option<Vec<_>>>()?;
            if variable.group.is_some() && values.iter().any(|value| escapes_its_directory(value)) {
                return None;
            }
            match values.last() {
                Some(_) if variable.is_list => out.name(&variable.name).strings(&values),
                Some(value) => out.name(&variable.name).str(value),
                None => continue,
            };
        }
        out.raw("}");
        Some(out.into_string())
    }
}

impl Variable {
    fn split<'u>(&self, text: &'u str) -> Vec<&'u str> {
        match self.lead.as_str() {
            "," if self.is_list => text.split(',').collect(),
            "," => vec![text],
            "/" | "." => text.split(&self.lead).skip(1).collect(),
            named => text.split(named).skip(1).map(|value| value.strip_prefix('=').unwrap_or(value)).collect(),
        }
    }
}

/// Handlers join these values to paths, and few remember to check them.
fn escapes_its_directory(value: &str) -> bool {
    value.contains('\0') || value.split(['/', '\\']).any(|segment| segment == "..")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(template: &str, uri: &str) -> Option<String> {
        Template(template).check().unwrap();
        let variables = Template(template).read(uri);
        assert!(variables.is_none() || Template::could_match(template.as_bytes(), uri), "{template} {uri}");
        variables
    }

    #[test]
    fn variables_are_read_back() {
        for (template, uri, variables) in [
            ("a://u/{id}", "a://u/J%C3%BCrgen%20K", r#"{"id":"Jürgen K"}"#),
            ("a://{+path}{?v}", "a://x/y.z?w=1&v=2", r#"{"path":"x/y.z","v":"2"}"#),
            ("a://s{?q,n}{&tag*}", "a://s?tag=1&n=&tag=2", r#"{"n":"","tag":["1","2"]}"#),
            ("a://f{/dirs*}/{name}{.ext}", "a://f/x/y/r.tar.gz", r#"{"dirs":["x","y"],"name":"r.tar","ext":"gz"}"#),
            ("a://m{;x,y}{#part}", "a://m;x;y=2#a/b", r#"{"x":"","y":"2","part":"a/b"}"#),
            ("a://é/{x,y}", "a://%C3%A9/1,2", r#"{"x":"1","y":"2"}"#),
        ] {
            assert_eq!(read(template, uri).as_deref(), Some(variables));
        }
    }

    #[test]
    fn other_uris_do_not_match() {
        for uri in
            ["a://u/", "a://u/1/2", "a://u/1?x", "a://u/..", "a://u/%2E%2E%2Fx", "a://u/x%00", "a://u/%FF", "b://u/1"]
        {
            assert_eq!(read("a://u/{id}", uri), None, "{uri}");
        }
    }

    #[test]
    fn what_cannot_be_matched_is_refused() {
        for template in ["{x", "x}", "{}", "{x:3}", "{a}{b}", "{!x}", "{x y}", "{/}", "{a..b}", "{%zz}"] {
            assert!(Template(template).check().is_err(), "{template}");
        }
    }
}

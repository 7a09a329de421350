//! Validation failures, worded for a model to act on: the path, what was expected, what came.

use std::fmt;

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{ValidationError, Validator};

use super::instance::Parsed;
use super::redact::is_secret_name;
use super::shape::Shape;
use crate::json::{Node, Value, Writer};
use crate::protocol::excerpt;

const MOST_FAULTS: usize = 10;
/// Leaves room for the faults inside `anyOf` branches, which are mostly not shown.
const FAULT_BUDGET: usize = 200;
const LONGEST_FAULT: usize = 400;

/// A place in a value, shown as `rows[3].price`.
pub enum Path<'a> {
    Root,
    Member(&'a Path<'a>, &'a str),
    Element(&'a Path<'a>, usize),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Path::Root => formatter.write_str("(root)"),
            Path::Member(Path::Root, key) => write!(formatter, "{}", excerpt(key).escape_debug()),
            Path::Member(parent, key) => write!(formatter, "{parent}.{}", excerpt(key).escape_debug()),
            Path::Element(Path::Root, index) => write!(formatter, "[{index}]"),
            Path::Element(parent, index) => write!(formatter, "{parent}[{index}]"),
        }
    }
}

impl Path<'_> {
    fn has_secret_name(&self) -> bool {
        match self {
            Path::Root => false,
            Path::Member(parent, key) => is_secret_name(key) || parent.has_secret_name(),
            Path::Element(parent, _) => parent.has_secret_name(),
        }
    }
}

/// How messages show a value.
pub type Quoter = fn(Node<'_>) -> String;

/// A value in a few words, however large it is.
pub fn quote(node: Node<'_>) -> String {
    match node.value() {
        Value::Null => "null".into(),
        Value::Array(elements) => format!("an array of length {}", elements.len()),
        Value::Object(_) => "an object".into(),
        Value::Str(text) => Writer::build(|out| _ = out.raw("the string ").str(&excerpt(text))),
        _ => excerpt(&node.to_json()).into_owned(),
    }
}

/// For a value that may be a secret.
pub fn quote_type(node: Node<'_>) -> String {
    format!("a value of type {}", node.type_name())
}

/// As `quote`, unless a name in `path` is that of a secret.
pub fn quote_at(path: &Path<'_>, node: Node<'_>, quote: Quoter) -> String {
    if path.has_secret_name() { quote_type(node) } else { quote(node) }
}

/// Lists faults, a line each, within a bounded length.
pub fn report(faults: impl IntoIterator<Item = String>) -> String {
    let mut faults = faults.into_iter();
    let mut text = String::new();
    for fault in faults.by_ref().take(MOST_FAULTS) {
        let end = fault.floor_char_boundary(LONGEST_FAULT);
        text.extend(["\n- ", &fault[..end], if end < fault.len() { "…" } else { "" }]);
    }
    if faults.next().is_some() {
        text.push_str("\n- and more");
    }
    text
}

/// Empty if the value is valid.
pub fn faults(validator: &Validator<Parsed>, shape: Shape<'_>, quote: Quoter, value: Node<'_>) -> Vec<String> {
    let budget = &value.document().fault_budget;
    budget.set(FAULT_BUDGET);
    let errors: Vec<_> = validator.iter_errors(value).collect();
    budget.set(usize::MAX);

    let mut faults = Vec::new();
    for error in errors.iter().take(MOST_FAULTS + 1) {
        describe(error, value, shape, quote, &mut faults);
    }
    // The budget can run out before the first fault.
    if faults.is_empty() && !validator.is_valid(value) {
        faults.push(format!("{}: does not match the schema", Path::Root));
    }
    faults
}

fn describe(
    error: &ValidationError<'_>,
    root: Node<'_>,
    root_shape: Shape<'_>,
    quote: Quoter,
    faults: &mut Vec<String>,
) {
    let segments = error.instance_path().as_str().split('/').skip(1);
    at_pointer(root, &Path::Root, segments, &mut |node, path| match error.kind() {
        Kind::Required { property } => faults
            .push(format!("{}: is required, but missing", Path::Member(path, property.as_str().unwrap_or_default()))),
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            let mut allowed = match shape_at(root_shape, path).names().join(", ") {
                names if names.is_empty() => "; there are none".into(),
                names => format!("; those are {names}"),
            };
            faults.extend(unexpected.iter().take(MOST_FAULTS + 1).map(|key| {
                format!("{}: is not an allowed property{}", Path::Member(path, key), std::mem::take(&mut allowed))
            }));
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            // A branch for another type of value says nothing about what is wrong with this one.
            let wanted_type = |branch: &[ValidationError<'_>]| {
                branch
                    .iter()
                    .find(|inner| {
                        matches!(inner.kind(), Kind::Type { .. }) && inner.instance_path() == error.instance_path()
                    })
                    .map(|inner| expectation(inner.kind()))
            };
            match context.iter().filter(|branch| wanted_type(branch).is_none()).min_by_key(|branch| branch.len()) {
                Some(closest) => {
                    if context.iter().filter(|branch| wanted_type(branch).is_none()).count() > 1 {
                        faults.push(format!(
                            "{path}: matches none of the allowed alternatives; the closest one fails as follows"
                        ));
                    }
                    closest.iter().take(MOST_FAULTS).for_each(|inner| describe(inner, root, root_shape, quote, faults));
                }
                None => {
                    let types: Vec<_> = context.iter().filter_map(|branch| wanted_type(branch)).collect();
                    faults.push(format!(
                        "{path}: expected {}, got {}",
                        types.join(" or "),
                        quote_at(path, node, quote)
                    ));
                }
            }
        }
        kind => faults.push(format!("{path}: expected {}, got {}", expectation(kind), quote_at(path, node, quote))),
    });
}

fn shape_at<'s>(root: Shape<'s>, path: &Path<'_>) -> Shape<'s> {
    match path {
        Path::Root => root,
        Path::Member(parent, key) => shape_at(root, parent).member(key),
        Path::Element(parent, index) => shape_at(root, parent).element(*index),
    }
}

fn at_pointer<'s>(
    node: Node<'_>,
    path: &Path<'_>,
    mut segments: impl Iterator<Item = &'s str>,
    visit: &mut dyn FnMut(Node<'_>, &Path<'_>),
) {
    let Some(key) = segments.next().map(referencing::unescape_segment) else { return visit(node, path) };
    let element =
        node.elements().zip(key.parse().ok()).and_then(|(mut elements, index)| Some((elements.nth(index)?, index)));
    match (element, node.get(&key)) {
        (Some((element, index)), _) => at_pointer(element, &Path::Element(path, index), segments, visit),
        (_, Some(member)) => at_pointer(member, &Path::Member(path, &key), segments, visit),
        _ => visit(node, path),
    }
}

fn expectation(kind: &Kind) -> String {
    let brief = |json: &serde_json::Value| {
        let json = json.to_string();
        let end = json.floor_char_boundary(LONGEST_FAULT / 2);
        format!("{}{}", &json[..end], if end < json.len() { "…" } else { "" })
    };
    match kind {
        Kind::Type { kind: TypeKind::Single(wanted) } => wanted.to_string(),
        Kind::Type { kind: TypeKind::Multiple(wanted) } => {
            wanted.iter().map(|one| one.as_str()).collect::<Vec<_>>().join(" or ")
        }
        Kind::Enum { options } => format!("one of {}", brief(options)),
        Kind::Constant { expected_value } => brief(expected_value),
        Kind::Minimum { limit } => format!("at least {limit}"),
        Kind::Maximum { limit } => format!("at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("at least {limit} characters"),
        Kind::MaxLength { limit } => format!("at most {limit} characters"),
        Kind::Pattern { pattern } => format!("a string that matches {}", excerpt(pattern)),
        Kind::BacktrackLimitExceeded { .. } => {
            "a string that can be checked against the pattern within the backtracking limit".into()
        }
        Kind::Format { format } => match &**format {
            "date" => "the format date, such as 2026-01-31".into(),
            "time" => "the format time, such as 09:30:00Z".into(),
            "date-time" => "the format date-time, such as 2026-01-31T09:30:00Z".into(),
            _ => format!("the format {format}"),
        },
        Kind::ContentEncoding { content_encoding } => format!("the encoding {content_encoding}"),
        Kind::ContentMediaType { content_media_type } => format!("content of the type {content_media_type}"),
        Kind::MinItems { limit } => format!("at least {limit} items"),
        Kind::MaxItems { limit } => format!("at most {limit} items"),
        Kind::AdditionalItems { limit } => format!("at most {limit} items"),
        Kind::UnevaluatedItems { .. } => "no items besides those described".into(),
        Kind::UniqueItems => "unique items".into(),
        Kind::Contains => "an item that matches \"contains\"".into(),
        Kind::MinContains { limit } => format!("at least {limit} items that match \"contains\""),
        Kind::MaxContains { limit } => format!("at most {limit} items that match \"contains\""),
        Kind::MinProperties { limit } => format!("at least {limit} properties"),
        Kind::MaxProperties { limit } => format!("at most {limit} properties"),
        Kind::PropertyNames { error } => format!("each property name to be {}", expectation(error.kind())),
        Kind::FalseSchema => "nothing".into(),
        Kind::Not { schema } => format!("a value that does not match {}", brief(schema)),
        Kind::OneOfMultipleValid { .. } => "a match with exactly one alternative, not several".into(),
        other => format!("a value that satisfies \"{}\"", other.keyword()),
    }
}

//! Checks on arrays that go to the wire as they are given. One wrong member can make a client refuse a
//! whole list, so it is caught where it is written.

use crate::access::is_scope;
use crate::zend::{Key, Type, View, Zv};

/// Says what is wrong, if anything.
pub type Checked = Result<(), String>;

/// Members that `type_of` does not know may be anything: later revisions add some.
#[inline(always)]
fn members(what: &str, value: &Zv, type_of: impl Fn(&[u8]) -> Option<Type>) -> Checked {
    let Some(array) = value.as_array() else { return Ok(()) };
    for (key, member) in array.iter() {
        match key {
            Key::Str(name) => match type_of(name) {
                Some(wanted) if !wanted.admits(member) => {
                    return Err(format!(
                        "{what}['{}'] must be of type {}, {} given",
                        key.text(),
                        wanted.name(),
                        member.type_name()
                    ));
                }
                _ => {}
            },
            Key::Int(_) => return Err(format!("{what} must have names for keys")),
        }
    }
    Ok(())
}

#[inline(always)]
pub fn tool_annotations(value: &Zv) -> Checked {
    // This runs for every tool on every PHP-FPM request, so the usual form is recognized at a glance.
    let is_usual = |(key, member): (Key<'_>, &Zv)| match key {
        Key::Str(b"title") => member.as_bytes().is_some(),
        Key::Str(_) => matches!(member.view(), View::Bool(_)),
        Key::Int(_) => false,
    };
    if value.as_array().is_some_and(|array| array.iter().all(is_usual)) {
        Ok(())
    } else {
        unusual_tool_annotations(value)
    }
}

#[cold]
fn unusual_tool_annotations(value: &Zv) -> Checked {
    members("annotations", value, |name| match name {
        b"title" => Some(Type::STRING),
        b"readOnlyHint" | b"destructiveHint" | b"idempotentHint" | b"openWorldHint" => Some(Type::BOOL),
        _ => None,
    })
}

#[inline]
pub fn annotations(value: &Zv) -> Checked {
    let Some(array) = value.as_array() else { return Ok(()) };
    members("annotations", value, |name| match name {
        b"audience" => Some(Type::ARRAY),
        b"priority" => Some(Type::INT.or(Type::FLOAT)),
        b"lastModified" => Some(Type::STRING),
        _ => None,
    })?;
    let priority = array
        .get("priority")
        .map(Zv::to_owned)
        .and_then(|priority| priority.as_float().or(priority.as_int().map(|whole| whole as f64)));
    if priority.is_some_and(|priority| !(0.0..=1.0).contains(&priority)) {
        return Err("annotations['priority'] must be from 0 to 1".into());
    }
    let audience = array.get("audience").map(Zv::to_owned);
    if !audience.as_deref().is_none_or(|audience| all(audience, |role| matches!(role.bytes(), b"user" | b"assistant")))
    {
        return Err("annotations['audience'] may hold only 'user' and 'assistant'".into());
    }
    Ok(())
}

#[inline(never)]
pub fn icons(value: &Zv) -> Checked {
    for icon in value.as_array().into_iter().flat_map(|icons| icons.values()).map(Zv::to_owned) {
        if icon.as_array().is_none_or(|icon| icon.get("src").is_none()) {
            return Err("icons must be a list of arrays, each with a 'src'".into());
        }
        members("icon", &icon, |name| match name {
            b"src" | b"mimeType" | b"theme" => Some(Type::STRING),
            b"sizes" => Some(Type::ARRAY),
            _ => None,
        })?;
    }
    Ok(())
}

pub fn scopes(value: &Zv) -> Checked {
    if all(value, |scope| is_scope(scope.bytes())) {
        Ok(())
    } else {
        Err("scopes must be a list of names without spaces or quotes".into())
    }
}

/// Whether `value` is an array whose every value passes `test`.
pub fn all(value: &Zv, test: impl Fn(&Zv) -> bool) -> bool {
    value.as_array().is_some_and(|array| array.values().all(|element| test(&element.to_owned())))
}

/// The arguments of a tool and the fields of a form are always an object.
#[inline(always)]
pub fn object_schema(what: &str, schema: &Zv) -> Checked {
    let Some(schema) = schema.as_array() else { return Ok(()) };
    match schema.member("type") {
        Some(declared) if declared.bytes() == b"object" || declared.to_owned().bytes() == b"object" => Ok(()),
        None if schema.is_empty() || !schema.is_list() => Ok(()),
        _ => Err(format!("{what} must be a JSON Schema with 'type' => 'object'")),
    }
}

/// `is_known` says whether the definition has an argument or variable of that name.
pub fn completions(value: &Zv, is_known: impl Fn(&str) -> bool) -> Checked {
    for (key, source) in value.as_array().into_iter().flat_map(|array| array.iter()) {
        let (name, source) = (key.text(), source.to_owned());
        if !is_known(&name) {
            return Err(format!("completions names \"{name}\", which is not one of its arguments"));
        }
        if !source.as_object().is_some_and(|object| object.is_named("Closure"))
            && !all(&source, |value| Type::STRING.or(Type::INT).admits(value))
        {
            return Err(format!("completions['{name}'] must be a list of strings or a Closure"));
        }
    }
    Ok(())
}

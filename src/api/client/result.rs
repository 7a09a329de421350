//! `Client\ToolResult`.

use super::{failure, values};
use crate::api::roxy;
use crate::client::Error;
use crate::json::Node;
use crate::zend::{Arr, Class, Initial, Owned, Param, Thrown, Type, Zv, decode, guard, has_room_for_string, method};

pub const NAME: &str = roxy!("Client\\ToolResult");

const PARAMS: &[Param] = &[
    Param::new("text", Type::STRING).or(Initial::Str("")),
    Param::new("content", Type::ARRAY).or(Initial::EmptyArray),
    Param::new("structured", Type::MIXED).or(Initial::Null),
    Param::new("isError", Type::BOOL).or(Initial::Bool(false)),
    Param::new("meta", Type::ARRAY).or(Initial::EmptyArray),
    Param::optional("exception", Type::class(failure::NAME)),
];

pub static CLASS: Class = Class::sealed(NAME).promotes(PARAMS).methods(&[method!(promotes PARAMS)]);

pub fn of(result: Node<'_>) -> Result<Owned, Error> {
    values::check_room(result)?;
    let blocks = result.get("content").filter(|blocks| !blocks.is_null());
    if blocks.is_some_and(|blocks| blocks.elements().is_none_or(|mut blocks| !blocks.all(Node::is_object))) {
        return Err(Error::protocol("The content of the server's result is not a list of blocks."));
    }
    guard(|| {
        let content = blocks.map_or_else(Owned::empty_array, decode);
        Ok(CLASS.with([
            text_of(&content)?,
            content,
            result.get("structuredContent").map_or(Owned::NULL, decode),
            (result.get("isError").and_then(Node::as_bool) == Some(true)).into(),
            result.get("_meta").filter(|meta| meta.is_object()).map_or_else(Owned::empty_array, decode),
            Owned::NULL,
        ]))
    })
}

fn text_of(content: &Zv) -> Result<Owned, Error> {
    let blocks = content.as_array().into_iter().flat_map(Arr::values).filter_map(Zv::as_array);
    let is_text = |block: &Arr<'_>| block.member("type").is_some_and(|kind| kind.bytes() == b"text");
    let texts: Vec<_> = blocks
        .filter(is_text)
        .filter_map(|block| block.member("text"))
        .filter(|text| text.as_bytes().is_some())
        .collect();
    if let [only] = texts[..] {
        return Ok(Zv::to_owned(only));
    }
    let joined = texts.iter().map(|text| text.bytes()).collect::<Vec<_>>().join(&b'\n');
    has_room_for_string(joined.len()).then(|| Owned::string(joined)).ok_or_else(values::no_room)
}

/// Stands for one call among several that has no result.
pub fn failed(error: &Error) -> Result<Owned, Thrown> {
    let exception = failure::exception(error)?.object().to_owned();
    let text = Owned::string(&error.message);
    let content = Owned::list([Owned::map([("type", Owned::string("text")), ("text", text.clone())])]);
    Ok(CLASS.with([text, content, Owned::NULL, true.into(), Owned::empty_array(), exception]))
}

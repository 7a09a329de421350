//! `Content\*`: the blocks of a result.

use super::definition::{self, ANNOTATIONS, DESCRIPTION, Layout, META, MIME_TYPE, SIZE, TITLE};
use super::exception::{invalid, rethrow};
use super::{checks, resource, roxy};
use crate::json::{Document, Writer};
use crate::protocol::{Block, BlockKind, Dialect, Encode, Fault, Payload, Revision, Role};
use crate::zend::{
    Class, Frame, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, View, Zv, call_method, decode, method,
};

pub const INTERFACE_NAME: &str = roxy!("Content\\Content");
const MESSAGE_NAME: &str = roxy!("Content\\Message");
pub const TYPE: Type = Type::class(INTERFACE_NAME);

const TO_ARRAY: Signature = Signature::new("toArray", &[], Type::ARRAY);

const TEXT_PARAMS: &[Param] = &[Param::new("text", Type::STRING), ANNOTATIONS, META];
const MEDIA_PARAMS: &[Param] =
    &[Param::new("data", Type::STRING), Param::new("mimeType", Type::STRING), ANNOTATIONS, META];
const LINK_PARAMS: &[Param] =
    &[resource::URI, definition::NAME, TITLE, DESCRIPTION, MIME_TYPE, SIZE, ANNOTATIONS, META];
const EMBEDDED_PARAMS: &[Param] = &[
    Param::new("uri", Type::STRING.or_null()),
    Param::optional("text", Type::STRING),
    Param::optional("blob", Type::STRING),
    MIME_TYPE,
    ANNOTATIONS,
    META,
];

/// A block's class: its constructor's parameters are its properties, and end with annotations and meta.
macro_rules! block {
    ($name:literal, $params:expr) => {
        Class::sealed(roxy!($name)).implements(&[INTERFACE_NAME]).promotes($params).methods(&[
            method!(Signature::constructor($params), |frame| construct(frame, $params.len() - 2)),
            method!(TO_ARRAY, to_array),
        ])
    };
}

static INTERFACE: Class = Class::interface(INTERFACE_NAME).methods(&[Method::required(TO_ARRAY)]);
static TEXT: Class = block!("Content\\TextContent", TEXT_PARAMS);
static IMAGE: Class = block!("Content\\ImageContent", MEDIA_PARAMS);
static AUDIO: Class = block!("Content\\AudioContent", MEDIA_PARAMS);
static LINK: Class = block!("Content\\ResourceLink", LINK_PARAMS);
static EMBEDDED: Class = block!("Content\\EmbeddedResource", EMBEDDED_PARAMS);

const fn speaker(name: &'static str) -> Signature {
    Signature::new(name, const { &[Param::new("content", TYPE.or(Type::STRING))] }, Type::class(MESSAGE_NAME))
        .of_class()
}

static MESSAGE: Class = Class::sealed(MESSAGE_NAME)
    .implements(&[INTERFACE_NAME])
    .properties(&[Property::public("role", Type::STRING), Property::public("content", TYPE)])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(speaker("user"), |frame| message("user", frame.arg(0))),
        method!(speaker("assistant"), |frame| message("assistant", frame.arg(0))),
        method!(TO_ARRAY, to_array),
    ]);

pub static CLASSES: [&Class; 7] = [&INTERFACE, &TEXT, &IMAGE, &AUDIO, &LINK, &EMBEDDED, &MESSAGE];

fn construct(frame: &Frame<'_>, annotations: usize) -> Result<Owned, Thrown> {
    let block = frame.this();
    frame.promote(block)?;
    if block.is_exactly(&EMBEDDED) && block.slot(1).present().is_some() == block.slot(2).present().is_some() {
        return Err(invalid("An EmbeddedResource needs either text or blob."));
    }
    checks::annotations(block.slot(annotations)).map(|()| Owned::NULL).map_err(|problem| invalid(format!("{problem}.")))
}

fn message(role: &str, content: Owned) -> Result<Owned, Thrown> {
    let content = match content.as_object() {
        Some(inner) if inner.is_exactly(&MESSAGE) => {
            return Err(invalid("A Message holds a block or a string, not another Message."));
        }
        Some(_) => native(content)?,
        None => TEXT.with([content, Owned::NULL, Owned::NULL]),
    };
    Ok(MESSAGE.with([Owned::string(role), content]))
}

pub fn link([uri, name, title, description, mime_type]: [Owned; 5]) -> Owned {
    LINK.with([uri, name, title, description, mime_type, Owned::NULL, Owned::NULL, Owned::NULL])
}

/// The bytes of the resource that is being read.
pub fn blob([data, mime_type]: [Owned; 2]) -> Owned {
    EMBEDDED.with([Owned::NULL, Owned::NULL, data, mime_type, Owned::NULL, Owned::NULL])
}

pub fn is_content(value: &Zv) -> bool {
    value.as_object().is_some_and(|object| object.is_a(&INTERFACE))
}

/// A block of the user's own class as one of ours, so that it too is shaped for each revision.
pub fn native(content: Owned) -> Result<Owned, Thrown> {
    let Some(object) = content.as_object().filter(|object| !CLASSES.iter().any(|class| object.is_exactly(class)))
    else {
        return Ok(content);
    };
    let array = call_method(object, "toarray", &[])?;
    let text = |key: &str| array.text_member(key).map(Owned::string);
    let optional = |key: &str| text(key).unwrap_or(Owned::NULL);
    let block = match array.text_member("type") {
        Some(b"text") => text("text").map(|text| TEXT.with([text, Owned::NULL, Owned::NULL])),
        Some(b"resource_link") => text("uri").zip(text("name")).map(|(uri, name)| {
            link([
                uri,
                name,
                optional("title"),
                optional("description"),
                text("mime_type").unwrap_or_else(|| optional("mimeType")),
            ])
        }),
        _ => None,
    };
    block.ok_or_else(|| {
        invalid(format!("{}::toArray() must give the array of a TextContent or a ResourceLink.", object.class_name()))
    })
}

/// Reads a string, or an object of one of our classes.
#[inline]
pub fn view(value: &Zv) -> Result<Block<'_>, Box<Fault>> {
    match value.view() {
        View::Str(text) => Some(Block::text(text)),
        View::Object(object) if object.is_exactly(&MESSAGE) => {
            object.slot(1).as_object().and_then(view_object).map(|block| Block {
                role: if object.slot(0).bytes() == b"assistant" { Role::Assistant } else { Role::User },
                ..block
            })
        }
        View::Object(object) => view_object(object),
        _ => None,
    }
    .ok_or_else(|| Fault::new(format!("a block of type {} was never constructed", value.type_name())))
}

fn view_object(block: Obj<'_>) -> Option<Block<'_>> {
    let text = |index: usize| block.slot(index).as_bytes();
    let (kind, annotations) = if block.is_exactly(&TEXT) {
        (BlockKind::Text(text(0)?), 1)
    } else if block.is_exactly(&IMAGE) {
        (BlockKind::Image { data: text(0)?, mime_type: text(1)? }, 2)
    } else if block.is_exactly(&AUDIO) {
        (BlockKind::Audio { data: text(0)?, mime_type: text(1)? }, 2)
    } else if block.is_exactly(&EMBEDDED) {
        (
            BlockKind::Resource {
                uri: text(0),
                mime_type: text(3),
                payload: text(1).map(Payload::Text).or(text(2).map(Payload::Bytes))?,
            },
            4,
        )
    } else if block.is_exactly(&LINK) {
        let mut link = const { Layout::of(LINK_PARAMS) }.describe(block);
        (link.annotations, link.meta) = (None, None);
        (BlockKind::Link(link.uri.map(|_| Box::new(link))?), 6)
    } else {
        return None;
    };
    let value = |index: usize| block.slot(index).present().map(|value| value as &dyn Encode);
    Some(Block { kind, role: Role::User, annotations: value(annotations), meta: value(annotations + 1) })
}

/// The envelope's form of a block, or MCP's if the envelope has none.
fn to_array(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let (this, mut out) = (frame.this().to_owned(), Writer::default());
    let written = view(&this).and_then(|block| match block.kind {
        _ if frame.this().is_exactly(&MESSAGE) => block.write_message(&mut out, Dialect::Mcp(Revision::NEWEST)),
        BlockKind::Text(_) | BlockKind::Link(_) => block.write(&mut out, Dialect::Envelope),
        _ => block.write(&mut out, Dialect::Mcp(Revision::NEWEST)),
    });
    written.map_err(rethrow)?;
    Ok(decode(Document::reread(out.as_bytes()).root()))
}

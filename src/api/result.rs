//! `Result`: content, an error, or questions for the client.

use super::definition::{self, DESCRIPTION, MIME_TYPE, TITLE};
use super::exception::{invalid, misuse, rethrow};
use super::{checks, content, resource, roxy};
use crate::dispatch::{Failure, Output, Product};
use crate::json::{Document, Writer};
use crate::protocol::{Address, Content, Dialect, Encode, Error, Expect, Fault, Question, reply};
use crate::zend::{
    Arr, Class, Frame, Initial, Key, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, View, Zv, decode,
    method, throw,
};

pub const NAME: &str = roxy!("Result");
pub const TYPE: Type = Type::class(NAME);

// The slots. Those that do not apply stay uninitialized.
/// One text, or a list of texts and blocks.
const CONTENT: usize = 0;
const STRUCTURED: usize = 1;
const META: usize = 2;
/// `[code, message]`.
const ERROR: usize = 3;
/// A list of `[key, kind, …the question's own arguments]`.
const QUESTIONS: usize = 4;
const CONTEXT: usize = 5;

const TEXT: Param = Param::new("text", Type::STRING);
const MESSAGE: Param = Param::new("message", Type::STRING);
const CONTEXT_PARAM: Param = Param::new("context", Type::MIXED).or(Initial::Null);
const KEY: Param = Param::optional("key", Type::STRING);
const SAMPLE_PARAMS: &[Param] = &[
    Param::new("messages", Type::STRING.or(Type::ARRAY)),
    Param::new("maxTokens", Type::INT),
    Param::optional("systemPrompt", Type::STRING),
    Param::new("options", Type::ARRAY).or(Initial::EmptyArray),
    CONTEXT_PARAM,
    KEY,
];

const fn factory(name: &'static str, params: &'static [Param]) -> Signature {
    Signature::new(name, params, TYPE).of_class()
}

pub static CLASS: Class = Class::sealed(NAME)
    .properties(&[
        Property::private("content", Type::STRING.or(Type::ARRAY)),
        Property::private("structured", Type::MIXED),
        Property::private("meta", Type::ARRAY),
        Property::private("error", Type::ARRAY),
        Property::private("questions", Type::ARRAY),
        Property::private("context", Type::MIXED),
    ])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(factory("text", &[TEXT]), |frame| Ok(CLASS.with([frame.arg(0)]))),
        method!(factory("content", &[Param::new("content", content::TYPE).variadic()]), |frame| of_blocks(
            frame.variadic()
        )),
        method!(factory("blob", &[Param::new("data", Type::STRING), MIME_TYPE]), |frame| Ok(
            CLASS.with([Owned::list([content::blob(frame.args())])])
        )),
        method!(factory("empty", &[]), |_| Ok(CLASS.with([Owned::empty_array()]))),
        method!(factory("error", &[Param::new("code", Type::INT), MESSAGE]), |frame| Ok(with_slots([(
            ERROR,
            Owned::list(frame.args::<2>())
        )]))),
        method!(factory("elicit", &[MESSAGE, Param::new("schema", Type::ARRAY), CONTEXT_PARAM, KEY]), elicit),
        method!(factory("elicitUrl", &[MESSAGE, Param::new("url", Type::STRING), CONTEXT_PARAM, KEY]), elicit_url),
        method!(factory("sample", SAMPLE_PARAMS), sample),
        method!(factory("roots", &[CONTEXT_PARAM, KEY]), |frame| Ok(question(frame.arg(1), "roots", [], frame.arg(0)))),
        method!(factory("ask", &[Param::new("asks", Type::ARRAY), CONTEXT_PARAM]), ask),
        method!(Signature::new("withText", &[TEXT], TYPE), |frame| append(frame.this(), frame.arg(0))),
        method!(
            Signature::new("withResourceLink", &[resource::URI, definition::NAME, TITLE, DESCRIPTION, MIME_TYPE], TYPE),
            |frame| { append(frame.this(), content::link(frame.args())) }
        ),
        method!(Signature::new("withContent", &[Param::new("content", content::TYPE)], TYPE), |frame| append(
            frame.this(),
            content::native(frame.arg(0))?
        )),
        method!(Signature::new("withStructured", &[Param::new("data", Type::MIXED)], TYPE), |frame| copy_with(
            frame.this(),
            STRUCTURED,
            frame.arg(0)
        )),
        method!(Signature::new("withMeta", &[Param::new("meta", Type::ARRAY)], TYPE), |frame| copy_with(
            frame.this(),
            META,
            frame.arg(0)
        )),
        method!(Signature::new("isError", &[], Type::BOOL), |frame| Ok(frame.this().slot(ERROR).is_set().into())),
        method!(Signature::new("needsInput", &[], Type::BOOL), |frame| Ok(frame
            .this()
            .slot(QUESTIONS)
            .is_set()
            .into())),
        method!(Signature::new("toArray", &[], Type::ARRAY), to_array),
    ]);

fn with_slots<const N: usize>(values: [(usize, Owned); N]) -> Owned {
    let result = CLASS.with([]);
    result
        .as_object()
        .into_iter()
        .for_each(|object| values.iter().for_each(|(slot, value)| object.init(*slot, value.clone())));
    result
}

fn of_blocks<'a>(blocks: impl Iterator<Item = &'a Zv>) -> Result<Owned, Thrown> {
    let blocks: Result<Vec<_>, _> = blocks
        .map(Zv::to_owned)
        .map(|block| match content::is_content(&block) {
            true => content::native(block),
            false => Err(throw("TypeError", format!("A block must be a Content, not {}", block.type_name()))),
        })
        .collect();
    Ok(CLASS.with([Owned::list(blocks?)]))
}

/// The result that a handler's return value stands for.
#[inline]
pub fn from_returned(value: Owned) -> Result<Owned, Thrown> {
    let is_blocks = |list: Arr<'_>| !list.is_empty() && list.values().all(content::is_content);
    match value.view() {
        View::Object(object) if object.is_exactly(&CLASS) => Ok(value),
        View::Str(_) => Ok(CLASS.with([value])),
        View::Null => Ok(CLASS.with([Owned::empty_array()])),
        View::Object(_) if content::is_content(&value) => of_blocks([&*value].into_iter()),
        View::Array(list) if is_blocks(list) => of_blocks(list.values()),
        _ => Ok(from_data(value)),
    }
}

/// The result for a value that is data whatever its type, unless it is a result already.
#[inline]
pub fn from_data(value: Owned) -> Owned {
    let is_result = value.as_object().is_some_and(|object| object.is_exactly(&CLASS));
    if is_result { value } else { CLASS.with([Owned::empty_array(), value]) }
}

#[inline]
fn copy_with(original: Obj<'_>, slot: usize, value: Owned) -> Result<Owned, Thrown> {
    if !original.slot(CONTENT).is_set() {
        return Err(misuse("Only a Result with content can be added to: this one is an error or a request for input."));
    }
    CLASS.build(|copy| {
        copy.init(slot, value);
        [CONTENT, STRUCTURED, META]
            .into_iter()
            .filter(|&kept| kept != slot && original.slot(kept).is_set())
            .for_each(|kept| copy.init(kept, original.slot(kept).to_owned()));
        Ok(())
    })
}

fn append(original: Obj<'_>, block: Owned) -> Result<Owned, Thrown> {
    let content = original.slot(CONTENT).to_owned();
    let mut blocks = if content.as_array().is_some() { content } else { Owned::list([content]) };
    blocks.push(block);
    copy_with(original, CONTENT, blocks)
}

fn question<const N: usize>(key: Owned, kind: &str, arguments: [Owned; N], context: Owned) -> Owned {
    with_slots([
        (QUESTIONS, Owned::list([Owned::list([key, Owned::string(kind)].into_iter().chain(arguments))])),
        (CONTEXT, context),
    ])
}

fn elicit(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [message, schema, context, key] = frame.args();
    checks::object_schema("schema", &schema).map_err(|problem| invalid(format!("{problem}.")))?;
    Ok(question(key, "form", [message, schema], context))
}

fn elicit_url(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [message, url, context, key] = frame.args();
    if !url.bytes().starts_with(b"https://") && !url.bytes().starts_with(b"http://") {
        return Err(invalid("url must start with https:// or http://."));
    }
    Ok(question(key, "url", [message, url], context))
}

fn sample(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [given, max_tokens, system_prompt, options, context, key] = frame.args();
    let given = if given.as_array().is_some() { given } else { Owned::list([given]) };
    let mut messages = Owned::empty_array();
    for message in given.as_array().into_iter().flat_map(Arr::values).map(Zv::to_owned) {
        if !content::is_content(&message) && !Type::STRING.or(Type::ARRAY).admits(&message) {
            return Err(invalid(format!("messages must hold blocks, strings or arrays, not {}.", message.type_name())));
        }
        messages.push(content::native(message)?);
    }
    if let Some(taken) = ["messages", "maxTokens", "systemPrompt"].into_iter().find(|name| options.has(name)) {
        return Err(invalid(format!("{taken} is a parameter of its own: take it out of options.")));
    }
    Ok(question(key, "sampling", [messages, max_tokens, system_prompt, options], context))
}

fn ask(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [asks, context] = frame.args();
    let (mut questions, mut keys) = (Owned::empty_array(), std::collections::HashSet::new());
    for (name, ask) in asks.as_array().into_iter().flat_map(Arr::iter) {
        let ask = ask.to_owned();
        let ask = ask.as_object().filter(|ask| ask.is_exactly(&CLASS) && ask.slot(CONTEXT).present().is_none());
        let own = ask.and_then(|ask| ask.slot(QUESTIONS).as_array());
        for question in own
            .ok_or_else(|| {
                invalid("asks must hold requests for input, such as Result::elicit(), with no context of their own.")
            })?
            .values()
        {
            let mut parts: Vec<_> = question.as_array().into_iter().flat_map(Arr::values).map(Zv::to_owned).collect();
            if let (Key::Str(name), Some(key)) = (name, parts.first_mut()) {
                *key = Owned::string(name);
            }
            if let Some(key) = parts.first().and_then(|key| key.text()).filter(|key| !keys.insert(key.clone())) {
                return Err(invalid(format!("Two asks have the key \"{key}\": give each its own.")));
            }
            questions.push(Owned::list(parts));
        }
    }
    if questions.as_array().is_none_or(Arr::is_empty) {
        return Err(invalid("asks must not be empty."));
    }
    Ok(with_slots([(QUESTIONS, questions), (CONTEXT, context)]))
}

/// A `Result` that a handler has returned.
pub struct Returned {
    pub result: Owned,
    /// The handler is a marked one, whose data is written to suit a derived schema.
    pub is_typed: bool,
}

fn parts(list: &Zv) -> Vec<&Zv> {
    list.as_array().into_iter().flat_map(Arr::values).collect()
}

fn never_constructed() -> Box<Fault> {
    Fault::new("its Result was never constructed")
}

impl Output for Returned {
    #[inline]
    fn view(&self) -> Result<Product<'_>, Failure> {
        let result = self.result.as_object().ok_or_else(never_constructed)?;
        let value = |slot: usize| result.slot(slot).present().map(|value| value as &dyn Encode);
        let mut content = Content { blocks: Default::default(), structured: value(STRUCTURED), meta: value(META) };
        if self.is_typed && result.slot(STRUCTURED).is_set() {
            content.structured = Some(result.slot(STRUCTURED).as_typed());
        }
        match result.slot(CONTENT).view() {
            View::Str(_) => content.blocks.push(content::view(result.slot(CONTENT))?),
            View::Array(blocks) => content.blocks = blocks.values().map(content::view).collect::<Result<_, _>>()?,
            _ => return view_other(result),
        }
        Ok(Product::Content(content))
    }
}

fn view_other(result: Obj<'_>) -> Result<Product<'_>, Failure> {
    if let [code, message] = parts(result.slot(ERROR))[..] {
        return Err(Error::refused(code.as_int().unwrap_or(0), message.text().unwrap_or_default()).into());
    }
    let questions = parts(result.slot(QUESTIONS)).into_iter().map(view_question).collect::<Result<Vec<_>, _>>()?;
    if questions.is_empty() {
        return Err(never_constructed().into());
    }
    Ok(Product::Questions { questions, context: result.slot(CONTEXT).present().map(|value| value as &dyn Encode) })
}

fn view_question(question: &Zv) -> Result<(Option<&[u8]>, Question<'_>), Box<Fault>> {
    let parts = parts(question);
    let [key, kind, arguments @ ..] = &parts[..] else { return Err(never_constructed()) };
    let question = match (kind.bytes(), arguments) {
        (b"form", &[message, schema]) if schema.as_array().is_some() => {
            Question::Form { message: message.bytes(), schema }
        }
        (b"url", &[message, url]) => Question::Url { message: message.bytes(), url: url.bytes() },
        (b"sampling", &[messages, max_tokens, system_prompt, options]) if options.as_array().is_some() => {
            let messages = self::parts(messages).into_iter().map(|message| match message.as_array() {
                Some(_) => Ok(Err(message as &dyn Encode)),
                None => content::view(message).map(Ok),
            });
            Question::Sampling {
                messages: messages.collect::<Result<_, _>>()?,
                max_tokens: max_tokens.as_int().unwrap_or(0),
                system_prompt: system_prompt.as_bytes(),
                options,
            }
        }
        (b"roots", []) => Question::Roots,
        _ => return Err(never_constructed()),
    };
    Ok((key.as_bytes(), question))
}

fn to_array(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let (result, mut out) = (Returned { result: frame.this().to_owned(), is_typed: false }, Writer::default());
    out.raw("{");
    let written = match result.view() {
        Ok(Product::Content(content)) => content
            .encode_structured()
            .and_then(|data| content.write_tool_result(&mut out, Dialect::Envelope, data.as_deref(), None)),
        Ok(Product::Questions { questions, context }) => match &questions[..] {
            [(_, form @ Question::Form { .. })] => form.encode(String::new(), Dialect::Envelope).and_then(|ask| {
                ask.write_envelope(&mut out);
                context
                    .map(|context| context.encode(out.key("context"), Expect::Any))
                    .transpose()
                    .map(|_| _ = out.raw("}"))
            }),
            _ => return Err(misuse("The envelope has a form only for one Result::elicit().")),
        },
        Err(Failure::Told(error)) => {
            return Ok(decode(
                Document::reread(&reply::error(Address { dialect: Dialect::Envelope, id: None }, &error).json).root(),
            ));
        }
        Err(Failure::Hidden(fault)) => Err(fault),
    };
    written.map_err(rethrow)?;
    Ok(decode(Document::reread(out.raw("}").as_bytes()).root()))
}

//! `Invocation`, and the chain of middleware around a handler.

use super::definition::Held;
use super::exception::misuse;
use super::marked::Handler;
use super::{call_context, registry, result, roxy};
use crate::protocol::{Kind, Request};
use crate::zend::{Class, Frame, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, call_closure, method};

const INVOCATION_PARAMS: &[Param] = &[
    Param::new("method", Type::STRING),
    Param::new("name", Type::STRING),
    Param::new("arguments", Type::ARRAY),
    call_context::PARAM,
];

static INVOCATION: Class =
    Class::sealed(roxy!("Invocation")).promotes(INVOCATION_PARAMS).methods(&[method!(promotes INVOCATION_PARAMS)]);

/// What a middleware's `$next` is bound to.
static NEXT: Class = Class::sealed(roxy!("Internal\\Next"))
    .not_serializable()
    .properties(&[
        Property::private("chain", Type::ARRAY),
        Property::private("position", Type::INT),
        Property::private("kind", Type::INT),
        Property::private("definition", Type::OBJECT),
        Property::private("invocation", Type::OBJECT),
        Property::private("isUnchanged", Type::BOOL),
    ])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(Signature::new("__invoke", &[Param::optional("arguments", Type::ARRAY)], result::TYPE), next),
    ]);

pub static CLASSES: [&Class; 2] = [&INVOCATION, &NEXT];

const KINDS: [Kind; 5] = [Kind::Tool, Kind::Resource, Kind::Template, Kind::Prompt, Kind::Method];

/// Runs `chain`, a list of closures, around the definition's handler.
pub fn run(
    chain: Owned,
    definition: &Held,
    request: &Request<'_>,
    arguments: Option<Owned>,
    context: Owned,
) -> Result<Owned, Thrown> {
    let names = [request.method_name, request.target.unwrap_or(request.method_name)].map(Owned::string);
    let [method, name] = names;
    let invocation = INVOCATION.with([method, name, arguments.unwrap_or_else(Owned::empty_array), context]);
    step(chain, 0, definition.family.kind, definition.object(), invocation, true)
}

/// `is_unchanged` says that the invocation still has the client's arguments.
fn step(
    chain: Owned,
    position: i64,
    kind: Kind,
    definition: Obj<'_>,
    invocation: Owned,
    is_unchanged: bool,
) -> Result<Owned, Thrown> {
    let middleware = chain
        .as_array()
        .and_then(|chain| chain.values().nth(position as usize))
        .map(|middleware| middleware.to_owned());
    let returned = match middleware {
        Some(middleware) => {
            let next = NEXT.with([
                chain,
                (position + 1).into(),
                (kind as i64).into(),
                definition.to_owned(),
                invocation.clone(),
                is_unchanged.into(),
            ]);
            let next = next.as_object().and_then(|next| next.closure_of("__invoke")).expect("it has that method");
            call_closure(&middleware, &[invocation, next])
        }
        None => {
            let [name, arguments, context] =
                [1, 2, 3].map(|slot| invocation.as_object().expect("an Invocation").slot(slot).to_owned());
            let family = registry::family(kind);
            // A typed handler reads the client's JSON, which says more than a PHP array does.
            let answer = Handler::of_definition(family, definition).filter(|_| is_unchanged).and_then(|handler| {
                call_context::with_input(&context, |input| {
                    handler.answer_php(input.uri.unwrap_or_default(), input.arguments, &context)
                })
            });
            answer.unwrap_or_else(|| family.invoke(definition, || name, Some(arguments), context))
        }
    };
    result::from_returned(returned?)
}

fn next(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [chain, position, kind, definition, invocation, is_unchanged] =
        std::array::from_fn(|slot| frame.this().slot(slot));
    let kind = KINDS.into_iter().find(|&known| Some(known as i64) == kind.as_int());
    let definition =
        kind.zip(definition.as_object()).filter(|&(kind, definition)| definition.is_a(registry::family(kind).class));
    let parts = definition
        .zip(position.as_int())
        .zip(invocation.as_object().filter(|invocation| invocation.is_exactly(&INVOCATION)));
    let (((kind, definition), position), invocation) =
        parts.ok_or_else(|| misuse("This $next has not been constructed."))?;
    let (invocation, is_unchanged) = match frame.arg(0) {
        arguments if arguments.present().is_some() && !arguments.is_same(invocation.slot(2)) => {
            let [method, name, context] = [0, 1, 3].map(|slot| invocation.slot(slot).to_owned());
            (INVOCATION.with([method, name, arguments, context]), false)
        }
        _ => (invocation.to_owned(), is_unchanged.is_true()),
    };
    step(chain.to_owned(), position, kind, definition, invocation, is_unchanged)
}

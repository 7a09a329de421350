//! `Principal`.

use super::exception::{invalid, misuse};
use super::{checks, roxy};
use crate::access::{Identity, Principal};
use crate::json::{Document, Writer};
use crate::protocol::{Encode, Expect, Fault};
use crate::zend::{Arr, Class, Initial, Owned, Param, Signature, Thrown, Type, Zv, decode, method};

pub const NAME: &str = roxy!("Principal");
pub const PARAM: Param = Param::optional("principal", Type::class(NAME));

const PARAMS: &[Param] = &[
    Param::new("id", Type::STRING),
    Param::new("scopes", Type::ARRAY).or(Initial::EmptyArray).detached(),
    Param::optional("user", Type::OBJECT),
    Param::new("claims", Type::ARRAY).or(Initial::EmptyArray),
];

pub static CLASS: Class = Class::sealed(NAME).promotes(PARAMS).methods(&[
    method!(Signature::constructor(PARAMS), |frame| {
        // Replacing bytes that are not text could make two callers one.
        if !str::from_utf8(frame.arg(0).bytes()).is_ok_and(|id| !id.is_empty()) {
            return Err(invalid("A Principal's id must be UTF-8 text, and not empty."));
        }
        if !checks::all(&frame.arg(1), |scope| !scope.bytes().is_empty()) {
            return Err(invalid("A Principal's scopes must be a list of names."));
        }
        frame.promote(frame.this()).map(|()| Owned::NULL)
    }),
    method!(Signature::new("hasScope", &[Param::new("scope", Type::STRING)], Type::BOOL), |frame| {
        Ok(scopes(frame.this().slot(1)).any(|held| held == frame.arg(0).bytes()).into())
    }),
]);

fn scopes(list: &Zv) -> impl Iterator<Item = &[u8]> {
    list.as_array().into_iter().flat_map(Arr::values).filter_map(Zv::as_bytes).filter(|scope| !scope.is_empty())
}

/// The caller that a `Principal` object, or null, stands for.
#[inline(always)]
pub fn read(value: &Zv) -> Result<Option<Principal>, Thrown> {
    value.present().map(read_object).transpose()
}

fn read_object(value: &Zv) -> Result<Principal, Thrown> {
    let object = value.as_object().filter(|object| object.is_exactly(&CLASS));
    let (object, id) = object
        .and_then(|object| Some((object, object.slot(0).text()?)))
        .ok_or_else(|| misuse(format!("Expected a constructed Principal or null, but got {}.", value.type_name())))?;
    let principal =
        Principal::new(id, scopes(object.slot(1)).map(|scope| String::from_utf8_lossy(scope).into_owned()).collect());
    principal.object.get_or_init(|| Box::new(value.to_owned()));
    Ok(principal)
}

/// The object for a caller: the one that the application gave, or else one made from the token.
#[inline(always)]
pub fn object(principal: Option<&Principal>) -> Owned {
    principal.map_or(Owned::NULL, object_for)
}

fn object_for(principal: &Principal) -> Owned {
    let object = principal.object.get_or_init(|| Box::new(build(principal, Owned::NULL)));
    object.downcast_ref::<Owned>().map_or(Owned::NULL, Owned::clone)
}

fn build(identity: &Identity, user: Owned) -> Owned {
    let claims =
        identity.claims.as_ref().map_or_else(Owned::empty_array, |claims| decode(Document::reread(claims).root()));
    CLASS.with([Owned::string(&identity.id), Owned::list(identity.scopes.iter().map(Owned::string)), user, claims])
}

fn property(principal: &Principal, slot: usize) -> Owned {
    object_for(principal).as_object().map_or(Owned::NULL, |object| object.slot(slot).to_owned())
}

pub fn user(principal: &Principal) -> Option<Owned> {
    Some(property(principal, 2)).filter(|user| user.as_object().is_some())
}

pub fn restore(identity: Identity, user: Option<Owned>) -> Principal {
    let principal = Principal::from(std::sync::Arc::new(identity));
    principal.object.get_or_init(|| Box::new(build(&principal, user.unwrap_or(Owned::NULL))));
    principal
}

pub fn identity(principal: &Principal) -> Result<Identity, Box<Fault>> {
    let mut claims = Writer::default();
    property(principal, 3).encode(&mut claims, Expect::Object)?;
    Ok(Identity {
        id: principal.id.clone(),
        scopes: principal.scopes.clone(),
        expires: principal.expires,
        claims: Some(claims.into_string()),
        has_user: user(principal).is_some(),
    })
}

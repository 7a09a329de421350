//! `OAuth`.

use super::exception::invalid;
use super::{checks, roxy};
use crate::access::{OAuth, is_scope, is_secure_url, parse_algorithm};
use crate::zend::{Arr, Class, Initial, Key, Obj, Owned, Param, Signature, Thrown, Type, Zv, method};

const NAME: &str = roxy!("OAuth");
pub const PARAM: Param = Param::optional("oauth", Type::class(NAME));

const PARAMS: &[Param] = &[
    Param::new("issuer", Type::STRING),
    Param::new("resource", Type::STRING),
    Param::optional("audience", Type::STRING),
    Param::new("scopes", Type::ARRAY).or(Initial::EmptyArray).detached(),
    Param::optional("algorithms", Type::ARRAY).detached(),
    Param::optional("jwksUri", Type::STRING),
    Param::new("scopePrefix", Type::STRING).or(Initial::Str("")),
    Param::new("impliedScopes", Type::ARRAY).or(Initial::EmptyArray).detached(),
];

pub static CLASS: Class =
    Class::sealed(NAME).promotes(PARAMS).methods(&[method!(Signature::constructor(PARAMS), |frame| {
        frame.promote(frame.this())?;
        read(frame.this()).map(|_| Owned::NULL)
    })]);

pub fn read(settings: Obj<'_>) -> Result<OAuth, Thrown> {
    let [issuer, resource, audience, scopes, algorithms, jwks_uri, scope_prefix, implied] =
        std::array::from_fn(|slot| settings.slot(slot));
    let url = |name: &str, value: &Zv| {
        // It is quoted in a header, so it may hold what a scope may.
        let url = value.text().filter(|url| is_secure_url(url) && is_scope(url.as_bytes()) && !url.contains('#'));
        url.ok_or_else(|| {
            invalid(format!("{name} must be an https URL, or an http one on loopback, with no fragment."))
        })
    };
    let resource = url("resource", resource)?;
    checks::scopes(scopes).map_err(|problem| invalid(format!("{problem}.")))?;
    if !scope_prefix.bytes().is_empty() && !is_scope(scope_prefix.bytes()) {
        return Err(invalid("scopePrefix must be printable ASCII with no spaces or quotes."));
    }
    let names = |list: &Zv| -> Vec<String> {
        list.as_array().into_iter().flat_map(Arr::values).map(|name| name.text().unwrap_or_default()).collect()
    };
    let unfit = |given: &str| {
        invalid(format!("algorithms must list asymmetric signature algorithms, such as RS256 or ES256, not {given}."))
    };
    let parse = |name: &String| parse_algorithm(name).ok_or_else(|| unfit(&format!("{name:?}")));
    let parsed = names(algorithms).iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    if parsed.is_empty() && algorithms.present().is_some() {
        return Err(unfit("be empty"));
    }
    let mut implications = Vec::new();
    for (broad, narrow) in implied.as_array().into_iter().flat_map(Arr::iter) {
        if !matches!(broad, Key::Str(name) if is_scope(name)) || checks::scopes(narrow).is_err() {
            return Err(invalid("impliedScopes must map a scope to a list of scopes, as in ['write' => ['read']]."));
        }
        implications.extend(names(narrow).into_iter().map(|narrow| [broad.text(), narrow]));
    }
    Ok(OAuth {
        implications,
        issuer: url("issuer", issuer)?,
        audience: audience.text().unwrap_or_else(|| resource.clone()),
        resource,
        scopes: names(scopes),
        algorithms: parsed,
        jwks_uri: jwks_uri.present().map(|given| url("jwksUri", given)).transpose()?,
        scope_prefix: scope_prefix.text().unwrap_or_default(),
    })
}

//! `Client\OAuthFlow` and `Client\TokenStore`.

use crate::access::is_secure_url;
use crate::api::exception::{invalid, misuse};
use crate::api::{checks, roxy};
use crate::client::{Grant, OAuthSettings};
use crate::zend::{
    Arr, Class, Frame, Initial, Method, Obj, Owned, Param, Property, Signature, Thrown, Type, Zv, method,
    to_optional_closure,
};

pub const NAME: &str = roxy!("Client\\OAuthFlow");
const STORE_NAME: &str = roxy!("Client\\TokenStore");

const KEY: Param = Param::new("key", Type::STRING);

pub static STORE: Class = Class::interface(STORE_NAME).methods(&[
    Method::required(Signature::new("get", &[KEY], Type::STRING.or_null())),
    Method::required(Signature::new("set", &[KEY, Param::new("value", Type::STRING)], Type::VOID)),
]);

const SCOPES: Param = Param::new("scopes", Type::ARRAY).or(Initial::EmptyArray);
const STORE_PARAM: Param = Param::optional("tokenStore", Type::class(STORE_NAME));
const ISSUER: Param = Param::optional("issuer", Type::STRING);

const AUTHORIZATION_CODE: &[Param] = &[
    Param::new("redirectUri", Type::STRING),
    STORE_PARAM,
    Param::optional("browser", Type::CALLABLE),
    Param::optional("clientId", Type::STRING),
    Param::optional("clientSecret", Type::STRING).sensitive(),
    Param::optional("clientMetadataUrl", Type::STRING),
    SCOPES,
    ISSUER,
];
const CLIENT_CREDENTIALS: &[Param] = &[
    Param::new("clientId", Type::STRING),
    Param::new("clientSecret", Type::STRING).sensitive(),
    STORE_PARAM,
    SCOPES,
    ISSUER,
];

const SETTINGS: usize = 0;
pub const TOKEN_STORE: usize = 1;
pub const BROWSER: usize = 2;

// The secret is in native state, where var_dump() cannot show it.
pub static FLOW: Class = Class::sealed(NAME)
    .not_serializable()
    .properties(&[
        Property::private("settings", Type::MIXED),
        Property::private("tokenStore", Type::class(STORE_NAME).or_null()),
        Property::private("browser", Type::class("Closure").or_null()),
    ])
    .methods(&[
        Method::NO_CONSTRUCTOR,
        method!(
            Signature::new("authorizationCode", AUTHORIZATION_CODE, Type::class(NAME)).of_class(),
            authorization_code
        ),
        method!(Signature::new("clientCredentials", CLIENT_CREDENTIALS, Type::class(NAME)).of_class(), |frame| {
            let [id, secret, store, scopes, issuer] = frame.args();
            Ok(FLOW.with([settings(Grant::ClientCredentials, [&id, &secret, &scopes, &issuer])?, store, Owned::NULL]))
        }),
    ]);

fn authorization_code(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let [redirect_uri, store, browser, id, secret, metadata_url, scopes, issuer] = frame.args();
    if store.present().is_none() && browser.present().is_none() {
        return Err(invalid("Give a tokenStore, to finish authorizing in a later request, or a browser callback."));
    }
    let redirect_uri = redirect_uri.text().filter(|uri| is_secure_url(uri) && !uri.contains('#'));
    let redirect_uri = redirect_uri
        .ok_or_else(|| invalid("redirectUri must be an https URL, or an http one on loopback, with no fragment."))?;
    let client_metadata_url = metadata_url.text();
    let has_path =
        |url: &String| reqwest::Url::parse(url).is_ok_and(|url| url.scheme() == "https" && url.path() != "/");
    if !client_metadata_url.iter().all(has_path) {
        return Err(invalid("clientMetadataUrl must be an https URL with a path."));
    }
    let settings =
        settings(Grant::AuthorizationCode { redirect_uri, client_metadata_url }, [&id, &secret, &scopes, &issuer])?;
    Ok(FLOW.with([settings, store, to_optional_closure(browser)?]))
}

fn settings(grant: Grant, [id, secret, scopes, issuer]: [&Zv; 4]) -> Result<Owned, Thrown> {
    checks::scopes(scopes).map_err(|problem| invalid(format!("{problem}.")))?;
    let scopes =
        scopes.as_array().into_iter().flat_map(Arr::values).filter_map(|scope| scope.to_owned().text()).collect();
    let settings =
        OAuthSettings { grant, client_id: id.text(), client_secret: secret.text(), scopes, issuer: issuer.text() };
    settings.checked().map(Owned::native).map_err(invalid)
}

pub fn read(flow: Obj<'_>) -> Result<OAuthSettings, Thrown> {
    let settings = flow.slot(SETTINGS).as_native::<OAuthSettings>();
    settings
        .as_deref()
        .cloned()
        .ok_or_else(|| misuse("An OAuthFlow is made by authorizationCode() or clientCredentials()."))
}

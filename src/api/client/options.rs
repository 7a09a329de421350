//! The parameters of `Client`'s constructor.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use super::{oauth, values};
use crate::api::checks;
use crate::api::exception::{invalid, misuse};
use crate::client::{Abilities, Endpoint, Program, Settings, Target};
use crate::protocol::Level;
use crate::zend::{Arr, Frame, Initial, Key, Owned, Param, Thrown, Type, Zv, has_function};

pub const SECONDS: Type = Type::INT.or(Type::FLOAT);

pub const PARAMS: &[Param] = &[
    Param::new("server", Type::STRING.or(Type::ARRAY)).sensitive(),
    Param::new("env", Type::ARRAY).or(Initial::EmptyArray).sensitive(),
    Param::optional("cwd", Type::STRING),
    Param::optional("token", Type::STRING).sensitive(),
    Param::new("headers", Type::ARRAY).or(Initial::EmptyArray).sensitive(),
    Param::optional("oauth", Type::class(oauth::NAME)),
    Param::optional("elicit", Type::CALLABLE),
    Param::optional("elicitUrl", Type::CALLABLE),
    Param::optional("sample", Type::CALLABLE),
    Param::optional("roots", Type::CALLABLE),
    Param::optional("log", Type::CALLABLE),
    Param::new("logLevel", Type::STRING).or(Initial::Str("info")),
    Param::optional("protocolVersion", Type::STRING),
    Param::new("timeout", SECONDS).or(Initial::Int(Settings::TIMEOUT_SECONDS as i64)),
    Param::new("maxMessageBytes", Type::INT).or(Initial::Int(Settings::MAX_MESSAGE_BYTES as i64)),
    Param::new("name", Type::STRING).or(Initial::Str("roxy")),
    Param::optional("version", Type::STRING),
];

pub fn argument(frame: &Frame<'_>, name: &str) -> Owned {
    frame.arg(Param::position(PARAMS, name).expect("the constructor has it"))
}

pub fn read(frame: &Frame<'_>) -> Result<Settings, Thrown> {
    let get = |name: &str| argument(frame, name);
    let is_given =
        |name: &str| get(name).present().is_some_and(|value| value.as_array().is_none_or(|array| !array.is_empty()));
    let (target, kind, misplaced) = match get("server").text() {
        Some(url) => (endpoint(&url, &get)?, "a command", &["env", "cwd"][..]),
        None => (program(&get)?, "a URL", &["token", "headers", "oauth"][..]),
    };
    if let Some(name) = misplaced.iter().find(|name| is_given(name)) {
        return Err(invalid(format!("{name} applies only to a server that is given as {kind}.")));
    }
    let level = Level::parse(get("logLevel").bytes())
        .ok_or_else(|| invalid("logLevel must be a PSR-3 level, such as 'info'."))?;
    let limit =
        get("maxMessageBytes").as_int().and_then(|bytes| usize::try_from(bytes).ok()).filter(|bytes| *bytes > 0);
    let usual = Settings::new(target);
    Ok(Settings {
        name: get("name").text().unwrap_or(usual.name),
        version: get("version").text().unwrap_or(usual.version),
        revision: get("protocolVersion")
            .text()
            .map(|name| Settings::parse_revision(&name))
            .transpose()
            .map_err(invalid)?,
        timeout: values::timeout(&get("timeout"))?.unwrap_or(usual.timeout),
        max_message_bytes: limit.ok_or_else(|| invalid("maxMessageBytes must be at least 1."))?,
        abilities: Abilities {
            forms: is_given("elicit"),
            urls: is_given("elicitUrl"),
            sampling: is_given("sample"),
            roots: is_given("roots"),
            logs: is_given("log").then_some(level),
        },
        target: usual.target,
    })
}

fn endpoint(url: &str, get: &impl Fn(&str) -> Owned) -> Result<Target, Thrown> {
    let mut endpoint = Endpoint::new(url).map_err(invalid)?;
    for (name, value) in named_strings("headers", &get("headers"))? {
        endpoint.add_header(&String::from_utf8_lossy(&name), &value).map_err(invalid)?;
    }
    if let Some(token) = get("token").as_bytes() {
        endpoint.add_token(token).map_err(invalid)?;
    }
    if let Some(flow) = get("oauth").as_object() {
        endpoint.add_oauth(oauth::read(flow)?).map_err(invalid)?;
    }
    Ok(Target::Endpoint(Box::new(endpoint)))
}

fn program(get: &impl Fn(&str) -> Owned) -> Result<Target, Thrown> {
    if !has_function("proc_open") {
        return Err(misuse(Program::FORBIDDEN));
    }
    let command = get("server");
    let is_fit = checks::all(&command, |word| word.as_bytes().is_some_and(|word| !word.contains(&0)));
    let words = command.as_array().filter(|words| is_fit && words.is_list()).into_iter().flat_map(Arr::values);
    let mut words = words.map(|word| OsString::from_vec(word.to_owned().bytes().into()));
    let path = words
        .next()
        .ok_or_else(|| invalid("A command must be a list of strings with no NUL, such as ['php', 'server.php']."))?;
    let variables = named_strings("env", &get("env"))?;
    if variables
        .iter()
        .any(|(name, value)| name.is_empty() || name.contains(&b'=') || name.contains(&0) || value.contains(&0))
    {
        return Err(invalid("env must have names with no '=', and hold no NUL."));
    }
    Ok(Target::Program(Program {
        path,
        arguments: words.collect(),
        environment: variables
            .into_iter()
            .map(|(name, value)| (OsString::from_vec(name), OsString::from_vec(value)))
            .collect(),
        directory: get("cwd").as_bytes().map(|path| OsString::from_vec(path.into()).into()),
    }))
}

type Pair = (Vec<u8>, Vec<u8>);

fn named_strings(what: &str, array: &Zv) -> Result<Vec<Pair>, Thrown> {
    let pair = |(name, value): (Key<'_>, &Zv)| match name {
        Key::Str(name) => Some((name.into(), value.to_owned().as_bytes()?.into())),
        Key::Int(_) => None,
    };
    let pairs: Option<_> = array.as_array().into_iter().flat_map(Arr::iter).map(pair).collect();
    pairs.ok_or_else(|| invalid(format!("{what} must map names to strings.")))
}

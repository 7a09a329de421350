//! The parameters of `Server`'s constructor, read into a [`Config`].

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

use super::definition::{DESCRIPTION, ICONS, TITLE};
use super::exception::{invalid, rethrow};
use super::{cache_hint, checks, oauth, rate_limit, transport};
use crate::dispatch::{Access, Config, Limits};
use crate::json::{DEEPEST, Writer};
use crate::protocol::{Encode, Expect, ServerInfo};
use crate::schema::Repairs;
use crate::store::{RedisAddress, StateDir};
use crate::transport::http::normalize_origin;
use crate::zend::{Arr, Frame, Initial, Owned, Param, Thrown, Type, Zv, running_file};

pub const LOGGER: Type = Type::class("Psr\\Log\\LoggerInterface");
pub const EVENTS: Type = Type::class("Psr\\EventDispatcher\\EventDispatcherInterface");
pub const CONTAINER: Type = Type::class("Psr\\Container\\ContainerInterface");

pub const DEFAULT_NAME: &str = "roxy";
pub const DEFAULT_VERSION: &str = "1.0.0";

const SHORTEST_SECRET: usize = 16;
const YEAR: usize = 365 * 24 * 3600;

const fn flag(name: &'static str, default: bool) -> Param {
    Param::new(name, Type::BOOL).or(Initial::Bool(default))
}

const fn number(name: &'static str, default: i64) -> Param {
    Param::new(name, Type::INT).or(Initial::Int(default))
}

pub const PARAMS: &[Param] = &[
    Param::optional("transport", transport::TYPE),
    Param::new("name", Type::STRING).or(Initial::Str(DEFAULT_NAME)),
    Param::new("version", Type::STRING).or(Initial::Str(DEFAULT_VERSION)),
    TITLE,
    DESCRIPTION,
    Param::optional("websiteUrl", Type::STRING),
    ICONS,
    Param::optional("instructions", Type::STRING),
    flag("discloseInfo", true),
    Param::optional("logger", LOGGER),
    Param::optional("container", CONTAINER),
    Param::optional("secret", Type::STRING).sensitive(),
    Param::optional("stateDir", Type::STRING),
    Param::new("allowedOrigins", Type::ARRAY).or(Initial::EmptyArray),
    flag("strictArguments", false),
    flag("debug", false),
    Param::optional("pageSize", Type::INT),
    cache_hint::PARAM,
    flag("subscriptions", false),
    number("maxMessageBytes", 16 << 20),
    number("maxDepth", 128),
    number("maxBatchLength", 100),
    Param::optional("maxStreams", Type::INT),
    number("inputTimeout", 600),
    Param::new("callTimeout", Type::INT.or(Type::FLOAT).or_null()).or(Initial::Int(300)),
    Param::optional("tokens", Type::ARRAY).sensitive(),
    Param::optional("authenticate", Type::CALLABLE),
    oauth::PARAM,
    flag("requirePrincipal", false),
    rate_limit::PARAM,
    flag("audit", false),
    Param::optional("events", EVENTS),
    Param::optional("prepare", Type::CALLABLE),
    Param::optional("store", Type::STRING).sensitive(),
    number("taskWorkers", 2),
    Param::optional("taskQueue", Type::CALLABLE),
    Param::new("toolSearch", Type::BOOL.or(Type::ARRAY)).or(Initial::Bool(false)),
    Param::optional("framework", super::bridge::TYPE),
];

/// The argument for the option with this name.
macro_rules! option {
    ($frame:expr, $name:literal) => {
        $frame.arg(const { $crate::zend::Param::position($crate::api::options::PARAMS, $name).expect("an option of this name") })
    };
}
pub(super) use option;

/// An integer that is null or within `range`.
pub fn bounded(name: &str, value: &Zv, range: std::ops::RangeInclusive<usize>) -> Result<Option<usize>, Thrown> {
    let out_of_range = || invalid(format!("{name} must be from {} to {}.", range.start(), range.end()));
    value
        .as_int()
        .map(|value| usize::try_from(value).ok().filter(|value| range.contains(value)).ok_or_else(out_of_range))
        .transpose()
}

/// A positive number of seconds, or null.
pub fn seconds(name: &str, value: &Zv) -> Result<Option<Duration>, Thrown> {
    let seconds = value.as_float().or(value.as_int().map(|whole| whole as f64));
    let duration = |seconds: f64| (seconds > 0.0 && seconds <= YEAR as f64).then(|| Duration::from_secs_f64(seconds));
    seconds
        .map(|seconds| {
            duration(seconds)
                .ok_or_else(|| invalid(format!("{name} must be a positive number of seconds, up to a year.")))
        })
        .transpose()
}

pub fn read(frame: &Frame<'_>) -> Result<Config, Thrown> {
    let info = read_info(frame)?;
    let secret = option!(frame, "secret").as_bytes().map(<[u8]>::to_vec);
    if secret.as_ref().is_some_and(|secret| secret.len() < SHORTEST_SECRET) {
        return Err(invalid(format!(
            "secret must be at least {SHORTEST_SECRET} bytes long. bin2hex(random_bytes(32)) makes a good one."
        )));
    }
    Ok(Config {
        state_dir: state_dir(&option!(frame, "stateDir"), &info.name)?,
        redis: option!(frame, "store").text().map(|url| redis(&url)).transpose()?,
        store: Default::default(),
        info,
        secret,
        limits: read_limits(frame)?,
        access: read_access(frame)?,
        records_calls: option!(frame, "audit").is_true() || option!(frame, "events").present().is_some(),
        prepares_requests: option!(frame, "prepare").present().is_some(),
        allowed_origins: option!(frame, "allowedOrigins")
            .as_array()
            .into_iter()
            .flat_map(Arr::values)
            .map(origin)
            .collect::<Result<_, _>>()?,
        repairs: if option!(frame, "strictArguments").is_true() { Repairs::None } else { Repairs::Input },
        debug: option!(frame, "debug").is_true(),
        page_size: bounded("pageSize", &option!(frame, "pageSize"), 1..=1 << 30)?,
        cache: cache_hint::read(&option!(frame, "cache")).unwrap_or_default(),
        subscriptions: option!(frame, "subscriptions").is_true(),
        tool_search: tool_search(&option!(frame, "toolSearch"))?,
    })
}

fn read_info(frame: &Frame<'_>) -> Result<ServerInfo, Thrown> {
    let encode_icons = |icons: &Zv| {
        checks::icons(icons).map_err(|problem| invalid(format!("{problem}.")))?;
        let mut json = Writer::default();
        icons.encode(&mut json, Expect::Icons).map_err(rethrow)?;
        Ok::<_, Thrown>(json.into_string())
    };
    Ok(ServerInfo {
        name: option!(frame, "name")
            .text()
            .filter(|name| !name.is_empty())
            .ok_or_else(|| invalid("name must not be empty."))?,
        version: option!(frame, "version").text().unwrap_or_default(),
        title: option!(frame, "title").text(),
        description: option!(frame, "description").text(),
        website_url: option!(frame, "websiteUrl").text(),
        icons: option!(frame, "icons").present().map(encode_icons).transpose()?,
        instructions: option!(frame, "instructions").text(),
        withheld: !option!(frame, "discloseInfo").is_true(),
        signature: Default::default(),
    })
}

fn read_access(frame: &Frame<'_>) -> Result<Access, Thrown> {
    let oauth = option!(frame, "oauth").as_object().map(oauth::read).transpose()?;
    // An empty list of tokens admits nobody: it must not read as no authentication.
    let has_other_source =
        [option!(frame, "tokens"), option!(frame, "authenticate")].iter().any(|source| source.present().is_some());
    Ok(Access {
        requires_principal: oauth.is_some() || has_other_source || option!(frame, "requirePrincipal").is_true(),
        oauth,
        rate_limit: rate_limit::read(&option!(frame, "rateLimit")),
    })
}

fn read_limits(frame: &Frame<'_>) -> Result<Limits, Thrown> {
    let required =
        |name: &str, value: Owned, most: usize| bounded(name, &value, 1..=most).map(Option::unwrap_or_default);
    Ok(Limits {
        message_bytes: required("maxMessageBytes", option!(frame, "maxMessageBytes"), 1 << 30)?,
        depth: required("maxDepth", option!(frame, "maxDepth"), DEEPEST)?,
        batch_length: required("maxBatchLength", option!(frame, "maxBatchLength"), 1 << 30)?,
        streams: bounded("maxStreams", &option!(frame, "maxStreams"), 0..=1 << 30)?,
        input_timeout: Duration::from_secs(required("inputTimeout", option!(frame, "inputTimeout"), YEAR)? as u64),
        call_timeout: seconds("callTimeout", &option!(frame, "callTimeout"))?,
        task_workers: required("taskWorkers", option!(frame, "taskWorkers"), 1024)?,
    })
}

fn redis(url: &str) -> Result<Box<RedisAddress>, Thrown> {
    RedisAddress::parse(url).map(Box::new).map_err(|reason| {
        invalid(format!("store must be a URL such as redis://host:6379/0, rediss://host or unix:///path: {reason}."))
    })
}

fn tool_search(value: &Zv) -> Result<Option<Vec<String>>, Thrown> {
    let Some(listed) = value.as_array() else { return Ok(value.is_true().then(Vec::new)) };
    let names: Option<_> = listed.values().map(|name| name.to_owned().text()).collect();
    names
        .map(Some)
        .ok_or_else(|| invalid("toolSearch must be a boolean, or the names of the tools to list all the same."))
}

fn origin(value: &Zv) -> Result<String, Thrown> {
    let given = value.to_owned().text().unwrap_or_else(|| value.type_name());
    let normal = if given == "*" { Some(given.clone()) } else { normalize_origin(&given) };
    normal.ok_or_else(|| {
        invalid(format!("allowedOrigins must hold origins such as https://app.example, but holds \"{given}\"."))
    })
}

fn state_dir(given: &Zv, server_name: &str) -> Result<StateDir, Thrown> {
    let Some(given) = given.as_bytes() else {
        let mut application = running_file();
        application.truncate(memchr::memrchr(b'/', &application).map_or(0, |slash| slash + 1));
        application.extend_from_slice(server_name.as_bytes());
        return Ok(StateDir::Default { application });
    };
    let path = std::path::absolute(Path::new(std::ffi::OsStr::from_bytes(given))).ok().filter(|_| !given.contains(&0));
    path.map(StateDir::Given).ok_or_else(|| invalid("stateDir must be the path of a directory."))
}

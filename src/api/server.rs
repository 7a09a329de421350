//! `Server`: its state, and the methods that change what it serves.

use std::rc::Rc;

use super::bridge::{self, Bridge, Services};
use super::definition::{self, FACTORY, Family, HANDLER, field};
use super::exception::{invalid, misuse};
use super::host::PhpHost;
use super::options::{self, option};
use super::registry::{self, Registry};
use super::{
    custom_method, http_request, http_response, listen, marked, principal, prompt, provider, resource,
    resource_template, roxy, serve, task_runner, tokens, tool, transport,
};
use crate::dispatch::Config;
use crate::protocol::{Change, Kind, Level};
use crate::transport::{Hub, HubState};
use crate::zend::{
    Class, Frame, Initial, Obj, Owned, Param, Property, Signature, Thrown, Type, Zv, method, throw, to_closure,
    to_optional_closure,
};

pub const NAME: &str = roxy!("Server");

const STATE: usize = 0;
const REGISTRY: usize = 1;
const TRANSPORT: usize = 2;
const LOGGER: usize = 3;
const CONTAINER: usize = 4;
/// Until a message has been handled, registering is set-up and no change.
const HAS_SERVED: usize = 5;
const TOKENS: usize = 6;
const AUTHENTICATOR: usize = 7;
const EVENTS: usize = 8;
const TASK_QUEUE: usize = 9;
const PREPARER: usize = 10;
const BRIDGE: usize = 11;

const fn fluent(name: &'static str, params: &'static [Param]) -> Signature {
    Signature::new(name, params, Type::STATIC)
}

const fn object(name: &'static str, class: &'static str) -> [Param; 1] {
    [Param::new(name, Type::class(class))]
}

pub static CLASS: Class = Class::sealed(NAME)
    .not_serializable()
    .properties(&[
        Property::private("state", Type::MIXED),
        Property::variable("registry", Type::class(registry::NAME).or_null(), Initial::Null),
        Property::private("transport", transport::TYPE.or_null()),
        Property::private("logger", options::LOGGER.or_null()),
        Property::private("container", options::CONTAINER.or_null()),
        Property::variable("hasServed", Type::BOOL, Initial::Bool(false)),
        Property::private("tokens", Type::ARRAY),
        Property::private("authenticator", Type::class("Closure").or_null()),
        Property::private("events", options::EVENTS.or_null()),
        Property::private("taskQueue", Type::class("Closure").or_null()),
        Property::private("preparer", Type::class("Closure").or_null()),
        Property::private("bridge", bridge::TYPE.or_null()),
    ])
    .methods(&[
        method!(Signature::constructor(options::PARAMS), construct),
        method!(Signature::new("__clone", &[], Type::VOID), |frame| {
            let copy = Server::of(frame.this())?.registry().copy();
            frame.this().update(REGISTRY, |slot| std::mem::replace(slot, copy));
            Ok(Owned::NULL)
        }),
        method!(fluent("tool", &tool::params(HANDLER)), |frame| defer(frame, &tool::FAMILY)),
        method!(fluent("lazyTool", &tool::params(FACTORY)), |frame| define(frame, &tool::FAMILY, &tool::LAZY)),
        method!(fluent("resource", &resource::params(HANDLER)), |frame| defer(frame, &resource::FAMILY)),
        method!(fluent("lazyResource", &resource::params(FACTORY)), |frame| define(
            frame,
            &resource::FAMILY,
            &resource::LAZY
        )),
        method!(fluent("resourceTemplate", &resource_template::params(HANDLER)), |frame| defer(
            frame,
            &resource_template::FAMILY
        )),
        method!(fluent("prompt", &prompt::params(HANDLER)), |frame| define(frame, &prompt::FAMILY, &prompt::CLASS)),
        method!(fluent("lazyPrompt", &prompt::params(FACTORY)), |frame| define(frame, &prompt::FAMILY, &prompt::LAZY)),
        method!(fluent("register", marked::REGISTER_PARAMS), marked::register),
        method!(fluent("discover", marked::DISCOVER_PARAMS), marked::discover),
        method!(fluent("addTool", &object("tool", tool::NAME)), |frame| add(frame, &tool::FAMILY)),
        method!(fluent("addResource", &object("resource", resource::NAME)), |frame| add(frame, &resource::FAMILY)),
        method!(fluent("addResourceTemplate", &object("template", resource_template::NAME)), |frame| add(
            frame,
            &resource_template::FAMILY
        )),
        method!(fluent("addPrompt", &object("prompt", prompt::NAME)), |frame| add(frame, &prompt::FAMILY)),
        method!(fluent("removeTool", &[definition::NAME]), |frame| remove(frame, Kind::Tool)),
        method!(fluent("removeResource", &[resource::URI]), |frame| remove(frame, Kind::Resource)),
        method!(fluent("removeResourceTemplate", &[resource_template::URI_TEMPLATE]), |frame| remove(
            frame,
            Kind::Template
        )),
        method!(fluent("removePrompt", &[definition::NAME]), |frame| remove(frame, Kind::Prompt)),
        method!(fluent("addProvider", &object("provider", provider::NAME)), add_provider),
        method!(fluent("middleware", &[Param::new("middleware", Type::CALLABLE)]), |frame| {
            Server::of(frame.this())?.registry().add_middleware(to_closure(frame.arg(0))?);
            Ok(frame.this().to_owned())
        }),
        method!(fluent("method", custom_method::METHOD_PARAMS), define_method),
        method!(fluent("extension", custom_method::EXTENSION_PARAMS), |frame| define(
            frame,
            &custom_method::EXTENSIONS,
            &custom_method::EXTENSION
        )),
        method!(Signature::new("notifyToolsChanged", &[], Type::VOID), |frame| notify(frame, Change::Tools)),
        method!(Signature::new("notifyResourcesChanged", &[], Type::VOID), |frame| notify(frame, Change::Resources)),
        method!(Signature::new("notifyPromptsChanged", &[], Type::VOID), |frame| notify(frame, Change::Prompts)),
        method!(Signature::new("notifyResourceUpdated", &[resource::URI], Type::VOID), |frame| {
            notify(frame, Change::ResourceUpdated(frame.arg(0).text().unwrap_or_default()))
        }),
        method!(Signature::new("run", &[principal::PARAM], Type::VOID), serve::run),
        method!(Signature::new("listen", listen::PARAMS, Type::VOID), listen::listen),
        method!(
            Signature::new("handleRaw", &[Param::new("json", Type::STRING), principal::PARAM], Type::STRING),
            serve::handle_raw
        ),
        method!(
            Signature::new(
                "handleHttp",
                &[Param::new("request", Type::class(http_request::NAME)), principal::PARAM],
                Type::class(http_response::NAME)
            ),
            serve::handle_http
        ),
        method!(Signature::new("runTask", &[Param::new("id", Type::STRING)], Type::BOOL), task_runner::run_task),
        method!(Signature::new("registry", &[], Type::class(registry::NAME)), |frame| Ok(
            Server::of(frame.this())?.registry
        )),
    ]);

/// The part of a server that is not PHP values. Clones of a server share it.
pub struct State {
    pub config: Config,
    pub hub: HubState,
    pub audits: bool,
    pub discovered_info: marked::DiscoveredInfo,
}

/// A constructed `Server` object.
pub struct Server<'a> {
    pub object: Obj<'a>,
    pub state: Rc<State>,
    registry: Owned,
}

impl<'a> Server<'a> {
    #[inline(always)]
    pub fn of(object: Obj<'a>) -> Result<Self, Thrown> {
        let parts = object.slot(STATE).as_native().zip(object.slot(REGISTRY).as_object());
        let (state, _) = parts.ok_or_else(|| misuse("This Server has not been constructed."))?;
        Ok(Self { object, state, registry: object.slot(REGISTRY).to_owned() })
    }

    #[inline(always)]
    pub fn registry(&self) -> Registry<'_> {
        Registry(self.registry.as_object().expect("checked when read"))
    }

    /// Changes the state, unless a clone shares it or a client may have seen it.
    pub fn configure(object: Obj<'_>, change: impl FnOnce(&mut State)) -> Option<()> {
        Some(object.slot(STATE)).filter(|_| !object.slot(HAS_SERVED).is_true())?.change_native(change)
    }

    pub fn logger(&self) -> &'a Zv {
        self.object.slot(LOGGER)
    }

    pub fn tokens(&self) -> &'a Zv {
        self.object.slot(TOKENS)
    }

    pub fn authenticator(&self) -> &'a Zv {
        self.object.slot(AUTHENTICATOR)
    }

    pub fn events(&self) -> &'a Zv {
        self.object.slot(EVENTS)
    }

    pub fn task_queue(&self) -> &'a Zv {
        self.object.slot(TASK_QUEUE)
    }

    pub fn preparer(&self) -> &'a Zv {
        self.object.slot(PREPARER)
    }

    pub fn container(&self) -> &'a Zv {
        self.object.slot(CONTAINER)
    }

    #[inline(always)]
    pub fn bridge(&self) -> Option<Bridge<'a>> {
        Bridge::of(self.object.slot(BRIDGE))
    }

    pub fn services(&self) -> Services {
        Services::of(self.bridge(), self.container())
    }

    pub fn transport(&self) -> &'a Zv {
        self.object.slot(TRANSPORT)
    }

    #[inline(always)]
    pub fn hub(&self) -> Hub<'_> {
        Hub { config: &self.state.config, state: &self.state.hub }
    }

    #[inline(always)]
    fn host(&self, captures_output: bool) -> PhpHost<'_> {
        PhpHost {
            registry: self.registry(),
            server: self,
            captures_output,
            scope: None,
            has_failed: Default::default(),
        }
    }

    /// The host for handling messages.
    #[inline(always)]
    pub fn serving(&self, captures_output: bool) -> PhpHost<'_> {
        self.object.update(HAS_SERVED, |flag| *flag = true.into());
        self.host(captures_output)
    }

    #[inline(always)]
    pub fn register(&self, family: &Family, definition: Obj<'_>) -> Result<Owned, Thrown> {
        self.registry().add(family, definition)?;
        self.changed(family.kind);
        Ok(self.object.to_owned())
    }

    /// The change has been made, so a failure to announce it is only logged.
    pub fn changed(&self, kind: Kind) {
        let change = match kind {
            _ if !self.object.slot(HAS_SERVED).is_true() => return,
            Kind::Tool => Change::Tools,
            Kind::Resource | Kind::Template => Change::Resources,
            Kind::Prompt => Change::Prompts,
            Kind::Method | Kind::Extension => return,
        };
        if let Err(error) = self.hub().announce(change) {
            self.host(false).note(Level::Error, &format!("A change could not be announced: {error}"));
        }
    }
}

fn construct(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let server = frame.this();
    if server.slot(STATE).is_set() {
        return Err(throw("Error", "Cannot construct a Server twice"));
    }
    let state = State {
        config: options::read(frame)?,
        hub: HubState::default(),
        audits: option!(frame, "audit").is_true(),
        discovered_info: Vec::new(),
    };
    // What can fail comes first, so that a server is never left half set up.
    let tokens = tokens::index(&option!(frame, "tokens"))?;
    let closures = [
        (AUTHENTICATOR, to_optional_closure(option!(frame, "authenticate"))?),
        (TASK_QUEUE, to_optional_closure(option!(frame, "taskQueue"))?),
        (PREPARER, to_optional_closure(option!(frame, "prepare"))?),
    ];
    closures.into_iter().for_each(|(slot, closure)| server.init(slot, closure));
    server.init(TOKENS, tokens);
    server.init(EVENTS, option!(frame, "events"));
    server.init(STATE, Owned::native(state));
    let registry = registry::CLASS.with([]);
    server.update(REGISTRY, |slot| std::mem::replace(slot, registry));
    server.init(TRANSPORT, option!(frame, "transport"));
    server.init(LOGGER, option!(frame, "logger"));
    server.init(CONTAINER, option!(frame, "container"));
    server.init(BRIDGE, option!(frame, "framework"));
    Ok(Owned::NULL)
}

/// Builds a definition of `class` from the arguments, and registers it.
#[inline(never)]
fn define(frame: &Frame<'_>, family: &Family, class: &Class) -> Result<Owned, Thrown> {
    let server = Server::of(frame.this())?;
    let definition = class.build(|definition| family.fill(frame, definition))?;
    server.register(family, definition.as_object().expect("just built"))
}

/// As [`define`], but leaves making the object for later if the arguments can be its properties as they are.
#[inline(always)]
fn defer(frame: &Frame<'_>, family: &Family) -> Result<Owned, Thrown> {
    let (server, fields) = (frame.this(), frame.passed());
    match server.slot(REGISTRY).as_object() {
        Some(registry) if !server.slot(HAS_SERVED).is_true() && family.needs_no_conversion(fields) => {
            family.check_unless_literal(fields)?;
            Registry(registry).defer(family, fields).map(|()| server.to_owned())
        }
        _ => define(frame, family, family.class),
    }
}

fn define_method(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let (server, family) = (Server::of(frame.this())?, &custom_method::METHODS);
    let method = family.class.build(|method| family.fill(frame, method))?;
    let method = method.as_object().expect("just built");
    if let Some(id) = field(method.slots(), family.layout.extension)
        .filter(|id| server.registry().find(Kind::Extension, id.bytes()).is_none())
    {
        return Err(invalid(format!(
            "{} needs the extension \"{}\": declare it with extension() first.",
            family.title(method.slots()),
            id.text().unwrap_or_default()
        )));
    }
    server.register(family, method)
}

#[inline]
fn add(frame: &Frame<'_>, family: &Family) -> Result<Owned, Thrown> {
    let definition = frame.passed()[0].as_object().expect("checked by its type");
    family.check_usable(definition)?;
    Server::of(frame.this())?.register(family, definition)
}

fn remove(frame: &Frame<'_>, kind: Kind) -> Result<Owned, Thrown> {
    let server = Server::of(frame.this())?;
    if server.registry().remove(kind, frame.arg(0).bytes()).is_some() {
        server.changed(kind);
    }
    Ok(frame.this().to_owned())
}

fn add_provider(frame: &Frame<'_>) -> Result<Owned, Thrown> {
    let (server, provider) = (Server::of(frame.this())?, frame.arg(0));
    let roles: Vec<_> = provider::ROLES
        .iter()
        .filter(|role| provider.as_object().is_some_and(|provider| role.is_played_by(provider)))
        .collect();
    if roles.is_empty() {
        return Err(invalid(format!(
            "{} must implement ToolProvider, ResourceProvider or PromptProvider.",
            provider.type_name()
        )));
    }
    server.registry().add_provider(provider);
    roles.iter().for_each(|role| server.changed(role.family.kind));
    Ok(frame.this().to_owned())
}

fn notify(frame: &Frame<'_>, change: Change) -> Result<Owned, Thrown> {
    let server = Server::of(frame.this())?;
    let could_be_heard = server
        .hub()
        .announce(change)
        .map_err(|error| throw("RuntimeException", format!("The change could not be announced: {error}")))?;
    if !could_be_heard {
        server.host(false).note(
            Level::Warning,
            "A change was announced that no client can hear of: construct the Server with subscriptions: true.",
        );
    }
    Ok(Owned::NULL)
}

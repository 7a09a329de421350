//! The attributes of Laravel and Symfony that must not be ignored on a handler.

use super::mirror::{Mirror, Read};
use crate::zend::{Loaded, Owned, called_class, is_closure};

/// They guard a controller. A handler is not one, so there they would guard nothing.
const GUARDS: [&str; 9] = [
    "Illuminate\\Routing\\Attributes\\Controllers\\Authorize",
    "Illuminate\\Routing\\Attributes\\Controllers\\Middleware",
    "Illuminate\\Routing\\Attributes\\Controllers\\WithoutMiddleware",
    "Sensio\\Bundle\\FrameworkExtraBundle\\Configuration\\IsGranted",
    "Sensio\\Bundle\\FrameworkExtraBundle\\Configuration\\Security",
    "Symfony\\Component\\HttpKernel\\Attribute\\IsSignatureValid",
    "Symfony\\Component\\HttpKernel\\Attribute\\RateLimit",
    "Symfony\\Component\\Security\\Http\\Attribute\\IsCsrfTokenValid",
    "Symfony\\Component\\Security\\Http\\Attribute\\IsGranted",
];

const HAS_MIDDLEWARE: &str = "Illuminate\\Routing\\Controllers\\HasMiddleware";

const INSTEAD: &str = "Use the option authorize:, scopes: or rateLimit:, or guard the server's route";

/// With one of these, the framework supplies a parameter. The common subclasses are listed to catch a missing import.
const SUPPLIERS: [&str; 9] = [
    "Illuminate\\Contracts\\Container\\ContextualAttribute",
    "Illuminate\\Container\\Attributes\\Authenticated",
    "Illuminate\\Container\\Attributes\\Config",
    "Illuminate\\Container\\Attributes\\RouteParameter",
    "Symfony\\Component\\DependencyInjection\\Attribute\\Autowire",
    "Symfony\\Component\\DependencyInjection\\Attribute\\AutowireDecorated",
    "Symfony\\Component\\DependencyInjection\\Attribute\\Target",
    "Symfony\\Component\\HttpKernel\\Attribute\\ValueResolver",
    "Symfony\\Component\\Security\\Http\\Attribute\\CurrentUser",
];

fn short(class: &str) -> &str {
    class.rsplit('\\').next().unwrap_or(class)
}

/// The first attribute of `code` that is one of `classes`, as it is written in messages.
fn find(code: &Mirror, classes: &[&str]) -> Read<Option<String>> {
    for attribute in code.all("getattributes")? {
        let name = attribute.name()?;
        let Some(loaded) = Loaded::autoload(&name)? else {
            if classes.iter().any(|class| short(class).eq_ignore_ascii_case(short(&name))) {
                return Err(format!("the attribute {name} does not exist: import it with use").into());
            }
            continue;
        };
        let attribute = Mirror::of_class(loaded.name())?;
        for class in classes {
            if attribute.is_a(class)? {
                return Ok(Some(format!("#[{}]", short(&name))));
            }
        }
    }
    Ok(None)
}

/// The attribute by which the framework supplies this parameter, if it has one.
pub fn supplier(param: &Mirror) -> Read<Option<String>> {
    find(param, &SUPPLIERS)
}

/// `code` is a function, a method or a class.
pub fn refuse_guards(code: &Mirror) -> Read<()> {
    find(code, &GUARDS)?.map_or(Ok(()), |guard| Err(format!("{guard} does not guard an MCP handler. {INSTEAD}").into()))
}

/// As [`refuse_guards`], for a class with its parents.
pub fn refuse_class_guards(class: &Mirror) -> Read<()> {
    if class.is_a(HAS_MIDDLEWARE)? {
        return Err(format!("HasMiddleware does not guard an MCP handler. {INSTEAD}").into());
    }
    class.lineage()?.iter().try_for_each(refuse_guards)
}

/// As `$object->method(...)`, a closure is still a method of its class.
pub fn refuse_guards_of_called_class(closure: &Owned) -> Read<()> {
    called_class(closure).map_or(Ok(()), |class| refuse_class_guards(&Mirror::of_class(class.name())?))
}

/// For a handler that is not a marked one: a closure, or a subclass of a definition that overrides `method`.
#[cold]
pub fn refuse_handler_guards(handler: &Owned, method: &str) -> Read<()> {
    if is_closure(handler) {
        refuse_guards_of_called_class(handler)?;
        return refuse_guards(&Mirror::new("ReflectionFunction", handler.clone())?);
    }
    let class = Mirror::new("ReflectionClass", handler.clone())?;
    refuse_class_guards(&class)?;
    class.member("method", method)?.iter().try_for_each(refuse_guards)
}

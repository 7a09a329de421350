//! `#[AsServer]`: fills in what the server's constructor was not told about it.

use super::Arrival;
use super::mirror::{Read, members_of};
use crate::api::checks;
use crate::api::exception::misuse;
use crate::api::options::{DEFAULT_NAME, DEFAULT_VERSION};
use crate::api::server::{Server, State};
use crate::json::Document;
use crate::protocol::Expect;
use crate::store::StateDir;
use crate::zend::{Obj, Param, Thrown, Zv};

/// The options that a discovered class has set, which a registered one may replace.
pub type DiscoveredInfo = Vec<String>;

/// The attribute's arguments, as a JSON object.
pub fn read(attribute: &Zv, class: &str) -> Read<String> {
    let slot = |name| Some(attribute.as_object()?.slot(Param::position(super::attribute::SERVER.promoted(), name)?));
    slot("icons").map_or(Ok(()), checks::icons).map_err(|problem| format!("{class}: {problem}"))?;
    if slot("name").and_then(Zv::as_bytes).is_some_and(<[u8]>::is_empty) {
        return Err(format!("{class}: the server's name must not be empty").into());
    }
    Ok(members_of(attribute, Expect::Any)?.to_string())
}

pub fn apply(server: Obj<'_>, options: &str, arrival: Arrival) -> Result<(), Thrown> {
    let options = Document::reread(options);
    let fill = |state: &mut State| {
        for (option, value) in options.root().members().into_iter().flatten() {
            set(state, option, value.as_str().map_or_else(|| value.to_json(), String::from), arrival);
        }
    };
    match Server::configure(server, fill) {
        // A running server may look through its directory again for new tools.
        None if arrival == Arrival::Registered => {
            Err(misuse("Register an #[AsServer] class before the Server is cloned or serves."))
        }
        _ => Ok(()),
    }
}

fn set(state: &mut State, option: &str, value: String, arrival: Arrival) {
    let outranks = arrival == Arrival::Registered && state.discovered_info.iter().any(|known| known == option);
    let (info, state_dir) = (&mut state.config.info, &mut state.config.state_dir);
    match option {
        "name" if outranks || info.name == DEFAULT_NAME => {
            // The default directory is named after the server.
            if let StateDir::Default { application } = state_dir {
                application.truncate(application.len().saturating_sub(info.name.len()));
                application.extend_from_slice(value.as_bytes());
            }
            info.name = value;
            state.config.store.take();
        }
        "version" if outranks || info.version == DEFAULT_VERSION => info.version = value,
        "title" if outranks || info.title.is_none() => info.title = Some(value),
        "description" if outranks || info.description.is_none() => info.description = Some(value),
        "websiteUrl" if outranks || info.website_url.is_none() => info.website_url = Some(value),
        "icons" if outranks || info.icons.is_none() => info.icons = Some(value),
        "instructions" if outranks || info.instructions.is_none() => info.instructions = Some(value),
        _ => return,
    }
    state.discovered_info.retain(|known| known != option);
    state.discovered_info.extend((arrival == Arrival::Discovered).then(|| option.to_string()));
}

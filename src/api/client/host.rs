//! The application's callbacks, as the client's [`Host`].

use super::{oauth, values};
use crate::client::{Consent, Error, Host, Progress};
use crate::json::Node;
use crate::protocol::{Expect, Level};
use crate::zend::{
    Obj, Owned, Property, Thrown, Type, View, Zv, call_closure, call_method, run_signal_handlers, throw,
    to_optional_closure, without_trace_arguments,
};

const CLOSURE: Type = Type::class("Closure").or_null();

/// Those of `Client`. All but the first are named as the constructor's parameters.
pub const PROPERTIES: [Property; 7] = [
    Property::private("state", Type::MIXED),
    Property::private("oauth", Type::class(oauth::NAME).or_null()),
    Property::private(CALLBACKS[0], CLOSURE),
    Property::private(CALLBACKS[1], CLOSURE),
    Property::private(CALLBACKS[2], CLOSURE),
    Property::private(CALLBACKS[3], CLOSURE),
    Property::private(CALLBACKS[4], CLOSURE),
];
pub const STATE: usize = 0;
pub const OAUTH: usize = 1;
pub const FIRST_CALLBACK: usize = 2;
pub const CALLBACKS: [&str; 5] = ["elicit", "elicitUrl", "sample", "roots", "log"];

pub struct Callbacks<'a> {
    client: Obj<'a>,
    progress: Owned,
    /// Those of the calls, if there are several.
    pub keys: Vec<Owned>,
}

/// The exception stays pending, and is what the method ends with.
impl From<Thrown> for Error {
    fn from(_: Thrown) -> Error {
        Error::interrupted()
    }
}

fn wrong_return(name: &str, wanted: &str, returned: &Zv) -> Error {
    throw("TypeError", format!("The {name} callback must return {wanted}, {} returned", returned.type_name())).into()
}

impl<'a> Callbacks<'a> {
    pub fn new(client: Obj<'a>, progress: Owned) -> Result<Callbacks<'a>, Thrown> {
        Ok(Callbacks { client, progress: to_optional_closure(progress)?, keys: Vec::new() })
    }

    fn call(&self, name: &str, arguments: &[Owned]) -> Result<Owned, Thrown> {
        let place = CALLBACKS.iter().position(|known| *known == name).expect("it is one of them");
        call_closure(&self.client.slot(FIRST_CALLBACK + place).to_owned(), arguments)
    }

    fn of_flow(&self, slot: usize) -> Option<Obj<'a>> {
        self.client.slot(OAUTH).as_object()?.slot(slot).as_object()
    }
}

impl Host for Callbacks<'_> {
    fn fill_form(&self, message: &str, schema: Node<'_>) -> Result<Consent, Error> {
        let answer = self.call("elicit", &[Owned::string(message), values::to_php(schema)?])?;
        match answer.view() {
            View::Array(_) => Ok(Consent::Accept(values::to_object("The answer to a form", &answer)?)),
            View::Bool(false) => Ok(Consent::Decline),
            View::Null => Ok(Consent::Cancel),
            _ => Err(wrong_return("elicit", "the form's values, false or null", &answer)),
        }
    }

    fn open_url(&self, message: &str, url: &str) -> Result<bool, Error> {
        let answer = self.call("elicitUrl", &[Owned::string(message), Owned::string(url)])?;
        if let View::Bool(is_agreed) = answer.view() {
            Ok(is_agreed)
        } else {
            Err(wrong_return("elicitUrl", "a bool", &answer))
        }
    }

    fn sample(&self, request: Node<'_>) -> Result<Vec<u8>, Error> {
        let answer = self.call("sample", &[values::to_php(request)?])?;
        let message = match answer.view() {
            View::Str(_) => Owned::map([("content", answer.clone())]),
            View::Array(message) if message.member("content").is_some() => answer.clone(),
            _ => return Err(wrong_return("sample", "text, or a message with 'content'", &answer)),
        };
        Ok(values::to_json(&message, Expect::SamplingMessage)?)
    }

    fn roots(&self) -> Result<Vec<u8>, Error> {
        let answer = self.call("roots", &[])?;
        let is_root = |root: &Zv| {
            root.as_array()
                .and_then(|root| root.member("uri"))
                .unwrap_or(root)
                .to_owned()
                .bytes()
                .starts_with(b"file://")
        };
        if !crate::api::checks::all(&answer, is_root) {
            return Err(wrong_return("roots", "a list of file:// URIs, or of arrays with such a 'uri'", &answer));
        }
        Ok(values::to_json(&answer, Expect::List)?)
    }

    fn log(&self, level: Level, data: Node<'_>, logger: Option<&str>) -> Result<(), Error> {
        self.call("log", &[Owned::string(level.as_str()), values::to_php(data)?, Owned::optional_string(logger)])?;
        Ok(())
    }

    fn wants_progress(&self) -> bool {
        self.progress.present().is_some()
    }

    fn progress(&self, call: usize, progress: Progress<'_>) -> Result<(), Error> {
        if self.wants_progress() {
            let report = [
                progress.done.into(),
                progress.total.map_or(Owned::NULL, Owned::from),
                Owned::optional_string(progress.message),
            ];
            call_closure(&self.progress, &report.into_iter().chain(self.keys.get(call).cloned()).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    fn tick(&self) -> Result<(), Error> {
        Ok(run_signal_handlers()?)
    }

    fn load(&self, key: &str) -> Result<Option<String>, Error> {
        let Some(store) = self.of_flow(oauth::TOKEN_STORE) else { return Ok(None) };
        Ok(call_method(store, "get", &[Owned::string(key)])?.text())
    }

    fn save(&self, key: &str, value: &str) -> Result<(), Error> {
        if let Some(store) = self.of_flow(oauth::TOKEN_STORE) {
            without_trace_arguments(|| call_method(store, "set", &[Owned::string(key), Owned::string(value)]))?;
        }
        Ok(())
    }

    fn authorize(&self, url: &str) -> Result<Option<String>, Error> {
        let Some(browser) = self.of_flow(oauth::BROWSER) else { return Ok(None) };
        let answer = call_closure(&browser.to_owned(), &[Owned::string(url)])?;
        answer.text().map(Some).ok_or_else(|| wrong_return("browser", "the URL that the user came back to", &answer))
    }
}

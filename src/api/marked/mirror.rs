//! PHP's own reflection, and the files that it leads to.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;

use crate::api::exception::{invalid, rethrow};
use crate::json::{Document, Writer};
use crate::protocol::{Encode, Expect};
use crate::reflect::{Docblock, JsonObject, Scope, Source};
use crate::zend::{Arr, Loaded, Owned, Thrown, Zv, call_method, sapi};

/// Why some code cannot be served.
pub enum Problem {
    Unsupported(String),
    Thrown(Thrown),
}

pub type Read<T> = Result<T, Problem>;

impl Problem {
    /// Says where the problem is, from the inside out.
    pub fn at(self, place: impl std::fmt::Display) -> Problem {
        if let Problem::Unsupported(text) = self { Problem::Unsupported(format!("{place}: {text}")) } else { self }
    }
}

impl From<String> for Problem {
    fn from(text: String) -> Self {
        Problem::Unsupported(text)
    }
}

impl From<Thrown> for Problem {
    fn from(thrown: Thrown) -> Self {
        Problem::Thrown(thrown)
    }
}

impl From<Problem> for Thrown {
    fn from(problem: Problem) -> Self {
        match problem {
            Problem::Unsupported(text) => invalid(format!("{text}.")),
            Problem::Thrown(thrown) => thrown,
        }
    }
}

/// An object of one of the `Reflection…` classes. Its methods are named in lower case.
#[derive(Clone)]
pub struct Mirror(Owned);

impl Mirror {
    pub fn of_class(name: impl AsRef<[u8]>) -> Result<Mirror, Thrown> {
        Self::new("ReflectionClass", Owned::string(name))
    }

    pub fn new(kind: &str, subject: Owned) -> Result<Mirror, Thrown> {
        Loaded::require(kind)?.instantiate(&[subject]).map(Mirror)
    }

    pub fn ask(&self, method: &str, arguments: &[Owned]) -> Result<Owned, Thrown> {
        call_method(self.0.as_object().expect("a mirror is an object"), method, arguments)
    }

    pub fn is(&self, method: &str) -> Result<bool, Thrown> {
        Ok(self.ask(method, &[])?.is_true())
    }

    pub fn text(&self, method: &str) -> Result<String, Thrown> {
        Ok(self.ask(method, &[])?.text().unwrap_or_default())
    }

    pub fn name(&self) -> Result<String, Thrown> {
        self.text("getname")
    }

    pub fn is_method(&self) -> bool {
        self.0.as_object().is_some_and(|mirror| mirror.is_named("ReflectionMethod"))
    }

    fn wrap(value: &Zv) -> Option<Mirror> {
        value.as_object().map(|object| Mirror(object.to_owned()))
    }

    pub fn one(&self, method: &str) -> Result<Option<Mirror>, Thrown> {
        Ok(Self::wrap(&*self.ask(method, &[])?))
    }

    pub fn all(&self, method: &str) -> Result<Vec<Mirror>, Thrown> {
        Ok(self.ask(method, &[])?.as_array().into_iter().flat_map(Arr::values).filter_map(Self::wrap).collect())
    }

    /// A class's method or property, if it has one of this name.
    pub fn member(&self, kind: &str, name: &str) -> Result<Option<Mirror>, Thrown> {
        let name = [Owned::string(name)];
        if !self.ask(&format!("has{kind}"), &name)?.is_true() {
            return Ok(None);
        }
        Ok(Self::wrap(&*self.ask(&format!("get{kind}"), &name)?))
    }

    /// Whether a class is, extends or implements another, which need not exist.
    pub fn is_a(&self, other: &str) -> Result<bool, Thrown> {
        Ok(self.name()? == other
            || (Loaded::find(other).is_some() && self.ask("issubclassof", &[Owned::string(other)])?.is_true()))
    }

    /// A class and its parents.
    pub fn lineage(&self) -> Result<Vec<Mirror>, Thrown> {
        let mut lineage = vec![self.clone()];
        while let Some(parent) = lineage[lineage.len() - 1].one("getparentclass")? {
            lineage.push(parent);
        }
        Ok(lineage)
    }

    pub fn doc(&self) -> Result<Docblock, Thrown> {
        Ok(Docblock::parse(&self.text("getdoccomment")?))
    }

    pub fn attributes(&self, class: &str) -> Result<Vec<Owned>, Thrown> {
        let found = self.ask("getattributes", &[Owned::string(class)])?;
        let mirrors = found.as_array().into_iter().flat_map(Arr::values).filter_map(Self::wrap);
        mirrors.map(|attribute| attribute.ask("newinstance", &[])).collect()
    }
}

pub fn to_json(value: &Zv, expect: Expect) -> Result<String, Thrown> {
    let mut out = Writer::default();
    value.as_typed().encode(&mut out, expect).map_err(rethrow)?;
    Ok(out.into_string())
}

/// The members of an array or an attribute that are not null.
pub fn members_of(value: &Zv, expect: Expect) -> Result<JsonObject, Thrown> {
    let json = to_json(value, expect)?;
    let document = Document::reread(&json);
    let members = document.root().members().into_iter().flatten().filter(|(_, value)| !value.is_null());
    Ok(members.fold(JsonObject::default(), |object, (name, value)| object.with(name, Some(value.to_json()))))
}

/// The files that a blueprint depends on.
#[derive(Default)]
pub struct Files {
    sources: HashMap<Vec<u8>, Rc<Source>>,
    classes: Vec<String>,
}

impl Files {
    pub fn source(&mut self, path: &[u8]) -> Rc<Source> {
        let read = || {
            let from_archive =
                || sapi::read_stream(str::from_utf8(path).ok()?, usize::MAX >> 1).map_err(Thrown::catch).ok();
            let code =
                if path.starts_with(b"phar://") { from_archive() } else { std::fs::read(OsStr::from_bytes(path)).ok() };
            Rc::new(code.map(|code| Source::read(&code)).unwrap_or_default())
        };
        self.sources.entry(path.to_vec()).or_insert_with(read).clone()
    }

    pub fn have_docblocks(&self) -> bool {
        self.sources.values().any(|source| source.has_docblocks)
    }

    /// The imports in force where a class or a function is written.
    pub fn scope(&mut self, code: &Mirror) -> Result<Scope, Thrown> {
        let line = code.ask("getstartline", &[])?.as_int().unwrap_or(0) as usize;
        let source = code.ask("getfilename", &[])?.as_bytes().map(|path| self.source(path));
        if let Some(scope) = source.as_ref().and_then(|source| source.scope_at(line)) {
            return Ok(scope.clone());
        }
        let owner = if code.is_method() { code.one("getdeclaringclass")? } else { None };
        Ok(Scope::of_namespace(owner.as_ref().unwrap_or(code).text("getnamespacename")?))
    }

    /// Adds the files of a class and of all that it inherits from.
    pub fn depend_on(&mut self, class: Mirror) -> Result<(), Thrown> {
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            let (name, file) = (class.name()?, class.ask("getfilename", &[])?);
            if let Some(path) = file.as_bytes().filter(|_| !self.classes.contains(&name)) {
                self.classes.push(name);
                self.source(path);
                pending.extend(class.one("getparentclass")?);
                pending.extend([class.all("gettraits")?, class.all("getinterfaces")?].concat());
            }
        }
        Ok(())
    }

    /// An attribute or a default may have read another class's constant, which loaded that class.
    pub fn into_paths(mut self) -> Result<Vec<Vec<u8>>, Thrown> {
        let mut count = 0;
        while std::mem::replace(&mut count, self.sources.len()) != self.sources.len() {
            let holders = self.sources.values().flat_map(|source| &source.constant_holders);
            for holder in holders.filter_map(|name| Loaded::find(name)).collect::<Vec<_>>() {
                self.depend_on(Mirror::of_class(holder.name())?)?;
            }
        }
        Ok(self.sources.into_keys().collect())
    }
}

//! Keeps blueprints and directory listings from one request to the next, for as long as they hold.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::entries::{read_class, read_closure};
use super::mirror::Files;
use crate::api::bridge::Services;
use crate::api::exception::invalid;
use crate::cache::Cache;
use crate::reflect::{Blueprint, Direction, Form, Listing, Moment, Watch};
use crate::zend::{
    Loaded, Owned, Thrown, is_closure, present_moment, request_moment, require_once, running_file, site_of,
};

/// A place for the latest value under one key.
type Shelf<T> = Mutex<Option<Arc<T>>>;

static BLUEPRINTS: Cache<Shelf<Derived>> = Cache::new();
static LISTINGS: Cache<Shelf<Listing>> = Cache::new();

pub struct Derived {
    pub blueprint: Blueprint,
    watch: Watch,
    /// The file that registered it.
    caller: Vec<u8>,
    /// Where a discovered class is, in case no autoloader knows it.
    path: Option<Vec<u8>>,
}

impl Derived {
    /// Loads the class and these of its data classes.
    /// Gives a new blueprint if that shows the code to have changed, or a data class to have become a service.
    pub fn load(self: &Arc<Self>, classes: &[usize], services: Services) -> Result<Arc<Derived>, Thrown> {
        let blueprint = &self.blueprint;
        let is_closure = blueprint.class.is_empty();
        let class = if is_closure { None } else { load_class(&blueprint.class, self.path.as_deref())? };
        let mut has_new_service = false;
        for data in classes.iter().map(|&id| &blueprint.classes[id]) {
            Loaded::autoload(&data.name)?;
            let is_built = data.direction == Direction::Input && matches!(data.form, Form::Object(_));
            if is_built && services.has(&data.name)? {
                if is_closure {
                    return Err(invalid(format!("{} has become a service: mark its parameter #[Inject].", data.name)));
                }
                has_new_service = true;
            }
        }
        let now = request_moment();
        match class.filter(|class| has_new_service || !self.is_of(*class) || self.watch.is_revoked(&now)) {
            Some(class) => Library { now, caller: self.caller.clone(), services }.read(
                &blueprint.class,
                class,
                self.path.as_deref(),
            ),
            None => Ok(self.clone()),
        }
    }

    /// Applications that share a process may each have a class of one name.
    fn is_of(&self, class: Loaded) -> bool {
        class.file().unwrap_or_default() == self.blueprint.file
    }
}

fn load_class(name: &str, path: Option<&[u8]>) -> Result<Option<Loaded>, Thrown> {
    match (Loaded::autoload(name)?, path) {
        (None, Some(path)) => require_once(path).map(|()| Loaded::find(name)),
        (class, _) => Ok(class),
    }
}

/// What one file of one request sees. Keys include that file, whose real path changes with each release.
pub struct Library {
    now: Moment<'static>,
    caller: Vec<u8>,
    services: Services,
}

impl Library {
    pub fn open(services: Services) -> Library {
        Library { now: request_moment(), caller: running_file(), services }
    }

    fn shelf(&self, name: &[u8], path: Option<&[u8]>) -> Arc<Shelf<Derived>> {
        BLUEPRINTS.get_or_compile(&[&self.caller, name, path.unwrap_or_default()].join(&0), Shelf::default)
    }

    fn known(&self, name: &str, path: Option<&[u8]>) -> Option<Arc<Derived>> {
        let known = self.shelf(name.as_bytes(), path).lock().clone()?;
        (known.watch.holds(&self.now) && Loaded::find(name).is_none_or(|class| known.is_of(class))).then_some(known)
    }

    /// The caller is watched too: it is compiled again whenever opcache restarts by itself.
    fn derived(&self, blueprint: Blueprint, files: Files, path: Option<&[u8]>) -> Result<Arc<Derived>, Thrown> {
        let watch = Watch::new([files.into_paths()?, vec![self.caller.clone()]].concat(), &self.now);
        Ok(Arc::new(Derived { blueprint, watch, caller: self.caller.clone(), path: path.map(<[u8]>::to_vec) }))
    }

    fn read(&self, name: &str, class: Loaded, path: Option<&[u8]>) -> Result<Arc<Derived>, Thrown> {
        let (blueprint, files) = read_class(class, self.services.clone())?;
        let derived = self.derived(blueprint, files, path)?;
        *self.shelf(name.as_bytes(), path).lock() = Some(derived.clone());
        Ok(derived)
    }

    /// `source` is an object, a closure or the name of a class.
    pub fn derive(&self, source: &Owned) -> Result<Arc<Derived>, Thrown> {
        if is_closure(source) {
            return self.derive_closure(source);
        }
        let own_class = source.as_object().map(Loaded::of);
        let name = String::from_utf8_lossy(own_class.as_ref().map_or(source.bytes(), Loaded::name));
        if let Some(known) = self.known(&name, None) {
            return Ok(known);
        }
        let class = own_class.map_or_else(|| Loaded::autoload(&name), |class| Ok(Some(class)))?;
        self.read(&name, class.ok_or_else(|| invalid(format!("There is no class \"{name}\" to register.")))?, None)
    }

    fn derive_closure(&self, closure: &Owned) -> Result<Arc<Derived>, Thrown> {
        let site = site_of(closure)
            .ok_or_else(|| invalid("A closure of a built-in function has no attribute to register it by."))?;
        let scope = site.scope.as_ref().map_or(&[][..], Loaded::name);
        let shelf = self.shelf(&[&site.line.to_le_bytes(), scope].concat(), Some(&site.file));
        // Unlike a class, a closure can be loaded anew within one request.
        let (known, now) = (shelf.lock().clone(), Moment { request: 0, ..self.now });
        if let Some(known) = known.filter(|known| known.watch.holds(&now)) {
            return Ok(known);
        }
        let (blueprint, mut files) = read_closure(closure, self.services.clone())?;
        let is_told_by_its_line = files.source(&site.file).has_one_function_on(site.line);
        let derived = self.derived(blueprint, files, None)?;
        *shelf.lock() = is_told_by_its_line.then(|| derived.clone());
        Ok(derived)
    }

    pub fn discover(&self, directory: &[u8]) -> Result<Vec<Arc<Derived>>, Thrown> {
        let unreadable = |error| {
            invalid(format!("The directory \"{}\" cannot be scanned: {error}.", String::from_utf8_lossy(directory)))
        };
        let directory = std::path::absolute(Path::new(OsStr::from_bytes(directory))).map_err(unreadable)?;
        let shelf = LISTINGS.get_or_compile(&[&self.caller, directory.as_os_str().as_bytes()].join(&0), Shelf::default);
        let (earlier, present) = (shelf.lock().clone(), present_moment(&self.now));
        let known = |(name, path): &(String, std::path::PathBuf)| self.known(name, Some(path.as_os_str().as_bytes()));

        // A class that has changed may be gone, or have moved, so then the directory is read again too.
        let listing = earlier.as_deref().filter(|listing| listing.holds(&present));
        if let Some(all) = listing.and_then(|listing| listing.classes.iter().map(known).collect()) {
            return Ok(all);
        }
        let listing = Arc::new(Listing::scan(&directory, earlier.as_deref(), &present).map_err(unreadable)?);
        *shelf.lock() = Some(listing.clone());
        let derive = |found @ (name, path): &(String, std::path::PathBuf)| {
            let path = Some(path.as_os_str().as_bytes());
            // Opcache may still have the file from before the class was written into it.
            let read = || load_class(name, path)?.map(|class| self.read(name, class, path)).transpose();
            known(found).map_or_else(read, |known| Ok(Some(known))).transpose()
        };
        listing.classes.iter().filter_map(derive).collect()
    }
}

//! The marked classes in a directory, found by reading its files.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::Declaration;
use super::watch::{Lease, Stamp};
use super::{Moment, Source};

/// Other people's code is served only when it is asked for by its own path.
const SKIPPED: [&str; 2] = ["vendor", "node_modules"];

/// A file has no stamp while it is so new that a further change might not alter it.
type Files = BTreeMap<PathBuf, (Option<Stamp>, Arc<[Declaration]>)>;

pub struct Listing {
    lease: Lease,
    files: Files,
    /// Each class and its file, in the order of their paths.
    pub classes: Vec<(String, PathBuf)>,
}

impl Listing {
    /// Reads only the files that have changed since `earlier`.
    pub fn scan(directory: &Path, earlier: Option<&Listing>, now: &Moment<'_>) -> io::Result<Listing> {
        let root = directory.canonicalize()?;
        let lease = Lease::new([root.as_os_str().as_bytes()], now.tick, now.time);
        let mut files = Files::new();
        for (path, stamp) in php_files(root)? {
            let known = earlier.and_then(|earlier| earlier.files.get(&path)).filter(|(known, _)| *known == Some(stamp));
            let declarations = match known {
                Some((_, declarations)) => declarations.clone(),
                None => {
                    Source::read(&unless_gone(&path, std::fs::read(&path))?.unwrap_or_default()).declarations.into()
                }
            };
            files.insert(path, (stamp.is_older_than(now.time).then_some(stamp), declarations));
        }
        Ok(Listing { lease, classes: marked_classes(&files), files })
    }

    #[inline]
    pub fn holds(&self, now: &Moment<'_>) -> bool {
        !self.lease.is_due(now) && !self.lease.is_revoked(now)
    }
}

/// A deployment may remove a file while we look, and a link may lead nowhere.
fn unless_gone<T>(path: &Path, result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound || error.raw_os_error() == Some(libc::ELOOP) => Ok(None),
        Err(error) => Err(io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
    }
}

fn php_files(root: PathBuf) -> io::Result<Vec<(PathBuf, Stamp)>> {
    let identity = |file: &std::fs::Metadata| (file.dev(), file.ino());
    let mut seen = HashSet::from([identity(&root.metadata()?)]);
    let (mut pending, mut files) = (vec![root], Vec::new());
    while let Some(directory) = pending.pop() {
        for entry in unless_gone(&directory, directory.read_dir())?.into_iter().flatten() {
            let entry = entry?;
            let (name, path) = (entry.file_name(), entry.path());
            let is_php = name.as_bytes().ends_with(b".php");
            let is_skipped = name.as_bytes().starts_with(b".") || SKIPPED.iter().any(|skipped| name == *skipped);
            if is_skipped || (!is_php && entry.file_type()?.is_file()) {
                continue;
            }
            match unless_gone(&path, path.metadata())?.filter(|file| seen.insert(identity(file))) {
                Some(file) if file.is_dir() => pending.push(path),
                Some(file) if file.is_file() && is_php => files.push((path, Stamp::of(&file))),
                _ => {}
            }
        }
    }
    Ok(files)
}

/// A class also has the marks of its traits and abstract parents. A concrete parent serves its own.
fn marked_classes(files: &Files) -> Vec<(String, PathBuf)> {
    let all = || files.iter().flat_map(|(path, (_, declarations))| declarations.iter().map(move |class| (class, path)));
    let bases: HashMap<_, _> =
        all().filter(|(class, _)| !class.is_concrete).map(|(class, _)| (class.name.to_lowercase(), class)).collect();
    let is_marked = |class: &Declaration| {
        let (mut pending, mut seen) = (vec![class], HashSet::new());
        while let Some(class) = pending.pop() {
            if class.is_marked {
                return true;
            }
            let own = class.bases.iter().filter_map(|name| bases.get(&name.to_lowercase()));
            pending.extend(own.filter(|base| seen.insert(&base.name)));
        }
        false
    };
    all()
        .filter(|(class, _)| class.is_concrete && is_marked(class))
        .map(|(class, path)| (class.name.clone(), path.clone()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::Policy;
    use super::*;

    #[test]
    fn concrete_classes_with_marks_are_listed_in_order() {
        let root = tempfile::tempdir().unwrap();
        for (path, code) in [
            ("b/Own.php", "class Own { MARK }"),
            ("a/Heir.php", "class Heir extends Base {}"),
            ("Base.php", "abstract class Base { use Tools; } trait Tools { MARK }"),
            ("Child.php", "class Child extends Own {} abstract class Loop extends Loop {} class In extends Loop {}"),
            ("vendor/Theirs.php", "class Theirs { MARK }"),
            (".hidden/Old.php", "class Old { MARK }"),
            ("Note.txt", "class Note { MARK }"),
        ] {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let code = code.replace("MARK", "#[Petstack\\Roxy\\Attribute\\AsTool] function a() {}");
            std::fs::write(path, format!("<?php {code}")).unwrap();
        }
        std::os::unix::fs::symlink(root.path(), root.path().join("a/loop")).unwrap();
        std::os::unix::fs::symlink("nowhere", root.path().join("Broken.php")).unwrap();

        let now = Moment { policy: Policy::EveryRequest, request: 0, tick: 0, time: 0 };
        let listing = Listing::scan(root.path(), None, &now).unwrap();
        assert_eq!(listing.classes.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["Heir", "Own"]);
        assert!(Listing::scan(&root.path().join("missing"), None, &now).is_err());
    }
}

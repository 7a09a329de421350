//! Listing the catalog, and summing it up as capabilities.

use std::collections::HashSet;

use super::pipeline::Job;
use super::search::is_built_in;
use super::{Definition, Failure, Host, Reach};
use crate::catalog::Cursor;
use crate::json::Writer;
use crate::protocol::extension::{APPS, TASKS, VIEW_MIME_TYPE};
use crate::protocol::reply::{OpenResult, Reply};
use crate::protocol::{Capabilities, Dialect, Error, Expect, Kind, Level, Metadata};

/// The size of a typical entry, so that a long list is not copied as it grows.
const ENTRY_BYTES: usize = 1500;

impl<H: Host> Job<'_, H> {
    #[inline(never)]
    pub(super) fn list(&self, kind: Kind) -> Result<Reply, Failure> {
        let start = match self.request.param("cursor").map(|cursor| cursor.as_str()) {
            None | Some(Some("")) => Some(Cursor::default()),
            Some(cursor) => {
                cursor.and_then(Cursor::decode).filter(|cursor| cursor.source <= self.host.provider_count(kind))
            }
        };
        let start = start.ok_or_else(|| Error::invalid_params("Invalid cursor. List again from the start."))?;
        let mut result = OpenResult::complete(self.request.address);
        let next = self.write_page(&mut result.out, kind, start, self.config.page_size)?;
        result.out.optional("nextCursor", next.map(Cursor::encode));
        result.cache_hint(self.config.cache.private_if(self.config.cache.public && self.may_differ(kind)));
        Ok(result.finish(&self.config.info))
    }

    /// Whether another caller could get another list, on this page or any other.
    fn may_differ(&self, kind: Kind) -> bool {
        self.principal.is_some()
            || self.request.wants_all_tools()
            || self.has_hidden.get()
            || self.host.registered(kind, |_| true).iter().any(|one| one.rule().is_some() || one.is_for_apps_only())
    }

    /// The envelope's discovery, which has no pages.
    #[inline(never)]
    pub(super) fn list_all(&self) -> Result<Reply, Failure> {
        let mut result = OpenResult::complete(self.request.address);
        for kind in [Kind::Tool, Kind::Resource, Kind::Prompt] {
            self.write_page(&mut result.out, kind, Cursor::default(), None)?;
        }
        Ok(result.close())
    }

    /// Writes the list member for `kind`, and returns where the next page starts.
    fn write_page(
        &self,
        out: &mut Writer,
        kind: Kind,
        start: Cursor,
        room: Option<usize>,
    ) -> Result<Option<Cursor>, Failure> {
        out.key(kind.list_key()).raw("[");
        let unsearched =
            self.config.tool_search.as_ref().filter(|_| kind == Kind::Tool && !self.request.wants_all_tools());
        unsearched.map(|names| self.list_search_tools(out, names)).transpose()?;
        // A host finds a tool's view in the list alone.
        let is_listed = |metadata: &Metadata<'_>| {
            unsearched.is_none_or(|names| {
                metadata.app_meta.is_some()
                    || is_built_in(metadata.name)
                    || names.iter().any(|name| name.as_bytes() == metadata.name)
            })
        };
        let next = self.read_page(kind, start, room.filter(|_| unsearched.is_none()), |definitions| {
            out.reserve(if unsearched.is_none() { definitions.len() * ENTRY_BYTES } else { 0 });
            for definition in &definitions {
                let metadata = definition.metadata();
                if is_listed(&metadata) && self.may_see(definition) {
                    self.write_entry(out, kind, definition, &metadata);
                }
            }
        })?;
        out.raw("]");
        Ok(next)
    }

    /// Gives `take` the definitions of one page, source by source, and returns where the next page starts.
    pub(super) fn read_page(
        &self,
        kind: Kind,
        mut at: Cursor,
        mut room: Option<usize>,
        mut take: impl FnMut(Vec<H::Definition>),
    ) -> Result<Option<Cursor>, Failure> {
        let (mut next, mut provided) = (None, HashSet::new());
        while next.is_none() && at.source <= self.host.provider_count(kind) {
            // One more than fits shows whether there is a next page.
            let mut definitions = self.read_source(kind, at, room.map(|room| room + 1))?;
            if let Some(room) = &mut room {
                next = (definitions.len() > *room).then_some(Cursor { offset: at.offset + *room, ..at });
                definitions.truncate(*room);
                *room -= definitions.len();
            }
            if at.source > 0 {
                // The first source of a name is the one that calls reach.
                let mut is_first = |key: String| self.host.find(kind, &key).is_none() && provided.insert(key);
                definitions.retain(|one| is_first(String::from_utf8_lossy(one.metadata().key()).into_owned()));
            }
            take(definitions);
            at = Cursor { source: at.source + 1, offset: 0 };
        }
        Ok(next)
    }

    fn read_source(&self, kind: Kind, from: Cursor, limit: Option<usize>) -> Result<Vec<H::Definition>, Failure> {
        if let Some(provider) = from.source.checked_sub(1) {
            return self.with_call(|call| self.host.list_provided(kind, provider, from.offset, limit, call));
        }
        let (wanted, mut places) = (from.offset..limit.map_or(usize::MAX, |limit| from.offset + limit), 0..);
        Ok(self.host.registered(kind, |_| places.next().is_some_and(|place| wanted.contains(&place))))
    }

    #[inline]
    pub(super) fn may_see(&self, definition: &H::Definition) -> bool {
        // A rule that fails hides its own definition, and spoils no other.
        let may_see = !(definition.is_for_apps_only() && self.lacks_apps())
            && matches!(self.refusal_for(definition).map_err(|failure| self.tell(failure)), Ok(None));
        self.has_hidden.set(self.has_hidden.get() || !may_see);
        may_see
    }

    /// Whether the client is known to be one that would show an app's own tools to its model.
    fn lacks_apps(&self) -> bool {
        let request = self.request;
        let is_known = request.address.dialect == Dialect::Envelope || request.capabilities().is_some();
        is_known && !request.declares(APPS) && !request.wants_all_tools()
    }

    /// An entry that cannot be written is left out, so that it spoils no other.
    pub(super) fn write_entry(
        &self,
        out: &mut Writer,
        kind: Kind,
        definition: &H::Definition,
        metadata: &Metadata<'_>,
    ) {
        let start = out.position();
        if let Err(fault) =
            definition.check().and_then(|()| metadata.write(out.item(), kind, self.request.address.dialect))
        {
            out.rewind(start);
            self.pipeline.log(
                Level::Error,
                &format!(
                    "The {} \"{}\" is not listed: {}",
                    kind.noun(),
                    String::from_utf8_lossy(metadata.key()),
                    fault.summary
                ),
                fault.cause,
            );
        }
    }

    #[inline(never)]
    pub(super) fn capabilities(&self) -> Result<Capabilities, Failure> {
        let offers = |kind: Kind, method: &str| {
            let mut is_first = true;
            let first = self.host.registered(kind, |_| std::mem::take(&mut is_first));
            !first.is_empty() || self.host.provider_count(kind) > 0 || self.host.find(Kind::Method, method).is_some()
        };
        let has = |kind, test: fn(&H::Definition) -> bool| self.host.registered(kind, |_| true).iter().any(test);
        let completes = |kind| has(kind, |definition| definition.metadata().has_completions);
        let mut extensions = Vec::new();
        for extension in self.host.registered(Kind::Extension, |_| true) {
            let (metadata, mut settings) = (extension.metadata(), Writer::default());
            metadata.meta.map(|meta| meta.encode(&mut settings, Expect::Object)).transpose()?;
            extensions.push((String::from_utf8_lossy(metadata.name).into_owned(), settings.into_string()));
        }
        let has_views = has(Kind::Resource, |one| one.metadata().mime_type == Some(VIEW_MIME_TYPE.as_bytes()));
        let has_tasks = self.request.address.dialect.is_stateless()
            && (self.host.provider_count(Kind::Tool) > 0 || has(Kind::Tool, |tool| tool.task().is_some()));
        let apps = has_views.then(|| (APPS, format!(r#"{{"mimeTypes":["{VIEW_MIME_TYPE}"]}}"#)));
        for (id, settings) in apps.into_iter().chain(has_tasks.then(|| (TASKS, "{}".into()))) {
            extensions.extend(self.host.find(Kind::Extension, id).is_none().then(|| (id.to_owned(), settings)));
        }
        Ok(Capabilities {
            tools: offers(Kind::Tool, "tools/list"),
            resources: offers(Kind::Resource, "resources/list") || offers(Kind::Template, "resources/templates/list"),
            prompts: offers(Kind::Prompt, "prompts/list"),
            completions: completes(Kind::Prompt)
                || completes(Kind::Template)
                || self.host.provider_count(Kind::Prompt) > 0
                || self.host.find(Kind::Method, "completion/complete").is_some(),
            logging: !matches!(self.peer.reach(), Reach::ReplyOnly(_)),
            changes: self.peer.relays_changes(),
            extensions,
        })
    }
}

//! The dialects, and the one table of what each revision has.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Revision {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

use Revision::*;

impl Revision {
    /// Newest first.
    pub const ALL: [Revision; 5] = [V2026_07_28, V2025_11_25, V2025_06_18, V2025_03_26, V2024_11_05];
    pub const NEWEST: Revision = V2026_07_28;
    pub const NEWEST_HANDSHAKE: Revision = V2025_11_25;
    /// What the specification says to assume of an HTTP request that names no revision.
    pub const ASSUMED_OVER_HTTP: Revision = V2025_03_26;

    pub const fn as_str(self) -> &'static str {
        match self {
            V2024_11_05 => "2024-11-05",
            V2025_03_26 => "2025-03-26",
            V2025_06_18 => "2025-06-18",
            V2025_11_25 => "2025-11-25",
            V2026_07_28 => "2026-07-28",
        }
    }

    #[inline]
    pub fn parse(name: &[u8]) -> Option<Revision> {
        Self::ALL.into_iter().find(|revision| revision.as_str().as_bytes() == name)
    }

    /// The revision called `name`, if it is one that begins with `initialize`.
    pub fn handshake(name: &[u8]) -> Option<Revision> {
        Self::parse(name).filter(|revision| !revision.is_stateless())
    }

    pub fn is_stateless(self) -> bool {
        self >= V2026_07_28
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Dialect {
    Mcp(Revision),
    /// What the roxy proxy sends to its upstream.
    Envelope,
}

/// Something that not every dialect has.
#[derive(Clone, Copy)]
pub enum Feature {
    Batches,
    Images,
    EmbeddedResources,
    Annotations,
    Audio,
    ToolAnnotations,
    CompletionsCapability,
    ProgressMessages,
    Titles,
    Meta,
    ResourceLinks,
    StructuredContent,
    FormElicitation,
    Icons,
    ServerDescription,
    UrlElicitation,
    MultiSelect,
    Extensions,
    /// Structured content, and the schema for it, need not be an object.
    AnyStructuredContent,
    CacheHints,
}

impl Dialect {
    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        use Feature::*;
        let Dialect::Mcp(revision) = self else {
            return matches!(
                feature,
                Titles | ResourceLinks | StructuredContent | AnyStructuredContent | FormElicitation
            );
        };
        match feature {
            Batches => revision == V2025_03_26,
            Images | EmbeddedResources | Annotations => true,
            Audio | ToolAnnotations | CompletionsCapability | ProgressMessages => revision >= V2025_03_26,
            Titles | Meta | ResourceLinks | StructuredContent | FormElicitation => revision >= V2025_06_18,
            Icons | ServerDescription | UrlElicitation | MultiSelect | Extensions => revision >= V2025_11_25,
            AnyStructuredContent | CacheHints => revision >= V2026_07_28,
        }
    }

    #[inline]
    pub fn is_stateless(self) -> bool {
        matches!(self, Dialect::Mcp(revision) if revision.is_stateless())
    }

    #[inline]
    pub fn is_handshake(self) -> bool {
        matches!(self, Dialect::Mcp(revision) if !revision.is_stateless())
    }

    pub fn revision(self) -> Option<Revision> {
        match self {
            Dialect::Mcp(revision) => Some(revision),
            Dialect::Envelope => None,
        }
    }

    /// MCP's name for a member, or the envelope's.
    #[inline]
    pub(super) fn spell(self, camel_case: &'static str, snake_case: &'static str) -> &'static str {
        if self == Dialect::Envelope { snake_case } else { camel_case }
    }
}

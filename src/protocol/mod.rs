//! The wire: what messages mean and how replies look, in every dialect and revision.

mod ask;
mod content;
mod definition;
mod encode;
mod error;
pub mod extension;
mod headers;
mod level;
pub mod notification;
pub mod reply;
mod request;
mod revision;
mod salvage;
mod server_info;
mod session;
mod subscription;

pub use ask::{Ask, AskKind, Question, Response};
pub use content::{Block, BlockKind, Content, Payload, Role};
pub use definition::{Argument, CacheHint, Kind, Metadata, SchemaRole};
pub use encode::{Encode, Expect, Fault};
pub use error::{Advice, Error, ErrorKind, excerpt};
pub use headers::{Headers, MirroredParam, OwnedHeaders, is_loopback_host};
pub use level::Level;
pub use request::{Address, Message, Method, Request, handshake_revision};
pub use revision::{Dialect, Feature, Revision};
pub use salvage::{Salvage, without_byte_order_mark};
pub use server_info::{Capabilities, ServerInfo};
pub use session::{Session, random_id};
pub use subscription::{Change, Subscription};

//! Tools, resources and prompts: what the core needs to know of them, and how they are found and listed.

mod contract;
mod cursor;
pub mod search;
mod template;
mod template_index;

pub use contract::Contract;
pub use cursor::Cursor;
pub use template::Template;
pub use template_index::TemplateIndex;

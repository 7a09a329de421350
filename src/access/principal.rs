//! An authenticated caller.

use std::any::Any;
use std::cell::OnceCell;
use std::sync::Arc;

/// Stored as JSON, as part of the format of a task.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    pub id: String,
    pub scopes: Vec<String>,
    /// When the credential lapses, in Unix seconds.
    pub expires: Option<u64>,
    /// A token's claims, as JSON.
    pub claims: Option<String>,
    /// Whether the application had an object of its own for this caller, which cannot be stored.
    pub has_user: bool,
}

pub struct Principal {
    identity: Arc<Identity>,
    /// The host's own object for this caller, once there is one.
    pub object: OnceCell<Box<dyn Any>>,
}

impl Principal {
    pub fn new(id: String, scopes: Vec<String>) -> Self {
        Arc::new(Identity { id, scopes, ..Identity::default() }).into()
    }

    /// The part that holds nothing of the host's.
    pub fn identity(&self) -> Arc<Identity> {
        self.identity.clone()
    }

    pub fn has_scope(&self, scope: &[u8]) -> bool {
        self.scopes.iter().any(|held| held.as_bytes() == scope)
    }
}

impl From<Arc<Identity>> for Principal {
    fn from(identity: Arc<Identity>) -> Self {
        Self { identity, object: OnceCell::new() }
    }
}

impl std::ops::Deref for Principal {
    type Target = Identity;

    fn deref(&self) -> &Identity {
        &self.identity
    }
}

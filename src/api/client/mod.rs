//! The classes of the client.

use crate::zend::Class;

pub static CLASSES: [&Class; 0] = [];

//! `Server::listen()`.

use crate::zend::{Frame, Initial, Owned, Param, Thrown, Type};

const fn seconds(name: &'static str, default: i64) -> Param {
    Param::new(name, Type::INT.or(Type::FLOAT)).or(Initial::Int(default))
}

pub const PARAMS: &[Param] = &[
    Param::new("address", Type::STRING).or(Initial::Str("127.0.0.1:8080")),
    Param::optional("workers", Type::INT),
    Param::new("public", Type::BOOL).or(Initial::Bool(false)),
    Param::new("watch", Type::BOOL.or(Type::ARRAY)).or(Initial::Bool(false)),
    Param::new("maxInFlight", Type::INT).or(Initial::Int(1024)),
    Param::optional("maxRequests", Type::INT),
    Param::optional("maxMemoryBytes", Type::INT),
    seconds("readTimeout", 30),
    seconds("idleTimeout", 120),
    seconds("drainTimeout", 30),
];

pub fn listen(_: &Frame<'_>) -> Result<Owned, Thrown> {
    Err(super::exception::misuse("listen() is not built yet."))
}

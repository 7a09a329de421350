//! The types, parameters and signatures of native methods, as constants.

use super::{Owned, ffi};

#[derive(Clone, Copy)]
pub struct Type {
    pub(super) mask: u32,
    pub(super) class: Option<&'static str>,
}

impl Type {
    /// For constructors, which declare no return type.
    pub const NONE: Type = Type::of(0);
    pub const BOOL: Type = Type::of(1 << ffi::IS_FALSE | 1 << ffi::IS_TRUE);
    pub const INT: Type = Type::of(1 << ffi::IS_LONG);
    pub const FLOAT: Type = Type::of(1 << ffi::IS_DOUBLE);
    pub const STRING: Type = Type::of(1 << ffi::IS_STRING);
    pub const ARRAY: Type = Type::of(1 << ffi::IS_ARRAY);
    pub const OBJECT: Type = Type::of(1 << ffi::IS_OBJECT);
    pub const MIXED: Type = Type::of(ffi::MAY_BE_ANY);
    pub const CALLABLE: Type = Type::of(ffi::MAY_BE_CALLABLE);
    pub const ITERABLE: Type = Type::of(ffi::_ZEND_TYPE_ITERABLE_BIT);
    pub const VOID: Type = Type::of(ffi::MAY_BE_VOID);
    pub const STATIC: Type = Type::of(ffi::MAY_BE_STATIC);

    const fn of(mask: u32) -> Type {
        Type { mask, class: None }
    }

    pub const fn class(name: &'static str) -> Type {
        Type { mask: 0, class: Some(name) }
    }

    /// A union. `other` must name no class.
    pub const fn or(self, other: Type) -> Type {
        Type { mask: self.mask | other.mask, class: self.class }
    }

    pub const fn or_null(self) -> Type {
        self.or(Type::of(1 << ffi::IS_NULL))
    }

    #[inline(always)]
    pub const fn is_callable(self) -> bool {
        self.mask & ffi::MAY_BE_CALLABLE != 0
    }

    /// Whether `value` is of one of the built-in types in this.
    #[inline(always)]
    pub fn admits(self, value: &super::Zv) -> bool {
        self.mask & (1 << value.referent().kind()) != 0
    }

    pub fn name(self) -> String {
        let named = [
            (Type::CALLABLE, "callable"),
            (Type::OBJECT, "object"),
            (Type::ARRAY, "array"),
            (Type::STRING, "string"),
            (Type::INT, "int"),
            (Type::FLOAT, "float"),
            (Type::BOOL, "bool"),
        ];
        let names: Vec<_> = self
            .class
            .into_iter()
            .chain(named.iter().filter(|(one, _)| self.mask & one.mask != 0).map(|&(_, name)| name))
            .collect();
        match (self.mask & (1 << ffi::IS_NULL) != 0, names.len()) {
            (true, 1) => format!("?{}", names[0]),
            (true, _) => format!("{}|null", names.join("|")),
            (false, _) => names.join("|"),
        }
    }
}

/// The default value of a parameter or a property.
#[derive(Clone, Copy)]
pub enum Initial {
    Null,
    Bool(bool),
    Int(i64),
    /// Must need no escaping.
    Str(&'static str),
    EmptyArray,
}

impl Initial {
    pub(super) fn source(self) -> String {
        match self {
            Initial::Null => "null".into(),
            Initial::Bool(value) => value.to_string(),
            Initial::Int(value) => value.to_string(),
            Initial::Str(text) => format!("\"{text}\""),
            Initial::EmptyArray => "[]".into(),
        }
    }

    #[inline(always)]
    pub(super) fn value(self) -> Owned {
        match self {
            Initial::Null => Owned::NULL,
            Initial::Bool(value) => value.into(),
            Initial::Int(value) => value.into(),
            Initial::Str(text) => Owned::string(text),
            Initial::EmptyArray => Owned::empty_array(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub kind: Type,
    pub(super) default: Option<Initial>,
    pub(super) is_variadic: bool,
    pub(super) is_sensitive: bool,
    pub(super) is_detached: bool,
    pub(super) is_private: bool,
}

impl Param {
    pub const fn new(name: &'static str, kind: Type) -> Param {
        Param {
            name,
            kind,
            default: None,
            is_variadic: false,
            is_sensitive: false,
            is_detached: false,
            is_private: false,
        }
    }

    /// `?Type $name = null`.
    pub const fn optional(name: &'static str, kind: Type) -> Param {
        Param::new(name, kind.or_null()).or(Initial::Null)
    }

    pub const fn or(self, default: Initial) -> Param {
        Param { default: Some(default), ..self }
    }

    pub const fn variadic(self) -> Param {
        Param { is_variadic: true, ..self }
    }

    /// Kept out of stack traces.
    pub const fn sensitive(self) -> Param {
        Param { is_sensitive: true, ..self }
    }

    /// When promoted, the array is kept without the references that a `foreach` by reference leaves in
    /// it, two levels down, so that its values can be borrowed.
    pub const fn detached(self) -> Param {
        Param { is_detached: true, ..self }
    }

    /// When promoted, the property is private, so that a subclass may have its own of this name.
    pub const fn private(self) -> Param {
        Param { is_private: true, ..self }
    }

    /// Where the parameter called `name` stands.
    pub const fn position(params: &[Param], name: &str) -> Option<usize> {
        let mut index = 0;
        while index < params.len() {
            if params[index].name.eq_ignore_ascii_case(name) {
                return Some(index);
            }
            index += 1;
        }
        None
    }
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub(super) name: &'static str,
    pub(super) params: &'static [Param],
    pub(super) required: usize,
    pub(super) returns: Type,
    pub(super) flags: u32,
}

impl Signature {
    pub const fn new(name: &'static str, params: &'static [Param], returns: Type) -> Signature {
        let mut required = 0;
        while required < params.len() && params[required].default.is_none() && !params[required].is_variadic {
            required += 1;
        }
        Signature { name, params, required, returns, flags: ffi::ZEND_ACC_PUBLIC }
    }

    pub const fn constructor(params: &'static [Param]) -> Signature {
        Signature::new("__construct", params, Type::NONE)
    }

    pub const fn of_class(self) -> Signature {
        Signature { flags: self.flags | ffi::ZEND_ACC_STATIC, ..self }
    }

    pub const fn private(self) -> Signature {
        Signature { flags: ffi::ZEND_ACC_PRIVATE, ..self }
    }
}

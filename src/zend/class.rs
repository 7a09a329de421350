//! Declares native classes to the engine.
//!
//! They are ordinary objects with typed properties and all but standard [`handlers`](super::handlers), so readonly, cloning,
//! reflection, subclassing and the cycle collector all work as they do for a class written in PHP.

use std::ffi::{CString, c_char};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicPtr, Ordering};

use super::{Initial, Obj, Owned, Param, RawFrame, RawReturn, Signature, Type, Zv, ffi};

// From headers that ext-php-rs does not read.
unsafe extern "C" {
    static zend_ce_closure: *mut ffi::zend_class_entry;
    fn zend_internal_attribute_register(class: *mut ffi::zend_class_entry, targets: u32) -> *mut std::ffi::c_void;
    fn zend_add_attribute(
        attributes: *mut *mut ffi::zend_array,
        name: *mut ffi::zend_string,
        argc: u32,
        flags: u32,
        offset: u32,
        line: u32,
    ) -> *mut std::ffi::c_void;
}
const ATTRIBUTE_PERSISTENT: u32 = 1;

/// How a method's signature names a class: as a C string.
#[cfg(php83)]
const NAMED_BY_LITERAL: u32 = ffi::_ZEND_TYPE_LITERAL_NAME_BIT;
#[cfg(not(php83))]
const NAMED_BY_LITERAL: u32 = ffi::_ZEND_TYPE_NAME_BIT;

/// Where an attribute may be written, as `Attribute`'s constants say it.
#[derive(Clone, Copy)]
pub struct Targets(u32);

impl Targets {
    const REPEATABLE: u32 = if cfg!(php85) { 1 << 7 } else { 1 << 6 };
    pub const CLASSES: Targets = Targets(1);
    /// Classes, functions and methods, any number of times.
    pub const HANDLERS: Targets = Targets(1 | 2 | 4 | Self::REPEATABLE);
    /// Properties and parameters.
    pub const VALUES: Targets = Targets(8 | 32);
}

#[derive(Clone, Copy)]
pub struct Method {
    pub signature: Signature,
    /// None for a method of an interface.
    pub entry: Option<extern "C" fn(RawFrame, RawReturn)>,
}

impl Method {
    /// Keeps `new` from making objects that only we can fill in.
    pub const NO_CONSTRUCTOR: Method = super::method!(Signature::constructor(&[]).private(), |_| Ok(Owned::NULL));

    pub const fn required(signature: Signature) -> Method {
        Method { signature: Signature { flags: signature.flags | ffi::ZEND_ACC_ABSTRACT, ..signature }, entry: None }
    }
}

#[derive(Clone, Copy)]
pub struct Property {
    name: &'static str,
    kind: Type,
    flags: u32,
    default: Option<Initial>,
}

impl Property {
    pub const fn public(name: &'static str, kind: Type) -> Property {
        Property { name, kind, flags: ffi::ZEND_ACC_PUBLIC | ffi::ZEND_ACC_READONLY, default: None }
    }

    pub const fn private(name: &'static str, kind: Type) -> Property {
        Property { name, kind, flags: ffi::ZEND_ACC_PRIVATE | ffi::ZEND_ACC_READONLY, default: None }
    }

    /// Private, and not readonly.
    pub const fn variable(name: &'static str, kind: Type, default: Initial) -> Property {
        Property { name, kind, flags: ffi::ZEND_ACC_PRIVATE, default: Some(default) }
    }

    /// Gives an inherited, untyped property another default.
    pub const fn protected(name: &'static str, default: Initial) -> Property {
        Property { name, kind: Type::NONE, flags: ffi::ZEND_ACC_PROTECTED, default: Some(default) }
    }

    /// A callable is kept privately, as a closure.
    fn promoted(param: &Param) -> Property {
        if param.kind.is_callable() {
            Property::private(param.name, Type::class("Closure").or_null())
        } else if param.is_private {
            Property::private(param.name, param.kind)
        } else {
            Property::public(param.name, param.kind)
        }
    }
}

/// Its slots are, in order: its parent's, the promoted parameters, the other properties.
pub struct Class {
    name: &'static str,
    flags: u32,
    parent: Option<&'static str>,
    interfaces: &'static [&'static str],
    promoted: &'static [Param],
    properties: &'static [Property],
    methods: &'static [Method],
    targets: Option<Targets>,
    entry: AtomicPtr<ffi::zend_class_entry>,
}

impl Class {
    /// A class that PHP code may extend.
    pub const fn open(name: &'static str) -> Class {
        Class {
            name,
            flags: 0,
            parent: None,
            interfaces: &[],
            promoted: &[],
            properties: &[],
            methods: &[],
            targets: None,
            entry: AtomicPtr::new(null_mut()),
        }
    }

    pub const fn sealed(name: &'static str) -> Class {
        Class { flags: ffi::ZEND_ACC_FINAL | ffi::ZEND_ACC_NO_DYNAMIC_PROPERTIES, ..Class::open(name) }
    }

    pub const fn interface(name: &'static str) -> Class {
        Class { flags: ffi::ZEND_ACC_INTERFACE, ..Class::open(name) }
    }

    pub const fn not_serializable(self) -> Class {
        Class { flags: self.flags | ffi::ZEND_ACC_NOT_SERIALIZABLE, ..self }
    }

    pub const fn attribute(self, targets: Targets) -> Class {
        Class { targets: Some(targets), ..self }
    }

    pub const fn extends(self, parent: &'static str) -> Class {
        Class { parent: Some(parent), ..self }
    }

    pub const fn implements(self, interfaces: &'static [&'static str]) -> Class {
        Class { interfaces, ..self }
    }

    pub const fn promotes(self, promoted: &'static [Param]) -> Class {
        Class { promoted, ..self }
    }

    pub const fn properties(self, properties: &'static [Property]) -> Class {
        Class { properties, ..self }
    }

    pub const fn methods(self, methods: &'static [Method]) -> Class {
        Class { methods, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn promoted(&self) -> &'static [Param] {
        self.promoted
    }

    #[inline(always)]
    pub(super) fn entry(&self) -> *mut ffi::zend_class_entry {
        self.entry.load(Ordering::Relaxed)
    }

    /// A new object, with no constructor run, on which `fill` has set the properties.
    #[inline(always)]
    pub fn build<E>(&self, fill: impl FnOnce(Obj<'_>) -> Result<(), E>) -> Result<Owned, E> {
        // SAFETY: the class is registered and concrete, so this leaves an object with one count.
        let object = unsafe { super::handlers::instantiate(self.entry()) };
        fill(object.as_object().expect("the class is concrete")).map(|()| object)
    }

    /// A new object whose first slots hold `values`.
    #[inline(always)]
    pub fn with<const N: usize>(&self, values: [Owned; N]) -> Owned {
        let Ok(object) = self.build(|object| {
            values.into_iter().enumerate().for_each(|(index, value)| object.init(index, value));
            Ok::<(), std::convert::Infallible>(())
        });
        object
    }

    /// # Safety
    /// Only at module start, after the class's parent and interfaces.
    pub(super) unsafe fn register(&self) {
        // SAFETY: zeroes are valid for these C structs and end the list of methods. What the engine keeps
        // pointers to is leaked or interned.
        unsafe {
            let methods: Vec<_> = self.methods.iter().map(function_entry).chain([std::mem::zeroed()]).collect();
            let mut template: ffi::zend_class_entry = std::mem::zeroed();
            template.name = intern(self.name);
            template.info.internal.builtin_functions = methods.leak().as_ptr();
            let class = match self.flags & ffi::ZEND_ACC_INTERFACE {
                0 => ffi::zend_register_internal_class_ex(&mut template, self.parent.map_or(null_mut(), built_in)),
                _ => ffi::zend_register_internal_interface(&mut template),
            };
            (*class).ce_flags |= self.flags;
            if self.parent.is_none() && self.flags & ffi::ZEND_ACC_INTERFACE == 0 {
                super::handlers::install(class);
            }
            for interface in self.interfaces {
                ffi::zend_do_implement_interface(class, built_in(interface));
            }
            for property in self.promoted.iter().map(Property::promoted).chain(self.properties.iter().copied()) {
                let default = property.default.map_or(Zv::new(ffi::IS_UNDEF, 0), |default| default.value().into_raw());
                let kind = engine_type(property.kind, ffi::_ZEND_TYPE_NAME_BIT, |name| intern(name).cast());
                ffi::zend_declare_typed_property(
                    class,
                    intern(property.name),
                    default.as_ptr(),
                    property.flags as i32,
                    null_mut(),
                    kind,
                );
            }
            for Method { signature, .. } in self.methods {
                for (_, offset) in signature.params.iter().zip(1..).filter(|(param, _)| param.is_sensitive) {
                    let function =
                        super::object::find_function(&(*class).function_table, &signature.name.to_ascii_lowercase())
                            .expect("just registered");
                    zend_add_attribute(
                        &raw mut (*function).common.attributes,
                        intern("SensitiveParameter"),
                        0,
                        ATTRIBUTE_PERSISTENT,
                        offset,
                        0,
                    );
                }
            }
            if let Some(Targets(targets)) = self.targets {
                zend_internal_attribute_register(class, targets);
            }
            self.entry.store(class, Ordering::Relaxed);
        }
    }
}

fn leak(text: impl Into<Vec<u8>>) -> *const c_char {
    CString::new(text).expect("names hold no NUL").into_raw()
}

pub(super) fn intern(text: &str) -> *mut ffi::zend_string {
    // SAFETY: the engine sets this function before any module starts.
    unsafe { ffi::zend_string_init_interned.expect("the engine has started")(text.as_ptr().cast(), text.len(), true) }
}

fn engine_type(kind: Type, name_bit: u32, name: impl FnOnce(&str) -> *mut std::ffi::c_void) -> ffi::zend_type {
    ffi::zend_type {
        ptr: kind.class.map_or(null_mut(), name),
        type_mask: kind.mask | kind.class.map_or(0, |_| name_bit),
    }
}

fn function_entry(method: &Method) -> ffi::zend_function_entry {
    let signature = &method.signature;
    let kind = |kind: Type| engine_type(kind, NAMED_BY_LITERAL, |name| leak(name).cast_mut().cast());
    // The first element describes the result, and has the number of required arguments for a name.
    let result = ffi::zend_internal_arg_info {
        name: signature.required as *const c_char,
        type_: kind(signature.returns),
        default_value: null(),
    };
    let params = signature.params.iter().map(|param| {
        let mut type_ = kind(param.kind);
        type_.type_mask |= if param.is_variadic { ffi::_ZEND_IS_VARIADIC_BIT } else { 0 };
        ffi::zend_internal_arg_info {
            name: leak(param.name),
            type_,
            default_value: param.default.map_or(null(), |default| leak(default.source())),
        }
    });
    // SAFETY: zeroes are valid for the fields that later versions add. The wrappers in the handler's type
    // are transparent over the engine's pointers.
    unsafe {
        let mut entry: ffi::zend_function_entry = std::mem::zeroed();
        entry.fname = leak(signature.name);
        entry.handler =
            std::mem::transmute::<Option<extern "C" fn(RawFrame, RawReturn)>, ffi::zif_handler>(method.entry);
        entry.arg_info = std::iter::once(result).chain(params).collect::<Vec<_>>().leak().as_ptr();
        entry.num_args = signature.params.len() as u32;
        entry.flags = signature.flags;
        entry
    }
}

/// A class of PHP's own, or one of ours that is registered already.
pub(super) fn built_in(name: &str) -> *mut ffi::zend_class_entry {
    // SAFETY: the class table holds pointers to classes.
    let class = unsafe {
        ffi::zend_hash_str_find_ptr_lc(
            (*ffi::ext_php_rs_compiler_globals()).class_table,
            name.as_ptr().cast(),
            name.len(),
        )
    };
    assert!(!class.is_null(), "the class {name} is missing");
    class.cast()
}

#[inline(always)]
pub fn is_closure(value: &Zv) -> bool {
    // SAFETY: set once, when the engine starts.
    value.as_object().is_some_and(|object| std::ptr::eq(object.entry(), unsafe { zend_ce_closure }))
}

/// # Safety
/// The class must be linked.
#[inline(always)]
pub(super) unsafe fn interfaces(class: &ffi::zend_class_entry) -> *mut *mut ffi::zend_class_entry {
    // SAFETY: linking replaces the names in this union with classes.
    unsafe { class.__bindgen_anon_3.interfaces }
}

//! A definition's schemas, compiled.

use std::sync::Arc;

use crate::json::Writer;
use crate::protocol::{Encode, Fault, Metadata, SchemaRole};
use crate::schema::Schema;

pub struct Contract {
    pub input: Arc<Schema>,
    pub output: Option<Arc<Schema>>,
    /// Whether the output schema, if there is one, describes an object.
    pub output_is_object: Option<bool>,
}

impl Contract {
    /// `enforced` is the JSON of an input schema that takes the place of the published one.
    pub fn compile(definition: &Metadata<'_>, enforced: Option<&str>) -> Result<Self, Box<Fault>> {
        let compile = |role: SchemaRole, name: &str, schema: Option<&dyn Encode>| {
            let mut json = Writer::with_capacity(1000);
            match schema {
                Some(schema) => role.write(schema, &mut json).map_err(|fault| {
                    Box::new(Fault { summary: format!("its {name} schema is not JSON: {}", fault.summary), ..*fault })
                })?,
                None => _ = json.raw("{}"),
            }
            Schema::compiled(json.as_bytes())
                .map_err(|reason| Fault::new(format!("its {name} schema does not compile: {reason}")))
        };
        Ok(Self {
            input: match enforced {
                Some(json) => Schema::compiled(json.as_bytes()).map_err(Fault::new)?,
                None => compile(SchemaRole::Input, "input", definition.input_schema)?,
            },
            output: definition
                .output_schema
                .map(|schema| compile(SchemaRole::Output, "output", Some(schema)))
                .transpose()?,
            output_is_object: definition.output_schema.map(|schema| SchemaRole::Output.describes_object(schema)),
        })
    }
}

//! Suggests values for an argument of a prompt or a variable of a template.

use super::pipeline::Job;
use super::{Candidates, Failure, Host};
use crate::json::Document;
use crate::protocol::reply::{OpenResult, Reply};
use crate::protocol::{Error, Kind};

/// The specification's limit.
const MOST_VALUES: usize = 100;

impl<H: Host> Job<'_, H> {
    #[inline(never)]
    pub(super) fn complete(&self) -> Result<Reply, Failure> {
        let text = |object: &str, key: &str| {
            let value = self.request.param(object).and_then(|object| object.get_str(key));
            value.ok_or_else(|| Error::invalid_params(format!("\"{object}.{key}\" must be given, as a string.")))
        };
        let (argument, typed) = (text("argument", "name")?, text("argument", "value")?);
        let definition = match text("ref", "type")? {
            "ref/prompt" => self.require(Kind::Prompt, text("ref", "name")?)?,
            "ref/resource" => match self.host.find(Kind::Template, text("ref", "uri")?) {
                Some(template) => template,
                None => self.require(Kind::Resource, text("ref", "uri")?)?,
            },
            _ => return Err(Error::invalid_params("\"ref.type\" must be \"ref/prompt\" or \"ref/resource\".").into()),
        };
        self.admit(if text("ref", "type")? == "ref/prompt" { Kind::Prompt } else { Kind::Resource }, &definition)?;
        let empty = Document::empty_object();
        let others = self
            .request
            .param("context")
            .and_then(|context| context.get("arguments"))
            .filter(|others| others.is_object());
        let candidates = self.with_call(|call| {
            self.host.complete(&definition, argument, typed, others.unwrap_or(empty.root()), MOST_VALUES + 1, call)
        })?;
        let (values, total) = match candidates {
            Candidates::Matching { values, total } => (values, total),
            Candidates::All(mut values) => {
                let typed = typed.to_lowercase();
                values.retain(|value| value.to_lowercase().starts_with(&typed));
                let total = values.len();
                (values, Some(total))
            }
        };

        let mut result = OpenResult::complete(self.request.address);
        result.out.key("completion").raw("{").key("values").strings(values.iter().take(MOST_VALUES));
        if let Some(total) = total {
            result.out.key("total").int(total as i64);
        }
        result.out.key("hasMore").bool(values.len() > MOST_VALUES).raw("}");
        Ok(result.finish(&self.config.info))
    }
}

//! Calling a tool, reading a resource, getting a prompt, and running a custom method.

use std::borrow::Cow;
use std::cell::OnceCell;

use super::pipeline::Job;
use super::{Definition, Failure, Host, Input, Outcome};
use crate::catalog::{Contract, Template};
use crate::json::{DEEPEST, Document, Node, Value, Writer};
use crate::protocol::reply::{OpenResult, Reply};
use crate::protocol::{Content, Encode, Error, ErrorKind, Fault, Kind, Level, Metadata, Method, excerpt};
use crate::schema::{Repairs, Schema, fold, report};

/// A definition and, for a template, its variables as JSON.
type Resolved<D> = (D, Option<String>);

impl<'a, H: Host> Job<'a, H> {
    /// Looks among what is registered, then asks each provider.
    #[inline(always)]
    fn look_up(&self, kind: Kind, key: &str) -> Result<Option<H::Definition>, Failure> {
        match self.host.find(kind, key) {
            None => self.ask_providers(kind, key),
            registered => Ok(registered),
        }
    }

    #[inline(never)]
    fn ask_providers(&self, kind: Kind, key: &str) -> Result<Option<H::Definition>, Failure> {
        let mut provided = (0..self.host.provider_count(kind))
            .map(|provider| self.with_call(|call| self.host.find_provided(kind, provider, key, call)));
        provided.find_map(Result::transpose).transpose()
    }

    #[inline(always)]
    pub(super) fn require(&self, kind: Kind, key: &str) -> Result<H::Definition, Failure> {
        self.look_up(kind, key)?.ok_or_else(|| unknown(kind, key))
    }

    #[inline]
    pub(super) fn call_tool(&mut self) -> Result<Outcome, Failure> {
        let request = self.request;
        let name = request.required_target()?;
        let Some(tool) = self.look_up(Kind::Tool, name)?.filter(|tool| !request.is_relayed || !tool.is_for_apps_only())
        else {
            return self.call_search_tool(name)?.ok_or_else(|| unknown(Kind::Tool, name));
        };
        if let Some(arguments) = request.arguments.filter(|_| self.trail.is_some()) {
            // Before the call can be refused, so that the record shows what was tried.
            self.host
                .contract(&tool)
                .map(|contract| self.note_arguments(arguments, Some(&contract.input)))
                .unwrap_or(());
        }
        self.admit(Kind::Tool, &tool)?;
        let task = tool.task().map(|options| self.plan_task(options)).transpose()?.flatten();
        let contract = self.host.contract(&tool)?;

        let empty = OnceCell::new();
        let (sent, repaired) = self.admit_arguments(name, &contract.input, &empty)?;
        let arguments = repaired.as_ref().map_or(sent, Document::root);
        if let Some(headers) = request.headers {
            headers.check_params(&contract.input.mirrored, arguments, request)?;
        }
        self.converse(&tool, Input { uri: None, arguments: Some(arguments) }, task.as_ref(), |job, content| {
            job.tool_result(&content, &contract)
        })
    }

    /// The arguments as they were sent, or else `empty`; and what takes their place if they needed repair.
    #[inline(always)]
    pub(super) fn admit_arguments<'e>(
        &self,
        name: &str,
        schema: &Schema,
        empty: &'e OnceCell<Document<'static>>,
    ) -> Result<(Node<'e>, Option<Document<'static>>), Failure>
    where
        'a: 'e,
    {
        let sent = match self.request.arguments.filter(|arguments| !arguments.is_empty_array()) {
            Some(arguments)
                if arguments.is_object() || (arguments.is_str() && self.config.repairs != Repairs::None) =>
            {
                arguments
            }
            Some(other) => return Err(not_an_object(other)),
            None => empty.get_or_init(Document::empty_object).root(),
        };
        let repaired =
            schema.admit(sent, self.config.repairs, self.config.limits.depth).map_err(|faults| {
                match sent.is_object() {
                    true => Error::refused(400, format!("Invalid arguments for the tool \"{name}\":{faults}")),
                    false => {
                        Error::invalid_params(format!("\"arguments\" must be an object that the tool accepts:{faults}"))
                    }
                }
            })?;
        Ok((sent, repaired))
    }

    #[inline]
    fn tool_result(&self, content: &Content<'_>, contract: &Contract) -> Result<Reply, Failure> {
        let mut structured = content.encode_structured()?;
        if let Some(schema) = &contract.output {
            let json = structured
                .as_deref()
                .ok_or_else(|| self.broken_promise("has an outputSchema, but returned no structured content", ""))?;
            let repaired = schema.admit(Document::reread(json).root(), Repairs::Output, DEEPEST);
            if let Some(repaired) = repaired
                .map_err(|faults| self.broken_promise("returned data that does not match its outputSchema", &faults))?
            {
                structured = Some(repaired.root().to_json().into_bytes());
            }
        }
        let mut result = OpenResult::complete(self.request.address);
        content.write_tool_result(
            &mut result.out,
            self.request.address.dialect,
            structured.as_deref(),
            contract.output_is_object,
        )?;
        Ok(result.finish_with(&self.config.info, content.meta)?)
    }

    /// The faults quote data that was never meant to be sent, so they go to the log alone.
    #[cold]
    fn broken_promise(&self, problem: &str, faults: &str) -> Error {
        let summary = format!("The tool \"{}\" {problem}", self.request.target.unwrap_or_default());
        let reference = self.pipeline.log_with_reference(Level::Error, &format!("{summary}{faults}"), None);
        Error::refused(
            500,
            format!("{summary} (log reference {reference}){}", if self.config.debug { faults } else { "" }),
        )
    }

    #[inline(never)]
    pub(super) fn read_resource(&mut self) -> Result<Outcome, Failure> {
        let uri = self.request.required_target()?;
        let (resource, variables) = self.resolve(uri)?.ok_or_else(|| Error::unknown_resource(uri))?;
        self.admit(Kind::Resource, &resource)?;
        let variables = variables.as_ref().map(Document::reread);
        self.converse(
            &resource,
            Input { uri: Some(uri), arguments: variables.as_ref().map(Document::root) },
            None,
            |job, content| {
                let metadata = resource.metadata();
                let mut result = OpenResult::complete(job.request.address);
                content.write_resource_result(&mut result.out, job.request.address.dialect, uri, &metadata)?;
                // What depends on a user's answers must not be cached.
                let was_asked = job.request.sealed_state.or(job.request.responses).is_some();
                result.cache_hint(
                    metadata.cache.filter(|_| !was_asked).unwrap_or_default().private_if(job.principal.is_some()),
                );
                Ok(result.finish_with(&job.config.info, content.meta)?)
            },
        )
    }

    /// The resource at `uri`, or else the template that matches it, with its variables.
    pub(super) fn resolve(&self, uri: &str) -> Result<Option<Resolved<H::Definition>>, Failure> {
        Ok(self.look_up(Kind::Resource, uri)?.map(|resource| (resource, None)).or_else(|| self.match_template(uri)))
    }

    /// The first template that matches, and the variables as JSON.
    fn match_template(&self, uri: &str) -> Option<Resolved<H::Definition>> {
        self.host.templates_for(uri).into_iter().find_map(|template| {
            let variables = Template(str::from_utf8(template.metadata().key()).ok()?).read(uri)?;
            Some((template, Some(variables)))
        })
    }

    #[inline(never)]
    pub(super) fn get_prompt(&mut self) -> Result<Outcome, Failure> {
        let prompt = self.require(Kind::Prompt, self.request.required_target()?)?;
        self.request.arguments.into_iter().for_each(|arguments| self.note_arguments(arguments, None));
        self.admit(Kind::Prompt, &prompt)?;
        let metadata = prompt.metadata();
        let arguments = prompt_arguments(self.request.arguments, &metadata, self.config.repairs)?;
        self.converse(
            &prompt,
            Input { uri: None, arguments: Some(Document::reread(&arguments).root()) },
            None,
            |job, content| {
                let mut result = OpenResult::complete(job.request.address);
                content.write_prompt_result(&mut result.out, job.request.address.dialect, metadata.description)?;
                Ok(result.finish_with(&job.config.info, content.meta)?)
            },
        )
    }

    #[inline(never)]
    pub(super) fn run_custom(&mut self, method: &H::Definition) -> Result<Outcome, Failure> {
        let request = self.request;
        self.admit(Kind::Method, method)?;
        if let Some(extension) = method.metadata().extension.map(String::from_utf8_lossy)
            && !request.declares(&extension)
        {
            return Err(Error::missing_extension(&format!("The method {}", request.method_name), &extension).into());
        }
        let params = request.params.and_then(Node::members).into_iter().flatten();
        let params = params.filter(|(key, _)| !matches!(*key, "_meta" | "requestState" | "inputResponses"));
        let params =
            Writer::build(|out| _ = params.fold(out.raw("{"), |out, (key, value)| out.name(key).node(value)).raw("}"));
        let params = Document::reread(&params);
        let contract = self.host.contract(method)?;
        // The schema of an override says nothing of the secrets of the tools behind it.
        self.note_arguments(params.root(), Some(&*contract.input).filter(|_| request.method == Method::Other));
        let repaired = contract.input.admit(params.root(), self.config.repairs, self.config.limits.depth);
        let repaired = repaired
            .map_err(|faults| Error::invalid_params(format!("Invalid params for {}:{faults}", request.method_name)))?;
        let arguments = repaired.as_ref().map_or(params.root(), Document::root);
        self.converse(method, Input { uri: None, arguments: Some(arguments) }, None, |job, content| {
            job.custom_result(&content)
        })
    }

    /// Data is taken as the members of the result. An override may also return what a handler would.
    fn custom_result(&self, content: &Content<'_>) -> Result<Reply, Failure> {
        let (request, dialect) = (self.request, self.request.address.dialect);
        let data = content.encode_structured()?;
        let data = data.as_ref().map(Document::reread);
        let members =
            data.as_ref().map(Document::root).filter(|data| content.blocks.is_empty() && !data.is_empty_array());
        let own = |key: &str| members.and_then(|members| members.get(key));
        let mut result = OpenResult::new(request.address);
        match (members.map(Node::members), request.method) {
            (Some(Some(members)), _) => {
                members.filter(|(key, _)| *key != "_meta").for_each(|(key, value)| _ = result.out.name(key).node(value))
            }
            (None, Method::CallTool) => {
                content.write_tool_result(&mut result.out, dialect, content.encode_structured()?.as_deref(), None)?
            }
            (None, Method::ReadResource) => content.write_resource_result(
                &mut result.out,
                dialect,
                request.required_target()?,
                &Metadata::default(),
            )?,
            (None, Method::GetPrompt) => content.write_prompt_result(&mut result.out, dialect, None)?,
            (None, _) if content.blocks.is_empty() => {}
            _ => return Err(Fault::new("a method's result must be an object, or an array with string keys").into()),
        }
        if own("resultType").is_none() {
            result = result.of_type("complete");
        }
        if request.method.is_cacheable() && own("ttlMs").or(own("cacheScope")).is_none() {
            result.cache_hint(Default::default());
        }
        let meta = own("_meta").filter(|meta| meta.is_object());
        Ok(result.finish_with(&self.config.info, meta.as_ref().map(|meta| meta as &dyn Encode).or(content.meta))?)
    }
}

fn unknown(kind: Kind, key: &str) -> Failure {
    Error::new(ErrorKind::UnknownName, format!("Unknown {}: {}", kind.noun(), excerpt(key))).into()
}

fn not_an_object(arguments: Node<'_>) -> Failure {
    Error::invalid_params(format!("\"arguments\" must be an object, but is of type {}.", arguments.type_name())).into()
}

/// A prompt's arguments as a JSON object of strings.
fn prompt_arguments(sent: Option<Node<'_>>, prompt: &Metadata<'_>, repairs: Repairs) -> Result<Vec<u8>, Failure> {
    let sent = sent.filter(|sent| !sent.is_empty_array());
    let members = sent.map(|sent| sent.members().ok_or_else(|| not_an_object(sent))).transpose()?;
    let declared: Vec<_> = prompt.arguments.iter().map(|argument| String::from_utf8_lossy(argument.name)).collect();
    let (mut out, mut faults, mut repaired) = (Writer::default(), Vec::new(), Vec::new());
    out.raw("{");
    for (key, value) in members.into_iter().flatten() {
        let is_absent = |name: &&Cow<'_, str>| sent.is_some_and(|sent| sent.get(name).is_none());
        let is_meant = |name: &&Cow<'_, str>| !declared.iter().any(|name| name == key) && fold(name) == fold(key);
        let key = match declared.iter().filter(is_absent).filter(is_meant).collect::<Vec<_>>()[..] {
            [] => key,
            [name] if repairs != Repairs::None && !repaired.contains(&name) => {
                repaired.extend((!value.is_null()).then_some(name));
                name
            }
            [name, ..] => {
                faults.push(format!("{}: must be sent once, spelled {name}", excerpt(key)));
                continue;
            }
        };
        match value.value() {
            Value::Str(text) => _ = out.name(key).str(text),
            Value::Null if repairs != Repairs::None => {}
            Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Huge(_) if repairs != Repairs::None => {
                _ = out.name(key).str(&value.to_json())
            }
            _ => faults.push(format!("{}: expected string, got {}", excerpt(key), value.type_name())),
        }
    }
    for name in prompt
        .arguments
        .iter()
        .filter(|argument| argument.required)
        .map(|argument| String::from_utf8_lossy(argument.name))
    {
        if sent.and_then(|sent| sent.get(&name)).is_none_or(Node::is_null) && !repaired.contains(&&name) {
            faults.push(format!("{name}: is required, but missing"));
        }
    }
    if !faults.is_empty() {
        let name = String::from_utf8_lossy(prompt.name);
        return Err(
            Error::invalid_params(format!("Invalid arguments for the prompt \"{name}\":{}", report(faults))).into()
        );
    }
    out.raw("}");
    Ok(out.into_bytes())
}

//! Requests for input from the client, and its responses.

use serde::{Deserialize, Serialize};

use super::{Block, BlockKind, Dialect, Encode, Error, Expect, Fault, Feature, Method, Request, SchemaRole, random_id};
use crate::json::{Document, Node, Writer};

/// What a handler asks for, borrowed from the host.
pub enum Question<'a> {
    Form {
        message: &'a [u8],
        schema: &'a dyn Encode,
    },
    Url {
        message: &'a [u8],
        url: &'a [u8],
    },
    /// Each message is a block, or a value that is a whole message already.
    Sampling {
        messages: Vec<Result<Block<'a>, &'a dyn Encode>>,
        max_tokens: i64,
        system_prompt: Option<&'a [u8]>,
        options: &'a dyn Encode,
    },
    Roots,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AskKind {
    Form,
    Url,
    Sampling,
    Roots,
}

/// A question in its wire form.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ask {
    pub key: String,
    pub kind: AskKind,
    /// JSON.
    pub params: String,
}

/// What a client's response to an [`Ask`] amounts to.
pub enum Response<'a> {
    /// `None` is an empty object.
    Answer(Option<Node<'a>>),
    Declined,
    Cancelled,
    Malformed,
}

impl Question<'_> {
    pub fn encode(&self, key: String, dialect: Dialect) -> Result<Ask, Box<Fault>> {
        let mut out = Writer::with_capacity(512);
        out.raw("{");
        let kind = match self {
            &Question::Form { message, schema } => {
                SchemaRole::Input.write(schema, out.key("message").text(message).key("requestedSchema"))?;
                if !schema.has("properties") {
                    out.reopen().key("properties").raw("{}}");
                }
                AskKind::Form
            }
            Question::Url { message, url } => {
                out.key("mode").str("url").key("message").text(message).key("url").text(url);
                out.optional("elicitationId", dialect.is_handshake().then(random_id));
                AskKind::Url
            }
            Question::Sampling { messages, max_tokens, system_prompt, options } => {
                out.rewind(0);
                options.encode(&mut out, Expect::Sampling)?;
                out.reopen()
                    .key("maxTokens")
                    .int(*max_tokens)
                    .optional("systemPrompt", *system_prompt)
                    .key("messages")
                    .raw("[");
                for message in messages {
                    match message {
                        Ok(Block { kind: BlockKind::Link(_) | BlockKind::Resource { .. }, .. }) => {
                            return Err(Fault::new(
                                "a sampling message can hold text, an image or audio, but no resource",
                            ));
                        }
                        Ok(block) => block.write_message(out.item(), dialect)?,
                        Err(whole) => whole.encode(out.item(), Expect::SamplingMessage)?,
                    }
                }
                out.raw("]");
                AskKind::Sampling
            }
            Question::Roots => AskKind::Roots,
        };
        out.raw("}");
        let ask = Ask { key, kind, params: out.into_string() };
        if kind == AskKind::Form
            && ask.has_field(|kind| !matches!(kind, "string" | "number" | "integer" | "boolean" | "array"))
        {
            return Err(Fault::new(
                "each property of a form must have the type string, number, integer, boolean or array",
            ));
        }
        Ok(ask)
    }
}

impl Ask {
    /// Whether this is a form with a field whose type passes `test`.
    fn has_field(&self, test: impl Fn(&str) -> bool) -> bool {
        let params = Document::reread(&self.params);
        let fields = params.root().get("requestedSchema").and_then(|schema| schema.get("properties")?.members());
        fields.into_iter().flatten().any(|(_, field)| test(field.get_str("type").unwrap_or_default()))
    }

    /// The members of `answer` that are fields of this form, as JSON. A handler may store them all.
    pub fn keep_fields(&self, answer: Node<'_>) -> String {
        let params = Document::reread(&self.params);
        let fields = params.root().get("requestedSchema").and_then(|schema| schema.get("properties"));
        let known = answer.entries().filter(|(name, _)| fields.is_some_and(|fields| fields.get(name).is_some()));
        Writer::build(|out| _ = known.fold(out.raw("{"), |out, (name, value)| out.name(name).node(value)).raw("}"))
    }

    /// The JSON of the schema that a form's answer must satisfy.
    pub fn answer_schema(&self) -> Option<String> {
        Document::reread(&self.params).root().get("requestedSchema").map(Node::to_json)
    }

    /// Writes the members `method` and `params`.
    pub fn write_request<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        let method = match self.kind {
            AskKind::Form | AskKind::Url => "elicitation/create",
            AskKind::Sampling => "sampling/createMessage",
            AskKind::Roots => "roots/list",
        };
        out.key("method").str(method).key("params").raw(&self.params)
    }

    /// Writes a form as the envelope's member `elicit`, and leaves its object open for `context`.
    pub fn write_envelope<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        let params = Document::reread(&self.params);
        let members = params.root().members().into_iter().flatten();
        members.fold(out.key("elicit").raw("{"), |out, (name, value)| {
            out.name(if name == "requestedSchema" { "schema" } else { name }).node(value)
        })
    }

    /// Fails unless the client has declared that it can answer this.
    pub fn check_client(&self, request: &Request<'_>) -> Result<(), Error> {
        let dialect = request.address.dialect;
        let declares = |path: &[&str]| {
            request
                .capabilities()
                .and_then(|all| path.iter().try_fold(all, |node, key| node.get(key)))
                .is_some_and(|node| !node.is_null())
        };
        let uses_tools = || Document::reread(&self.params).root().get("tools").is_some();
        let (what, required, is_able) = match self.kind {
            AskKind::Form if dialect == Dialect::Envelope => {
                ("forms outside a tool call", "{}", request.method == Method::CallTool)
            }
            AskKind::Form
                if dialect.is_handshake()
                    && !dialect.has(Feature::MultiSelect)
                    && self.has_field(|kind| kind == "array") =>
            {
                ("elicitation with multi-select fields", "{}", false)
            }
            AskKind::Form => {
                // An empty `elicitation` means forms alone.
                let has_forms = declares(&["elicitation", "form"])
                    || (declares(&["elicitation"]) && !declares(&["elicitation", "url"]));
                ("elicitation", r#"{"elicitation":{"form":{}}}"#, has_forms && dialect.has(Feature::FormElicitation))
            }
            AskKind::Url => (
                "URL elicitation",
                r#"{"elicitation":{"url":{}}}"#,
                declares(&["elicitation", "url"]) && dialect.has(Feature::UrlElicitation),
            ),
            AskKind::Sampling if uses_tools() => {
                ("sampling with tools", r#"{"sampling":{"tools":{}}}"#, declares(&["sampling", "tools"]))
            }
            AskKind::Sampling => ("sampling", r#"{"sampling":{}}"#, declares(&["sampling"])),
            AskKind::Roots => ("roots", r#"{"roots":{}}"#, declares(&["roots"])),
        };
        if is_able {
            return Ok(());
        }
        let client = if dialect == Dialect::Envelope { "roxy proxy" } else { "client" };
        let message = format!("This needs input, but the {client} does not support {what}.");
        Err(if dialect.is_stateless() {
            Error::missing_capability(message, required)
        } else {
            Error::refused(400, message)
        })
    }

    /// Reads the client's result for this ask.
    pub fn read_response<'a>(&self, result: Node<'a>) -> Response<'a> {
        match self.kind {
            AskKind::Form | AskKind::Url => match result.get_str("action") {
                Some("accept") => Response::Answer(
                    result.get("content").filter(|content| self.kind == AskKind::Form && !content.is_null()),
                ),
                Some("decline") => Response::Declined,
                Some("cancel") => Response::Cancelled,
                _ => Response::Malformed,
            },
            AskKind::Sampling => {
                let has_content =
                    result.get("content").is_some_and(|content| content.is_object() || content.elements().is_some());
                if has_content && result.get_str("role").is_some() {
                    Response::Answer(Some(result))
                } else {
                    Response::Malformed
                }
            }
            AskKind::Roots => {
                let roots = result.get("roots").filter(|roots| {
                    roots.elements().is_some_and(|mut roots| roots.all(|root| root.get_str("uri").is_some()))
                });
                roots.map_or(Response::Malformed, |roots| Response::Answer(Some(roots)))
            }
        }
    }
}

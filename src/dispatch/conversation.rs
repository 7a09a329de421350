//! Runs a handler until it has all the input that it asks for.
//!
//! A handler never waits. It returns its questions, and runs again with the answers. Between rounds
//! the [`Exchange`] is sealed and sent to the client or, for a handshake client or a task, left with the transport.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::exchange::form_schema;
use super::pipeline::Job;
use super::{
    Call, Definition, Exchange, Failure, Host, Input, Outcome, Output, Product, Reach, TaskOptions, Verdict, Waiting,
};
use crate::access::Unsealable;
use crate::json::{Document, Node, Writer};
use crate::protocol::reply::{OpenResult, Reply};
use crate::protocol::{Ask, AskKind, Content, Dialect, Encode, Error, Expect, Fault, Method, Question, Response};
use crate::store::unix_seconds;

/// A handshake client that keeps answering wrongly would otherwise be asked forever.
const MOST_ATTEMPTS: usize = 3;

/// Between the hosts of one server.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

const ANSWERED_BEFORE: &str =
    "This question has been answered before, so nothing was run this time. To do it once more, start the call again.";

/// What a seal holds.
#[derive(Serialize, Deserialize)]
struct Sealed {
    /// A digest of the arguments. It is not part of the binding, since the proxy's cancellation has none.
    arguments: String,
    exchange: Exchange,
}

fn digest(input: Input<'_>) -> String {
    let mut canonical = Writer::default();
    if let Some(arguments) = input.arguments {
        canonical.canonical(arguments);
    }
    blake3::hash(canonical.as_bytes()).to_hex()[..32].to_owned()
}

impl<H: Host> Job<'_, H> {
    /// `shape` writes the reply once the handler has produced content. With `task`, it is left to a task.
    #[inline]
    pub(super) fn converse(
        &mut self,
        definition: &H::Definition,
        input: Input<'_>,
        task: Option<&TaskOptions>,
        shape: impl FnOnce(&Self, Content<'_>) -> Result<Reply, Failure>,
    ) -> Result<Outcome, Failure> {
        let request = self.request;
        let (mut exchange, mut attempts) = (Exchange::default(), 0);
        if let Some(waiting) = self.waiting.take() {
            (exchange, attempts) = self.resume_waiting(*waiting)?;
        } else if let Some(seal) = request.sealed_state {
            exchange = self.resume_sealed(definition, seal, input)?;
        }
        // Answers that come with no seal are used only for the keys that the handler then asks for.
        let mut unsealed = request
            .responses
            .filter(|_| request.sealed_state.is_none() && exchange.answers.is_empty())
            .and_then(Node::members)
            .map(Vec::from_iter)
            .unwrap_or_default();
        while exchange.asked.is_empty() {
            if let Some(task) = task.filter(|task| !task.asks_first || !exchange.answers.is_empty()) {
                return self.start_task(definition, task, exchange);
            }
            self.note_start();
            let output = self.host.invoke(definition, input, &Call { input: Some(input), ..self.call(&exchange) })?;
            match output.view()? {
                Product::Content(content) => return shape(self, content).map(Outcome::Reply),
                Product::Questions { questions, context } => {
                    let named = self.note_questions(&mut exchange, &questions, context)?;
                    exchange.absorb(self.config.repairs, self.config.limits.depth, |ask| {
                        let at = unsealed.iter().position(|(key, _)| *key == ask.key && named.contains(&ask.key))?;
                        Some(ask.read_response(unsealed.swap_remove(at).1))
                    })?;
                    attempts = 0;
                }
            }
        }
        self.ask(exchange, attempts, input)
    }

    /// The exchange so far, with this request's answers in it, and how often they have fallen short.
    #[inline(never)]
    fn resume_waiting(&self, waiting: Waiting) -> Result<(Exchange, usize), Failure> {
        let results = waiting.results();
        let Waiting { mut exchange, attempts, .. } = waiting;
        if !self.peer.is_task() {
            self.check_place(&exchange)?;
        }
        self.absorb_by_key(&mut exchange, Some(Document::reread(&results).root()))?;
        Ok((exchange, attempts + 1))
    }

    #[inline(never)]
    fn resume_sealed(&self, definition: &H::Definition, seal: Node<'_>, input: Input<'_>) -> Result<Exchange, Failure> {
        let Sealed { arguments, mut exchange } = self.unseal(seal)?;
        if arguments != digest(input) {
            return Err(Error::invalid_params(
                "The request state belongs to a call with other arguments. Start the call again.",
            )
            .into());
        }
        self.check_place(&exchange)?;
        let absorbed = match self.request.address.dialect {
            Dialect::Envelope => self.absorb_from_proxy(&mut exchange),
            _ => self.absorb_by_key(&mut exchange, self.request.responses),
        };
        // A refusal is an answer too.
        self.use_round(definition, &exchange, absorbed.is_err() || exchange.asked.is_empty())?;
        absorbed.map(|()| exchange)
    }

    fn check_place(&self, exchange: &Exchange) -> Result<(), Failure> {
        if exchange.place.is_some() && exchange.place != self.host.place()? {
            return Err(Error::invalid_params(
                "This answers a question that was asked at another URL. Start the call again.",
            )
            .into());
        }
        Ok(())
    }

    /// Fails if this round of questions has had its answers before: a client can send a seal again.
    fn use_round(&self, definition: &H::Definition, exchange: &Exchange, is_answered: bool) -> Result<(), Failure> {
        if definition.is_repeatable() {
            return Ok(());
        }
        let (store, round) = (self.config.store(), exchange.round.to_string());
        let key = [exchange.id(), &round];
        // The claim outlasts every seal of its round, since none is issued after it.
        let is_first = if is_answered {
            store.claim(&key, self.config.limits.input_timeout + CLOCK_SKEW)?
        } else {
            !store.is_claimed(&key)?
        };
        if is_first { Ok(()) } else { Err(Error::invalid_params(ANSWERED_BEFORE).into()) }
    }

    fn absorb_from_proxy(&self, exchange: &mut Exchange) -> Result<(), Failure> {
        // The proxy adds nothing to its list for a form that was accepted empty.
        let mut newest = Some(
            self.request
                .responses
                .and_then(Node::elements)
                .and_then(|answers| answers.skip(exchange.proxy_answers).last()),
        );
        exchange.absorb(self.config.repairs, self.config.limits.depth, |_| newest.take().map(Response::Answer))
    }

    fn absorb_by_key(&self, exchange: &mut Exchange, responses: Option<Node<'_>>) -> Result<(), Failure> {
        exchange.absorb(self.config.repairs, self.config.limits.depth, |ask| {
            Some(ask.read_response(responses?.get(&ask.key)?))
        })
    }

    /// Records what the handler asks for, and returns the keys that it chose itself.
    #[inline(never)]
    fn note_questions(
        &self,
        exchange: &mut Exchange,
        questions: &[(Option<&[u8]>, Question<'_>)],
        context: Option<&dyn Encode>,
    ) -> Result<Vec<String>, Failure> {
        if !matches!(self.request.method, Method::CallTool | Method::ReadResource | Method::GetPrompt) {
            return Err(Fault::new("only tools, resources and prompts can ask for input").into());
        }
        (exchange.round, exchange.place) = (exchange.round + 1, self.host.place()?);
        let mut named = Vec::new();
        for (key, question) in questions {
            let key = key.map(|key| String::from_utf8_lossy(key).into_owned()).inspect(|key| named.push(key.clone()));
            let key = key.unwrap_or_else(|| format!("input-{}", exchange.answers.len() + exchange.asked.len() + 1));
            let ask = question.encode(key, self.request.address.dialect)?;
            form_schema(&ask)?;
            if exchange.asked.iter().any(|other| other.key == ask.key) {
                return Err(Fault::new(format!("it asks twice for the key \"{}\" in one round", ask.key)).into());
            }
            exchange.asked.push(ask);
        }
        let mut encoded = Writer::default();
        exchange.context = context
            .map(|context| context.encode(&mut encoded, Expect::Any))
            .transpose()?
            .map(|()| encoded.into_string());
        Ok(named)
    }

    #[inline(never)]
    fn ask(&self, mut exchange: Exchange, attempts: usize, input: Input<'_>) -> Result<Outcome, Failure> {
        let (request, dialect) = (self.request, self.request.address.dialect);
        let waits = dialect.is_handshake() || self.peer.is_task();
        if waits {
            self.check_can_wait(attempts)?;
        }
        exchange.asked.iter().try_for_each(|ask| ask.check_client(request))?;
        self.note_verdict(Verdict::InputRequired);
        if waits {
            return Ok(Outcome::Waiting(Waiting::new(
                request.address.id.map(Node::to_json).unwrap_or_default(),
                exchange,
                attempts,
            )));
        }
        exchange.proxy_answers = request.responses.and_then(Node::elements).map_or(0, |answers| answers.len());
        exchange.progress.set(None);
        let sealed = Sealed { arguments: digest(input), exchange };
        let state = serde_json::to_vec(&sealed).expect("an exchange is plain data");
        let seal = self.config.seal_key()?.seal(
            &state,
            &self.binding(),
            unix_seconds() + self.config.limits.input_timeout.as_secs(),
        );
        Ok(Outcome::Reply(self.write_asks(&sealed.exchange.asked, &seal)))
    }

    fn check_can_wait(&self, attempts: usize) -> Result<(), Error> {
        let obstacle = match self.peer.reach() {
            Reach::ReplyOnly(reason) => reason,
            _ if self.is_batched => "it cannot be asked for within a batch",
            _ if attempts >= MOST_ATTEMPTS => "the client's answers keep failing to match what was asked",
            _ => return Ok(()),
        };
        Err(Error::refused(400, format!("This needs input from the client, but {obstacle}.")))
    }

    fn write_asks(&self, asks: &[Ask], seal: &str) -> Reply {
        let mut result = OpenResult::new(self.request.address).of_type("input_required");
        match asks {
            // The proxy shows one form at a time; the rest wait in the seal.
            [first @ Ask { kind: AskKind::Form, .. }, ..] if self.request.address.dialect == Dialect::Envelope => {
                first.write_envelope(&mut result.out).key("context").str(seal).raw("}");
            }
            _ => {
                let requests = result.out.key("inputRequests").raw("{");
                asks.iter().fold(requests, |out, ask| ask.write_request(out.name(&ask.key).raw("{")).raw("}")).raw("}");
                result.out.key("requestState").str(seal);
            }
        }
        result.finish(&self.config.info)
    }

    /// What a seal is tied to.
    fn binding(&self) -> Vec<u8> {
        let mut binding = Writer::default();
        let caller = self.principal.map_or("", |principal| &principal.id);
        binding.strings([
            &self.config.info.name,
            caller,
            self.request.method_name,
            self.request.target.unwrap_or_default(),
        ]);
        binding.into_bytes()
    }

    fn unseal(&self, seal: Node<'_>) -> Result<Sealed, Failure> {
        let opened = match seal.as_str() {
            Some(seal) => self.config.seal_key()?.open(seal, &self.binding(), unix_seconds()),
            None => Err(Unsealable::Forged),
        };
        let problem = match opened.and_then(|state| serde_json::from_slice(&state).map_err(|_| Unsealable::Forged)) {
            Ok(sealed) => return Ok(sealed),
            Err(Unsealable::Expired) => "The request state has expired. Start the call again.",
            Err(Unsealable::Forged) if self.config.secret.is_some() || self.config.redis.is_some() => {
                "The request state was not issued for this call. Start the call again."
            }
            Err(Unsealable::Forged) => {
                "The request state was not issued for this call. Start the call again. (A server on several hosts needs the same secret option on each.)"
            }
        };
        Err(Error::invalid_params(problem).into())
    }

    /// The proxy reports that its user refused. It ends the call itself.
    pub(super) fn abandon(&self, tool: &H::Definition) -> Result<Outcome, Failure> {
        if let Some(seal) = self.request.sealed_state {
            self.use_round(tool, &self.unseal(seal)?.exchange, true)?;
        }
        let mut result = OpenResult::complete(self.request.address);
        Content::default().write_tool_result(&mut result.out, self.request.address.dialect, None, None)?;
        Ok(Outcome::Reply(result.close()))
    }
}

//! What the command line asks for.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};

use lexopt::Arg::{Long, Short, Value};
use lexopt::ValueExt;

use super::{config, script};
use crate::client::{Abilities, Endpoint, Grant, OAuthSettings, Program, Settings, Target};
use crate::protocol::Level;
use crate::transport::environment;

const HELP: &str = include_str!("help.txt");

pub enum Invocation {
    Print(&'static str),
    Config(config::Request),
    Connect(Action, Settings),
}

pub enum Action {
    List,
    Call { tool: String, arguments: Vec<String> },
    Wait { task: String },
    Cancel { task: String },
    Check { is_strict: bool },
}

#[derive(Default)]
struct Line {
    text: Option<&'static str>,
    words: VecDeque<String>,
    /// As they were spelt in full.
    options: Vec<(&'static str, String)>,
}

/// Each option, with the command or the kind of server that it is limited to.
const OPTIONS: [(&str, Option<&str>); 10] = [
    ("timeout", None),
    ("protocol", None),
    ("env", Some(PROGRAM)),
    ("header", Some(URL)),
    ("token", Some(URL)),
    ("client-id", Some(URL)),
    ("issuer", Some(URL)),
    ("strict", Some("check")),
    ("for", Some("config")),
    ("name", Some("config")),
];
const PROGRAM: &str = "a script or a command";
const URL: &str = "a URL";

impl Line {
    fn read(words: Vec<OsString>) -> Result<Line, lexopt::Error> {
        let (mut parser, mut line) = (lexopt::Parser::from_args(words), Line::default());
        loop {
            let takes_task = line.words.front().is_some_and(|verb| verb == "wait" || verb == "cancel");
            if let Some(id) =
                parser.try_raw_args().filter(|_| takes_task).and_then(|mut words| words.next_if(looks_like_task))
            {
                line.words.push_back(id.string()?);
                continue;
            }
            let Some(word) = parser.next()? else { break };
            match word {
                Value(word) => line.words.push_back(word.string()?),
                Short('h') | Long("help") => line.text = Some(HELP),
                Short('V') | Long("version") => line.text = Some(concat!("roxy ", env!("CARGO_PKG_VERSION"))),
                Long("json") => {}
                Long("strict") => line.options.push(("strict", String::new())),
                Short('e') => line.options.push(("env", parser.value()?.string()?)),
                Short('H') => line.options.push(("header", parser.value()?.string()?)),
                Long(name) if let Some((name, _)) = OPTIONS.iter().find(|(known, _)| *known == name) => {
                    line.options.push((name, parser.value()?.string()?));
                }
                other => return Err(other.unexpected()),
            }
        }
        Ok(line)
    }

    fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.options.iter().filter(move |(option, _)| *option == name).map(|(_, value)| value.as_str())
    }

    fn last(&self, name: &str) -> Option<String> {
        self.all(name).last().map(str::to_owned)
    }

    fn pairs(&self, name: &str, separator: char) -> Result<Vec<(String, String)>, String> {
        let pair = |text: &str| text.split_once(separator).map(|(name, value)| (name.trim().into(), value.into()));
        let pairs: Option<_> = self.all(name).map(pair).collect();
        pairs.ok_or_else(|| format!("--{name} takes a name and a value, with '{separator}' between them."))
    }

    fn headers(&self) -> Result<Vec<(String, String)>, String> {
        let headers = self.pairs("header", ':')?.into_iter().map(|(name, value)| (name, value.trim().into()));
        Ok(headers.chain(self.last("token").map(|token| ("Authorization".into(), format!("Bearer {token}")))).collect())
    }
}

/// A task's id may start with a dash. No option is this long without an equals sign.
fn looks_like_task(word: &OsStr) -> bool {
    word.len() >= 16 && !word.as_encoded_bytes().contains(&b'=')
}

/// A server as the user named it.
pub enum Server {
    Url(String),
    /// The script, and the command that runs it.
    Script(String, Vec<OsString>),
    Command(Vec<OsString>),
}

/// `php` is None where no program may be started.
pub fn parse(php: Option<&OsStr>, mut words: Vec<OsString>) -> Result<Invocation, String> {
    let command = words.iter().position(|word| word == "--").map(|place| words.split_off(place).split_off(1));
    let mut line = Line::read(words).map_err(|error| format!("{error}."))?;
    let verb = line.words.pop_front().unwrap_or_else(|| "help".into());
    if let Some(text) = line.text.or((verb == "help").then_some(HELP)) {
        return Ok(Invocation::Print(text));
    }
    if !["list", "call", "wait", "cancel", "check", "config"].contains(&verb.as_str()) {
        return Err(format!("There is no command {verb:?}: use list, call, wait, cancel, check or config."));
    }
    let server = match command {
        Some(command) if command.is_empty() => return Err("A command must follow the --.".into()),
        Some(command) => php.map(|_| Server::Command(command)).ok_or(Program::FORBIDDEN)?,
        None => match line.words.pop_front().ok_or("Name a server: a PHP script, a URL, or -- and a command.")? {
            url if url.starts_with("http://") || url.starts_with("https://") => Server::Url(url),
            path => {
                script::command(php.ok_or(Program::FORBIDDEN)?, &path).map(|command| Server::Script(path, command))?
            }
        },
    };
    let kind = if matches!(server, Server::Url(_)) { URL } else { PROGRAM };
    for (name, place) in OPTIONS.iter().filter(|(name, _)| line.last(name).is_some()) {
        if let Some(place) = place.filter(|place| *place != verb && *place != kind) {
            return Err(format!("--{name} is only for {place}."));
        }
    }
    let action = match verb.as_str() {
        "call" => Action::Call {
            tool: line.words.pop_front().ok_or("Name the tool to call.")?,
            arguments: line.words.drain(..).collect(),
        },
        "wait" => Action::Wait { task: line.words.pop_front().ok_or("Give the task's id.")? },
        "cancel" => Action::Cancel { task: line.words.pop_front().ok_or("Give the task's id.")? },
        "check" => Action::Check { is_strict: line.last("strict").is_some() },
        _ => Action::List,
    };
    if let Some(word) = line.words.front() {
        return Err(format!("{word:?} is not expected here. A command with arguments goes after --."));
    }
    if verb == "config" {
        let only = line.last("for").map(|name| config::application(&name)).transpose()?;
        let (environment, headers) = (line.pairs("env", '=')?, line.headers()?);
        return Ok(Invocation::Config(config::Request { server, only, name: line.last("name"), environment, headers }));
    }
    Ok(Invocation::Connect(action, settings(&line, server)?))
}

fn settings(line: &Line, server: Server) -> Result<Settings, String> {
    let mut settings = Settings::new(match server {
        Server::Url(url) => Target::Endpoint(Box::new(endpoint(line, &url)?)),
        Server::Script(_, mut command) | Server::Command(mut command) => {
            // As in a shell, what the user runs has the user's environment.
            let inherited = environment::variables()
                .into_iter()
                .filter(|(name, _)| name != "ROXY_TOKEN" && name != "ROXY_CLIENT_SECRET");
            let given = line.pairs("env", '=')?.into_iter().map(|(name, value)| (name.into(), value.into()));
            Target::Program(Program {
                path: command.remove(0),
                arguments: command,
                environment: inherited.chain(given).collect(),
                directory: None,
            })
        }
    });
    settings.abilities = Abilities { forms: true, urls: true, logs: Some(Level::Info), ..Abilities::default() };
    settings.revision = line.last("protocol").map(|name| Settings::parse_revision(&name)).transpose()?;
    if let Some(seconds) = line.last("timeout") {
        let timeout = seconds.parse().ok().and_then(Settings::duration).filter(|timeout| !timeout.is_zero());
        settings.timeout = timeout.ok_or("--timeout takes a positive number of seconds.")?;
    }
    Ok(settings)
}

fn endpoint(line: &Line, url: &str) -> Result<Endpoint, String> {
    let (mut endpoint, headers) = (Endpoint::new(url).map_err(|_| "The server's URL is not valid.")?, line.headers()?);
    headers.iter().try_for_each(|(name, value)| endpoint.add_header(name, value.as_bytes()))?;
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(id) = line.last("client-id") {
        let secret = variable("ROXY_CLIENT_SECRET").ok_or("--client-id needs the secret in ROXY_CLIENT_SECRET.")?;
        let (grant, issuer) = (Grant::ClientCredentials, line.last("issuer"));
        endpoint.add_oauth(
            OAuthSettings { grant, client_id: Some(id), client_secret: Some(secret), scopes: Vec::new(), issuer }
                .checked()?,
        )?;
    } else if let Some(token) =
        variable("ROXY_TOKEN").filter(|_| !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization")))
    {
        endpoint.add_token(token.as_bytes())?;
    }
    Ok(endpoint)
}

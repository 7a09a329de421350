//! The `roxy` command.

mod arguments;
mod call;
mod check;
mod config;
mod list;
mod output;
mod script;
mod terminal;

use std::ffi::OsString;

use super::session::object;
use super::{Client, Error, ErrorKind, Request};
use arguments::{Action, Invocation};
use terminal::Terminal;

/// The command's exit codes.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Status {
    Success = 0,
    /// The server works, and said no; or `check` did.
    Refused = 1,
    Usage = 2,
    Unreachable = 3,
    Timeout = 4,
    Unauthorized = 5,
}

enum Failure {
    Usage(String),
    Client(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Client(error)
    }
}

impl From<String> for Failure {
    fn from(problem: String) -> Failure {
        Failure::Usage(problem)
    }
}

/// `php` is the interpreter for servers that are given as a script. Gives the exit code.
pub fn run(php: OsString, words: Vec<OsString>, may_start_programs: bool) -> u8 {
    let as_json = words.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let outcome = arguments::parse(may_start_programs.then_some(&php), words)
        .map_err(Failure::Usage)
        .and_then(|invocation| perform(invocation, as_json));
    outcome.unwrap_or_else(|failure| report(failure, as_json)) as u8
}

fn perform(invocation: Invocation, as_json: bool) -> Result<Status, Failure> {
    let (action, settings) = match invocation {
        Invocation::Print(text) => {
            output::print(text);
            return Ok(Status::Success);
        }
        Invocation::Config(request) => return Ok(config::print_entries(&request, as_json)),
        Invocation::Connect(action, settings) => (action, settings),
    };
    // The terminal goes first, and takes its status line with it.
    let (client, terminal) = (Client::new(settings), Terminal::new());
    let errand = client.errand(&terminal, None);
    let (text, status) = match action {
        Action::List => (list::describe(&errand, as_json)?, Status::Success),
        Action::Call { tool, arguments } => call::perform(&errand, &tool, &arguments, as_json)?,
        Action::Wait { task } => call::finish(&errand, Request::wait_for_task(&task), as_json)?,
        Action::Cancel { task } => {
            let reply = errand.request(Request::cancel_task(&task))?;
            (
                if as_json { output::indented(reply.root()) } else { "Asked the server to cancel the task.".into() },
                Status::Success,
            )
        }
        Action::Check { is_strict } => check::perform(&errand, is_strict, as_json)?,
    };
    drop(terminal);
    output::print(&text);
    Ok(status)
}

fn report(failure: Failure, as_json: bool) -> Status {
    let (status, kind, error) = match failure {
        Failure::Usage(problem) => (Status::Usage, "usage", Error::protocol(problem)),
        Failure::Client(error) => match error.kind {
            ErrorKind::Server { .. } => (Status::Refused, "server", error),
            ErrorKind::Timeout => (Status::Timeout, "timeout", error),
            ErrorKind::Challenge { .. } | ErrorKind::Authorization { .. } => {
                (Status::Unauthorized, "authorization", error)
            }
            ErrorKind::Protocol => (Status::Unreachable, "protocol", error),
            ErrorKind::Connection { .. } | ErrorKind::Interrupted => (Status::Unreachable, "connection", error),
        },
    };
    if as_json {
        let details = object(|out| {
            out.key("kind").str(kind).key("message").str(&error.message);
            if let ErrorKind::Server { code, data } = &error.kind {
                out.key("code").int((*code).into()).key("data").raw(data.as_deref().unwrap_or("null"));
            }
            out.optional("taskId", error.task.as_deref());
            out.optional("stderr", Some(&error.stderr).filter(|stderr| !stderr.is_empty()));
        });
        output::print(&output::indented_text(&object(|out| _ = out.key("error").raw(details))));
        return status;
    }
    output::note(&format!("roxy: {}", error.message));
    if let Some(task) = &error.task {
        output::note(&format!("The task {task} may still be running: see roxy wait and roxy cancel."));
    }
    match status {
        Status::Usage => output::note("See roxy --help."),
        Status::Unauthorized => output::note("Give a token in ROXY_TOKEN, or a client with --client-id."),
        _ if !error.stderr.trim().is_empty() => {
            output::note(&format!("The server's standard error ends with:\n{}", error.stderr.trim_end()))
        }
        _ => {}
    }
    status
}

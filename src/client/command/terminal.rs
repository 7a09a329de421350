//! The person at the command line, as the client's [`Host`]. All of this goes to standard error.

use std::cell::{Cell, RefCell};
use std::io::{IsTerminal, Write, stderr, stdin};
use std::time::Instant;

use super::call::write_typed;
use super::list::{Field, fields, type_name};
use super::output::{note, one_line};
use crate::client::{Consent, Error, Host, Progress};
use crate::json::{Node, Writer};
use crate::protocol::Level;

/// A status line that wraps could not be erased.
const WIDEST_STATUS: usize = 70;

pub struct Terminal {
    is_screen: bool,
    start: Instant,
    status: RefCell<String>,
    /// The seconds that the status line shows, if there is one.
    shown: Cell<Option<u64>>,
}

impl Terminal {
    pub fn new() -> Terminal {
        Terminal {
            is_screen: stderr().is_terminal(),
            start: Instant::now(),
            status: RefCell::new("Waiting".into()),
            shown: Cell::new(None),
        }
    }

    fn draw(&self) {
        let (seconds, status) = (self.start.elapsed().as_secs(), self.status.borrow());
        self.shown.set(Some(seconds));
        let _ = write!(stderr(), "\r\x1b[K{} ({seconds} s)", status.chars().take(WIDEST_STATUS).collect::<String>());
    }

    fn erase(&self) {
        if self.shown.take().is_some() {
            let _ = write!(stderr(), "\r\x1b[K");
        }
    }

    fn say(&self, text: &str) {
        self.erase();
        note(text);
    }

    /// None at the end of the input.
    fn ask(&self, prompt: &str) -> Option<String> {
        let _ = write!(stderr(), "  {}: ", one_line(prompt));
        let answer = stdin().lines().next().and_then(Result::ok);
        if answer.is_none() || !stdin().is_terminal() {
            note("");
        }
        answer
    }

    fn agrees(&self, question: &str) -> Option<bool> {
        self.ask(&format!("{question} [y/N]")).map(|answer| is_yes(&answer))
    }

    fn fill_field(&self, out: &mut Writer, field: &Field<'_>) -> Option<()> {
        let (kind, default) = (type_name(field.schema), field.schema.get("default"));
        let label = field.schema.get_str("title").or(field.schema.get_str("description")).unwrap_or(field.name);
        let hint = default.map(|value| format!(", default {}", value.to_json())).unwrap_or_default();
        let prompt = format!("{label} ({}{hint})", if kind == "boolean" { "y/n" } else { &kind });
        let may_be_empty = !field.is_required || default.is_some();
        let answer = std::iter::from_fn(|| self.ask(&prompt)).find(|answer| may_be_empty || !answer.is_empty())?;
        match answer.as_str() {
            "" => {}
            _ if kind == "boolean" => _ = out.name(field.name).bool(is_yes(&answer)),
            _ => write_typed(out.name(field.name), &answer, Some(field.schema)),
        }
        Some(())
    }
}

fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes" | "true")
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.erase();
    }
}

impl Host for Terminal {
    fn fill_form(&self, message: &str, schema: Node<'_>) -> Result<Consent, Error> {
        self.say(message);
        let mut values = Writer::default();
        values.raw("{");
        let is_agreed = match fields(schema).next() {
            None => self.agrees("Continue?"),
            Some(_) => fields(schema).try_for_each(|field| self.fill_field(&mut values, &field)).map(|()| true),
        };
        values.raw("}");
        Ok(is_agreed.map_or(Consent::Cancel, |is_agreed| {
            if is_agreed { Consent::Accept(values.into_bytes()) } else { Consent::Decline }
        }))
    }

    fn open_url(&self, message: &str, url: &str) -> Result<bool, Error> {
        self.say(&format!("{message}\n  {url}"));
        Ok(self.agrees("Have you opened it, and finished there?") == Some(true))
    }

    fn log(&self, level: Level, data: Node<'_>, _: Option<&str>) -> Result<(), Error> {
        self.say(&format!(
            "[{}] {}",
            level.as_str(),
            one_line(&data.as_str().map_or_else(|| data.to_json(), str::to_owned))
        ));
        Ok(())
    }

    fn wants_progress(&self) -> bool {
        true
    }

    fn progress(&self, _: usize, Progress { done, total, message }: Progress<'_>) -> Result<(), Error> {
        let amount = total
            .filter(|total| *total > 0.0)
            .map_or(done.to_string(), |total| format!("{:.0}%", done / total * 100.0));
        self.status.replace(one_line(&format!("[{amount}] {}", message.unwrap_or_default())));
        if self.is_screen {
            self.draw()
        } else {
            note(&self.status.borrow())
        }
        Ok(())
    }

    fn task_started(&self, id: &str) {
        self.say(&format!("Running as the task {}", one_line(id)));
    }

    fn tick(&self) -> Result<(), Error> {
        if self.is_screen && self.start.elapsed().as_secs() > self.shown.get().unwrap_or(0) {
            self.draw();
        }
        Ok(())
    }
}

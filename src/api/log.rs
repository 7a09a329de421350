//! Writes to the server's PSR-3 logger, or else to PHP's error log.

use crate::dispatch::LogEntry;
use crate::json::Writer;
use crate::protocol::{Encode, Expect, Level};
use crate::zend::{Exception, Owned, Zv, call_method, is_halting, sapi};

/// How many chained exceptions the error log gets.
const MOST_CAUSES: usize = 8;

pub fn write(logger: &Zv, entry: LogEntry<'_>) {
    let exception = entry.cause.and_then(|cause| cause.downcast::<Exception>().ok());
    let reference = entry.reference.map(|reference| format!(" (reference {reference})")).unwrap_or_default();
    let message = one_line(&format!("{}{reference}", entry.message));

    let context = exception.iter().map(|exception| ("exception", exception.object().to_owned()));
    let context = Owned::map(context.chain(entry.reference.map(|reference| ("reference", Owned::string(reference)))));
    if tell_logger(logger, entry.level, &message, context) {
        return;
    }
    let mut line = format!("roxy: {message}");
    for (place, exception) in
        std::iter::successors(exception.map(|exception| *exception), Exception::previous).take(MOST_CAUSES).enumerate()
    {
        if place > 0 {
            line += &format!("\nCaused by {}", one_line(&exception.summary()));
        }
        match call_method(exception.object(), "gettraceasstring", &[]) {
            Ok(trace) => {
                trace.text().unwrap_or_default().lines().for_each(|frame| line += &format!("\n  {}", one_line(frame)))
            }
            Err(thrown) => drop(thrown.catch()),
        }
    }
    sapi::log_error(&line);
}

/// Writes an entry whose context is data, which the error log gets as JSON.
pub fn write_record(logger: &Zv, level: Level, message: &str, context: Owned) {
    let message = one_line(message);
    if !tell_logger(logger, level, &message, context.clone()) {
        let mut json = Writer::default();
        let json = context.encode(&mut json, Expect::Object).map(|()| json.into_string()).unwrap_or_default();
        sapi::log_error(&format!("roxy: {message} {json}"));
    }
}

/// Writes to PHP's error log, for when the script is ending and no logger can run.
pub fn write_last_words(message: &str) {
    sapi::log_error(&format!("roxy: {}", one_line(message)));
}

/// Says whether there is a logger, and it took the entry.
fn tell_logger(logger: &Zv, level: Level, message: &str, context: Owned) -> bool {
    let Some(logger) = logger.as_object().filter(|_| !is_halting()) else { return false };
    let logged = call_method(logger, "log", &[Owned::string(level.as_str()), Owned::string(message), context]);
    logged
        .map_err(|thrown| sapi::log_error(&one_line(&format!("roxy: the logger failed: {}", thrown.catch().summary()))))
        .is_ok()
}

/// Messages quote clients, whose text must not be able to pass for another entry.
fn one_line(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut line, character| {
        if character.is_control() {
            line.extend(character.escape_default())
        } else {
            line.push(character)
        }
        line
    })
}

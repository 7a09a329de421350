//! Writes to the server's PSR-3 logger, or else to PHP's error log.

use crate::dispatch::LogEntry;
use crate::zend::{Exception, Owned, Zv, call_method, is_halting, sapi};

/// How many chained exceptions the error log gets.
const MOST_CAUSES: usize = 8;

pub fn write(logger: &Zv, entry: LogEntry<'_>) {
    let exception = entry.cause.and_then(|cause| cause.downcast::<Exception>().ok());
    let reference = entry.reference.map(|reference| format!(" (reference {reference})")).unwrap_or_default();
    let message = one_line(&format!("{}{reference}", entry.message));

    if let Some(logger) = logger.as_object().filter(|_| !is_halting()) {
        let context = exception.iter().map(|exception| ("exception", exception.object().to_owned()));
        let context =
            Owned::map(context.chain(entry.reference.map(|reference| ("reference", Owned::string(reference)))));
        match call_method(logger, "log", &[Owned::string(entry.level.as_str()), Owned::string(&message), context]) {
            Ok(_) => return,
            Err(thrown) => {
                sapi::log_error(&one_line(&format!("roxy: the logger failed: {}", thrown.catch().summary())))
            }
        }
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

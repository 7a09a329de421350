//! Printing what a server has said, so that it stays text.

use std::io::{IsTerminal, Write};

use crate::json::{Document, Node, Value, Writer};

/// Without the characters that a terminal would take for commands.
pub fn inert(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "\u{fffd}")
}

pub fn one_line(text: &str) -> String {
    inert(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A pipe gets the text as it is. One that has been closed is no error, as after `| head`.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout();
    let text = if stdout.is_terminal() { inert(text) } else { text.into() };
    let ending = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let _ = write!(stdout, "{text}{ending}");
}

pub fn note(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", inert(text));
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn indented_text(json: &str) -> String {
    indented(Document::reread(json).root())
}

pub fn indented(node: Node<'_>) -> String {
    fn write(out: &mut Writer, node: Node<'_>, depth: usize) {
        let (open, close, parts): (_, _, Vec<_>) = match node.value() {
            Value::Array(elements) if elements.len() > 0 => {
                ("[", "]", elements.map(|element| (None, element)).collect())
            }
            Value::Object(members) if members.len() > 0 => {
                ("{", "}", members.map(|(name, member)| (Some(name), member)).collect())
            }
            _ => {
                out.node(node);
                return;
            }
        };
        out.raw(open);
        for (name, part) in parts {
            out.item().raw("\n").raw("  ".repeat(depth + 1));
            if let Some(name) = name {
                out.str(name).raw(": ");
            }
            write(out, part, depth + 1);
        }
        out.raw("\n").raw("  ".repeat(depth)).raw(close);
    }
    Writer::build(|out| write(out, node, 0))
}

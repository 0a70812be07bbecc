//! What a worker tells the command: marked lines among whatever else appears on its standard output.

use std::io::{self, Write};

use miniserde::json;

use crate::{Failure, Source, Speed, Verdict};

const MARK: &str = "\u{1e}einkorn-conformance ";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reply {
    Printed(String),
    Built(Source),
    Ended(Verdict),
}

impl Reply {
    pub(super) fn send(&self) -> io::Result<()> {
        io::stdout().write_all(self.line().as_bytes())
    }

    fn line(&self) -> String {
        let marked = |words: &[&str]| format!("{MARK}{}\n", json::to_string(&words));
        match self {
            Self::Printed(text) => text.clone(),
            Self::Built(Source { label, text }) => marked(&["built", label, text]),
            Self::Ended(Verdict::Passed(None)) => marked(&["passed"]),
            Self::Ended(Verdict::Passed(Some(speed))) => {
                marked(&["passed", &speed.value.to_string(), &speed.unit])
            }
            Self::Ended(Verdict::Failed(failure)) => marked(&["failed", &failure.message]),
            Self::Ended(Verdict::Skipped(reason)) => marked(&["skipped", reason]),
        }
    }

    /// A print without a newline shares its line with the next reply.
    pub(super) fn parse(line: &str) -> impl Iterator<Item = Self> + use<> {
        let marked =
            line.rsplit_once(MARK).and_then(|(text, words)| Some((text, Some(Self::marked(words)?))));
        let (text, reply) = marked.unwrap_or((line, None));
        (!text.is_empty()).then(|| Self::Printed(text.to_owned())).into_iter().chain(reply)
    }

    fn marked(words: &str) -> Option<Self> {
        let words: Vec<String> = json::from_str(words).ok()?;
        let (kind, rest) = words.split_first()?;
        Some(Self::Ended(match (kind.as_str(), rest) {
            ("built", [label, text]) => {
                return Some(Self::Built(Source { label: label.clone(), text: text.clone() }));
            }
            ("passed", []) => Verdict::Passed(None),
            ("passed", [value, unit]) => Verdict::Passed(Some(Speed::new(value.parse().ok()?, unit))),
            ("failed", [message]) => {
                Verdict::Failed(Failure { message: message.clone(), sources: Vec::new() })
            }
            ("skipped", [reason]) => Verdict::Skipped(reason.clone()),
            _ => return None,
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_survives_any_text_and_any_print_before_it() {
        let text = format!("\0\n\"\\ é {MARK}[\"passed\"]\n");
        let replies = [
            Reply::Built(Source { label: text.clone(), text: text.clone() }),
            Reply::Ended(Verdict::Passed(None)),
            Reply::Ended(Verdict::Passed(Some(Speed::new(0.1, &text)))),
            Reply::Ended(Verdict::Failed(Failure::new(&text))),
            Reply::Ended(Verdict::Skipped(text)),
        ];
        for reply in replies {
            let line = format!("x = {MARK}1{}", reply.line());
            assert_eq!(line.lines().count(), 1);
            assert_eq!(
                Reply::parse(&line).collect::<Vec<_>>(),
                [Reply::Printed(format!("x = {MARK}1")), reply]
            );
        }
    }
}

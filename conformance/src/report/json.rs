//! A report as one JSON object.

use miniserde::json::{self, Number, Value};

use super::{Report, counts};
use crate::{Outcome, Source, Verdict};

impl Report {
    /// One object, with the counts `passed`, `failed` and `skipped`, and the list `cases`.
    ///
    /// Each case has a `name`, a `backend`, its `seconds`, and a `status` that is one of those three
    /// words. A failure adds `message` and `sources`, a skip its `reason`, and a workload `speed` and `unit`.
    pub fn to_json(&self) -> String {
        let [passed, failed, skipped] =
            counts(&self.outcomes).map(|count| Value::Number(Number::U64(count as u64)));
        let cases = Value::Array(self.outcomes.iter().map(case).collect());
        json::to_string(&object([
            ("passed", passed),
            ("failed", failed),
            ("skipped", skipped),
            ("cases", cases),
        ]))
    }
}

fn case(outcome: &Outcome) -> Value {
    let source = |source: &Source| object([("label", text(&source.label)), ("text", text(&source.text))]);
    let (status, mut fields) = match &outcome.verdict {
        Verdict::Passed(None) => ("passed", vec![]),
        Verdict::Passed(Some(speed)) => {
            ("passed", vec![("speed", number(speed.value)), ("unit", text(&speed.unit))])
        }
        Verdict::Failed(failure) => {
            let sources = Value::Array(failure.sources.iter().map(source).collect());
            ("failed", vec![("message", text(&failure.message)), ("sources", sources)])
        }
        Verdict::Skipped(reason) => ("skipped", vec![("reason", text(reason))]),
    };
    fields.extend([
        ("name", text(&outcome.case)),
        ("status", text(status)),
        ("backend", text(&outcome.backend)),
    ]);
    fields.push(("seconds", number(outcome.time.as_millis() as f64 / 1e3)));
    if !outcome.printed.is_empty() {
        fields.push(("printed", text(&outcome.printed)));
    }
    object(fields)
}

fn object(fields: impl IntoIterator<Item = (&'static str, Value)>) -> Value {
    Value::Object(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn text(text: &str) -> Value {
    Value::String(text.to_owned())
}

fn number(number: f64) -> Value {
    Value::Number(Number::F64(number))
}

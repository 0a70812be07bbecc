//! `tracing`.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};

use einkorn::observe::{self, Tracing};
use einkorn::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

#[derive(Default)]
struct Transcript(Mutex<String>);

impl Transcript {
    fn note(&self, field: &Field, value: &dyn Debug) {
        if matches!(field.name(), "label" | "error") {
            write!(self.0.lock().unwrap(), " {value:?}").unwrap();
        }
    }
}

impl tracing::Subscriber for Transcript {
    fn enabled(&self, metadata: &tracing::Metadata<'_>) -> bool {
        metadata.target() == "einkorn" && *metadata.level() <= tracing::Level::INFO
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        *self.0.lock().unwrap() += span.metadata().name();
        span.record(&mut |field: &Field, value: &dyn Debug| self.note(field, value));
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(&mut |field: &Field, value: &dyn Debug| self.note(field, value));
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &tracing::Event<'_>) {}

    fn enter(&self, _: &Id) {
        self.0.lock().unwrap().push('(');
    }

    fn exit(&self, _: &Id) {
        self.0.lock().unwrap().push(')');
    }
}

#[test]
fn activities_are_nested_spans() -> crate::Outcome {
    let transcript = Arc::new(Transcript::default());
    let _subscriber = tracing::subscriber::set_default(transcript.clone());
    let _subscription = observe::subscribe(Arc::new(Tracing));
    let space = Serial::new();
    let region = observe::region("solve");
    let x = View::from_slice(&space, "x", [1], &[1])?;
    let [_, fault] = [1, 2].map(|len| space.parallel_reduce("sum", 0..len, Sum, kernel!(|i| x[i])));
    drop(region);
    let expected = format!(r#"region "solve"(reduce "sum"()reduce "sum"( {}))"#, fault.unwrap_err());
    assert_eq!(*transcript.0.lock().unwrap(), expected);
    Ok(())
}

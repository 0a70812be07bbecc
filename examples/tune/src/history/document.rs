//! A history's text. Each record and each unknown member is kept as it was written, so nothing can be lost.

use std::collections::HashMap;

use indexmap::IndexMap;
use jiter::{Jiter, JiterError, JsonValue, Peek};

use super::{Record, json};

const NAME: &str = "tuning_problem_name";
const RECORDS: &str = "func_eval";
pub(super) const MODELS: &str = "surrogate_model";

#[derive(Clone, Debug)]
enum Member {
    Whole(String),
    /// The records or the models, each on its own.
    List(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Document {
    members: IndexMap<String, Member>,
    pub records: Vec<Record>,
}

/// Each piece was parsed when it was read.
fn reread(text: &str) -> JsonValue<'_> {
    JsonValue::parse(text.as_bytes(), true).unwrap_or(JsonValue::Null)
}

impl Document {
    /// A blank file is a history with no records.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = std::str::from_utf8(bytes)
            .map_err(|error| format!("it is not UTF-8 text, from byte {}", error.valid_up_to()))?;
        let text = text.trim_start_matches('\u{feff}');
        let mut document = Self::default();
        if text.trim().is_empty() {
            return Ok(document);
        }
        let mut reader = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        let members = split(text, &mut reader).map_err(|error| error.description(&reader))?;
        for (key, member) in members {
            match (key.as_str(), member) {
                _ if document.members.contains_key(&key) => return Err(format!("it has {key:.40?} twice")),
                (RECORDS, Member::List(entries)) => {
                    document.list(RECORDS);
                    entries.into_iter().try_for_each(|entry| document.push(entry))?;
                }
                (RECORDS, _) => return Err(format!("its `{RECORDS}` is not a list")),
                (_, member) => _ = document.members.insert(key, member),
            }
        }
        if document.members.contains_key(RECORDS) {
            Ok(document)
        } else {
            Err(format!("it has no list `{RECORDS}`"))
        }
    }

    /// Gives a history with nothing in it the members that GPTune looks for.
    pub fn begin(&mut self, name: &str) {
        if self.members.is_empty() {
            self.set(NAME, &name);
            self.set("tuning_problem_category", &());
            self.list(MODELS);
            self.list(RECORDS);
        }
    }

    pub fn name(&self) -> Option<String> {
        json::text(&reread(self.get(NAME)?)).map(str::to_owned)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        if let Member::Whole(text) = self.members.get(key)? { Some(text) } else { None }
    }

    pub fn set(&mut self, key: &str, value: &impl serde::Serialize) {
        self.members.insert(key.to_owned(), Member::Whole(json::indented(value, 1)));
    }

    fn entries(&self, key: &str) -> &[String] {
        if let Some(Member::List(entries)) = self.members.get(key) { entries } else { &[] }
    }

    pub fn last(&self, key: &str) -> Option<JsonValue<'_>> {
        self.entries(key).last().map(|entry| reread(entry))
    }

    fn list(&mut self, key: &str) -> &mut Vec<String> {
        let member = self.members.entry(key.to_owned()).or_insert(Member::List(Vec::new()));
        if let Member::Whole(text) = member {
            *member = Member::List(Vec::from_iter((text != "null").then(|| std::mem::take(text))));
        }
        let Member::List(entries) = member else { unreachable!("it was just made a list") };
        entries
    }

    pub fn push(&mut self, entry: String) -> Result<(), String> {
        let number = self.records.len() + 1;
        let record = Record::parse(&reread(&entry))
            .map_err(|reason| format!("record {number} of `{RECORDS}` {reason}"))?;
        self.records.push(record);
        self.list(RECORDS).push(entry);
        Ok(())
    }

    /// Takes the records, the models and the members that this lacks.
    pub fn absorb(&mut self, other: &Self) {
        for (key, member) in &other.members {
            let empty = if let Member::List(_) = member { Member::List(Vec::new()) } else { member.clone() };
            self.members.entry(key.clone()).or_insert(empty);
        }
        for number in self.lacks(other, MODELS) {
            self.list(MODELS).push(other.entries(MODELS)[number].clone());
        }
        let mut places: HashMap<_, _> = self
            .records
            .iter()
            .enumerate()
            .filter_map(|(place, record)| Some((record.uid.clone()?, place)))
            .collect();
        for number in self.lacks(other, RECORDS) {
            let (record, entry) = (other.records[number].clone(), other.entries(RECORDS)[number].clone());
            // One copy of a record may have been filled in since.
            match record.uid.as_ref().and_then(|uid| places.remove(uid)) {
                Some(_) if record.is_waiting() => {}
                Some(place) if self.records[place].is_waiting() => {
                    (self.records[place], self.list(RECORDS)[place]) = (record, entry);
                }
                _ => {
                    self.records.push(record);
                    self.list(RECORDS).push(entry);
                }
            }
        }
    }

    /// The numbers of another's entries that have no equal here. An entry that is there twice counts twice.
    fn lacks(&self, other: &Self, key: &str) -> Vec<usize> {
        let mut counts = HashMap::<_, isize>::new();
        self.entries(key).iter().for_each(|entry| *counts.entry(reread(entry).to_json()).or_default() += 1);
        let is_new = |&number: &usize| {
            let count = counts.entry(reread(&other.entries(key)[number]).to_json()).or_default();
            *count -= 1;
            *count < 0
        };
        (0..other.entries(key).len()).filter(is_new).collect()
    }

    pub fn render(&self) -> String {
        let member = |(key, member): (&String, &Member)| match (json::indented(key, 0), member) {
            (key, Member::Whole(text)) => format!("  {key}: {text}"),
            (key, Member::List(entries)) if entries.is_empty() => format!("  {key}: []"),
            (key, Member::List(entries)) => format!("  {key}: [\n    {}\n  ]", entries.join(",\n    ")),
        };
        format!("{{\n{}\n}}\n", self.members.iter().map(member).collect::<Vec<_>>().join(",\n"))
    }
}

fn split<'j>(text: &'j str, reader: &mut Jiter<'j>) -> Result<Vec<(String, Member)>, JiterError> {
    let piece = |reader: &mut Jiter<'j>, peek| {
        let start = reader.current_index();
        reader.known_value(peek).map(|_| text[start..reader.current_index()].to_owned())
    };
    let (mut members, mut next) = (Vec::new(), reader.next_object()?.map(str::to_owned));
    while let Some(key) = next {
        let peek = reader.peek()?;
        let member = if peek == Peek::Array && [RECORDS, MODELS].contains(&key.as_str()) {
            let (mut entries, mut next) = (Vec::new(), reader.known_array()?);
            while let Some(peek) = next {
                entries.push(piece(reader, peek)?);
                next = reader.array_step()?;
            }
            Member::List(entries)
        } else {
            Member::Whole(piece(reader, peek)?)
        };
        members.push((key, member));
        next = reader.next_key()?.map(str::to_owned);
    }
    reader.finish()?;
    Ok(members)
}

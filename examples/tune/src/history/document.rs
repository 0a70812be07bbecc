//! A history's text. Each record and each unknown member is kept as it was written, so nothing can be lost.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jiter::{Jiter, JiterError, JsonValue, Peek};

use super::json::{self, reread};
use super::setup::Setups;
use crate::Record;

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
    pub setups: Setups,
    uids: HashSet<String>,
    /// How many times the file has been read whole.
    pub generation: u64,
}

impl Document {
    /// A blank file is a history with no records.
    pub fn parse(bytes: &[u8], generation: u64) -> Result<Self, String> {
        let text = std::str::from_utf8(bytes)
            .map_err(|error| format!("it is not UTF-8 text, from byte {}", error.valid_up_to()))?;
        let text = text.trim_start_matches('\u{feff}');
        let mut document = Self { generation, ..Self::default() };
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

    /// Gives a history with nothing but records the members that GPTune looks for.
    pub fn begin(&mut self, name: &str) {
        if self.members.keys().all(|key| key == RECORDS) {
            let records = self.members.shift_remove(RECORDS).unwrap_or(Member::List(Vec::new()));
            self.set(NAME, &name);
            self.set("tuning_problem_category", &());
            self.list(MODELS);
            self.members.insert(RECORDS.to_owned(), records);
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

    fn admit(&mut self, entry: &str) -> Result<Record, String> {
        let number = self.records.len() + 1;
        let json = reread(entry);
        let mut record =
            Record::parse(&json).map_err(|reason| format!("record {number} of `{RECORDS}` {reason}"))?;
        record.setup = self.setups.admit(&json);
        self.uids.extend(record.uid.clone());
        Ok(record)
    }

    pub fn push(&mut self, entry: String) -> Result<(), String> {
        let record = self.admit(&entry)?;
        self.records.push(record);
        self.list(RECORDS).push(entry);
        Ok(())
    }

    /// Adds a journal's record unless it is here, and says whether it did.
    pub fn recover(&mut self, line: String) -> Result<bool, String> {
        let json = reread(&line);
        let uid = json::member(&json, "uid").and_then(json::text);
        let uid = uid.ok_or_else(|| format!("its line {line:.60?} is not a record with a `uid`"))?;
        if self.uids.contains(uid) { Ok(false) } else { self.push(line).map(|()| true) }
    }

    /// Takes the records, the models and the members that this lacks.
    pub fn absorb(&mut self, others: &[&Self]) -> Result<(), String> {
        for (key, member) in others.iter().flat_map(|other| &other.members) {
            let empty = if let Member::List(_) = member { Member::List(Vec::new()) } else { member.clone() };
            self.members.entry(key.clone()).or_insert(empty);
        }
        for (other, number) in self.lacks(others, MODELS) {
            self.list(MODELS).push(other.entries(MODELS)[number].clone());
        }
        let places =
            self.records.iter().enumerate().filter_map(|(place, own)| Some((own.uid.clone()?, place)));
        let mut places: HashMap<_, _> = places.collect();
        for (other, number) in self.lacks(others, RECORDS) {
            let record = &other.records[number];
            let entry = other.entries(RECORDS)[number].clone();
            // One copy of a record may have been filled in since.
            match record.uid.as_ref().and_then(|uid| places.get(uid).copied()) {
                Some(_) if record.is_waiting() => {}
                Some(place) if self.records[place].is_waiting() => {
                    self.records[place] = self.admit(&entry)?;
                    self.list(RECORDS)[place] = entry;
                }
                _ => {
                    places.extend(record.uid.clone().map(|uid| (uid, self.records.len())));
                    self.push(entry)?;
                }
            }
        }
        Ok(())
    }

    /// The entries of others that have no equal here or in an earlier one. An entry that is in one twice counts twice.
    fn lacks<'a>(&self, others: &[&'a Self], key: &str) -> Vec<(&'a Self, usize)> {
        let mut held = HashMap::<_, usize>::new();
        self.entries(key).iter().for_each(|entry| *held.entry(reread(entry).to_json()).or_default() += 1);
        let mut lacking = Vec::new();
        for &other in others {
            let mut seen = HashMap::<_, usize>::new();
            for (number, entry) in other.entries(key).iter().enumerate() {
                let json = reread(entry).to_json();
                let seen = seen.entry(json.clone()).and_modify(|count| *count += 1).or_insert(1);
                let held = held.entry(json).or_default();
                lacking.extend((seen > held).then_some((other, number)));
                *held = (*held).max(*seen);
            }
        }
        lacking
    }

    pub fn render(&self) -> String {
        let mut text = "{".to_owned();
        for (number, (key, member)) in self.members.iter().enumerate() {
            text.extend([if number == 0 { "\n  " } else { ",\n  " }, &json::indented(key, 0), ": "]);
            match member {
                Member::Whole(whole) => text.push_str(whole),
                Member::List(entries) if entries.is_empty() => text.push_str("[]"),
                Member::List(entries) => {
                    for (number, entry) in entries.iter().enumerate() {
                        text.extend([if number == 0 { "[\n    " } else { ",\n    " }, entry]);
                    }
                    text.push_str("\n  ]");
                }
            }
        }
        text + "\n}\n"
    }
}

fn split<'j>(text: &'j str, reader: &mut Jiter<'j>) -> Result<Vec<(String, Member)>, JiterError> {
    let piece = |reader: &mut Jiter<'j>, peek| {
        let start = reader.current_index();
        reader.known_value(peek).map(|_| text[start..reader.current_index()].to_owned())
    };
    let mut members = Vec::new();
    let mut next = reader.next_object()?.map(str::to_owned);
    while let Some(key) = next {
        let peek = reader.peek()?;
        let member = if peek == Peek::Array && [RECORDS, MODELS].contains(&key.as_str()) {
            let mut entries = Vec::new();
            let mut next = reader.known_array()?;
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

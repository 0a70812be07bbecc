//! One entry of `func_eval`.

use indexmap::IndexMap;
use jiter::JsonValue;
use serde::Serialize;
use serde_json::json;

use super::json::{self, member};
use super::setup::{MODEL_CLASS, Provenance};
use crate::record::UNNAMED;
use crate::{Record, Values};

/// What stands for a failed evaluation's results. GPTune refuses a file with `null` there, and its examples use this.
const FAILED: f64 = 1e30;
/// The format's version. The second added constants, repeats, steps, objectives to maximize, and each record's setup.
pub(super) const VERSION: u32 = 2;

impl Record {
    pub(super) fn parse(entry: &JsonValue<'_>) -> Result<Self, String> {
        json::members(entry).ok_or("is not an object")?;
        let values = |key| {
            member(entry, key)
                .map(|own| json::values(own).ok_or(format!("has a `{key}` that is not an object")))
        };
        let text = |path: &[&str]| {
            path.iter().try_fold(entry, |within, key| member(within, key)).and_then(json::text)
        };
        let results = member(entry, "evaluation_result")
            .and_then(json::members)
            .ok_or("has no object `evaluation_result`")?;
        let result = |name: &str, value: &JsonValue<'_>| match json::number(value) {
            None if *value != JsonValue::Null => {
                Err(format!("has a result {name:.40?} that is neither a number nor null"))
            }
            number => Ok((name.to_owned(), number)),
        };
        let results: IndexMap<_, _> =
            results.iter().map(|(name, value)| result(name, value)).collect::<Result<_, _>>()?;
        let absurd = results.values().flatten().find(|&&value| !value.is_finite() || value == FAILED);
        Ok(Self {
            task: values("task_parameter").transpose()?.unwrap_or_default(),
            parameters: values("tuning_parameter").ok_or("has no `tuning_parameter`")??,
            failure: text(&["additional_output", "failure"])
                .filter(|_| absurd.is_some() || results.values().all(Option::is_none))
                .map(str::to_owned)
                .or(absurd.map(|value| format!("the result is {value:e}"))),
            machine: text(&["machine_configuration", "machine_name"])
                .filter(|&name| name != UNNAMED)
                .map(str::to_owned),
            modeling: text(&["modeling"]).map(str::to_owned),
            setup: 0,
            measurements: 1,
            uid: text(&["uid"]).map(str::to_owned),
            results,
        })
    }
}

/// An evaluation that is to be stored.
pub(crate) struct Measurement<'a> {
    pub task: &'a Values,
    pub parameters: &'a Values,
    pub constants: &'a Values,
    pub provenance: &'a Provenance,
    pub objectives: Vec<&'a str>,
    pub outcome: &'a Result<Vec<f64>, String>,
    pub machine: Option<&'a str>,
    pub modeling: &'a str,
}

impl Measurement<'_> {
    /// With every field that GPTune writes, in its order, and then ours.
    pub(super) fn entry(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Entry<'a> {
            task_parameter: &'a Values,
            tuning_parameter: &'a Values,
            constants: &'a Values,
            machine_configuration: serde_json::Value,
            software_configuration: Values,
            evaluation_result: Values,
            evaluation_detail: IndexMap<&'a str, serde_json::Value>,
            additional_output: Values,
            source: &'a str,
            modeling: &'a str,
            model_class: &'a str,
            time: Values,
            uid: String,
            einkorn: Own<'a>,
        }

        /// A journal's line has no other version.
        #[derive(Serialize)]
        struct Own<'a> {
            version: u32,
            #[serde(flatten)]
            provenance: &'a Provenance,
        }

        let values = self.outcome.as_ref().ok();
        let results =
            self.objectives.iter().enumerate().map(|(k, &name)| (name, values.map(|values| values[k])));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Entry {
            task_parameter: self.task,
            tuning_parameter: self.parameters,
            constants: self.constants,
            machine_configuration: json!({
                "machine_name": self.machine.unwrap_or(UNNAMED),
                std::env::consts::ARCH: { "nodes": 1, "cores": cores },
            }),
            software_configuration: Values::new(),
            evaluation_result: results.clone().map(|(name, value)| (name, value.unwrap_or(FAILED))).collect(),
            evaluation_detail: results
                .map(|(name, value)| (name, json!({ "evaluations": value, "objective_scheme": "average" })))
                .collect(),
            additional_output: self
                .outcome
                .as_ref()
                .err()
                .map(|reason| ("failure", reason.as_str()))
                .into_iter()
                .collect(),
            source: "measure",
            modeling: self.modeling,
            model_class: MODEL_CLASS,
            time: now(),
            uid: uuid::Uuid::new_v4().to_string(),
            einkorn: Own { version: VERSION, provenance: self.provenance },
        }
    }
}

/// Python's `struct_time`, in UTC.
fn now() -> Values {
    let now = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now());
    let fields = [
        ("tm_year", now.year()),
        ("tm_mon", now.month().into()),
        ("tm_mday", now.day().into()),
        ("tm_hour", now.hour().into()),
        ("tm_min", now.minute().into()),
        ("tm_sec", now.second().into()),
        ("tm_wday", now.weekday().to_monday_zero_offset().into()),
        ("tm_yday", now.day_of_year()),
        ("tm_isdst", 0),
    ];
    fields.into_iter().map(|(name, value)| (name, i32::from(value))).collect()
}

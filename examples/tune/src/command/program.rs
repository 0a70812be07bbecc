//! The user's program as an objective.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use einkorn::{ExecutionSpace, Serial};
use einkorn_tune::{Error, History, Outcome, Parameter, Problem, Trial, Value, Values};

use crate::dependencies::Dependencies;
use crate::fingerprint::abridged;
use crate::mentions::on_path;
use crate::{child, shell};

/// The keys of a problem's file that are about the program.
#[derive(serde::Deserialize)]
pub struct Invocation {
    command: Vec<String>,
    timeout: Option<f64>,
    #[serde(default)]
    depends: Vec<String>,
    #[serde(default)]
    ignore: Vec<String>,
}

enum Piece {
    Text(String),
    Value(String),
}

pub struct Program {
    /// As the problem has it.
    command: Vec<String>,
    words: Vec<Vec<Piece>>,
    dependencies: Dependencies,
    timeout: Option<Duration>,
    objectives: Vec<String>,
    /// That of the problem's file.
    folder: PathBuf,
}

impl Program {
    pub fn new(invocation: Invocation, problem: &Problem, folder: &Path) -> Result<Self> {
        let Invocation { command, timeout, depends, ignore } = invocation;
        ensure!(command.first().is_some_and(|program| !program.is_empty()), "`command` names no program");
        let duration = |seconds: f64| match Duration::try_from_secs_f64(seconds) {
            Ok(duration) if seconds > 0.0 => Ok(duration),
            _ => Err(anyhow!("`timeout` is {seconds}, but must be a positive number of seconds")),
        };
        let names: Vec<_> =
            problem.names().into_iter().chain(problem.constants().iter().map(|own| own.0)).collect();
        let words: Vec<_> = command.iter().map(|word| pieces(word, &names)).collect::<Result<_>>()?;
        if let Some(script) = shell::script_of(&command).and_then(|number| words.get(number)) {
            require_plain_values(script, problem)?;
        }
        Ok(Self {
            command,
            words,
            dependencies: Dependencies::new(depends, ignore)?,
            timeout: timeout.map(duration).transpose()?,
            objectives: problem.objectives().iter().map(|(name, _)| name.to_string()).collect(),
            folder: folder.to_owned(),
        })
    }

    /// Whether the command has this parameter's value anywhere.
    pub fn uses(&self, name: &str) -> bool {
        self.words.iter().flatten().any(|piece| matches!(piece, Piece::Value(own) if own == name))
    }

    /// What its results depend on, with the files that this history knows. `values` are some trial's, or a part of them.
    pub fn setup(&mut self, values: &Values, history: &History, path: Option<&Path>) -> Values {
        let words = self.words_with(values);
        let files = self.dependencies.recall(history, path, |name| locate(&self.folder, name));
        let environment = self.dependencies.environment(&locate(&self.folder, &words[0]), &words);
        let command = abridged(&serde_json::Value::from(&self.command[..]).to_string());
        let mut setup = Values::new()
            .with("command", command)
            .with("environment", environment)
            .with("processor", Serial::new().info().name.as_str());
        // Values go to objectives by their order.
        setup.extend(
            (self.objectives.len() > 1).then(|| ("order of the objectives", self.objectives.join(", "))),
        );
        setup.extend(files.iter());
        setup
    }

    /// Fails if there is no such program, unless its name depends on the trial.
    pub fn require_found(&self) -> Result<()> {
        let [Piece::Text(name)] = &self.words[0][..] else { return Ok(()) };
        ensure!(locate(&self.folder, name).is_file(), "cannot run {name:?}: there is no such program");
        Ok(())
    }

    fn words_with(&self, values: &Values) -> Vec<String> {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(name) => values.get(name).map(ToString::to_string).unwrap_or_default(),
        };
        self.words.iter().map(|word| word.iter().map(text).collect()).collect()
    }

    /// A program that cannot start ends the run, since no configuration is to blame. So does a change to an input.
    pub fn evaluate(&self, trial: &Trial) -> einkorn_tune::Result<Outcome> {
        let stop = |words: String| Error::Objective(words.into());
        let words = self.words_with(trial);
        let file = locate(&self.folder, &words[0]);
        let before = self.dependencies.snapshot(&file, &words);
        // The system searches the path itself, and passes over what it cannot run.
        let program = if words[0].contains(std::path::is_separator) { &file } else { Path::new(&words[0]) };
        let line = child::last_line(Command::new(program).args(&words[1..]), self.timeout)
            .map_err(|error| stop(format!("cannot run {:?}: {error}", words[0])))?;
        let values = line.and_then(|line| self.values(&line));
        let setup = self.dependencies.compare(&file, &words, before, values.is_ok()).map_err(|name| {
            let result = values.as_ref().map_or_else(String::clone, |values| format!("{values:?}"));
            stop(format!(
                "the command's file {name:?} changed during the run, so what {} gave is not kept: {result}. \
                 If the results do not depend on that file, list it in the problem's `ignore`",
                **trial
            ))
        })?;
        Ok(Outcome::from(values).setup(setup))
    }

    fn values(&self, line: &str) -> Result<Vec<f64>, String> {
        let count = self.objectives.len();
        let separators = |c: char| c.is_whitespace() || c == ',';
        let numbers = line.split(separators).filter(|word| !word.is_empty()).map(|word| word.parse().ok());
        numbers.collect::<Option<Vec<_>>>().filter(|numbers| numbers.len() == count).ok_or_else(
            || match count {
                1 => format!("the last line, {}, is not a number", child::excerpt(line)),
                _ => format!(
                    "the last line, {}, is not a number for each of {:?}",
                    child::excerpt(line),
                    self.objectives
                ),
            },
        )
    }
}

/// A program's file: on the path if its name is bare, and else here or in the problem's folder.
fn locate(folder: &Path, name: &str) -> PathBuf {
    let places = [name.into(), folder.join(name)];
    let here = || places.into_iter().find(|file| name.contains(std::path::is_separator) && file.is_file());
    on_path(name).or_else(here).unwrap_or_else(|| name.into())
}

/// Refuses a value that would be pasted where a shell takes it for code.
fn require_plain_values(script: &[Piece], problem: &Problem) -> Result<()> {
    let tasks = problem.tasks();
    let categories = problem.parameters().flat_map(|(name, parameter)| {
        let values = if let Parameter::Categorical { values, .. } = parameter { &values[..] } else { &[] };
        values.iter().map(move |value| (name, value))
    });
    let all = categories.chain(tasks.iter().chain([problem.constants()]).flat_map(Values::iter));
    let texts: Vec<_> = all
        .filter_map(|(name, value)| if let Value::Text(text) = value { Some((name, text)) } else { None })
        .collect();
    let mut quoting = shell::Quoting::default();
    for piece in script {
        match piece {
            Piece::Text(text) => quoting.read(text),
            Piece::Value(name) => {
                if let Some((_, text)) = texts.iter().find(|own| own.0 == name && !quoting.keeps(own.1)) {
                    bail!(
                        "`command` pastes {{{name}}} into a shell's script, which would take {text:.200?} for code. \
                         Give it as a word after the script, and write \"$0\" there"
                    );
                }
            }
        }
    }
    Ok(())
}

/// Splits a word at each `{name}`. `{{name}}` is the text `{name}`, and `${name}` and other braces are text as they are.
fn pieces(word: &str, names: &[&str]) -> Result<Vec<Piece>> {
    let is_name = |inner: &str| {
        names.contains(&inner)
            || inner.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && inner.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let mut pieces = Vec::new();
    let mut text = String::new();
    let mut rest = word;
    while let Some((before, after)) = rest.split_once('{') {
        text.push_str(before);
        let doubled = after
            .strip_prefix('{')
            .and_then(enclosed)
            .and_then(|(inner, tail)| Some((inner, tail.strip_prefix('}')?)));
        rest = match (doubled.filter(|(inner, _)| is_name(inner)), enclosed(after)) {
            (Some((inner, tail)), _) => {
                text.extend(["{", inner, "}"]);
                tail
            }
            (_, Some((inner, tail))) if names.contains(&inner) && !before.ends_with('$') => {
                pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Value(inner.to_owned())]);
                tail
            }
            (_, Some((inner, _))) if is_name(inner) && !before.ends_with('$') => {
                bail!(
                    "`command` has {{{inner:.40}}}, but the names are {names:?}. To keep the braces, double them"
                )
            }
            _ => {
                text.push('{');
                after
            }
        };
    }
    pieces.push(Piece::Text(text + rest));
    Ok(pieces)
}

/// What is before a closing brace, with no opening one in it, and what is after.
fn enclosed(text: &str) -> Option<(&str, &str)> {
    let (inner, tail) = text.split_at(text.find(['{', '}'])?);
    Some((inner, tail.strip_prefix('}')?))
}

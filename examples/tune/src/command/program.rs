//! The user's program as an objective.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use einkorn_tune::{Error, Outcome, Problem, Trial};

use crate::child;

enum Piece {
    Text(String),
    Value(String),
}

pub struct Program {
    words: Vec<Vec<Piece>>,
    timeout: Option<Duration>,
    objectives: Vec<String>,
    /// That of the problem's file.
    folder: PathBuf,
}

impl Program {
    pub fn new(command: &[String], timeout: Option<f64>, problem: &Problem, folder: &Path) -> Result<Self> {
        ensure!(command.first().is_some_and(|program| !program.is_empty()), "`command` names no program");
        let duration = |seconds: f64| match Duration::try_from_secs_f64(seconds) {
            Ok(duration) if seconds > 0.0 => Ok(duration),
            _ => Err(anyhow!("`timeout` is {seconds}, but must be a positive number of seconds")),
        };
        Ok(Self {
            words: command.iter().map(|word| pieces(word, &problem.names())).collect::<Result<_>>()?,
            timeout: timeout.map(duration).transpose()?,
            objectives: problem.objectives().iter().map(|(name, _)| name.to_string()).collect(),
            folder: folder.to_owned(),
        })
    }

    /// Whether the command has this parameter's value anywhere.
    pub fn uses(&self, name: &str) -> bool {
        self.words.iter().flatten().any(|piece| matches!(piece, Piece::Value(own) if own == name))
    }

    /// A program that cannot start ends the run, since no configuration is to blame.
    pub fn evaluate(&self, trial: &Trial) -> einkorn_tune::Result<Outcome> {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Value(name) => trial.get(name).map(ToString::to_string).unwrap_or_default(),
        };
        let words: Vec<String> = self.words.iter().map(|word| word.iter().map(text).collect()).collect();
        let (here, beside) = (Path::new(&words[0]), self.folder.join(&words[0]));
        let program = if words[0].contains(std::path::is_separator) && !here.exists() && beside.exists() {
            &beside
        } else {
            here
        };
        match child::last_line(Command::new(program).args(&words[1..]), self.timeout) {
            Ok(line) => Ok(line.and_then(|line| self.values(&line)).into()),
            Err(error) => Err(Error::Objective(format!("cannot run {:?}: {error}", words[0]).into())),
        }
    }

    fn values(&self, line: &str) -> Result<Vec<f64>, String> {
        let (count, separators) = (self.objectives.len(), |c: char| c.is_whitespace() || c == ',');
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

/// Splits a word at each `{name}`. `{{name}}` is the text `{name}`, and `${name}` and other braces are text as they are.
fn pieces(word: &str, names: &[&str]) -> Result<Vec<Piece>> {
    let is_name = |inner: &str| {
        names.contains(&inner)
            || inner.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && inner.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), word);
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

//! Conditions on a task and a configuration, in the expressions of `minijinja`, which are much like Python's.

use std::fmt;
use std::sync::{Arc, LazyLock};

use minijinja::value::{Rest, ValueKind};
use minijinja::{Environment, Expression, UndefinedBehavior};

use crate::error::{invalid, require};
use crate::{Result, Value, Values};

const MAX_BYTES: usize = 1000;
const MAX_NESTING: usize = 32;

static LANGUAGE: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut language = Environment::empty();
    language.set_undefined_behavior(UndefinedBehavior::Strict);
    // Of their arguments, or of one list.
    let items = |values: Rest<minijinja::Value>| match &values[..] {
        [list] => list.try_iter().map(Vec::from_iter),
        _ => Ok(values.0),
    };
    language.add_function("min", move |values| items(values).map(|items| items.into_iter().min()));
    language.add_function("max", move |values| items(values).map(|items| items.into_iter().max()));
    for (name, function) in
        [("abs", f64::abs as fn(f64) -> f64), ("sqrt", f64::sqrt), ("log", f64::ln), ("log2", f64::log2)]
    {
        language.add_function(name, move |number: f64| function(number));
    }
    language
});

/// A condition in Rust, on a task's values and a configuration's together.
#[derive(Clone)]
pub(crate) struct Predicate(pub Arc<dyn Fn(&Values) -> bool + Send + Sync>);

impl fmt::Debug for Predicate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Predicate")
    }
}

pub(crate) struct Constraints {
    expressions: Vec<(String, Expression<'static, 'static>)>,
    predicates: Vec<Predicate>,
}

impl Constraints {
    /// The sources may use these names.
    pub fn new(sources: &[String], predicates: &[Predicate], names: &[&str]) -> Result<Self> {
        let expressions = sources.iter().map(|source| Ok((source.clone(), compile(source, names)?)));
        Ok(Self { expressions: expressions.collect::<Result<_>>()?, predicates: predicates.to_vec() })
    }

    pub fn allow(&self, task: &Values, parameters: &Values) -> bool {
        let pairs = task.iter().chain(parameters.iter());
        let context = (!self.expressions.is_empty()).then(|| context(pairs.clone()));
        let together = (!self.predicates.is_empty()).then(|| pairs.collect());
        context
            .is_none_or(|context| self.expressions.iter().all(|(_, own)| verdict(own, &context) == Ok(true)))
            && together.is_none_or(|values| self.predicates.iter().all(|predicate| predicate.0(&values)))
    }

    /// Why none of some configurations is allowed.
    pub fn explain(&self, task: &Values, configurations: &[Values]) -> String {
        let contexts: Vec<_> =
            configurations.iter().map(|own| context(task.iter().chain(own.iter()))).collect();
        for (source, expression) in &self.expressions {
            let verdicts: Vec<_> = contexts.iter().map(|context| verdict(expression, context)).collect();
            match verdicts.first() {
                _ if verdicts.contains(&Ok(true)) => {}
                Some(Err(reason)) => return format!("the constraint {source:?} {reason}"),
                _ => return format!("the constraint {source:?} is never true"),
            }
        }
        "the constraints are never all true at once".to_owned()
    }
}

fn compile(source: &str, names: &[&str]) -> Result<Expression<'static, 'static>> {
    require!(
        source.len() <= MAX_BYTES,
        "a constraint has {} bytes, but the most is {MAX_BYTES}",
        source.len()
    );
    let depths = source.chars().scan(0_usize, |depth, c| {
        *depth = depth.saturating_add_signed(isize::from("([{".contains(c)) - isize::from(")]}".contains(c)));
        Some(*depth)
    });
    require!(depths.max() <= Some(MAX_NESTING), "a constraint nests brackets more than {MAX_NESTING} deep");
    // A stray `}}` would end the expression early.
    require!(!source.contains(['{', '}']), "the constraint {source:?} has braces: a name stands bare there");
    if let Some(text) = source
        .split(['\'', '"'])
        .skip(1)
        .step_by(2)
        .find(|text| as_operand(&(*text).into()).as_str().is_none())
    {
        return Err(invalid!(
            "the constraint {source:?} has {text} in quotes, but such a category is compared without them"
        ));
    }
    require!(
        !has_doubtful_power(source),
        "the constraint {source:?} needs brackets to show what `**` applies to"
    );
    let expression = LANGUAGE.compile_expression_owned(source.to_owned()).map_err(|error| {
        let hint =
            if source.contains(['&', '|', '!', '^']) { ". Write `and`, `or`, `not` and `**`" } else { "" };
        invalid!("the constraint {source:?} is malformed: {}{hint}", error.detail().unwrap_or("syntax error"))
    })?;
    let known = |name: &str| names.contains(&name) || LANGUAGE.globals().any(|(own, _)| own == name);
    match expression.undeclared_variables(false).into_iter().filter(|name| !known(name)).min() {
        Some(name) => Err(invalid!("the constraint {source:?} uses {name:?}, but the names are {names:?}")),
        None => Ok(expression),
    }
}

/// Whether it has `-a ** b` or `a ** b ** c`, which Python reads in one way and `minijinja` in the other.
fn has_doubtful_power(source: &str) -> bool {
    let in_word = |c: char| c.is_alphanumeric() || "_.".contains(c);
    source.match_indices("**").any(|(at, _)| {
        let mut depth = 0;
        let base = |c: char| {
            let inside = depth > 0;
            depth += i32::from(c == ')') - i32::from(inside && c == '(');
            inside || depth > 0 || in_word(c)
        };
        let before = source[..at].trim_end().trim_end_matches(base).trim_end();
        let ends_operand = |text: &str| {
            let word = &text[text.trim_end_matches(in_word).len()..];
            text.ends_with(')') || !["", "and", "or", "not", "if", "else", "in"].contains(&word)
        };
        before.ends_with("**") || before.strip_suffix('-').is_some_and(|rest| !ends_operand(rest.trim_end()))
    })
}

/// A category that spells a number, `true` or `false` is that.
fn as_operand(value: &Value) -> minijinja::Value {
    match value {
        Value::Int(int) => (*int).into(),
        Value::Real(real) => (*real).into(),
        Value::Text(text) if text == "true" || text == "false" => (text == "true").into(),
        Value::Text(text) => {
            Value::spelt(text).map_or_else(|| text.as_str().into(), |number| as_operand(&number))
        }
    }
}

fn context<'a>(pairs: impl Iterator<Item = (&'a str, &'a Value)>) -> minijinja::Value {
    minijinja::Value::from_pairs(pairs.map(|(name, value)| (name, as_operand(value))))
}

fn verdict(expression: &Expression<'_, '_>, context: &minijinja::Value) -> Result<bool, String> {
    match expression.eval(context.clone()) {
        Ok(value) if value.kind() == ValueKind::Bool => Ok(value.is_true()),
        Ok(value) => Err(format!("gives a {}, not true or false", value.kind())),
        Err(error) => Err(format!(
            "cannot be evaluated: {}",
            error.detail().map_or(error.kind().to_string(), str::to_owned)
        )),
    }
}

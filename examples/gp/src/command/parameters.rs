//! A built-in covariance, as JSON.

use anyhow::{Result, bail, ensure};
use einkorn_gp::{Composite, Covariance, Lcm, Stationary};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::composite;
use crate::formula::NAMES;
use crate::json::{field, optional};

#[derive(Clone)]
pub enum Parameters {
    Composite(Composite),
    Stationary(Stationary),
    Lcm(Lcm),
}

impl Parameters {
    pub fn covariance(&self) -> &dyn Covariance {
        match self {
            Self::Stationary(stationary) => stationary,
            Self::Composite(composite) => composite,
            Self::Lcm(lcm) => lcm,
        }
    }

    pub fn covariance_mut(&mut self) -> &mut dyn Covariance {
        match self {
            Self::Stationary(stationary) => stationary,
            Self::Composite(composite) => composite,
            Self::Lcm(lcm) => lcm,
        }
    }

    /// By task.
    pub fn noise(&self) -> &[f64] {
        match self {
            Self::Stationary(stationary) => std::slice::from_ref(&stationary.noise),
            Self::Composite(composite) => std::slice::from_ref(&composite.noise),
            Self::Lcm(lcm) => &lcm.noise,
        }
    }

    /// The coordinates of a point.
    pub fn width(&self) -> usize {
        match self {
            Self::Stationary(stationary) => stationary.lengthscales.len(),
            Self::Composite(composite) => composite.inputs,
            Self::Lcm(lcm) => lcm.lengthscales.first().map_or(0, Vec::len),
        }
    }

    /// `width` is the coordinates of the points that it is for.
    pub fn from_json(json: &Value, width: usize) -> Result<Self> {
        match json.get("kernel").and_then(Value::as_str) {
            Some("rbf" | "matern12" | "matern32" | "matern52") => Ok(Self::Stationary(Stationary {
                kernel: field(json, "kernel")?,
                variance: field(json, "variance")?,
                lengthscales: field(json, "lengthscales")?,
                noise: field(json, "noise")?,
            })),
            Some("lcm") => {
                let lengthscales = field(json, "lengthscales")?;
                let variance = field(json, "variance")?;
                let lcm = Lcm {
                    lengthscales,
                    variance,
                    kappa: field(json, "kappa")?,
                    noise: field(json, "noise")?,
                    w: field(json, "w")?,
                };
                for (count, name, len) in
                    [("num_tasks", "noise", lcm.noise.len()), ("num_latent", "variance", lcm.variance.len())]
                {
                    let stated: usize = optional(json, count)?.unwrap_or(len);
                    ensure!(stated == len, "`{count}` is {stated}, but `{name}` has {len} numbers");
                    ensure!(len > 0, "`{name}` is empty");
                }
                Ok(Self::Lcm(lcm))
            }
            Some("composite" | "rq" | "periodic" | "linear") => {
                Ok(Self::Composite(composite::from_json(json, width)?))
            }
            Some(other) => bail!("the kernel {other:.40?} is none of {NAMES}, composite and lcm"),
            None => bail!("`kernel` must name one of {NAMES}, composite and lcm"),
        }
    }
}

impl Serialize for Parameters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Counted<'a> {
            num_tasks: usize,
            num_latent: usize,
            #[serde(flatten)]
            lcm: &'a Lcm,
        }
        match self {
            Self::Stationary(stationary) => stationary.serialize(serializer),
            Self::Composite(own) => composite::stored(own).serialize(serializer),
            Self::Lcm(lcm) => Counted { num_tasks: lcm.noise.len(), num_latent: lcm.variance.len(), lcm }
                .serialize(serializer),
        }
    }
}

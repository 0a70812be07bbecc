//! A built-in covariance, as JSON.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use einkorn_gp::{Covariance, Lcm, Stationary};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

const MAX_BYTES: u64 = 256 << 20;

pub enum Parameters {
    Stationary(Stationary),
    Lcm(Lcm),
}

impl Parameters {
    pub fn covariance(&self) -> &dyn Covariance {
        match self {
            Self::Stationary(stationary) => stationary,
            Self::Lcm(lcm) => lcm,
        }
    }

    pub fn covariance_mut(&mut self) -> &mut dyn Covariance {
        match self {
            Self::Stationary(stationary) => stationary,
            Self::Lcm(lcm) => lcm,
        }
    }

    /// By task.
    pub fn noise(&self) -> &[f64] {
        match self {
            Self::Stationary(stationary) => std::slice::from_ref(&stationary.noise),
            Self::Lcm(lcm) => &lcm.noise,
        }
    }

    /// By latent function, and then by input.
    pub fn lengthscales(&self) -> &[Vec<f64>] {
        match self {
            Self::Stationary(stationary) => std::slice::from_ref(&stationary.lengthscales),
            Self::Lcm(lcm) => &lcm.lengthscales,
        }
    }

    pub fn from_json(json: &Value) -> Result<Self> {
        match json.get("kernel").and_then(Value::as_str) {
            Some("rbf" | "matern12" | "matern32" | "matern52") => Ok(Self::Stationary(Stationary {
                kernel: field(json, "kernel")?,
                variance: field(json, "variance")?,
                lengthscales: field(json, "lengthscales")?,
                noise: field(json, "noise")?,
            })),
            Some("lcm") => {
                let (lengthscales, variance) = (field(json, "lengthscales")?, field(json, "variance")?);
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
                    let stated: usize = json.get(count).map_or(Ok(len), |_| field(json, count))?;
                    ensure!(stated == len, "`{count}` is {stated}, but `{name}` has {len} numbers");
                    ensure!(len > 0, "`{name}` is empty");
                }
                Ok(Self::Lcm(lcm))
            }
            Some(other) => {
                bail!("the kernel {other:.40?} is none of rbf, matern12, matern32, matern52 and lcm")
            }
            None => bail!("`kernel` must name one of rbf, matern12, matern32, matern52 and lcm"),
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
            Self::Lcm(lcm) => Counted { num_tasks: lcm.noise.len(), num_latent: lcm.variance.len(), lcm }
                .serialize(serializer),
        }
    }
}

/// One member of an object. An error names it.
pub fn field<T: DeserializeOwned>(json: &Value, name: &str) -> Result<T> {
    Deserialize::deserialize(json.get(name).with_context(|| format!("`{name}` is missing"))?)
        .with_context(|| format!("`{name}`"))
}

/// Reads a JSON file and makes something of it. An error names the file.
pub fn read_json<T>(path: &Path, make: impl FnOnce(&Value) -> Result<T>) -> Result<T> {
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{}: it has more than 256 MiB", path.display());
    let json = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).context("it is not JSON");
    json.and_then(|json| make(&json)).with_context(|| path.display().to_string())
}

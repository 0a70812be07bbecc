//! Sums of products of kernels.

use std::f64::consts::PI;

use einkorn::{AnyMemory, AnySpace, ViewMut};

use super::{Covariance, Family, Parameter, Search, Sign};
use crate::error::require;
use crate::kernels::products::{Argument, Form, Function, MAX_FACTORS, Product, Products};
use crate::kernels::{Cloud, Weights};
use crate::periodogram::periods;
use crate::{Kernel, Observations, Result};

const MAX_TERMS: usize = 32;
/// How much smaller in variance and in lengthscale a term starts than the one before it.
const WEAKER: f64 = 30.0;
const SHORTER: f64 = 12.0;

/// A sum of terms for one task, each a variance times a product of kernels.
///
/// Its parameters are `variance_T`, `lengthscale_T_F_I`, `alpha_T_F`, `period_T_F` and `noise`, by term, factor and input.
///
/// ```
/// use einkorn_gp::{Composite, Factor, Fit, Kernel, Observations, Points, Shape};
///
/// let x: Vec<f64> = (0..60).map(|i| f64::from(i) * 0.37).collect();
/// let y = x.iter().map(|x| 0.2 * x + (2.0 * x).sin()).collect();
/// let observations = Observations::new(Points::new(1, x)?, y)?;
///
/// let trend = vec![Factor::new(Shape::Stationary(Kernel::Rbf), vec![0])];
/// let season = vec![Factor::new(Shape::Periodic { period: 1.0 }, vec![0])];
/// let mut covariance = Composite::guess(vec![trend, season], &observations)?;
/// Fit::new().restarts(0).run(&einkorn::auto()?, &mut covariance, &observations, |_| ())?;
/// let found = &covariance.terms[1].factors[0].shape;
/// assert!(matches!(found, Shape::Periodic { period } if (period - std::f64::consts::PI).abs() < 1e-3));
/// # Ok::<(), einkorn_gp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Composite {
    /// The number of coordinates of a point.
    pub inputs: usize,
    /// From 1 to 32 terms.
    pub terms: Vec<Term>,
    /// The variance of each observation's own error.
    pub noise: f64,
}

/// One term of a [`Composite`].
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    /// The variance of its signal.
    pub variance: f64,
    /// Up to 6 kernels. With none, the term is a constant.
    pub factors: Vec<Factor>,
}

/// A kernel of some of the inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// Its function.
    pub shape: Shape,
    /// The inputs, from 0.
    pub inputs: Vec<usize>,
    /// One for each of them.
    pub lengthscales: Vec<f64>,
}

/// The function of a [`Factor`], where `r` is the distance of two points in lengthscales.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// The radial basis function or a Matérn kernel.
    Stationary(Kernel),
    /// `(1 + r² / (2 alpha))^−alpha`
    RationalQuadratic {
        /// The smaller it is, the more lengthscales are mixed.
        alpha: f64,
    },
    /// `exp(−2 sin²(π (x − x') / period) / lengthscale²)`, of one input.
    Periodic {
        /// In the input's units.
        period: f64,
    },
    /// `1 + Σ (x − origin) (x' − origin) / lengthscale²`
    Linear {
        /// One for each input. A fit leaves them alone.
        origins: Vec<f64>,
    },
}

impl Factor {
    /// A factor whose lengthscales are 1.
    pub fn new(shape: Shape, inputs: Vec<usize>) -> Self {
        Self { shape, lengthscales: vec![1.0; inputs.len()], inputs }
    }

    fn lengthscale_search(&self, observations: &Observations, input: usize) -> Search {
        match self.shape {
            Shape::Periodic { .. } => Search::new(1.0, 1e-2..=1e3, 0.5..=2.0),
            _ => Search::lengthscale_among(observations, input, self.inputs.len()),
        }
    }

    fn require_suited(&self, inputs: usize) -> Result<()> {
        let count = self.inputs.len();
        require!(count > 0, "a factor has no inputs");
        require!(
            self.inputs.is_sorted_by(|a, b| a < b) && self.inputs[count - 1] < inputs,
            "a factor has the inputs {:?}, which must rise and be below {inputs}",
            self.inputs
        );
        let scales = self.lengthscales.len();
        require!(scales == count, "a factor has {scales} lengthscales for {count} inputs");
        match &self.shape {
            Shape::Periodic { .. } => {
                require!(count == 1, "a periodic factor has one input, and not {count}");
            }
            Shape::Linear { origins } => {
                require!(origins.len() == count, "a factor has {} origins for {count} inputs", origins.len());
            }
            _ => {}
        }
        Ok(())
    }
}

impl Term {
    /// Whether it repeats or grows, so that its other factors only change it slowly.
    fn is_structured(&self) -> bool {
        self.factors
            .iter()
            .any(|factor| matches!(factor.shape, Shape::Periodic { .. } | Shape::Linear { .. }))
    }
}

impl Composite {
    /// Parameters of the right sizes for some data, from which a [`Fit`](crate::Fit) can start. They take the place of
    /// those in the factors: a period is a peak of the targets' periodogram, and an origin is its input's mean.
    ///
    /// # Errors
    /// If there are too many terms or factors, or their inputs do not suit the observations.
    pub fn guess(products: Vec<Vec<Factor>>, observations: &Observations) -> Result<Self> {
        let points = observations.points();
        let (square, variance) = observations.magnitudes(0);
        let terms = products.into_iter().map(|factors| Term { variance: square, factors }).collect();
        let mut composite = Self { inputs: points.inputs(), terms, noise: 0.1 * variance };
        let mean = |&input: &usize| {
            if input < points.inputs() {
                points.column(input).sum::<f64>() / points.len() as f64
            } else {
                0.0
            }
        };
        for factor in composite.terms.iter_mut().flat_map(|term| &mut term.factors) {
            if let Shape::Linear { origins } = &mut factor.shape {
                *origins = factor.inputs.iter().map(mean).collect();
            }
        }
        composite.shape()?;

        // Terms that start alike stay alike, so each plain one starts weaker and shorter than the last.
        let is_sum = composite.terms.len() > 1;
        let mut plain = 0;
        let mut periodic = vec![0; points.inputs()];
        for term in &mut composite.terms {
            let is_structured = term.is_structured();
            let rank = if is_structured { 0 } else { plain };
            plain += i32::from(!is_structured && !term.factors.is_empty());
            if rank > 0 {
                term.variance = variance / WEAKER.powi(rank + 1);
                composite.noise = composite.noise.min(term.variance);
            }
            for factor in &mut term.factors {
                let searches =
                    factor.inputs.iter().map(|&input| factor.lengthscale_search(observations, input));
                let start = |search: Search| match factor.shape {
                    Shape::Periodic { .. } => search.guess(),
                    _ if is_sum || is_structured => search.unit / SHORTER.powi(rank.min(3)),
                    _ => search.guess(),
                };
                factor.lengthscales = searches.map(start).collect();
                match &mut factor.shape {
                    Shape::RationalQuadratic { alpha } => *alpha = 1.0,
                    Shape::Periodic { period } => {
                        let input = factor.inputs[0];
                        let found = periods(points.column(input), observations.targets());
                        *period = found[periodic[input] % found.len()];
                        periodic[input] += 1;
                    }
                    _ => {}
                }
            }
        }
        Ok(composite)
    }

    fn factors(&self) -> impl Iterator<Item = &Factor> {
        self.terms.iter().flat_map(|term| &term.factors)
    }

    fn products(&self, space: &AnySpace) -> Result<Products> {
        let mut products = Vec::new();
        let mut functions = Vec::new();
        let mut arguments = Vec::new();
        for Term { variance, factors } in &self.terms {
            let start = functions.len();
            products.push(Product { variance: *variance, start, end: start + factors.len() });
            for Factor { shape, inputs, lengthscales } in factors {
                let (form, kernel, value) = match *shape {
                    Shape::Stationary(kernel) => (Form::Stationary, kernel, 0.0),
                    Shape::RationalQuadratic { alpha } => (Form::RationalQuadratic, Kernel::Rbf, alpha),
                    Shape::Periodic { period } => (Form::Periodic, Kernel::Rbf, PI / period),
                    Shape::Linear { .. } => (Form::Linear, Kernel::Rbf, 0.0),
                };
                let start = arguments.len();
                functions.push(Function { form, kernel, shape: value, start, end: start + inputs.len() });
                arguments.extend(inputs.iter().enumerate().map(|(at, &input)| Argument {
                    input,
                    scale: lengthscales[at].recip(),
                    origin: if let Shape::Linear { origins } = shape { origins[at] } else { 0.0 },
                }));
            }
        }
        Products::new(space, &products, &functions, &arguments)
    }
}

impl Shape {
    /// The name and the value of the parameter that it has beside its lengthscales.
    fn parameter(&self) -> Option<(&'static str, f64)> {
        match *self {
            Self::RationalQuadratic { alpha } => Some(("alpha", alpha)),
            Self::Periodic { period } => Some(("period", period)),
            _ => None,
        }
    }
}

impl Covariance for Composite {}

impl Family for Composite {
    fn identity(&self) -> String {
        format!("{:?}", self.terms)
    }

    fn describe(&self) -> Vec<Parameter> {
        let mut all = Vec::new();
        for (t, term) in self.terms.iter().enumerate() {
            all.push(Parameter::new(format!("variance_{t}"), term.variance, Sign::NotNegative));
            for (f, factor) in term.factors.iter().enumerate() {
                let scales = factor.inputs.iter().zip(&factor.lengthscales);
                let scales = scales.map(|(input, &value)| (format!("lengthscale_{t}_{f}_{input}"), value));
                let own = factor.shape.parameter().map(|(name, value)| (format!("{name}_{t}_{f}"), value));
                all.extend(
                    scales.chain(own).map(|(name, value)| Parameter::new(name, value, Sign::Positive)),
                );
            }
        }
        all.push(Parameter::new("noise", self.noise, Sign::NotNegative));
        all
    }

    fn slots(&mut self) -> Vec<&mut f64> {
        let mut all = Vec::new();
        for Term { variance, factors } in &mut self.terms {
            all.push(variance);
            for Factor { shape, lengthscales, .. } in factors {
                all.extend(lengthscales);
                if let Shape::RationalQuadratic { alpha: own } | Shape::Periodic { period: own } = shape {
                    all.push(own);
                }
            }
        }
        all.push(&mut self.noise);
        all
    }

    fn shape(&self) -> Result<(usize, usize)> {
        let terms = self.terms.len();
        require!(
            (1..=MAX_TERMS).contains(&terms),
            "there are {terms} terms, but there must be 1 to {MAX_TERMS}"
        );
        let most = self.terms.iter().map(|term| term.factors.len()).max().unwrap_or(0);
        require!(most <= MAX_FACTORS, "a term has {most} factors, but may have {MAX_FACTORS}");
        self.factors().try_for_each(|factor| factor.require_suited(self.inputs))?;
        Ok((self.inputs, 1))
    }

    fn noise(&self, _: usize) -> f64 {
        self.noise
    }

    fn fill(
        &self,
        space: &AnySpace,
        rows: &Cloud,
        columns: Option<&Cloud>,
        out: ViewMut<'_, f64, 2, AnyMemory>,
    ) -> Result<()> {
        self.products(space)?.fill(space, rows, columns, out)
    }

    fn variances(&self, space: &AnySpace, points: &Cloud) -> Result<Vec<f64>> {
        self.products(space)?.variances(space, points)
    }

    fn derivatives(&self, space: &AnySpace, weights: &Weights<'_>) -> Result<Vec<f64>> {
        let slopes = self.products(space)?.slopes(space, weights)?;
        let mut shapes = slopes.shapes.into_iter();
        let mut lengthscales = slopes.lengthscales.into_iter();
        let mut all = Vec::new();
        for (term, variance) in self.terms.iter().zip(slopes.variances) {
            all.push(variance);
            for factor in &term.factors {
                all.extend(lengthscales.by_ref().take(factor.inputs.len()));
                all.extend(factor.shape.parameter().and(shapes.next()));
            }
        }
        all.push(self.noise * weights.trace(0));
        Ok(all)
    }

    fn searches(&self, observations: &Observations) -> Vec<Search> {
        let magnitudes = observations.magnitudes(0);
        let mut all = Vec::new();
        for term in &self.terms {
            // Each term of a sum starts about where it was put, so that they keep their parts.
            let near = |search: Search, value: f64| {
                if self.terms.len() > 1 || term.is_structured() { search.around(value) } else { search }
            };
            all.push(near(Search::signal(magnitudes), term.variance));
            for factor in &term.factors {
                let scales = factor.inputs.iter().zip(&factor.lengthscales);
                all.extend(
                    scales
                        .map(|(&input, &value)| near(factor.lengthscale_search(observations, input), value)),
                );
                match factor.shape {
                    Shape::RationalQuadratic { .. } => all.push(Search::new(1.0, 1e-3..=1e5, 0.3..=3.0)),
                    Shape::Periodic { period } => {
                        // The likelihood's peak is as narrow as there are many cycles.
                        let range = observations.widths(factor.inputs[0]).map_or(0.0, |(range, _)| range);
                        let stretch = (PI * range / period).clamp(1.0, 1e4);
                        all.push(Search { stretch, ..Search::new(period, 1e-3..=1e3, 1.0..=1.0) });
                    }
                    _ => {}
                }
            }
        }
        all.push(Search::noise(magnitudes));
        all
    }
}

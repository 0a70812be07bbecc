//! The `.snapcoeff` file.

use super::{MAX_CUTOFF, Parameters};
use crate::text::{Line, quoted};
use crate::{Result, Text};

const MAX_ELEMENTS: usize = 128;
const MAX_COMPONENTS: usize = 100_000;

/// One element of a potential.
#[derive(Clone, Debug, PartialEq)]
pub struct Species {
    pub symbol: String,
    pub radius: f64,
    pub weight: f64,
    /// The constant, one for each component, and for a quadratic form its upper triangle by rows.
    pub coefficients: Vec<f64>,
}

/// The line with the numbers of elements and of coefficients, and those numbers.
fn header(text: &Text) -> Result<(Line<'_>, usize, usize)> {
    let line = text.statements().next().ok_or_else(|| text.error_at_end("the file is empty"))?;
    let [elements, count] = line.exactly("the numbers of elements and of coefficients")?;
    let elements = line.integer(elements, "the number of elements")?;
    if !(1..=MAX_ELEMENTS).contains(&elements) {
        return Err(
            line.error(format!("there must be 1 to {MAX_ELEMENTS} elements, but there are {elements}"))
        );
    }
    Ok((line, elements, line.integer(count, "the number of coefficients")?))
}

pub fn count_elements(text: &Text) -> Result<usize> {
    Ok(header(text)?.1)
}

pub fn parse(text: &Text, parameters: &Parameters) -> Result<Vec<Species>> {
    let (line, elements, count) = header(text)?;
    let components = parameters.components();
    if components > MAX_COMPONENTS {
        return Err(line.error(format!(
            "the bispectrum has {components} components, and the limit is {MAX_COMPONENTS}"
        )));
    }
    let wanted =
        1 + components + if parameters.quadraticflag { components * (components + 1) / 2 } else { 0 };
    if count != wanted {
        let Parameters { twojmax, channels, quadraticflag, .. } = *parameters;
        let quadratic = u8::from(quadraticflag);
        let chemical = u8::from(channels > 1);
        return Err(line.error(format!(
            "there are {count} coefficients for each element, but twojmax {twojmax}, quadraticflag {quadratic} and \
             chemflag {chemical} need {wanted}"
        )));
    }

    let mut lines = text.statements().skip(1);
    let mut all = Vec::<Species>::new();
    for element in 1..=elements {
        let ended = || text.error_at_end(format!("the file ends before element {element} of {elements}"));
        let line = lines.next().ok_or_else(ended)?;
        let mut species = heading(line, parameters)?;
        if all.iter().any(|other| other.symbol == species.symbol) {
            return Err(line.error(format!("the element {} is given twice", quoted(&species.symbol))));
        }
        for found in 0..count {
            let of = || format!("{found} of the {count} coefficients of {}", quoted(&species.symbol));
            let line =
                lines.next().ok_or_else(|| text.error_at_end(format!("the file ends after {}", of())))?;
            let [word] = line.words()[..] else {
                return Err(line.error(format!(
                    "expected one number after {}, but found {}",
                    of(),
                    quoted(line.text)
                )));
            };
            species.coefficients.push(line.real(word, "a coefficient")?);
        }
        all.push(species);
    }
    text.require_whole()?;
    let extra = format!("there are more coefficients than the {count} for each of {elements} element(s)");
    lines.next().map_or(Ok(all), |line| Err(line.error(extra)))
}

fn heading(line: Line<'_>, parameters: &Parameters) -> Result<Species> {
    let [symbol, radius, weight] = line.exactly("an element's symbol, radius and weight")?;
    let radius = line.positive(radius, "the radius")?;
    let cutoff = 2.0 * radius * parameters.rcutfac;
    let rmin0 = parameters.rmin0;
    if cutoff <= rmin0 || cutoff > MAX_CUTOFF {
        return Err(line.error(format!(
            "this radius gives a cutoff of {cutoff} Å, which must be above rmin0 ({rmin0}) and at most {MAX_CUTOFF}"
        )));
    }
    Ok(Species {
        symbol: symbol.to_owned(),
        radius,
        weight: line.real(weight, "the weight")?,
        coefficients: Vec::new(),
    })
}

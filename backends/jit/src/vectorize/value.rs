//! What is known of a number in each lane of a block.

use std::rc::Rc;

use einkorn_ir::Scalar;
use smallvec::{SmallVec, smallvec};

use crate::lir::Reg;

/// A sum of registers times constants, plus a constant. Its arithmetic wraps at 64 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// In the registers' order, and with no factor of 0.
    pub terms: SmallVec<[(Reg, i64); 3]>,
    pub constant: i64,
}

impl Linear {
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_reg(&self) -> Option<Reg> {
        if let ([(reg, 1)], 0) = (&self.terms[..], self.constant) { Some(*reg) } else { None }
    }

    pub fn factor(&self, reg: Reg) -> i64 {
        self.terms.iter().find(|term| term.0 == reg).map_or(0, |term| term.1)
    }

    /// `self + other * factor`.
    pub fn add_scaled(&self, other: &Self, factor: i64) -> Self {
        let mut terms = self.terms.clone();
        for &(reg, own) in &other.terms {
            match terms.binary_search_by_key(&reg, |term| term.0) {
                Ok(at) => terms[at].1 = terms[at].1.wrapping_add(own.wrapping_mul(factor)),
                Err(at) => terms.insert(at, (reg, own.wrapping_mul(factor))),
            }
        }
        terms.retain(|term| term.1 != 0);
        Self { terms, constant: self.constant.wrapping_add(other.constant.wrapping_mul(factor)) }
    }

    pub fn plus(&self, constant: i64) -> Self {
        Self { terms: self.terms.clone(), constant: self.constant.wrapping_add(constant) }
    }

    pub fn times(&self, factor: i64) -> Self {
        Self::default().add_scaled(self, factor)
    }

    pub fn substitute(&self, reg: Reg, value: &Self) -> Self {
        self.add_scaled(&value.add_scaled(&reg.into(), -1), self.factor(reg))
    }
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Self {
        Self { terms: SmallVec::new(), constant }
    }
}

impl From<Reg> for Linear {
    fn from(reg: Reg) -> Self {
        Self { terms: smallvec![(reg, 1)], constant: 0 }
    }
}

/// The lanes of a block, in as many registers as they take.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vector {
    pub parts: Vec<Reg>,
    /// Whether a lane has 64 bits. If not, it has 32, and a narrower integer is extended to that.
    pub wide: bool,
    /// Whether all lanes are equal, and so all parts one register.
    pub uniform: bool,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// No active lane will read it.
    Undefined,
    /// An integer that is the sum plus each lane's offset, cut to its type; or a `bool` that is 0 or 1.
    /// Without offsets it is uniform.
    Affine(Linear, Vec<i64>),
    /// Any type. A `bool` is a mask, whose lanes are all ones or all zeros.
    Vector(Vector),
    /// An integer of 32 bits that is not uniform, cast to 64.
    Widened(Value),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Scalar,
    pub form: Rc<Form>,
}

/// The low bits, extended as the type asks.
pub fn normalized(ty: Scalar, bits: i64) -> i64 {
    let spare = 64 - 8 * ty.size() as u32;
    if ty.is_signed() { bits << spare >> spare } else { ((bits as u64) << spare >> spare) as i64 }
}

impl Value {
    pub fn new(ty: Scalar, form: Form) -> Self {
        Self { ty, form: Rc::new(form) }
    }

    pub fn undefined(ty: Scalar) -> Self {
        Self::new(ty, Form::Undefined)
    }

    pub fn affine(ty: Scalar, mut base: Linear, mut offsets: Vec<i64>) -> Self {
        if offsets.iter().all(|&offset| offset == 0) {
            offsets.clear();
        }
        base.constant = normalized(ty, base.constant);
        Self::new(ty, Form::Affine(base, offsets))
    }

    pub fn uniform(ty: Scalar, value: impl Into<Linear>) -> Self {
        Self::affine(ty, value.into(), Vec::new())
    }

    pub fn index(value: impl Into<Linear>) -> Self {
        Self::uniform(Scalar::U64, value)
    }

    pub fn truth(holds: bool) -> Self {
        Self::uniform(Scalar::Bool, i64::from(holds))
    }

    pub fn is_undefined(&self) -> bool {
        *self.form == Form::Undefined
    }

    pub fn is_wide(&self) -> bool {
        self.ty.size() == 8
    }

    /// Its sum and its offsets. What is undefined counts as 0.
    pub fn as_affine(&self) -> Option<(Linear, &[i64])> {
        match &*self.form {
            Form::Affine(base, offsets) => Some((base.clone(), offsets)),
            Form::Undefined if !self.ty.is_float() => Some((Linear::default(), &[])),
            _ => None,
        }
    }

    /// The sum, if it is a uniform integer or `bool`.
    pub fn as_linear(&self) -> Option<Linear> {
        self.as_affine().filter(|(_, offsets)| offsets.is_empty()).map(|(base, _)| base)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.as_linear()?.as_constant()
    }

    pub fn is(&self, holds: bool) -> bool {
        self.as_constant() == Some(holds.into())
    }

    pub fn is_uniform(&self) -> bool {
        match &*self.form {
            Form::Undefined => true,
            Form::Affine(_, offsets) => offsets.is_empty(),
            Form::Vector(vector) => vector.uniform,
            Form::Widened(_) => false,
        }
    }

    /// The registers that it is made of.
    pub fn regs(&self) -> Vec<Reg> {
        match &*self.form {
            Form::Undefined => Vec::new(),
            Form::Affine(base, _) => base.terms.iter().map(|term| term.0).collect(),
            Form::Vector(vector) => vector.parts.clone(),
            Form::Widened(narrow) => narrow.regs(),
        }
    }
}

//! Values, and the bytes that hold them, each primitive with its bound.

use std::collections::HashMap;
use std::rc::Rc;

use einkorn_ir::{AtomicOp, Label, Scalar, Type};

use super::Number;

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub segment: usize,
    pub offset: usize,
}

impl Pointer {
    pub fn add(self, bytes: usize) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// A view, or a part of one.
#[derive(Debug)]
pub struct Window {
    pub origin: Pointer,
    pub extents: Vec<usize>,
    /// In bytes.
    pub strides: Vec<usize>,
}

#[derive(Clone, Debug)]
pub enum Value {
    Number(Number),
    /// An array's elements or a record's fields, without those of size 0.
    Aggregate(Vec<Value>),
    Reference(Pointer),
    View(Rc<Window>),
}

/// Why a statement did not run to its end.
#[derive(Clone, Debug)]
pub enum Exit {
    Break(Label),
    Continue(Label),
    Return(Option<Value>),
    /// Every run faults here.
    Fault,
    /// Runs can part ways here.
    Indeterminate,
}

pub type Flow<T> = Result<T, Exit>;

/// The updates that one element has had. They commute only if all are of one kind.
pub struct Updates {
    pub op: AtomicOp,
    pub count: f64,
    /// Of a float sum: the total of the terms' magnitudes, and of their errors.
    pub magnitude: f64,
    pub carried: f64,
}

/// The offset and the type of each part of an aggregate that has a size.
pub fn parts(ty: &Type) -> impl Iterator<Item = (usize, &Type)> {
    let (elements, fields) = match ty {
        Type::Array(element, length) if element.size() > 0 => (Some((&**element, *length)), &[][..]),
        Type::Record(record) => (None, &record.fields[..]),
        _ => (None, &[][..]),
    };
    let elements = elements
        .into_iter()
        .flat_map(|(element, length)| (0..length).map(move |k| (k * element.size(), element)));
    elements
        .chain(fields.iter().map(|(offset, field)| (*offset, field)).filter(|(_, field)| field.size() > 0))
}

impl Value {
    pub fn index(index: usize) -> Self {
        Self::Number(Number::exact(index as u128, Scalar::U64))
    }

    /// Plain data of which nothing is known.
    pub fn unknown(ty: &Type) -> Self {
        match ty {
            Type::Scalar(_) => Self::Number(Number::UNKNOWN),
            _ => Self::Aggregate(parts(ty).map(|(_, part)| Self::unknown(part)).collect()),
        }
    }

    /// Visits each primitive of plain data of this type.
    pub fn update(&mut self, ty: &Type, visit: &mut impl FnMut(&mut Number, Scalar)) {
        match (self, ty) {
            (Self::Number(number), Type::Scalar(scalar)) => visit(number, *scalar),
            (Self::Aggregate(values), _) => {
                values.iter_mut().zip(parts(ty)).for_each(|(value, (_, ty))| value.update(ty, visit))
            }
            _ => {}
        }
    }

    pub fn flatten(&self, numbers: &mut Vec<Number>) {
        match self {
            Self::Number(number) => numbers.push(*number),
            Self::Aggregate(values) => values.iter().for_each(|value| value.flatten(numbers)),
            _ => {}
        }
    }
}

/// A buffer's span, a team's scratch, or the stack.
#[derive(Default)]
pub struct Segment {
    bytes: Vec<u8>,
    /// No two primitives start within one run of `1 << shift` bytes.
    shift: u32,
    /// One for each such run, or none where nothing is written.
    errors: Vec<f64>,
    /// Likewise, and only for a buffer.
    written: Vec<bool>,
    /// The atomic updates of each element since it was last assigned.
    pub updates: HashMap<usize, Updates>,
}

impl Segment {
    /// `grain` is the size of the smallest primitive, or `None` if the bytes are only read.
    pub fn new(bytes: Vec<u8>, grain: Option<usize>, outlives_launch: bool) -> Self {
        let runs = grain.map_or(0, |grain| bytes.len() / grain + 1);
        let written = vec![false; if outlives_launch { runs } else { 0 }];
        Self {
            bytes,
            shift: grain.unwrap_or(1).ilog2(),
            errors: vec![0.0; runs],
            written,
            updates: HashMap::new(),
        }
    }
}

/// The segments are a snapshot's spans, then scratch, and last the stack.
pub struct Memory {
    pub segments: Vec<Segment>,
    /// What the running index has written in buffers.
    journal: Vec<Pointer>,
}

impl Memory {
    pub fn new(mut segments: Vec<Segment>) -> Self {
        segments.push(Segment::default());
        Self { segments, journal: Vec::new() }
    }

    /// The first free byte of the stack.
    pub fn top(&self) -> Pointer {
        let segment = self.segments.len() - 1;
        Pointer { segment, offset: self.segments[segment].bytes.len() }
    }

    /// Grows the stack with zeros, or shrinks it.
    pub fn move_top(&mut self, top: Pointer) {
        let stack = &mut self.segments[top.segment];
        stack.bytes.resize(top.offset, 0);
        stack.errors.resize(top.offset, 0.0);
    }

    pub fn push(&mut self, bytes: &[u8]) -> Pointer {
        let start = self.top();
        self.move_top(start.add(bytes.len()));
        self.segments[start.segment].bytes[start.offset..].copy_from_slice(bytes);
        start
    }

    pub fn load_number(&self, from: Pointer, scalar: Scalar) -> Flow<Number> {
        let segment = &self.segments[from.segment];
        let mut bytes = [0; 16];
        let source = segment
            .bytes
            .get(from.offset..from.offset.wrapping_add(scalar.size()))
            .ok_or(Exit::Indeterminate)?;
        bytes[..source.len()].copy_from_slice(source);
        let error = segment.errors.get(from.offset >> segment.shift).copied().unwrap_or(0.0);
        Ok(Number { bits: u128::from_le_bytes(bytes), error })
    }

    pub fn store_number(&mut self, to: Pointer, scalar: Scalar, number: Number) -> Flow<()> {
        let segment = &mut self.segments[to.segment];
        let run = to.offset >> segment.shift;
        let size = scalar.size();
        let target =
            segment.bytes.get_mut(to.offset..to.offset.wrapping_add(size)).ok_or(Exit::Indeterminate)?;
        target.copy_from_slice(&number.bits.to_le_bytes()[..size]);
        *segment.errors.get_mut(run).ok_or(Exit::Indeterminate)? = number.error;
        if let Some(written) = segment.written.get_mut(run) {
            *written = true;
            self.journal.push(to);
        }
        Ok(())
    }

    pub fn load(&self, from: Pointer, ty: &Type) -> Flow<Value> {
        match ty {
            Type::Scalar(scalar) => self.load_number(from, *scalar).map(Value::Number),
            _ => parts(ty)
                .map(|(offset, part)| self.load(from.add(offset), part))
                .collect::<Flow<_>>()
                .map(Value::Aggregate),
        }
    }

    pub fn store(&mut self, to: Pointer, ty: &Type, value: &Value) -> Flow<()> {
        match (value, ty) {
            (Value::Number(number), Type::Scalar(scalar)) => {
                let updates = &mut self.segments[to.segment].updates;
                if !updates.is_empty() {
                    updates.remove(&to.offset);
                }
                self.store_number(to, *scalar, *number)
            }
            (Value::Aggregate(values), _) => parts(ty)
                .zip(values)
                .try_for_each(|((offset, part), value)| self.store(to.add(offset), part, value)),
            _ => Err(Exit::Indeterminate),
        }
    }

    /// An index that was given up might have gone on to write the same elements again.
    pub fn end_index(&mut self, finished: bool) {
        for written in self.journal.drain(..).filter(|_| !finished) {
            let segment = &mut self.segments[written.segment];
            segment.errors[written.offset >> segment.shift] = f64::INFINITY;
        }
    }

    /// Whether some index wrote the primitive here.
    pub fn is_written(&self, at: Pointer) -> bool {
        let segment = &self.segments[at.segment];
        segment.written[at.offset >> segment.shift]
    }
}

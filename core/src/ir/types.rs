//! Types and constants, laid out exactly as rustc lays them out.

/// A primitive type. `usize` and `isize` are the 64-bit integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    /// One byte that holds 0 or 1.
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    U8,
    U16,
    U32,
    U64,
    U128,
    F32,
    F64,
}

impl Scalar {
    /// The size in bytes, which is also the alignment.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
            Self::I128 | Self::U128 => 16,
        }
    }

    /// Whether this is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// A one in each of the type's bits.
    pub const fn mask(self) -> u128 {
        u128::MAX >> (128 - 8 * self.size())
    }
}

/// The type of a value in a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// A fixed array.
    Array(Box<Type>, usize),
    /// A tuple or a struct.
    Record(Record),
    /// A reference to plain data, shared, mutable or atomic. Never part of another type.
    Ref(Box<Type>),
    /// A view or an atomic handle, or a reference to one. Never part of another type.
    View {
        /// The type of an element, whose size is not 0.
        element: Box<Type>,
        /// The number of axes, from 0 to 8.
        rank: usize,
    },
}

/// The layout of a tuple or a struct. Bytes that no field covers are padding.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Record {
    /// The size in bytes.
    pub size: usize,
    /// The alignment in bytes, at most 16.
    pub align: usize,
    /// Each field's offset and type, in the order of declaration. Some may have size 0.
    pub fields: Vec<(usize, Type)>,
}

impl Type {
    /// `bool`.
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    /// `usize`.
    pub const USIZE: Self = Self::Scalar(Scalar::U64);

    /// The layout of `T`, which has these fields.
    pub fn record<T>(fields: Vec<(usize, Type)>) -> Self {
        Self::Record(Record { size: size_of::<T>(), align: align_of::<T>(), fields })
    }

    /// The size in bytes. A reference to nothing takes none.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, length) => element.size() * length,
            Self::Record(record) => record.size,
            Self::Ref(target) if target.size() == 0 => 0,
            Self::Ref(_) => 8,
            Self::View { rank, .. } => 16 + 16 * rank,
        }
    }

    /// The alignment in bytes.
    pub fn align(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, _) => element.align(),
            Self::Record(record) => record.align,
            Self::Ref(_) | Self::View { .. } => 8,
        }
    }

    /// The primitive type, if this is one.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// Whether any primitive type within this one passes the test.
    pub fn contains(&self, test: fn(Scalar) -> bool) -> bool {
        match self {
            Self::Scalar(scalar) => test(*scalar),
            Self::Array(inner, _) | Self::Ref(inner) | Self::View { element: inner, .. } => {
                inner.contains(test)
            }
            Self::Record(record) => record.fields.iter().any(|(_, field)| field.contains(test)),
        }
    }
}

/// A value known when the kernel is compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// The bits of a primitive, zero-extended.
    Scalar(u128),
    /// The elements of an array, or the fields of a record in the order of declaration.
    Aggregate(Vec<Constant>),
}

impl Constant {
    /// Reads a value field by field, so that padding is never touched.
    ///
    /// # Safety
    /// `value` points to a value of the plain data type `ty`.
    pub unsafe fn read(ty: &Type, value: *const u8) -> Self {
        // SAFETY: a part of the value lies at this offset.
        let part = |ty, offset| unsafe { Self::read(ty, value.add(offset)) };
        match ty {
            Type::Scalar(scalar) => {
                let mut bytes = [0; 16];
                // SAFETY: the scalar's bytes are initialised, and fit.
                unsafe { value.copy_to_nonoverlapping(bytes.as_mut_ptr(), scalar.size()) };
                Self::Scalar(u128::from_le_bytes(bytes))
            }
            Type::Array(element, length) if element.size() > 0 => {
                Self::Aggregate((0..*length).map(|k| part(element, k * element.size())).collect())
            }
            Type::Record(record) => {
                Self::Aggregate(record.fields.iter().map(|(offset, field)| part(field, *offset)).collect())
            }
            _ => Self::Aggregate(Vec::new()),
        }
    }
}

//! Types of variables and expressions.

use super::{Expr, RecordId};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Type {
    /// Left to the C++ compiler.
    #[default]
    Unknown,
    Void,
    Bool,
    /// Fortran's `logical(k)` is a [`Type::Named`] integer, as it is in memory.
    Integer {
        bits: u8,
        signed: bool,
    },
    Float {
        bits: u8,
    },
    /// `bits` is the size of one part.
    Complex {
        bits: u8,
    },
    Record(RecordId),
    /// A C++ class whose members are not described: an aggregate under the data rules.
    Class,
    /// A C++ closure: it goes to a kernel by value and is never mapped.
    Closure,
    /// A type under the name that the user gave it: `size_t`, `long`, `real_t`, `std::array<T, 3>`, `auto`.
    Named {
        spelling: String,
        meaning: Box<Type>,
    },
    Const(Box<Type>),
    Volatile(Box<Type>),
    /// A `__restrict__` pointer within another C++ type, where no conversion can take the qualifier off.
    Restrict(Box<Type>),
    Pointer(Box<Type>),
    Reference(Box<Type>),
    /// A C array. The length is `None` in `double a[]`, and not constant in a variable-length array.
    Array {
        element: Box<Type>,
        length: Option<Box<Expr>>,
    },
    /// A Fortran array.
    Shaped(Box<Shape>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub element: Type,
    /// The first dimension varies fastest.
    pub dimensions: Vec<Dimension>,
    pub layout: Layout,
}

/// Declared bounds; `None` where the actual argument or the allocation gives them, or for `*`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimension {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
}

impl Shape {
    pub fn may_be_assumed_size(&self) -> bool {
        let is_open = self.dimensions.last().is_some_and(|last| last.lower.is_some() && last.upper.is_none());
        is_open && self.layout == Layout::Contiguous
    }

    /// The number of elements, where the declared bounds are constants.
    pub fn constant_size(&self) -> Option<i64> {
        self.dimensions.iter().try_fold(1_i64, |size, Dimension { lower, upper }| {
            let lower = lower.as_ref().map_or(Some(1), Expr::as_integer)?;
            size.checked_mul(upper.as_ref()?.as_integer()?.checked_sub(lower)?.checked_add(1)?.max(0))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Holds its elements, within constant bounds: `pl::Fixed<T, pl::Dim<1, 3>, ...>`.
    Fixed,
    /// A view whose first subscript has stride 1: `pl::Array<T, rank>`.
    Contiguous,
    /// A view with any strides: `pl::Strided<T, rank>`.
    Strided,
    /// gfortran's descriptor in device memory, as in a derived type: `pl::Descriptor<T, rank>`.
    Descriptor,
}

impl Type {
    pub const INT: Self = Self::Integer { bits: 32, signed: true };
    pub const LONG: Self = Self::Integer { bits: 64, signed: true };
    pub const DOUBLE: Self = Self::Float { bits: 64 };

    /// Fortran's `type(c_ptr)`, which the data rules treat as the number that it is.
    pub fn c_pointer() -> Self {
        Self::named("pl::CPointer", Self::Integer { bits: 64, signed: false })
    }

    pub fn is_c_pointer(&self) -> bool {
        match self {
            Self::Const(inner) | Self::Reference(inner) => inner.is_c_pointer(),
            _ => *self == Self::c_pointer(),
        }
    }

    pub fn named(spelling: impl Into<String>, meaning: Self) -> Self {
        Self::Named { spelling: spelling.into(), meaning: Box::new(meaning) }
    }

    /// The type of the value: without names, qualifiers or a reference.
    pub fn plain(&self) -> &Self {
        match self {
            Self::Named { meaning: inner, .. }
            | Self::Const(inner)
            | Self::Volatile(inner)
            | Self::Restrict(inner)
            | Self::Reference(inner) => inner.plain(),
            _ => self,
        }
    }

    /// The size of a number or a pointer.
    pub fn scalar_bytes(&self) -> Option<i64> {
        match self.plain() {
            Self::Bool => Some(1),
            Self::Integer { bits, .. } | Self::Float { bits } => Some(i64::from(*bits) / 8),
            Self::Complex { bits } => Some(i64::from(*bits) / 4),
            Self::Pointer(_) => Some(8),
            _ => None,
        }
    }

    pub fn is_const(&self) -> bool {
        match self {
            Self::Const(_) => true,
            Self::Named { meaning: inner, .. }
            | Self::Volatile(inner)
            | Self::Restrict(inner)
            | Self::Reference(inner) => inner.is_const(),
            Self::Array { element, .. } => element.is_const(),
            Self::Shaped(shape) => shape.element.is_const(),
            _ => false,
        }
    }

    pub fn is_reference(&self) -> bool {
        match self {
            Self::Named { meaning, .. } => meaning.is_reference(),
            _ => matches!(self, Self::Reference(_)),
        }
    }

    pub fn is_arithmetic(&self) -> bool {
        matches!(self.plain(), Self::Bool | Self::Integer { .. } | Self::Float { .. } | Self::Complex { .. })
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.plain(), Self::Pointer(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.plain(), Self::Array { .. } | Self::Shaped(_))
    }

    /// What one subscript list or `*` gives.
    pub fn element(&self) -> Option<&Self> {
        match self.plain() {
            Self::Pointer(element) | Self::Array { element, .. } => Some(element),
            Self::Shaped(shape) => Some(&shape.element),
            _ => None,
        }
    }

    /// Whether this is, or points to, a C array whose length is known only at run time.
    pub fn is_variably_modified(&self) -> bool {
        match self.plain() {
            Self::Array { length: Some(length), .. } if !length.is_constant() => true,
            Self::Array { element, .. } | Self::Pointer(element) => element.is_variably_modified(),
            _ => false,
        }
    }

    /// For a variably modified type, its scalar element and the length of every dimension but the outermost.
    pub fn variable_rows(&self) -> Option<(&Self, Vec<&Expr>)> {
        let mut element = self.element().filter(|row| self.is_variably_modified() && !row.is_variable_pointer())?;
        let mut lengths = Vec::new();
        while let Self::Array { element: inner, length: Some(length) } = element.plain() {
            lengths.push(&**length);
            element = inner;
        }
        Some((element, lengths))
    }

    /// The expressions in its array bounds.
    pub fn bounds(&self) -> Vec<&Expr> {
        match self.plain() {
            Self::Shaped(shape) => {
                shape.dimensions.iter().flat_map(|each| each.lower.iter().chain(&each.upper)).collect()
            }
            Self::Array { element, length } => length.as_deref().into_iter().chain(element.bounds()).collect(),
            Self::Pointer(element) => element.bounds(),
            _ => Vec::new(),
        }
    }

    pub fn bounds_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Shaped(shape) => {
                shape.dimensions.iter_mut().flat_map(|each| each.lower.iter_mut().chain(&mut each.upper)).collect()
            }
            Self::Array { element, length } => length.as_deref_mut().into_iter().chain(element.bounds_mut()).collect(),
            Self::Named { meaning: inner, .. } | Self::Const(inner) | Self::Pointer(inner) => inner.bounds_mut(),
            _ => Vec::new(),
        }
    }

    fn is_variable_pointer(&self) -> bool {
        self.is_pointer() && self.is_variably_modified()
    }

    /// The same type for a variable that can be assigned: no reference and no outer `const`.
    pub fn unqualified(&self) -> Self {
        match self {
            Self::Const(inner) | Self::Volatile(inner) | Self::Restrict(inner) | Self::Reference(inner) => {
                inner.unqualified()
            }
            Self::Named { spelling, meaning } if self.is_const() || self.is_reference() => {
                Self::named(format!("pl::value_t<{spelling}>"), meaning.unqualified())
            }
            Self::Array { element, length } => {
                Self::Array { element: element.unqualified().into(), length: length.clone() }
            }
            Self::Shaped(shape) => {
                Self::Shaped(Box::new(Shape { element: shape.element.unqualified(), ..(**shape).clone() }))
            }
            _ => self.clone(),
        }
    }

    /// What a reference refers to, or else the type itself.
    pub fn referent(&self) -> &Self {
        if let Self::Reference(inner) = self { inner } else { self }
    }

    pub fn constant(self) -> Self {
        match self {
            _ if self.is_const() => self,
            Self::Array { element, length } => Self::Array { element: Box::new(element.constant()), length },
            _ => Self::Const(Box::new(self)),
        }
    }

    pub fn pointer(self) -> Self {
        Self::Pointer(Box::new(self))
    }

    pub fn reference(self) -> Self {
        Self::Reference(Box::new(self))
    }

    pub fn shape(&self) -> Option<&Shape> {
        if let Self::Shaped(shape) = self.plain() { Some(shape) } else { None }
    }
}

use crate::kernel::Matrix;
use bcheck_model::{Model, Type};
use std::sync::Arc;

/// How the values of a type lie in words.
///
/// Code passes a value of width 1 as that word, and a wider one as the address of its words.
#[derive(Debug)]
pub struct Shape {
    pub ty: Type,
    pub form: Form,
    /// One for each word.
    pub columns: Box<[Column]>,
    /// No word is a run, so equal values have equal words and point nowhere.
    pub flat: bool,
}

/// The address at which a value lies, and its shape.
pub type Slot = (usize, Arc<Shape>);

#[derive(Debug)]
pub enum Form {
    /// A boolean or an element of a declared set, as its position among so many.
    Finite(usize),
    Int,
    Real,
    /// A string or a term of a freetype.
    Handle,
    /// A pair or a record: its parts side by side.
    Tuple(Box<[Arc<Shape>]>),
    /// A set of `Finite` elements, one bit each.
    Bits(Arc<Shape>),
    /// A relation between two `Finite` types, with the shape of its pairs.
    Matrix(Matrix, Arc<Shape>),
    /// Any other set: a run of elements.
    Rows(Arc<Shape>),
}

#[derive(Clone, Debug)]
pub enum Column {
    /// A word that uses only so many low bits, and orders as a number.
    Bits(u8),
    Int,
    Handle,
    /// A run of these elements.
    Rows(Arc<Shape>),
}

impl Shape {
    pub fn of(ty: &Type, model: &Model) -> Shape {
        Shape::new(ty, model, |part| Arc::new(Shape::of(part, model)))
    }

    /// `part` gives the shapes of the types inside `ty`.
    pub fn new(ty: &Type, model: &Model, mut part: impl FnMut(&Type) -> Arc<Shape>) -> Shape {
        let form = match ty {
            Type::Bool | Type::Pred => Form::Finite(2),
            Type::Given(set) => Form::Finite(model.sets[set.0 as usize].elements.len()),
            Type::Int => Form::Int,
            Type::Real => Form::Real,
            Type::Str | Type::Free(_) | Type::Fraction => Form::Handle,
            Type::Pair(sides) => Form::Tuple([part(&sides.0), part(&sides.1)].into()),
            Type::Record(fields) => Form::Tuple(fields.iter().map(|(_, field)| part(field)).collect()),
            Type::Set(element) => Self::set_form(part(element)),
        };
        let columns: Box<[Column]> = match &form {
            Form::Finite(size) => [Column::Bits(size.next_power_of_two().trailing_zeros() as u8)].into(),
            Form::Int => [Column::Int].into(),
            Form::Real => [Column::Bits(64)].into(),
            Form::Handle => [Column::Handle].into(),
            Form::Tuple(parts) => parts.iter().flat_map(|part| part.columns.iter().cloned()).collect(),
            Form::Bits(element) => [Column::Bits(element.finite_size().unwrap_or(64) as u8)].into(),
            Form::Matrix(matrix, _) => matrix.bits_per_word().map(Column::Bits).collect(),
            Form::Rows(element) => [Column::Rows(element.clone())].into(),
        };
        let flat = !columns.iter().any(|column| matches!(column, Column::Rows(_)));
        Shape { ty: ty.clone(), form, columns, flat }
    }

    fn set_form(element: Arc<Shape>) -> Form {
        let matrix = match (&element.ty, &element.form) {
            (_, Form::Finite(..=64)) => return Form::Bits(element),
            (Type::Pair(_), Form::Tuple(sides)) => sides[0].finite_size().zip(sides[1].finite_size()),
            _ => None,
        };
        match matrix.and_then(|(rows, columns)| Matrix::new(rows, columns)) {
            Some(matrix) => Form::Matrix(matrix, element),
            None => Form::Rows(element),
        }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn finite_size(&self) -> Option<usize> {
        if let Form::Finite(size) = self.form { Some(size) } else { None }
    }

    /// The shape of a set's elements.
    #[inline]
    pub fn element(&self) -> &Arc<Shape> {
        match &self.form {
            Form::Bits(element) | Form::Matrix(_, element) | Form::Rows(element) => element,
            _ => panic!("{:?} is not a set type", self.ty),
        }
    }

    /// The parts of a pair or record.
    #[inline]
    pub fn parts(&self) -> &[Arc<Shape>] {
        if let Form::Tuple(parts) = &self.form { parts } else { &[] }
    }

    /// Where a part of a pair or record starts.
    pub fn offset(&self, part: usize) -> usize {
        self.parts()[..part].iter().map(|part| part.width()).sum()
    }

    /// Whether this is a set with a bit for each possible element.
    pub fn is_dense(&self) -> bool {
        matches!(self.form, Form::Bits(_) | Form::Matrix(..))
    }

    pub fn matrix(&self) -> Option<Matrix> {
        if let Form::Matrix(matrix, _) = self.form { Some(matrix) } else { None }
    }

    /// Whether a set of these elements may be a sequence.
    #[inline]
    pub fn is_indexed(&self) -> bool {
        matches!(&self.ty, Type::Pair(sides) if sides.0 == Type::Int)
    }
}

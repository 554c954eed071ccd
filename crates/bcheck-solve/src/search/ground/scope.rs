use crate::search::form::Form;
use bcheck_model::{Name, Op, Term, Type};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// The forms of the bound names around a term. Two scopes are equal only if they are the same one.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<(Name, Form, Scope)>>);

/// A term with its scope.
#[derive(Clone)]
pub struct Scoped {
    pub term: Term,
    pub scope: Scope,
}

impl Scope {
    pub fn with(&self, name: &Name, form: Form) -> Scope {
        Scope(Some(Rc::new((name.clone(), form, self.clone()))))
    }

    /// Binds the names to the parts of a tuple whose pairs nest to the left.
    pub fn with_tuple(&self, names: &[Name], tuple: &Form) -> Option<Scope> {
        match names {
            [name] => Some(self.with(name, tuple.clone())),
            [others @ .., last] => {
                let (left, right) = tuple.sides()?;
                Some(self.with_tuple(others, &left)?.with(last, right))
            }
            [] => None,
        }
    }

    pub fn get(&self, name: &Name) -> Option<&Form> {
        let mut binding = self.0.as_ref()?;
        while binding.0 != *name {
            binding = binding.2.0.as_ref()?;
        }
        Some(&binding.1)
    }

    /// This scope without the innermost bindings that the term does not use.
    pub fn used_by(&self, term: &Term) -> Scope {
        match &self.0 {
            Some(binding) if !term.mentions(&binding.0) => binding.2.used_by(term),
            _ => self.clone(),
        }
    }

    pub fn around(&self, term: &Term) -> Scoped {
        Scoped { term: term.clone(), scope: self.clone() }
    }
}

impl Scoped {
    /// The left (0) or right (1) sides of the pairs in this set.
    pub fn side(&self, side: usize) -> Scoped {
        if let Some((Op::Product, factors)) = self.term.as_op() {
            return self.scope.around(&factors[side]);
        }
        let (left, right) = self.term.ty().sides();
        let (op, ty) = if side == 0 { (Op::Domain, left) } else { (Op::Range, right) };
        self.scope.around(&Term::op(op, vec![self.term.clone()], Type::set(ty.clone())))
    }

    /// The set of one field, if this is a `struct`.
    pub fn field(&self, position: usize) -> Option<Scoped> {
        let (Op::Records, fields) = self.term.as_op()? else { return None };
        Some(self.scope.around(&fields[position]))
    }
}

impl PartialEq for Scope {
    fn eq(&self, other: &Scope) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }
}

impl Eq for Scope {}

impl Hash for Scope {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_ref().map(Rc::as_ptr).hash(hasher);
    }
}

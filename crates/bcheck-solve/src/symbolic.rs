use bcheck_model::{Model, Name, Term};

/// What the compiler knows where a term stands.
pub trait Facts {
    fn model(&self) -> &Model;

    /// The value of an integer term that depends only on constants with one value.
    fn integer(&self, term: &Term) -> Option<i64>;

    /// The size of a built set that a name holds, if it is a constant with one value.
    fn size(&self, name: &Name) -> Option<u64>;

    /// Whether the name is a recursive constant. It has no built value, but can be applied, imaged and asked for a
    /// member. Every other symbolic name is replaced by its definition before this crate sees the term.
    fn is_recursive(&self, name: &Name) -> bool;

    /// ProB's habit: an undefined conjunct is false for a candidate, so conjuncts may run in any order.
    fn any_order(&self) -> bool;
}

/// Whether a set is infinite or too large to build, or may be so, and should be asked about instead.
pub fn is_symbolic(_set: &Term, _facts: &dyn Facts) -> bool {
    false
}

/// One step towards a term with the same meaning that builds no symbolic set, if a rule applies at its root.
///
/// The compiler calls this on each node, parents first, until it gives `None`.
pub fn rewrite(_term: &Term, _facts: &dyn Facts) -> Option<Term> {
    None
}

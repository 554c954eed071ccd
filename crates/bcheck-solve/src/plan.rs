use bcheck_model::{Name, Term};

/// Nested loops that give the unknowns each of their solutions in turn.
///
/// A plan may bind names of its own on the way. Each term mentions only names that are bound by then.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The steps may reach one solution more than once, so whoever counts solutions must drop the repeats.
    pub may_repeat: bool,
    /// The steps may be slow or meet a window where [`crate::search`] would not. They then run first on a small
    /// budget, and the search takes over if that is spent or a window cut them short.
    pub worth_searching: bool,
    /// About how many candidates the steps go through; infinite if they need a window.
    pub candidates: f64,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Goes on only if the predicate holds.
    Test(Term),
    /// A test or generator that the plan runs before conjuncts to its left. Where one of its terms is undefined,
    /// `instead` runs in place of this step and of all those after it: the same solutions, in an order that lets the
    /// conjuncts to the left protect it.
    Early { step: Box<Step>, instead: Vec<Step> },
    /// Gives the name one value.
    Bind(Name, Term),
    /// Gives the name each value of the generator.
    Each(Name, Generator),
    /// Runs each branch, and the steps after this one for each of its solutions. A name that those steps need is bound
    /// by every branch.
    Either(Vec<Vec<Step>>),
}

#[derive(Clone, Debug)]
pub enum Generator {
    /// The elements of a set. POW, the arrows, sequences, products, records and universes are enumerated from their
    /// parts and never built; an infinite part is tried over a window.
    Elements(Term),
    /// The integers from the greatest lower bound to the least upper one, or a window if either list is empty.
    Range { lower: Vec<Term>, upper: Vec<Term> },
    /// The sets between two sets, of a size within the given bounds.
    Subsets { lower: Option<Term>, upper: Term, least: Option<Term>, most: Option<Term> },
    /// The sequences of one length in a set made by `Op::Sequences`.
    SequencesOfSize { sequences: Term, size: Term },
}

//! The reserved words.
use super::{Clause, Keyword, Kind};
use crate::ast::{Binder, Operator};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// The kind of a reserved word.
pub fn reserved(word: &str) -> Option<Kind> {
    static KINDS: LazyLock<FxHashMap<&str, Kind>> = LazyLock::new(|| all().collect());
    KINDS.get(word).copied()
}

/// Every reserved word. Of several spellings, the usual one comes first.
pub fn all() -> impl Iterator<Item = (&'static str, Kind)> {
    let spelt = |operator: &Operator, kind: fn(Operator) -> Kind| (operator.spelling(), kind(*operator));
    (KEYWORDS.iter().map(|(word, keyword)| (*word, Kind::Keyword(*keyword))))
        .chain(CLAUSES.iter().map(|(word, clause)| (*word, Kind::Clause(*clause))))
        .chain(CONSTANTS.iter().map(move |operator| spelt(operator, Kind::Constant)))
        .chain(FUNCTIONS.iter().map(move |operator| spelt(operator, Kind::Function)))
        .chain(OTHERS.iter().copied())
}

impl Clause {
    pub fn spelling(self) -> &'static str {
        CLAUSES.iter().find(|(_, clause)| *clause == self).map_or("", |(word, _)| word)
    }
}

const KEYWORDS: &[(&str, Keyword)] = &[
    ("ANY", Keyword::Any),
    ("ASSERT", Keyword::Assert),
    ("BE", Keyword::Be),
    ("BEGIN", Keyword::Begin),
    ("CASE", Keyword::Case),
    ("CHOICE", Keyword::Choice),
    ("DO", Keyword::Do),
    ("EITHER", Keyword::Either),
    ("ELSE", Keyword::Else),
    ("ELSIF", Keyword::Elsif),
    ("END", Keyword::End),
    ("IF", Keyword::If),
    ("IN", Keyword::In),
    ("LET", Keyword::Let),
    ("OF", Keyword::Of),
    ("OR", Keyword::Or),
    ("PRE", Keyword::Pre),
    ("rec", Keyword::Rec),
    ("SELECT", Keyword::Select),
    ("skip", Keyword::Skip),
    ("struct", Keyword::Struct),
    ("THEN", Keyword::Then),
    ("VAR", Keyword::Var),
    ("VARIANT", Keyword::Variant),
    ("WHEN", Keyword::When),
    ("WHERE", Keyword::Where),
    ("WHILE", Keyword::While),
    ("WITNESS", Keyword::Witness),
];

const CLAUSES: &[(&str, Clause)] = &[
    ("MACHINE", Clause::Machine),
    ("MODEL", Clause::Machine),
    ("SYSTEM", Clause::Machine),
    ("REFINEMENT", Clause::Refinement),
    ("IMPLEMENTATION", Clause::Implementation),
    ("REFINES", Clause::Refines),
    ("SEES", Clause::Sees),
    ("USES", Clause::Uses),
    ("INCLUDES", Clause::Includes),
    ("EXTENDS", Clause::Extends),
    ("IMPORTS", Clause::Imports),
    ("PROMOTES", Clause::Promotes),
    ("DEFINITIONS", Clause::Definitions),
    ("EXPRESSIONS", Clause::Expressions),
    ("PREDICATES", Clause::Predicates),
    ("CONSTRAINTS", Clause::Constraints),
    ("SETS", Clause::Sets),
    ("FREETYPES", Clause::Freetypes),
    ("CONSTANTS", Clause::Constants),
    ("CONCRETE_CONSTANTS", Clause::Constants),
    ("ABSTRACT_CONSTANTS", Clause::AbstractConstants),
    ("PROPERTIES", Clause::Properties),
    ("VALUES", Clause::Values),
    ("VARIABLES", Clause::Variables),
    ("ABSTRACT_VARIABLES", Clause::Variables),
    ("CONCRETE_VARIABLES", Clause::ConcreteVariables),
    ("INVARIANT", Clause::Invariant),
    ("ASSERTIONS", Clause::Assertions),
    ("INITIALISATION", Clause::Initialisation),
    ("INITIALIZATION", Clause::Initialisation),
    ("OPERATIONS", Clause::Operations),
    ("EVENTS", Clause::Operations),
    ("LOCAL_OPERATIONS", Clause::LocalOperations),
];

const CONSTANTS: &[Operator] = {
    use Operator::*;
    &[
        True,
        False,
        Truth,
        Falsity,
        Bool,
        Integer,
        Natural,
        Natural1,
        Int,
        Nat,
        Nat1,
        MaxInt,
        MinInt,
        Strings,
        Reals,
        Floats,
        Successor,
        Predecessor,
    ]
};

const FUNCTIONS: &[Operator] = {
    use Operator::*;
    &[
        Not,
        BoolOf,
        Card,
        Min,
        Max,
        Pow,
        Pow1,
        Fin,
        Fin1,
        UnionAll,
        IntersectionAll,
        Domain,
        Range,
        Identity,
        Closure,
        Closure1,
        Fnc,
        Rel,
        Seq,
        Seq1,
        Iseq,
        Iseq1,
        Perm,
        Size,
        First,
        Last,
        Front,
        Tail,
        Reverse,
        ConcatAll,
        ToReal,
        Floor,
        Ceiling,
        Prj1,
        Prj2,
        Iterate,
    ]
};

const OTHERS: &[(&str, Kind)] = &[
    ("or", Kind::Junction(Operator::Or)),
    ("mod", Kind::Multiplicative(Operator::Modulo)),
    ("SIGMA", Kind::Binder(Binder::Sigma)),
    ("PI", Kind::Binder(Binder::Pi)),
    ("UNION", Kind::Binder(Binder::Union)),
    ("INTER", Kind::Binder(Binder::Intersection)),
    ("ℤ", Kind::Constant(Operator::Integer)),
    ("ℕ", Kind::Constant(Operator::Natural)),
    ("ℕ1", Kind::Constant(Operator::Natural1)),
    ("ℕ₁", Kind::Constant(Operator::Natural1)),
    ("ℝ", Kind::Constant(Operator::Reals)),
    ("𝔹", Kind::Constant(Operator::Bool)),
    ("ℙ", Kind::Function(Operator::Pow)),
    ("ℙ1", Kind::Function(Operator::Pow1)),
    ("ℙ₁", Kind::Function(Operator::Pow1)),
];

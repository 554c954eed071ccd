use super::Operator;
use crate::Span;
use dashu_int::IBig;
use std::sync::Arc;

/// An expression or a predicate. Brackets leave no node, and are not part of the span.
#[derive(Clone, Debug)]
pub struct Formula {
    pub kind: FormulaKind,
    pub span: Span,
    depth: u32,
}

#[derive(Clone, Debug)]
pub enum FormulaKind {
    /// Never negative: `-1` is a `Negate`.
    Integer(IBig),
    /// As written: `1.5`, `1.5e-3`.
    Real(Arc<str>),
    String(Arc<str>),
    /// The texts of the values of its parts, joined. The literal parts are strings.
    Template(Vec<Formula>),
    /// With its dots, if it has any: `t1.c1.count`.
    Name(Arc<str>),
    /// `x$0`.
    Previous(Arc<str>),
    /// An operator, with as many operands as it takes, in the order of the text.
    Operator(Operator, Vec<Formula>),
    /// `f(a, b)`, with at least one argument.
    Apply(Box<Formula>, Vec<Formula>),
    /// `r'a`.
    Field(Box<Formula>, Identifier),
    /// `rec(a : E, ...)`.
    Record(Vec<(Identifier, Formula)>),
    /// `struct(a : S, ...)`.
    Struct(Vec<(Identifier, Formula)>),
    /// `ForAll`, `Exists` and `Comprehension` have no `body`; the `condition` of a `ForAll` is the whole `P => Q`.
    Binder {
        binder: Binder,
        names: Vec<Identifier>,
        condition: Box<Formula>,
        body: Option<Box<Formula>>,
    },
    /// Each branch is a condition and a value.
    If {
        branches: Vec<(Formula, Formula)>,
        otherwise: Box<Formula>,
    },
    /// `LET names BE equations IN body END`.
    Let {
        names: Vec<Identifier>,
        equations: Box<Formula>,
        body: Box<Formula>,
    },
    /// `[x, y := E, F] body`, with as many values as names. The values do not see the new names.
    Substituted {
        names: Vec<Identifier>,
        values: Vec<Formula>,
        body: Box<Formula>,
    },
    /// A use of a definition that is declared `EXTERNAL_FUNCTION_` or `EXTERNAL_PREDICATE_`. Only expansion makes it.
    External(Identifier, Vec<Formula>),
    /// Stands where an error has been reported.
    Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    ForAll,
    Exists,
    /// `{x, y | P}`.
    Comprehension,
    /// `{(x).P | E}`.
    Collect,
    Lambda,
    Sigma,
    Pi,
    Union,
    Intersection,
}

/// A name, and where it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identifier {
    pub text: Arc<str>,
    pub span: Span,
}

impl Formula {
    pub fn new(kind: FormulaKind, span: Span) -> Formula {
        let mut formula = Formula { kind, span, depth: 0 };
        let mut deepest = 0;
        formula.for_each_child(|child| deepest = deepest.max(child.depth));
        // Later stages turn these lists into nests.
        let levels = match &formula.kind {
            FormulaKind::Apply(_, parts) | FormulaKind::Template(parts) => parts.len(),
            FormulaKind::If { branches, .. } => branches.len(),
            FormulaKind::Let { names, .. } | FormulaKind::Substituted { names, .. } => names.len(),
            FormulaKind::Binder { names, .. } => names.len(),
            _ => 1,
        };
        formula.depth = deepest.saturating_add(levels as u32);
        formula
    }

    pub fn operator(operator: Operator, operands: Vec<Formula>, span: Span) -> Formula {
        Formula::new(FormulaKind::Operator(operator, operands), span)
    }

    /// Adds an operand to a chain of `&` or `or`, in constant time.
    pub(crate) fn push_operand(&mut self, operand: Formula, span: Span) {
        if let FormulaKind::Operator(_, operands) = &mut self.kind {
            self.depth = self.depth.max(operand.depth + 1);
            self.span = span;
            operands.push(operand);
        }
    }

    /// The names of `x`, `x, y` or `x |-> y`; or else the part that is no name.
    pub(crate) fn as_names(&self) -> Result<Vec<Identifier>, Span> {
        match self.as_operator() {
            Some((Operator::Pair, [left, right])) => {
                let mut names = left.as_names()?;
                names.push(right.as_name().ok_or(right.span)?);
                Ok(names)
            }
            _ => Ok(vec![self.as_name().ok_or(self.span)?]),
        }
    }

    /// The name and arguments of `op` or `op(a, b)`.
    pub(crate) fn into_call(self) -> Option<(Identifier, Vec<Formula>)> {
        match self.kind {
            FormulaKind::Apply(function, arguments) => Some((function.as_name()?, arguments)),
            _ => Some((self.as_name()?, Vec::new())),
        }
    }

    /// How deeply this formula nests.
    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn as_name(&self) -> Option<Identifier> {
        match &self.kind {
            FormulaKind::Name(text) => Some(Identifier { text: text.clone(), span: self.span }),
            _ => None,
        }
    }

    pub fn as_operator(&self) -> Option<(Operator, &[Formula])> {
        match &self.kind {
            FormulaKind::Operator(operator, operands) => Some((*operator, operands)),
            _ => None,
        }
    }

    /// The conjuncts from left to right, through any nesting of `&`.
    pub fn conjuncts(&self) -> Vec<&Formula> {
        match self.as_operator() {
            Some((Operator::And, operands)) => operands.iter().flat_map(Formula::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// The names that this formula itself binds.
    pub fn bound_names(&self) -> &[Identifier] {
        match &self.kind {
            FormulaKind::Binder { names, .. }
            | FormulaKind::Let { names, .. }
            | FormulaKind::Substituted { names, .. } => names,
            _ => &[],
        }
    }

    /// Calls `visit` on the formulas directly inside this one, in the order of the text.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Formula)) {
        use FormulaKind::*;
        match &self.kind {
            Integer(_) | Real(_) | String(_) | Name(_) | Previous(_) | Error => {}
            Template(parts) | Operator(_, parts) | External(_, parts) => parts.iter().for_each(visit),
            Apply(function, arguments) => [&**function].into_iter().chain(arguments).for_each(visit),
            Field(record, _) => visit(record),
            Record(fields) | Struct(fields) => fields.iter().for_each(|(_, value)| visit(value)),
            Binder { condition, body, .. } => [&**condition].into_iter().chain(body.as_deref()).for_each(visit),
            If { branches, otherwise } => {
                branches.iter().flat_map(|(condition, value)| [condition, value]).chain([&**otherwise]).for_each(visit)
            }
            Let { equations, body, .. } => [&**equations, body].into_iter().for_each(visit),
            Substituted { values, body, .. } => values.iter().chain([&**body]).for_each(visit),
        }
    }

    /// Calls `visit` on this formula and on all those inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Formula)) {
        visit(self);
        self.for_each_child(|child| child.walk(visit));
    }
}

impl From<Identifier> for Formula {
    fn from(name: Identifier) -> Formula {
        Formula::new(FormulaKind::Name(name.text), name.span)
    }
}

impl std::fmt::Display for Identifier {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.text)
    }
}

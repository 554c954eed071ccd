use super::query::Query;
use bcheck_eval::{Action, Expansion, Fault, FaultKind, Formula, Program, Stop, StopKind, Value, Worker};
use bcheck_markov::Mark;
use bcheck_model::Term;

/// A formula about one state, whose pieces of B are terms at first, and then positions in a [`Probe`].
pub(super) enum Condition<Piece = Term> {
    Predicate(Piece),
    /// The arguments that are fixed, each with its position among the parameters.
    Enabled {
        operation: u32,
        arguments: Vec<(usize, Piece)>,
    },
    Deadlock,
    Not(Box<Condition<Piece>>),
    All(Vec<Condition<Piece>>),
    Any(Vec<Condition<Piece>>),
}

impl Condition {
    pub fn truth(holds: bool) -> Condition {
        if holds { Condition::All(Vec::new()) } else { Condition::Any(Vec::new()) }
    }

    /// Equal terms get one number, and so are evaluated once in each state.
    fn numbered(&self, terms: &mut Vec<Term>, reads_labels: &mut bool) -> Condition<usize> {
        let mut number = |term: &Term| {
            terms.iter().position(|known| known == term).unwrap_or_else(|| {
                terms.push(term.clone());
                terms.len() - 1
            })
        };
        match self {
            Condition::Predicate(term) => Condition::Predicate(number(term)),
            Condition::Enabled { operation, arguments } => {
                *reads_labels |= !arguments.is_empty();
                let arguments = arguments.iter().map(|(place, term)| (*place, number(term))).collect();
                Condition::Enabled { operation: *operation, arguments }
            }
            Condition::Deadlock => Condition::Deadlock,
            Condition::Not(inner) => Condition::Not(Box::new(inner.numbered(terms, reads_labels))),
            Condition::All(parts) => Condition::All(parts.iter().map(|it| it.numbered(terms, reads_labels)).collect()),
            Condition::Any(parts) => Condition::Any(parts.iter().map(|it| it.numbered(terms, reads_labels)).collect()),
        }
    }
}

/// One thread's means of telling how a state bears on each query.
pub(super) struct Probe {
    /// The goal and the hold of each query.
    conditions: Vec<(Condition<usize>, Condition<usize>)>,
    formulas: Vec<Formula>,
    /// Those of the formulas in the state at hand. A stop matters only if a condition gets as far as to it.
    values: Vec<Result<Value, Stop>>,
    /// Unpacks arguments, while the thread's own worker is lent to the expansion.
    reader: Option<Worker>,
}

impl Probe {
    pub fn new(program: &Program, worker: &mut Worker, queries: &[Query]) -> Probe {
        let (mut terms, mut reads_labels) = (Vec::new(), false);
        let mut numbered = |condition: &Condition| condition.numbered(&mut terms, &mut reads_labels);
        let conditions = queries.iter().map(|query| (numbered(&query.goal), numbered(&query.hold))).collect();
        let formulas = terms.iter().map(|term| worker.formula(term, &[])).collect();
        Probe { conditions, formulas, values: Vec::new(), reader: reads_labels.then(|| program.worker()) }
    }

    /// The first half of the work on a running state, before it is expanded.
    #[inline]
    pub fn enter(&mut self, worker: &mut Worker, state: &[u8]) {
        self.values.clear();
        self.values.extend(self.formulas.iter().map(|formula| worker.evaluate(formula, state, &[])));
    }

    /// The second half, for the query at this position.
    #[inline]
    pub fn mark(&mut self, query: usize, expansion: &Expansion) -> Result<Mark, Stop> {
        let (goal, hold) = &self.conditions[query];
        let mut holds = |condition| holds(condition, &self.values, expansion, &mut self.reader);
        Ok(match () {
            _ if holds(goal)? => Mark::Goal,
            _ if holds(hold)? => Mark::Open,
            _ => Mark::Failure,
        })
    }

    /// Whether some query asks what is enabled, which a state that was not wholly expanded cannot tell.
    pub fn needs_successors(queries: &[Query]) -> bool {
        fn needs(condition: &Condition) -> bool {
            match condition {
                Condition::Predicate(_) => false,
                Condition::Enabled { .. } | Condition::Deadlock => true,
                Condition::Not(inner) => needs(inner),
                Condition::All(parts) | Condition::Any(parts) => parts.iter().any(needs),
            }
        }
        queries.iter().any(|query| needs(&query.goal) || needs(&query.hold))
    }
}

fn holds(
    condition: &Condition<usize>,
    values: &[Result<Value, Stop>],
    expansion: &Expansion,
    reader: &mut Option<Worker>,
) -> Result<bool, Stop> {
    let value = |piece: usize| values[piece].as_ref().map_err(Stop::clone);
    match condition {
        Condition::Predicate(piece) => Ok(matches!(value(*piece)?, Value::Bool(true))),
        Condition::Enabled { operation, arguments } => {
            let action = Action::Operation(*operation);
            let mut successors = expansion.successors.iter().filter(|successor| successor.action == action);
            let Some(reader) = reader.as_mut().filter(|_| !arguments.is_empty()) else {
                return Ok(successors.next().is_some());
            };
            let wanted = arguments.iter().map(|&(place, piece)| Ok((place, value(piece)?)));
            let wanted: Vec<(usize, &Value)> = wanted.collect::<Result<_, Stop>>()?;
            Ok(successors.any(|successor| {
                let (actual, _) = reader.label(action, expansion.label(successor));
                wanted.iter().all(|&(place, value)| actual[place] == *value)
            }))
        }
        Condition::Deadlock => Ok(expansion.successors.is_empty()),
        Condition::Not(inner) => Ok(!holds(inner, values, expansion, reader)?),
        Condition::All(parts) | Condition::Any(parts) => {
            let decisive = matches!(condition, Condition::Any(_));
            for part in parts {
                if holds(part, values, expansion, reader)? == decisive {
                    return Ok(decisive);
                }
            }
            Ok(!decisive)
        }
    }
}

/// The fault of a state in which a formula is undefined. Other stops are no fault of the machine.
pub(super) fn fault_of(stop: &Stop) -> Option<Fault> {
    let (span, message) = (stop.span(), stop.message().to_owned());
    let fault = Fault { kind: FaultKind::Undefined, span, message, action: None, arguments: None };
    (stop.kind() == StopKind::Undefined).then_some(fault)
}

/// Whether some of the steps out of a state are missing or went wrong.
#[inline]
pub(super) fn is_partial(expansion: &Expansion) -> bool {
    expansion.out_of_scope
        || expansion.gaps.iter().any(|gap| gap.action.is_some() || gap.stop.kind() == StopKind::Interrupted)
        || expansion.faults.iter().any(|fault| fault.action.is_some())
}

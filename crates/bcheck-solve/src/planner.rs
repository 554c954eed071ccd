use crate::{Facts, Generator, Plan, Step};
use bcheck_model::{Name, Term};

/// Plans the solutions of `predicate` for `unknowns`. Every other free name has a value when the plan runs.
///
/// With `exists`, the caller wants only to know whether there is a solution, so unknowns may stay unbound.
pub fn plan(unknowns: &[Name], predicate: &Term, _exists: bool, _facts: &dyn Facts) -> Plan {
    let each = |name: &Name| Step::Each(name.clone(), Generator::Elements(Term::universe(name.ty())));
    Plan { steps: unknowns.iter().map(each).chain([Step::Test(predicate.clone())]).collect(), ..Plan::default() }
}

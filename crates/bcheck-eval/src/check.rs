use crate::code::Code;
use crate::compile::Compiler;
use crate::context::Context;
use crate::state::{StateLayout, UNCHECKED};
use crate::{Changed, Fault, FaultKind, Gap, Stop, StopKind};
use bcheck_model::{Span, Term};

/// A conjunct of the INVARIANT, or an assertion.
pub struct Check {
    code: Code,
    /// If none of these changed, it holds as it did in the parent.
    reads: Changed,
    kind: FaultKind,
    span: Span,
}

impl Check {
    /// `None` if the term is true by its types and constants alone.
    pub fn compile(compiler: &mut Compiler, kind: FaultKind, term: &Term, layout: &StateLayout) -> Option<Check> {
        let variables = term.free_names().iter().filter_map(|name| layout.positions.get(name));
        let reads = variables.fold(UNCHECKED, |reads, position| reads | layout.variables[*position].changed);
        let code = if reads == UNCHECKED { compiler.unfolded_root(term) } else { compiler.root(term) };
        (!matches!(code, Code::Const(1))).then(|| Check { code, reads, kind, span: term.span() })
    }

    pub fn is_static(&self) -> bool {
        self.reads == UNCHECKED && matches!(self.kind, FaultKind::Assertion(_))
    }

    /// Whether all of the checks hold.
    #[inline(always)]
    pub fn run_all(checks: &[Check], cx: &mut Context, changed: Changed) -> bool {
        let mut all_hold = true;
        for check in checks.iter().filter(|check| check.reads & changed != 0) {
            let mark = cx.words.len();
            match check.code.eval(cx) {
                Ok(1) => {}
                failure => {
                    all_hold = false;
                    check.report(cx, failure.err());
                }
            }
            cx.release(mark, 1);
        }
        all_hold
    }

    #[cold]
    fn report(&self, cx: &mut Context, stop: Option<Stop>) {
        let is_false_invariant = |fault: &Fault| matches!(fault.kind, FaultKind::Invariant(_));
        let (kind, span, message) = match stop {
            None => (self.kind, self.span, String::new()),
            // A false conjunct of the INVARIANT protects all that comes after it.
            Some(stop) if stop.kind() == StopKind::Undefined && cx.out.faults.iter().any(is_false_invariant) => return,
            Some(stop) if stop.kind() == StopKind::Undefined => {
                (FaultKind::Undefined, stop.span(), stop.message().into())
            }
            Some(stop) => return cx.out.gaps.push(Gap { stop: stop.public(), action: None }),
        };
        if cx.shared.options.lenient && matches!(kind, FaultKind::Invariant(_)) {
            cx.out.faults.retain(|fault| fault.kind != FaultKind::Undefined);
        }
        cx.out.faults.push(Fault { kind, span, message, action: None, arguments: None });
    }
}

use super::{Composer, Outside, guard};
use crate::infer::Surroundings;
use crate::journal::suggesting;
use crate::scope::{Access, Entry, Scope, Symbol};
use crate::{Conjunct, Diagnostic, DiagnosticKind, Name, Op, Reading, Role, Span, Subst, SubstKind, Term, Type};
use bcheck_syntax::ast::{Formula, FormulaKind, ReferenceKind};
use rustc_hash::FxHashSet;

impl Composer<'_> {
    /// Completes the model, and gives the scope for formulas from outside.
    pub(super) fn flatten(&mut self, main: usize, outside: &Outside) -> Scope {
        let running = self.running(main, |_| true);
        let (mut seen, mut initialisations) = (FxHashSet::default(), Vec::new());
        for instance in running.iter().map(|position| &self.instances[*position]) {
            self.model.variables.extend(instance.variables.iter().filter(|name| seen.insert(*name)).cloned());
            self.model.invariants.extend(instance.invariants.iter().cloned());
            self.model.assertions.extend(instance.assertions.iter().cloned());
            initialisations.extend(instance.initialisation.clone());
        }
        let machine = self.instances[main].machine();
        self.model.name = machine.name.to_string();
        self.model.has_setup |= !self.model.constants.is_empty();
        let span = initialisations.last().map_or(machine.name.span, |last| last.span);
        self.model.initialisation = match initialisations.len() {
            0 => Subst::skip(span),
            1 => initialisations.remove(0),
            _ => Subst::new(SubstKind::Sequence(initialisations), span),
        };
        self.list_transitions(main, &running);

        let scope = self.outer_scope(main);
        let given = self.fix_constants(outside, &scope);
        self.size_sets(outside, &given);
        self.model.scope = outside.scope.as_ref().and_then(|formula| self.read(formula, Type::Pred, &scope));
        let definitions = self.components.iter().rev().flat_map(|component| component.definitions.iter());
        for definition in definitions {
            let (name, body) = (&definition.name, definition.formula.as_ref().map(|body| &body.kind));
            // A query that only asks for a number states nothing.
            let asks = matches!(body, Some(FormulaKind::String(text)) if text.contains("=?"));
            if name.text.starts_with("ASSERT_PCTL") && !asks {
                let message = format!("the bound {name}, which `bcheck prob` decides if it is given no query");
                self.journal.leave_unchecked("probabilistic", message, name.span);
            }
            if ["ASSERT_LTL", "ASSERT_CTL"].iter().any(|prefix| name.text.starts_with(prefix)) {
                self.journal.leave_unchecked(
                    "temporal",
                    format!("the temporal formula {name} is not checked"),
                    name.span,
                );
            }
        }
        self.model.assumptions.extend(self.model.integers.assumptions(self.journal));
        let mut seen = FxHashSet::default();
        self.model.unchecked =
            self.journal.unchecked.drain(..).filter(|one| seen.insert((one.span, one.message.clone()))).collect();
        self.model.rewards = std::mem::take(&mut self.journal.rewards);
        scope
    }

    /// As in ProB, a machine that is only seen runs too, if its habits are asked for.
    fn list_transitions(&mut self, main: usize, running: &[usize]) {
        let parts = running.iter().flat_map(|position| &self.instances[*position].parts);
        let is_shared = |kind| matches!(kind, ReferenceKind::Sees | ReferenceKind::Uses);
        let owned: FxHashSet<usize> = parts.filter(|(kind, _)| !is_shared(*kind)).map(|(_, part)| *part).collect();
        let only_seen = running
            .iter()
            .filter(|position| self.settings.prob_defaults && **position != main && !owned.contains(position));
        let mut taken = FxHashSet::default();
        for instance in [&main].into_iter().chain(only_seen).map(|position| &self.instances[*position]) {
            for (name, routine) in &instance.operations {
                let mut name = instance.prefixed(name).to_string();
                if !taken.insert(name.clone()) {
                    name = format!("{}.{name}", instance.machine().name);
                }
                self.model.operations.extend(routine.as_ref().map(|routine| guard::transition(&name, routine)));
            }
        }
    }

    /// What the main machine sees, and whatever else a report may show.
    fn outer_scope(&self, main: usize) -> Scope {
        let mut scope = Scope::default();
        let visible = self.instances[main].scope.entries().iter().filter(|entry| entry.access != Access::Vanished);
        visible.for_each(|entry| scope.set(entry.clone()));
        let constants = self.model.constants.iter().map(|name| (name, Access::Static));
        for (name, access) in constants.chain(self.model.variables.iter().map(|name| (name, Access::Included))) {
            if scope.get(name.text()).is_none() {
                scope.set(Entry::new(&name.text().into(), Symbol::Name(name.clone()), access, name.span()));
            }
        }
        scope
    }

    fn read(&mut self, formula: &Formula, expected: Type, scope: &Scope) -> Option<Term> {
        let definitions = &self.components.last()?.definitions;
        let around =
            Surroundings { model: &self.model, source_map: self.source_map, scope, definitions, machine: None };
        let reading = Reading { expected: Some(expected), ..Reading::default() };
        crate::formula::read(formula, around, self.journal, &reading).map(|(term, _)| term)
    }

    /// Puts the equations of `--const` in place of the machine's own, and gives their values.
    fn fix_constants(&mut self, outside: &Outside, scope: &Scope) -> Vec<Term> {
        let mut fixed: Vec<(Name, Term)> = Vec::new();
        for (text, formula) in &outside.constants {
            let Some(name) = self.model.constants.iter().find(|name| name.text() == text).cloned() else {
                self.journal.report(self.no_such_constant(text));
                continue;
            };
            let Some(value) = self.read(formula, name.ty().clone(), scope) else { continue };
            if let Some(variable) = value.free_names().iter().find(|name| name.role() == Role::Variable) {
                let message = format!("the constant `{text}` cannot depend on the variable `{}`", variable.text());
                self.journal
                    .report(Diagnostic::error(DiagnosticKind::Usage, message).at(value.span(), "in this value"));
            }
            fixed.retain(|(earlier, _)| *earlier != name);
            fixed.push((name, value));
        }
        let is_fixed = |term: &Term| fixed.iter().any(|(name, _)| term.as_name() == Some(name));
        self.model.properties.retain(|conjunct| match conjunct.term.as_op() {
            Some((Op::Equal, [left, right])) => {
                !(is_fixed(left) || (is_fixed(right) && matches!(left.kind(), crate::Kind::Int(_))))
            }
            _ => true,
        });
        let equations: Vec<Conjunct> =
            fixed.iter().map(|(name, value)| self.equation(name, value, value.span())).collect();
        self.model.properties.splice(..0, equations);
        for (name, value) in &fixed {
            let text =
                self.source_map.file(self.source_map.outermost(value.span())).map_or("", |file| file.text.trim());
            self.model.assumptions.push(format!("{} = {text}", name.text()));
        }
        fixed.into_iter().map(|(_, value)| value).collect()
    }

    pub(super) fn equation(&self, name: &Name, value: &Term, span: Span) -> Conjunct {
        Conjunct { term: Term::name(name).equals(value).at(span), label: None, machine: self.model.name.clone() }
    }

    fn no_such_constant(&self, text: &str) -> Diagnostic {
        let names: Vec<&str> = self.model.constants.iter().map(Name::text).collect();
        let diagnostic = Diagnostic::error(
            DiagnosticKind::Usage,
            format!("--const: there is no constant or scalar parameter `{text}`"),
        );
        if self.components.iter().any(|component| component.definitions.get(text).is_some()) {
            return diagnostic
                .help(format!("`{text}` is a definition; declare it under CONSTANTS to set it from outside"));
        }
        if self.model.sets.iter().any(|set| set.name == text && set.deferred) {
            return diagnostic.help(format!("`{text}` is a set: --set-size {text}=N gives its size"));
        }
        suggesting(diagnostic.help(on_offer(&names)), text, names)
    }
}

pub(super) fn on_offer(names: &[&str]) -> String {
    const MOST_SHOWN: usize = 12;
    match names.len() {
        0 => "the machine has none".into(),
        1..=MOST_SHOWN => format!("the machine has {}", names.join(", ")),
        _ => format!("the machine has {} and more", names[..MOST_SHOWN].join(", ")),
    }
}

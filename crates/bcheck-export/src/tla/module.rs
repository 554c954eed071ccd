use super::clauses::Clauses;
use super::scope::{Meaning, Scope, Value, module_name};
use super::substitutions::Goal;
use super::text::Text;
use super::{File, HELPER_MODULE, Translated, Translator, located};
use bcheck_model::{Conjunct, Name, Op, Operation, Term};
use bcheck_solve::{Step, is_symbolic};

impl Translator<'_> {
    /// The module and its configuration.
    pub(super) fn files(&mut self) -> Translated<[File; 2]> {
        let model = self.model;
        let mut scope = Scope::new();
        // The machine's own names are claimed first, so that it is bound names that give way.
        self.sets = model.sets.iter().map(|set| scope.claim(&set.name)).collect();
        let names = model.constants.iter().chain(&model.variables);
        self.variables = names.map(|name| (name.clone(), scope.claim(name.text()))).collect();
        let actions: Vec<Text> = model.operations.iter().map(|operation| scope.claim(&operation.name)).collect();
        let elements = model.sets.iter().map(|set| set.elements.iter().map(|name| scope.claim(name)).collect());
        self.elements = elements.collect();
        // TLC wants a variable even of a machine that has one state.
        let placeholder = scope.claim("initialised");

        let mut paragraphs = self.declared_sets();
        let mut properties: Vec<Term> =
            model.properties.iter().flat_map(|conjunct| conjunct.term.conjuncts()).collect();
        paragraphs.extend(self.defined_constants(&mut properties, &mut scope));
        let is_open = |constant: &&Name| scope.meaning(constant).is_none();
        let open: Vec<Name> = model.constants.iter().filter(is_open).cloned().collect();
        let state = [&open[..], &model.variables].concat();
        let mut variables: Vec<Text> = state.iter().map(|name| self.variables[name].clone()).collect();
        let (mut start, mut stay) = (Vec::new(), Text::truth(true));
        if state.is_empty() {
            start.push(placeholder.clone().relation("=", Text::truth(true)));
            stay = placeholder.clone().after("UNCHANGED ");
            variables.push(placeholder);
        }
        let remark = "\\* Constants that no equation fixes are variables that never change.\n";
        let remark = if open.is_empty() { "" } else { remark };
        let declaration = Text::list("VARIABLES ", variables.clone(), "");
        paragraphs.push(format!("{remark}{declaration}\n{}", Text::tuple(variables).after("vars == ")));

        if !open.is_empty() || !properties.is_empty() {
            let (mut inner, mut clauses) = (scope.clone(), Clauses::default());
            self.solve(&open, &Term::all(properties), false, &mut inner, &mut clauses)?;
            paragraphs.push(definition("Properties", clauses.action(self.equations(&open, "", &inner)?)));
            start.push(Text::atom("Properties"));
        }
        self.read_from_state(&open, &mut scope);
        start.push(self.finish(&model.initialisation, &scope, Goal::Initial(&model.variables))?);
        paragraphs.push(definition("Init", Text::all_listed(start)));
        self.read_from_state(&model.variables, &mut scope);

        for (operation, name) in model.operations.iter().zip(&actions) {
            let action = self.action(operation, &state, &scope).map_err(|error| located(error, operation.span))?;
            paragraphs.push(definition(&name.to_string(), Text::all_listed(vec![action, stay.clone()])));
        }
        let mut in_scope = Text::truth(true);
        if let Some(predicate) = &model.scope {
            paragraphs.push(definition("InScope", self.plain(predicate, &scope)?));
            in_scope = Text::atom("InScope");
        }
        // TLC refuses an action that mentions no variable.
        let frame = if actions.is_empty() { Text::atom("UNCHANGED vars") } else { Text::truth(true) };
        let mut next = Text::all_listed(vec![Text::any_listed(actions), frame]);
        if model.scope.is_some() {
            // A state outside SCOPE leads nowhere new, and is no deadlock either.
            next = Text::conditional(in_scope.clone(), next, Text::atom("UNCHANGED vars"));
        }
        paragraphs.push(definition("Next", next));
        paragraphs.push("Spec == Init /\\ [][Next]_vars".to_string());

        let mut checked = Vec::new();
        let Translator { options, .. } = *self;
        let clauses = [
            ("Invariant", &model.invariants, options.invariant),
            ("Assertions", &model.assertions, options.assertions),
        ];
        for (name, conjuncts, _) in
            clauses.into_iter().filter(|(_, conjuncts, wanted)| *wanted && !conjuncts.is_empty())
        {
            paragraphs.push(definition(name, in_scope.clone().implies(self.conjunction(conjuncts, &scope)?)));
            checked.push(name);
        }
        let name = module_name(&model.name);
        Ok([
            File { name: format!("{name}.tla"), text: self.framed(&name, &paragraphs) },
            File { name: format!("{name}.cfg"), text: self.configuration(&checked) },
        ])
    }

    fn declared_sets(&self) -> Vec<String> {
        let declare = |(set, elements): (&Text, &Vec<Text>)| {
            let constants = Text::list("CONSTANTS ", elements.clone(), "");
            format!("{constants}\n{}", Text::set(elements.clone()).after(&format!("{set} == ")))
        };
        self.sets.iter().zip(&self.elements).map(declare).collect()
    }

    /// Takes the equations that fix a constant out of the properties, and returns them as definitions.
    fn defined_constants(&mut self, properties: &mut Vec<Term>, scope: &mut Scope) -> Vec<String> {
        let mut definitions = Vec::new();
        loop {
            let count = (properties.len(), definitions.len());
            properties.retain(|property| {
                let Some((Op::Equal, [left, right])) = property.as_op() else { return true };
                let defines = [(left, right), (right, left)].into_iter().any(|(constant, term)| {
                    constant.as_name().is_some_and(|constant| self.define(constant, term, scope, &mut definitions))
                });
                // A definition that nothing uses may be undefined without TLC's noticing; the equation may not.
                let is_partial =
                    || self.protection(&Step::Test(property.clone()), scope).is_ok_and(|tests| !tests.is_empty());
                !defines || is_partial()
            });
            if (properties.len(), definitions.len()) == count {
                return definitions;
            }
        }
    }

    /// Whether the term could be made the meaning of the constant.
    fn define(&mut self, constant: &Name, term: &Term, scope: &mut Scope, definitions: &mut Vec<String>) -> bool {
        let term = scope.unfold(term);
        if scope.meaning(constant).is_some() || term.mentions(constant) {
            return false;
        }
        let is_fixed = term.free_names().iter().all(|name| scope.meaning(name).is_some());
        let is_formula = term.ty().is_set() && is_symbolic(&term, self);
        let identifier = self.variables[constant].clone();
        match is_fixed.then(|| self.value(&term, scope).ok()).flatten() {
            // TLC works out every definition when it starts, and a set of sets may be far too large for that.
            Some(value) if !(is_formula && term.ty().element().is_set()) => {
                definitions.push(identifier.clone().then(" ==").heading(value.text).to_string());
                scope.set(constant, Some(Meaning::Value(Value { text: identifier, ..value })));
                self.equations.insert(constant.clone(), term);
            }
            _ if is_formula => scope.set(constant, Some(Meaning::Formula(term))),
            _ => return false,
        }
        true
    }

    fn read_from_state(&self, names: &[Name], scope: &mut Scope) {
        for name in names {
            let value = Value { text: self.variables[name].clone(), is_sequence: self.holds_sequences(name) };
            scope.set(name, Some(Meaning::Value(value)));
        }
    }

    fn action(&self, operation: &Operation, state: &[Name], scope: &Scope) -> Translated<Text> {
        let (mut scope, mut clauses) = (scope.clone(), Clauses::default());
        self.solve(&operation.parameters, &operation.guard, false, &mut scope, &mut clauses)?;
        let names = [state, &operation.outputs].concat();
        Ok(clauses.action(self.finish(&operation.body, &scope, Goal::Next(&names))?))
    }

    fn conjunction(&self, conjuncts: &[Conjunct], scope: &Scope) -> Translated<Text> {
        let texts = conjuncts.iter().map(|conjunct| self.plain(&conjunct.term, scope));
        Ok(Text::all_listed(texts.collect::<Translated<_>>()?))
    }

    fn framed(&self, name: &str, paragraphs: &[String]) -> String {
        let mut header =
            format!("{:-^77}\n\\* Exported from a B machine by bcheck.\n", format!("---- MODULE {name} ----"));
        for assumption in &self.model.assumptions {
            header += &format!("\\* Assumes {}\n", assumption.replace(|letter| !matches!(letter, ' '..='~'), "?"));
        }
        format!("{header}EXTENDS {HELPER_MODULE}\n\n{}\n{:=<77}\n", paragraphs.join("\n\n"), "")
    }

    fn configuration(&self, invariants: &[&str]) -> String {
        let mut lines = vec!["INIT Init".to_string(), "NEXT Next".to_string()];
        lines.extend(invariants.iter().map(|name| format!("INVARIANT {name}")));
        lines.push(format!("CHECK_DEADLOCK {}", Text::truth(self.options.deadlock)));
        for element in self.elements.iter().flatten().map(Text::to_string) {
            // TLC reads `a_1` as a value of the type `a`, and refuses to compare it with `b_1`.
            let is_typed = element.as_bytes().get(1) == Some(&b'_');
            lines.push(format!("CONSTANT {element} = {}{element}", if is_typed { "_" } else { "" }));
        }
        lines.join("\n") + "\n"
    }
}

fn definition(name: &str, body: Text) -> String {
    Text::atom(format!("{name} ==")).heading(body).to_string()
}

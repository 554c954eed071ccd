use super::text::{Level, Text};

/// Nested loops, outermost first, that wait for a body: they can become a quantifier, a set or an action.
#[derive(Clone, Default)]
pub struct Clauses(Vec<Clause>);

#[derive(Clone)]
enum Clause {
    Test(Text),
    Let(Text, Text),
    /// An identifier or a tuple of them, and the set that it ranges over.
    Each(Text, Text),
}

/// How far back to look for a test that is being repeated.
const RECENT: usize = 64;

impl Clauses {
    pub fn test(&mut self, condition: Text) {
        // Nothing is ever bound twice, so a test that was passed once says nothing new.
        let is_known =
            self.0.iter().rev().take(RECENT).any(|clause| matches!(clause, Clause::Test(known) if *known == condition));
        if !is_known && !condition.is("TRUE") {
            self.0.push(Clause::Test(condition));
        }
    }

    pub fn define(&mut self, identifier: Text, value: Text) {
        self.0.push(Clause::Let(identifier, value));
    }

    pub fn each(&mut self, pattern: Text, set: Text) {
        self.0.push(Clause::Each(pattern, set));
    }

    /// Binds the identifier so that TLC works the value out at once, and only once.
    pub fn evaluate(&mut self, identifier: Text, value: Text) {
        self.each(identifier, Text::set(vec![value]));
    }

    pub fn append(&mut self, inner: Clauses) {
        self.0.extend(inner.0);
    }

    pub fn exists(mut self, mut body: Text) -> Text {
        while !self.0.is_empty() {
            body = Text::all(vec![self.pop_tests(), body]);
            body = Text::let_in(self.pop_definitions(), body);
            if let Some((pattern, set)) = self.pop_loop() {
                body = quantified("\\E ", pattern, set, body);
            }
        }
        body
    }

    /// Like [`Clauses::exists`], for a body that gives the variables their values.
    pub fn action(mut self, mut body: Text) -> Text {
        // In an action TLC follows every disjunct, even after one that holds and would protect the others.
        let as_one =
            |test: Text| if test.may_branch() { test.tight().then(" = TRUE").at(Level::Relation) } else { test };
        while !self.0.is_empty() {
            body = Text::all_listed(self.pop_each_test().into_iter().map(as_one).chain([body]).collect());
            let loops =
                self.pop_definitions().into_iter().map(|(identifier, value)| (identifier, Text::set(vec![value])));
            for (pattern, set) in self.pop_loop().into_iter().chain(loops).rev() {
                body = quantified("\\E ", pattern, set, body);
            }
        }
        body
    }

    pub fn for_all(mut self, mut body: Text) -> Text {
        while !self.0.is_empty() {
            body = self.pop_tests().implies(body);
            body = Text::let_in(self.pop_definitions(), body);
            if let Some((pattern, set)) = self.pop_loop() {
                body = quantified("\\A ", pattern, set, body);
            }
        }
        body
    }

    /// The set of the values that `element` takes.
    pub fn collect(mut self, element: Text) -> Text {
        let condition = self.pop_tests();
        let innermost = match self.pop_loop() {
            Some((pattern, set)) if pattern == element => filtered(&pattern, set, condition),
            Some((pattern, set)) => mapped(element, pattern.clone(), filtered(&pattern, set, condition)),
            None => only_if(condition, Text::set(vec![element])),
        };
        self.union(innermost)
    }

    /// The union of the values that `body` takes.
    pub fn union(mut self, mut body: Text) -> Text {
        while !self.0.is_empty() {
            body = only_if(self.pop_tests(), body);
            body = Text::let_in(self.pop_definitions(), body);
            if let Some((pattern, set)) = self.pop_loop() {
                body = mapped(body, pattern, set).after("UNION ").at(Level::Set);
            }
        }
        body
    }

    fn pop_loop(&mut self) -> Option<(Text, Text)> {
        match self.0.pop_if(|clause| matches!(clause, Clause::Each(..))) {
            Some(Clause::Each(pattern, set)) => Some((pattern, set)),
            _ => None,
        }
    }

    fn pop_definitions(&mut self) -> Vec<(Text, Text)> {
        let mut definitions = Vec::new();
        while let Some(Clause::Let(identifier, value)) = self.0.pop_if(|clause| matches!(clause, Clause::Let(..))) {
            definitions.push((identifier, value));
        }
        definitions.reverse();
        definitions
    }

    /// Takes the innermost tests off, as one conjunction.
    fn pop_tests(&mut self) -> Text {
        Text::all(self.pop_each_test())
    }

    fn pop_each_test(&mut self) -> Vec<Text> {
        let mut tests = Vec::new();
        while let Some(Clause::Test(test)) = self.0.pop_if(|clause| matches!(clause, Clause::Test(_))) {
            tests.push(test);
        }
        tests.reverse();
        tests
    }
}

/// Several values as one, and several identifiers as a pattern for it.
pub fn bundle(mut parts: Vec<Text>) -> Text {
    if parts.len() == 1 { parts.remove(0) } else { Text::tuple(parts) }
}

fn quantified(quantifier: &str, pattern: Text, set: Text, body: Text) -> Text {
    pattern.relation("\\in", set).after(quantifier).then(" :").heading(body)
}

fn filtered(pattern: &Text, set: Text, condition: Text) -> Text {
    if condition.is("TRUE") { set } else { Text::braces(pattern.clone().relation("\\in", set), condition) }
}

fn mapped(element: Text, pattern: Text, set: Text) -> Text {
    Text::braces(element.above(Level::Relation), pattern.relation("\\in", set))
}

fn only_if(condition: Text, set: Text) -> Text {
    if condition.is("TRUE") { set } else { Text::conditional(condition, set, Text::atom("{}")) }
}

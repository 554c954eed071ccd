//! In TLA+ layout has meaning: an item of a `/\` or `\/` list ends at the first token that is not to the right of its
//! bullet. So text is made of blocks, and a block's later lines never start left of its first.

/// A formula as a block of lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    lines: Vec<String>,
    level: Level,
    /// The items, if this is a conjunction, so that one inside another becomes a single list.
    conjuncts: Vec<Text>,
    /// The outermost operator, if it matters to how the same operator joins on.
    operator: Option<&'static str>,
}

/// How tightly a formula holds together. Coarser than the precedences of TLA+: operators of one level never meet
/// without brackets.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Level {
    /// Takes in whatever follows: a quantifier, IF, LET or a bulleted list.
    Open,
    Logic,
    Relation,
    Set,
    Sum,
    Product,
    Atom,
}

/// Parts that are longer than this together go on lines of their own.
const WIDTH: usize = 72;

/// `\X` is not among them: `A \X B \X C` holds triples.
const LEFT_ASSOCIATIVE: [&str; 6] = ["+", "-", "*", "\\o", "\\cup", "\\cap"];

impl Text {
    pub fn atom(text: impl Into<String>) -> Text {
        Text { lines: vec![text.into()], level: Level::Atom, conjuncts: Vec::new(), operator: None }
    }

    pub fn truth(holds: bool) -> Text {
        Text::atom(if holds { "TRUE" } else { "FALSE" })
    }

    pub fn is(&self, text: &str) -> bool {
        self.lines == [text]
    }

    /// Whether this is a name or a literal, which can be repeated anywhere at no cost.
    pub fn is_word(&self) -> bool {
        let is_word = |line: &str| line.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        self.is("{}") || self.is("<<>>") || matches!(&self.lines[..], [line] if is_word(line))
    }

    /// Whether TLC might take parts of this predicate for the branches of an action.
    pub fn may_branch(&self) -> bool {
        self.lines.iter().any(|line| ["\\/", "\\E ", "\\A "].iter().any(|sign| line.contains(sign)))
    }

    pub fn at(self, level: Level) -> Text {
        Text { lines: self.lines, level, conjuncts: Vec::new(), operator: None }
    }

    /// In brackets, unless it holds together more tightly than `level`.
    pub fn above(self, level: Level) -> Text {
        if self.level > level { self } else { self.within("(", ")") }
    }

    pub fn tight(self) -> Text {
        self.above(Level::Product)
    }

    pub fn within(self, open: &str, close: &str) -> Text {
        Text::atom(open).beside(self).then(close).at(Level::Atom)
    }

    pub fn then(mut self, suffix: &str) -> Text {
        self.last_line().push_str(suffix);
        self
    }

    pub fn beside(mut self, right: Text) -> Text {
        let indent = " ".repeat(self.last_line().len());
        let mut lines = right.lines.into_iter();
        self.last_line().extend(lines.next());
        self.lines.extend(lines.map(|line| format!("{indent}{line}")));
        self
    }

    pub fn over(mut self, below: Text) -> Text {
        self.lines.extend(below.lines);
        self
    }

    /// With `body` after it if both are short, and else indented under it.
    pub fn heading(self, body: Text) -> Text {
        let text = if fit([&self, &body]) { self.then(" ").beside(body) } else { self.over(body.after("  ")) };
        text.at(Level::Open)
    }

    pub fn after(self, prefix: &str) -> Text {
        Text::atom(prefix).beside(self).at(Level::Open)
    }

    pub fn infix(self, sign: &str, right: Text, level: Level) -> Text {
        let least = if level == Level::Set { Level::Product } else { level };
        let left = if self.operator == Some(sign) { self } else { self.above(least) };
        let is_short = left.lines.len() == 1 && left.lines[0].len() < WIDTH / 3;
        let (left, right) = (left.then(" ").then(sign), right.above(least));
        let text = if is_short { left.then(" ").beside(right) } else { left.heading(right) };
        Text { operator: LEFT_ASSOCIATIVE.into_iter().find(|known| *known == sign), ..text.at(level) }
    }

    pub fn relation(self, sign: &str, right: Text) -> Text {
        self.infix(sign, right, Level::Relation)
    }

    pub fn interval(self, upper: Text) -> Text {
        self.tight().then("..").beside(upper.tight()).at(Level::Set)
    }

    pub fn negated(self) -> Text {
        self.tight().after("~").at(Level::Relation)
    }

    pub fn implies(self, conclusion: Text) -> Text {
        if self.is("TRUE") {
            return conclusion;
        }
        let needs_brackets = conclusion.level == Level::Logic || conclusion.operator == Some("=>");
        let conclusion = if needs_brackets { conclusion.tight() } else { conclusion };
        Text { operator: Some("=>"), ..self.above(Level::Logic).then(" =>").heading(conclusion) }
    }

    pub fn list(open: &str, items: Vec<Text>, close: &str) -> Text {
        let mut rows: Vec<Text> = Vec::new();
        for item in items {
            match rows.pop() {
                Some(row) if fit([&row, &item]) => rows.push(row.then(", ").beside(item)),
                Some(row) => rows.extend([row.then(","), item]),
                None => rows.push(item),
            }
        }
        stack(rows).within(open, close)
    }

    pub fn call(operator: &str, arguments: Vec<Text>) -> Text {
        Text::list(&format!("{operator}("), arguments, ")")
    }

    pub fn set(elements: Vec<Text>) -> Text {
        // `{x \in S}` would read as the start of a filter.
        Text::list("{", elements.into_iter().map(|element| element.above(Level::Relation)).collect(), "}")
    }

    pub fn tuple(parts: Vec<Text>) -> Text {
        Text::list("<<", parts, ">>")
    }

    /// `{left : right}`.
    pub fn braces(left: Text, right: Text) -> Text {
        left.then(" :").heading(right).within("{", "}")
    }

    pub fn conditional(condition: Text, then: Text, otherwise: Text) -> Text {
        let parts = [condition.after("IF "), then.after("THEN "), otherwise.after("ELSE ")];
        if fit(&parts) { row(parts, " ") } else { stack(parts) }.at(Level::Open)
    }

    pub fn let_in(definitions: Vec<(Text, Text)>, body: Text) -> Text {
        if definitions.is_empty() {
            return body;
        }
        let definitions = stack(definitions.into_iter().map(|(name, value)| name.then(" ==").heading(value)));
        let parts = [definitions.after("LET "), body.after("IN ")];
        if fit(&parts) { row(parts, " ") } else { stack(parts) }.at(Level::Open)
    }

    /// A conjunction, on one line if it is short.
    pub fn all(items: Vec<Text>) -> Text {
        Text::conjunction(items, true)
    }

    /// A conjunction with each item on a line of its own.
    pub fn all_listed(items: Vec<Text>) -> Text {
        Text::conjunction(items, false)
    }

    fn conjunction(items: Vec<Text>, may_join: bool) -> Text {
        let flat =
            items.into_iter().flat_map(|item| if item.conjuncts.is_empty() { vec![item] } else { item.conjuncts });
        let mut items: Vec<Text> = flat.filter(|item| !item.is("TRUE")).collect();
        if items.len() < 2 {
            return items.pop().unwrap_or(Text::truth(true));
        }
        Text { conjuncts: items.clone(), ..junction("/\\", items, may_join) }
    }

    pub fn any(items: Vec<Text>) -> Text {
        if items.is_empty() { Text::truth(false) } else { junction("\\/", items, true) }
    }

    pub fn any_listed(items: Vec<Text>) -> Text {
        if items.is_empty() { Text::truth(false) } else { junction("\\/", items, false) }
    }

    pub fn union(sets: Vec<Text>) -> Text {
        sets.into_iter().reduce(|left, right| left.infix("\\cup", right, Level::Set)).unwrap_or(Text::atom("{}"))
    }

    fn last_line(&mut self) -> &mut String {
        self.lines.last_mut().expect("a text has a line")
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.lines.join("\n"))
    }
}

fn junction(sign: &str, mut items: Vec<Text>, may_join: bool) -> Text {
    if items.len() == 1 {
        items.remove(0)
    } else if may_join && fit(&items) && items.iter().all(|item| item.level > Level::Logic) {
        row(items, &format!(" {sign} ")).at(Level::Logic)
    } else {
        stack(items.into_iter().map(|item| item.after(&format!("{sign} ")))).at(Level::Open)
    }
}

fn fit<'a>(parts: impl IntoIterator<Item = &'a Text>) -> bool {
    let width = |part: &Text| if let [line] = &part.lines[..] { line.len() + 1 } else { WIDTH + 1 };
    parts.into_iter().map(width).sum::<usize>() <= WIDTH
}

fn row(parts: impl IntoIterator<Item = Text>, separator: &str) -> Text {
    parts.into_iter().reduce(|left, right| left.then(separator).beside(right)).unwrap_or(Text::atom(""))
}

fn stack(parts: impl IntoIterator<Item = Text>) -> Text {
    parts.into_iter().reduce(Text::over).unwrap_or(Text::atom(""))
}

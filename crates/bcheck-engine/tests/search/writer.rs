//! Writes a predicate by following a list of choices. Smaller choices give simpler text, so that failures shrink.

/// The ways to introduce an unknown, each with the kind of term that it can stand for.
const TYPINGS: [(char, &str); 14] = [
    ('I', "-2..3"),
    ('I', "{0,2,5}"),
    ('I', "-20..20"),
    ('S', "POW(0..3)"),
    ('S', "{{},{1},{1,2},{0,3}}"),
    ('R', "1..3 --> 0..2"),
    ('R', "0..2 +-> 1..2"),
    ('R', "1..2 <-> 1..2"),
    ('R', "1..3 >+> 1..2"),
    ('Q', "iseq(1..3)"),
    ('Q', "perm(0..2)"),
    ('Q', "{[],[1],[2,1],[1,1,0]}"),
    ('F', "1..2 --> POW(1..2)"),
    ('F', "1..2 +-> POW1(0..1)"),
];

/// For each kind of term, its literals and its rules. In a rule, `$P` is a predicate, `$I` an integer, `$S` a set of them,
/// `$R` a relation, `$Q` a sequence and `$F` a function to sets; `@` is an integer name that the rule binds.
#[rustfmt::skip]
const GRAMMAR: [(char, &[&str], &[&str]); 6] = [
    ('P', &["$I = $I", "$I < $I", "$I : $S"], &[
        "$I = $I", "$I /= $I", "$I <= $I", "$I > $I", "$I : $S", "$I /: $S", "$S = $S", "$S /= $S", "$S <: $S", "$S <<: $S",
        "$R = $R", "$R <: $R", "$Q = $Q", "$F = $F", "($I|->$I) : $R", "$P & $P", "$P or $P", "$P => $P", "($P) <=> ($P)",
        "not($P)", "bool($P) = bool($P)", "!@.(@ : -1..3 & $P => $P)", "#@.(@ : 0..3 & $P)", "$S : POW1($S)",
        "$R : $S +-> $S", "$R : $S >-> $S", "$R : $S -->> $S", "$R : $S <<-> $S", "$R : seq($S)", "$Q : iseq1($S)",
        "$R : perm($S)", "$S : ran($F)", "IF $P THEN $P ELSE $P END", "rec(a: $I, b: $S) : struct(a: $S, b: POW($S))",
    ]),
    ('I', &["1", "0", "2", "-1", "3"], &[
        "$I + $I", "$I - $I", "$I * $I", "$I / $I", "$I mod $I", "-$I", "$I ** 2", "2 ** card($S)", "card($S)", "card($R)",
        "min($S)", "max($S)", "$R($I)", "$Q($I)", "size($Q)", "first($Q)", "last($Q)", "IF $P THEN $I ELSE $I END",
        "SIGMA(@).(@ : 0..2 & $P | $I)", "PI(@).(@ : 1..2 | $I)", "LET @ BE @ = 2 IN $I END",
    ]),
    ('S', &["{1}", "0..2", "{1,3}", "1..0"], &[
        "{$I, $I}", "$S \\/ $S", "$S /\\ $S", "$S - $S", "dom($R)", "ran($R)", "ran($Q)", "$R[$S]", "$F($I)",
        "($I..$I) /\\ (-3..5)", "{@ | @ : -1..3 & $P}", "UNION(@).(@ : 1..2 | $S)", "union(ran($F))", "inter(ran($F))",
        "IF $P THEN $S ELSE $S END",
    ]),
    ('R', &["{1|->2}", "{1|->1, 2|->0}", "{1|->1, 1|->2}"], &[
        "$Q", "{$I|->$I}", "$R~", "$R \\/ $R", "$R - $R", "$R <+ $R", "($R ; $R)", "$S <| $R", "$S <<| $R", "$R |> $S",
        "$R |>> $S", "id($S)", "$S * $S", "closure1($R)", "ran($R >< $R)", "dom(($R || $R)) [{1}] * {1}", "iterate($R, 2)",
        "%@.(@ : 1..3 & $P | $I)",
    ]),
    ('Q', &["[1]", "[2,1]", "[0,1,1]"], &[
        "[$I, $I]", "$Q ^ $Q", "$Q <- $I", "$I -> $Q", "rev($Q)", "front($Q)", "tail($Q)", "$Q /|\\ $I", "$Q \\|/ $I",
        "conc([$Q, $Q])", "$R",
    ]),
    ('F', &["[{1},{1,2}]"], &["[$S, $S]", "fnc($R)", "$F <+ {$I|->$S}"]),
];

struct Writer<'a> {
    choices: std::slice::Iter<'a, u8>,
    /// The names in scope, with their kinds.
    names: Vec<(char, String)>,
}

/// A predicate, and how many conjuncts at its start give the unknowns their ranges.
pub fn predicate(choices: &[u8]) -> (String, usize) {
    let mut writer = Writer { choices: choices.iter(), names: Vec::new() };
    let mut conjuncts = Vec::new();
    for name in ["x", "y", "z"] {
        let (kind, range) = *writer.pick(if name == "x" { &TYPINGS[..2] } else { &TYPINGS });
        writer.names.push((kind, name.to_owned()));
        conjuncts.push(format!("{name} : {range}"));
    }
    for _ in 0..*writer.pick(&[1, 2]) {
        conjuncts.push(writer.term('P', 3));
    }
    (conjuncts.join(" & "), 3)
}

impl Writer<'_> {
    fn pick<'t, T>(&mut self, options: &'t [T]) -> &'t T {
        &options[usize::from(*self.choices.next().unwrap_or(&0)) % options.len()]
    }

    fn term(&mut self, kind: char, depth: usize) -> String {
        let (_, literals, rules) = GRAMMAR.iter().find(|entry| entry.0 == kind).expect("a kind of term");
        let goes_on = depth > 0 && (kind == 'P' || *self.pick(&[false, true]));
        let names: Vec<String> = self.names.iter().filter(|name| name.0 == kind).map(|name| name.1.clone()).collect();
        if !goes_on && !names.is_empty() && *self.pick(&[true, true, true, false]) {
            return self.pick(&names).clone();
        }
        let (rule, outer) = (*self.pick(if goes_on { rules } else { literals }), self.names.len());
        let bound = format!("v{depth}");
        if rule.contains('@') {
            self.names.push(('I', bound.clone()));
        }
        let rule = rule.replace('@', &bound);
        let mut pieces = rule.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            text += &self.term(char::from(piece.as_bytes()[0]), depth.saturating_sub(1));
            text += &piece[1..];
        }
        self.names.truncate(outer);
        format!("({text})")
    }
}

use crate::ast::{Formula, FormulaKind, Identifier, PragmaKind, Substitution, SubstitutionKind};
use crate::{Diagnostic, SourceMap};

pub fn formula(tree: &Formula) -> String {
    let mut parts = Vec::new();
    tree.for_each_child(|child| parts.push(formula(child)));
    let head = match &tree.kind {
        FormulaKind::Integer(value) => return value.to_string(),
        FormulaKind::Real(text) | FormulaKind::Name(text) => return text.to_string(),
        FormulaKind::String(text) => return format!("{text:?}"),
        FormulaKind::Previous(name) => return format!("{name}$0"),
        FormulaKind::Operator(operator, _) => match (operator.spelling(), parts.len()) {
            (sign, 0) => return sign.to_owned(),
            (sign @ ("{}" | "[]" | "prj1" | "prj2" | "iterate" | "@partition"), _) | (sign, 1) => sign.to_owned(),
            (sign, _) => return format!("({})", parts.join(&format!(" {sign} "))),
        },
        FormulaKind::Field(_, field) => format!("'{field}"),
        FormulaKind::Record(fields) | FormulaKind::Struct(fields) => {
            let names: Vec<Identifier> = fields.iter().map(|(name, _)| name.clone()).collect();
            format!("{} {}", variant(&tree.kind), list(&names))
        }
        FormulaKind::Binder { binder, names, .. } => format!("{binder:?} {}", list(names)),
        FormulaKind::External(name, _) => format!("External {name}"),
        other => format!("{} {}", variant(other), list(tree.bound_names())),
    };
    format!("{}({})", head.trim(), parts.join(", "))
}

pub fn substitution(tree: &Substitution) -> String {
    let names = match &tree.kind {
        SubstitutionKind::BecomesElement { names, .. } | SubstitutionKind::BecomesSuchThat { names, .. } => list(names),
        SubstitutionKind::Call { outputs, operation, .. } => format!("{}<--{operation}", list(outputs)),
        SubstitutionKind::External(name, _) => name.to_string(),
        _ => list(tree.bound_names()),
    };
    let pragmas = tree.pragmas.iter().map(|pragma| match &pragma.kind {
        PragmaKind::Probability(probability) => format!("@prob {} ", formula(probability)),
        PragmaKind::Uniform => "@uniform ".to_owned(),
        PragmaKind::Weight(weight) => format!("@weight {} ", formula(weight)),
        PragmaKind::Reward(name, amount) => format!("@reward {name} {} ", formula(amount)),
    });
    let formulas = tree.formulas().into_iter().map(formula);
    let parts: Vec<String> = formulas.chain(tree.children().into_iter().map(substitution)).collect();
    let head = format!("{}{} {names}", pragmas.collect::<String>(), variant(&tree.kind));
    format!("{}({})", head.trim(), parts.join(", "))
}

pub fn list(names: &[Identifier]) -> String {
    names.iter().map(|name| &*name.text).collect::<Vec<_>>().join(",")
}

fn variant(kind: &impl std::fmt::Debug) -> String {
    format!("{kind:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

pub fn diagnostics(sources: &SourceMap, diagnostics: &[Diagnostic]) -> String {
    let mut lines = Vec::new();
    for diagnostic in diagnostics {
        lines.push(format!("{:?}: {}", diagnostic.severity, diagnostic.message));
        for label in &diagnostic.labels {
            let place = sources.location(label.span).unwrap();
            let line = format!("  {}:{} «{}» {}", place.line, place.column, sources.text(label.span), label.text);
            lines.push(line.trim_end().to_owned());
        }
        lines.extend(diagnostic.help.iter().map(|help| format!("  help: {help}")));
    }
    lines.join("\n")
}

//! Machines of the sizes that generators write. Each is also made at a tenth of its size: cost should be linear.
use crate::Result;
use crate::cases::Case;
use std::path::Path;

/// Writes the machines into a folder, and gives their cases.
pub fn cases(folder: &Path) -> Result<Vec<Case>> {
    let kinds: [(&str, usize, Generator); 3] =
        [("Conjuncts", 50_000, conjuncts), ("Pairs", 200_000, pairs), ("Operations", 2_000, operations)];
    let mut cases = Vec::new();
    for (kind, full_size, generate) in kinds {
        for size in [full_size / 10, full_size] {
            let (name, Generated { clauses, states }) = (format!("{kind}{size}"), generate(size));
            let file = format!("{name}.mch");
            std::fs::write(folder.join(&file), format!("MACHINE {name}\n{clauses}\nEND\n"))?;
            cases.push(Case {
                folder: folder.to_owned(),
                arguments: vec!["check".into(), file],
                expected: vec!["result=holds".into(), format!("states={states}")],
                note: String::new(),
            });
        }
    }
    Ok(cases)
}

type Generator = fn(usize) -> Generated;

struct Generated {
    clauses: String,
    states: usize,
}

const COUNTER: &str = "INITIALISATION x := 0\nOPERATIONS step = x := (x + 1) mod 10";

fn joined(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

fn conjuncts(count: usize) -> Generated {
    let invariant = joined(count, " &\n", |number| format!("x * {number} /= {}", 10 * number + 1));
    Generated { clauses: format!("VARIABLES x\nINVARIANT x : 0..9 &\n{invariant}\n{COUNTER}"), states: 11 }
}

fn pairs(count: usize) -> Generated {
    // Out of order, as 7919 is prime to the count.
    let table = joined(count, ",\n", |number| format!("{} |-> {}", number * 7919 % count, number % 1000));
    let constants = format!("CONSTANTS table\nPROPERTIES table : 0..{} --> 0..999 & table = {{{table}}}", count - 1);
    Generated { clauses: format!("{constants}\nVARIABLES x\nINVARIANT x : dom(table)\n{COUNTER}"), states: 12 }
}

/// All are enabled in each of ten states, so that the search too grows with their number.
fn operations(count: usize) -> Generated {
    let operation =
        |number| format!("op{number}(p) = PRE p : 0..1 & x /= {} THEN x := (x + p + {number}) mod 10 END", number + 10);
    let clauses = format!(
        "VARIABLES x\nINVARIANT x : 0..9\nINITIALISATION x := 0\nOPERATIONS\n{}",
        joined(count, ";\n", operation)
    );
    Generated { clauses, states: 11 }
}

//! MRMC takes chains only, counts states from 1, and reads decimals.
use super::Decisions;
use super::decisions::decimal;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{Result, Write};

/// MRMC's buffers hold labels of fewer than 50 bytes, and lines of fewer than 1,024.
const LONGEST_LABEL: usize = 49;
const LABELS_IN_A_LINE: usize = 20;

/// The `.tra` file.
pub fn write_transitions(chain: &Decisions, out: &mut dyn Write) -> Result<()> {
    let targets = |state| chain.actions(state).swap_remove(0).targets;
    let transitions: usize = (0..chain.state_count()).map(|state| targets(state).len()).sum();
    writeln!(out, "STATES {}\nTRANSITIONS {transitions}", chain.state_count())?;
    for state in 0..chain.state_count() {
        for (target, probability) in targets(state) {
            writeln!(out, "{} {} {}", state + 1, target + 1, decimal(&probability))?;
        }
    }
    Ok(())
}

/// The `.lab` file.
pub fn write_labels(chain: &Decisions, out: &mut dyn Write) -> Result<()> {
    let own = ["init", "deadlock"].into_iter().chain(chain.graph.labels.iter().map(|label| &**label));
    let mut seen = FxHashSet::default();
    let used = (0..chain.state_count()).flat_map(|state| chain.labels(state));
    let labels: Vec<&str> = own.chain(used).filter(|label| seen.insert(*label)).collect();
    let mut taken: FxHashSet<String> = labels.iter().map(|&label| label.to_owned()).collect();
    let spellings: FxHashMap<&str, Vec<String>> = labels.iter().map(|&it| (it, spellings(it, &mut taken))).collect();
    let lines = |labels: &[&str]| {
        let words: Vec<&str> = labels.iter().flat_map(|label| &spellings[label]).map(String::as_str).collect();
        words.chunks(LABELS_IN_A_LINE).map(|words| words.join(" ")).collect::<Vec<_>>()
    };
    writeln!(out, "#DECLARATION\n{}\n#END", lines(&labels).join("\n"))?;
    for state in 0..chain.state_count() {
        for line in lines(&chain.labels(state)) {
            writeln!(out, "{} {line}", state + 1)?;
        }
    }
    Ok(())
}

/// A `.rew` file: what the step out of each state is expected to earn.
pub fn write_rewards(chain: &Decisions, reward: usize, out: &mut dyn Write) -> Result<()> {
    for state in 0..chain.state_count() {
        let amount = &chain.actions(state)[0].rewards[reward];
        if !amount.is_zero() {
            writeln!(out, "{} {}", state + 1, decimal(amount))?;
        }
    }
    Ok(())
}

/// `chose(1)` itself, and `chose_1`, since MRMC's formulas take no brackets in a name.
fn spellings(label: &str, taken: &mut FxHashSet<String>) -> Vec<String> {
    let signed = label.replace("|->", ",").replace('-', "minus");
    let words = signed.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    let fits = label.len() <= LONGEST_LABEL && !label.contains(char::is_whitespace);
    if fits && stem == label {
        return vec![stem];
    }
    stem.truncate(LONGEST_LABEL - 12);
    let name = if stem.is_empty() || taken.contains(&stem) { format!("{stem}__{}", taken.len()) } else { stem };
    taken.insert(name.clone());
    fits.then(|| label.to_owned()).into_iter().chain([name]).collect()
}

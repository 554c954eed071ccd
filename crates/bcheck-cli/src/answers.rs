//! Probabilities and expected rewards, for the terminal and as JSON.
use crate::json::bindings;
use crate::terminal::{equations, line};
use bcheck_engine::{Answer, Decision, Estimate, Quantity, Report, Share, Strategy, grouped};
use serde_json::{Value, json};

/// A longer text does not push its neighbours' columns aside.
const WIDEST_COLUMN: usize = 60;
const MOST_DECISIONS: usize = 40;
const LONGEST_BAR: usize = 32;

/// The answers and the distribution of a report.
pub fn text(report: &Report) -> String {
    let width = column(report.answers.iter().map(|answer| &answer.query));
    let mut text = String::new();
    for answer in &report.answers {
        text += &line(&format!("{:<width$}  {}", answer.query, answer.text()));
        text.extend(answer.strategy.iter().map(strategy));
    }
    text.extend(report.distribution.as_deref().map(distribution));
    text
}

fn column<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| text.chars().count()).filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0)
}

fn strategy(strategy: &Strategy) -> String {
    if strategy.decisions.is_empty() {
        return line("  There is nothing to choose on the way.");
    }
    let shown = &strategy.decisions[..strategy.decisions.len().min(MOST_DECISIONS)];
    let place = |it: &Decision| if it.state.is_empty() { "at the start".into() } else { equations(&it.state) };
    let places: Vec<String> = shown.iter().map(place).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or(0).min(2 * WIDEST_COLUMN);
    let mut text = line("  Strategy:");
    for (place, decision) in places.iter().zip(shown) {
        let when = if decision.after_draw { "after the draw, " } else { "" };
        text += &line(&format!("    {place:<width$}  ->  {when}{}", decision.text()));
    }
    let more = (strategy.decisions.len() - shown.len()) as u64 + strategy.omitted;
    if more > 0 {
        text += &line(&format!("    ... and {} more; --json lists up to 10,000", grouped(more)));
    }
    text
}

fn distribution(shares: &[Share]) -> String {
    let size = |share: &Share| share.quantity.value().unwrap_or(0.0);
    let (largest, width) = (shares.iter().map(size).fold(0.0, f64::max), column(shares.iter().map(|share| &share.of)));
    let row = |share: &Share| {
        let eighths = (size(share) / largest * (8 * LONGEST_BAR) as f64).round() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        line(&format!("  {:>width$}  {bar:<LONGEST_BAR$}  {}", share.of, share.quantity.text()))
    };
    line("In the long run:") + &shares.iter().map(row).collect::<String>()
}

pub fn answer_json(answer: &Answer) -> Value {
    let mut object = with_quantity(json!({"query": answer.query}), &answer.quantity);
    let fields = object.as_object_mut().expect("an answer is an object");
    if answer.is_bound {
        let fraction = fields.shift_remove("exact");
        match (answer.verdict, &answer.quantity) {
            (Some(verdict), Quantity::Estimate(_)) => fields.insert("likely".into(), json!(verdict)),
            (Some(verdict), _) => fields.insert("exact".into(), json!(verdict.to_string())),
            (None, _) => None,
        };
        fields.extend(fraction.map(|fraction| ("fraction".to_owned(), fraction)));
    }
    if let Some(Strategy { decisions, omitted }) = &answer.strategy {
        let decision = |it: &Decision| {
            let (state, effect) = (bindings(&it.state), bindings(&it.effect));
            json!({"state": state, "operation": it.operation, "after_draw": it.after_draw, "effect": effect})
        };
        object["strategy"] = decisions.iter().map(decision).collect();
        object["strategy_omitted"] = json!(omitted);
    }
    object
}

pub fn share_json(share: &Share) -> Value {
    with_quantity(json!({"of": share.of}), &share.quantity)
}

/// JSON has no infinity, so an infinite number is left out.
fn with_quantity(mut object: Value, quantity: &Quantity) -> Value {
    let mut set = |name: &str, value: Value| {
        if !value.is_null() {
            object[name] = value;
        }
    };
    let ends = match quantity {
        Quantity::Exact(number) => {
            set("exact", json!(number.to_string()));
            None
        }
        Quantity::Infinite => {
            set("exact", json!("inf"));
            None
        }
        Quantity::Bounds { lower, upper } | Quantity::Estimate(Estimate { lower, upper, .. }) => Some((lower, upper)),
    };
    set("value", json!(quantity.value()));
    set("lower", json!(ends.map(|ends| ends.0)));
    set("upper", json!(ends.map(|ends| ends.1)));
    if let Quantity::Estimate(estimate) = quantity {
        set("confidence", json!(Estimate::CONFIDENCE));
        set("runs", json!(estimate.runs));
        set("undecided", json!(estimate.undecided));
    }
    object
}

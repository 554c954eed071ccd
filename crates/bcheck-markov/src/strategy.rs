use crate::Mark;
use crate::number::Solvable;
use crate::region::Region;
use crate::unbounded::Outline;
use crate::values::{Kind, Values};

/// A choice for each node that attains its value, as far as the numbers can tell.
///
/// A choice that keeps the value is not always enough: waiting keeps every chance, and never takes one.
pub(crate) fn optimal<N: Solvable>(values: &Values<N>) -> Vec<u32> {
    let process = values.process;
    let mut strategy: Vec<u32> = (0..process.node_count() as u32).map(|node| process.choices(node).start).collect();
    let (nodes, places) = open_nodes(values);
    let outline = Outline::new(values, &nodes, |node| places[node as usize]);
    let region = Region::new(&outline.shape);
    let choices: Vec<(u32, u32)> =
        nodes.iter().flat_map(|&node| process.choices(node).map(move |choice| (node, choice))).collect();
    let keeps_value = |&(node, choice): &(u32, u32)| {
        let (kind, number) = values.of_choice(choice, Some(node));
        kind == values.kinds[node as usize] && number.may_equal(&values.numbers[node as usize])
    };
    let good: Vec<bool> = choices.iter().map(keeps_value).collect();
    let wanted = if values.best() == Kind::Infinite {
        let mut missing = outline.choices(|exits, _| exits.is_at_most(Kind::Infinite));
        region.trap(&mut missing);
        let failing = outline.choices(|exits, _| exits.contains(Kind::Infinite));
        missing.iter().zip(failing).map(|(&missing, failing)| missing || failing).collect()
    } else {
        outline.leaves()
    };
    for (place, taken) in region.attractor(&good, &wanted).into_iter().enumerate() {
        let any_good = || outline.shape.choices(place).find(|&choice| good[choice]);
        if let Some(choice) = taken.map(|choice| choice as usize).or_else(any_good) {
            strategy[nodes[place] as usize] = choices[choice].1;
        }
    }
    strategy
}

/// The open nodes that node 0 leads to, and the place of each among them.
fn open_nodes<N: Solvable>(values: &Values<N>) -> (Vec<u32>, Vec<Option<u32>>) {
    let (mut nodes, mut places) = (Vec::new(), vec![None; values.process.node_count()]);
    let mut waiting = vec![0];
    while let Some(node) = waiting.pop() {
        if values.question.marks[node as usize] == Mark::Open && places[node as usize].is_none() {
            places[node as usize] = Some(nodes.len() as u32);
            nodes.push(node);
            waiting.extend(values.process.edges_from(node).iter().map(|edge| edge.target));
        }
    }
    (nodes, places)
}

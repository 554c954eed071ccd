//! Every policy in turn, each by Gauss-Jordan elimination.
use bcheck_markov::{Answer, Direction, Mark, Measure, Process, Question};
use dashu_ratio::RBig;

pub fn optimum(process: &Process, question: &Question) -> Answer {
    let mut policies = vec![Vec::new()];
    for node in 0..process.node_count() as u32 {
        let extend =
            |policy: &Vec<u32>| process.choices(node).map(|at| [policy, &[at][..]].concat()).collect::<Vec<_>>();
        policies = policies.iter().flat_map(extend).collect();
    }
    let values = policies.iter().map(|policy| value(process, question, policy));
    let rank = |answer: &Answer| match answer {
        Answer::Exact(value) => (false, value.clone()),
        _ => (true, RBig::ZERO),
    };
    match question.direction {
        Direction::Minimum => values.min_by_key(rank).unwrap(),
        Direction::Maximum => values.max_by_key(rank).unwrap(),
    }
}

pub fn value(process: &Process, question: &Question, policy: &[u32]) -> Answer {
    let chance = |mark| until(process, question.marks, policy, mark, RBig::ONE, |_| RBig::ZERO);
    match question.measure {
        Measure::Arrival => Answer::Exact(chance(Mark::Goal)),
        Measure::Survival => Answer::Exact(RBig::ONE - chance(Mark::Failure)),
        Measure::Reward(_) if !chance(Mark::Goal).is_one() => Answer::Infinite,
        Measure::Reward(rewards) => {
            let reward = |choice: u32| RBig::from(rewards[choice as usize]);
            Answer::Exact(until(process, question.marks, policy, Mark::Goal, RBig::ZERO, reward))
        }
    }
}

fn until(
    process: &Process,
    marks: &[Mark],
    policy: &[u32],
    end: Mark,
    prize: RBig,
    reward: impl Fn(u32) -> RBig,
) -> RBig {
    let size = marks.len();
    let mut arrives: Vec<bool> = marks.iter().map(|&mark| mark == end).collect();
    for node in (0..size).flat_map(|_| 0..size).filter(|&node| marks[node] == Mark::Open) {
        arrives[node] = process.edges(policy[node]).iter().any(|edge| arrives[edge.target as usize]);
    }
    let mut rows = vec![vec![RBig::ZERO; size + 1]; size];
    for (node, row) in rows.iter_mut().enumerate() {
        row[node] = RBig::ONE;
        if marks[node] == end {
            row[size] = prize.clone();
        } else if arrives[node] {
            row[size] = reward(policy[node]);
            for edge in process.edges(policy[node]) {
                row[edge.target as usize] -= &process.fractions[edge.probability as usize];
            }
        }
    }
    gauss(rows).swap_remove(0)
}

/// Solves a regular system whose last column is its right side.
pub fn gauss(mut rows: Vec<Vec<RBig>>) -> Vec<RBig> {
    for column in 0..rows.len() {
        let found = (column..rows.len()).find(|&row| !rows[row][column].is_zero()).unwrap();
        rows.swap(column, found);
        let pivot: Vec<RBig> = rows[column].iter().map(|entry| entry / &rows[column][column]).collect();
        for row in &mut rows {
            let factor = row[column].clone();
            row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= &factor * pivot);
        }
        rows[column] = pivot;
    }
    rows.into_iter().map(|mut row| row.pop().unwrap()).collect()
}

/// The value within some steps, by plain recursion.
pub fn within(process: &Process, question: &Question, node: u32, steps: u32) -> RBig {
    let value = |choice: u32| {
        let onward = process.edges(choice).iter().map(|edge| {
            &process.fractions[edge.probability as usize] * within(process, question, edge.target, steps - 1)
        });
        onward.fold(RBig::ZERO, |sum, term| sum + term)
    };
    match (question.marks[node as usize], question.direction) {
        (Mark::Goal, _) => RBig::ONE,
        (Mark::Failure, _) => RBig::ZERO,
        _ if steps == 0 => RBig::from(u8::from(matches!(question.measure, Measure::Survival))),
        (_, Direction::Minimum) => process.choices(node).map(value).min().unwrap(),
        (_, Direction::Maximum) => process.choices(node).map(value).max().unwrap(),
    }
}

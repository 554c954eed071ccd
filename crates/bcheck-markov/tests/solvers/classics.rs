use crate::{BOUNDS, Choice, EXACT, assert_agree, both_ways, build, fraction, question};
use bcheck_markov::Direction::{Maximum, Minimum};
use bcheck_markov::{Answer, Edge, Horizon, Interrupted, Mark, Measure, Process, Question, Settings, long_run, solve};
use dashu_ratio::RBig;
use std::cmp::Ordering;
use std::sync::atomic::AtomicBool;

fn marks(size: u32, goals: &[u32]) -> Vec<Mark> {
    (0..size).map(|node| if goals.contains(&node) { Mark::Goal } else { Mark::Open }).collect()
}

fn stay(node: u32) -> Vec<Choice> {
    vec![(0, vec![(node, 1)])]
}

/// Node 0 leads to `start`; the gambler is ruined at node 1 and stops at `end`. Each bet has its odds.
fn gambler(start: u32, end: u32, bets: &[(u32, u32)]) -> (Process, Vec<u32>) {
    let play = |node: u32| bets.iter().map(|&(win, lose)| (1, vec![(node + 1, win), (node - 1, lose)])).collect();
    build(&[stay(start), stay(1)].into_iter().chain((2..end).map(play)).chain([stay(end)]).collect::<Vec<_>>())
}

#[test]
fn haddad_and_monmeges_chain_gives_seven_tenths() {
    for arm in [20, 1500] {
        let node = |node: u32| match node {
            0 => vec![(0, vec![(1, 7), (arm + 1, 3)])],
            _ if node.is_multiple_of(arm) => stay(node),
            _ => vec![(0, vec![(0, 1), (node + 1, 1)])],
        };
        let (chain, _) = build(&(0..=2 * arm).map(node).collect::<Vec<_>>());
        let marks = marks(2 * arm + 1, &[arm]);
        assert_eq!(both_ways(&chain, &question(&marks, Measure::Arrival, Maximum)), Answer::Exact(fraction(7, 10)));
    }
}

#[test]
fn a_long_fair_game_lasts_the_product_of_the_stakes() {
    let (chain, rewards) = gambler(701, 2001, &[(1, 1)]);
    let marks = marks(2002, &[1, 2001]);
    let answer = both_ways(&chain, &question(&marks, Measure::Reward(&rewards), Minimum));
    assert_eq!(answer, Answer::Exact(RBig::from(700 * 1300)));
}

#[test]
fn a_slow_decision_process_is_enclosed() {
    let (process, _) = gambler(701, 2001, &[(2, 3), (1, 1), (1, 9)]);
    let answer = both_ways(&process, &question(&marks(2002, &[2001]), Measure::Arrival, Maximum));
    assert_eq!(answer, Answer::Exact(fraction(7, 20)));
    let answer = both_ways(&process, &question(&marks(2002, &[1]), Measure::Arrival, Minimum));
    assert_eq!(answer, Answer::Exact(fraction(13, 20)));
}

#[test]
fn a_probability_below_every_double_falls_back_on_its_fraction() {
    let (chain, _) = gambler(200, 201, &[(99, 1)]);
    let answer = solve(&chain, &question(&marks(202, &[1]), Measure::Arrival, Maximum), &BOUNDS).unwrap().answer;
    assert_eq!(answer, Answer::Exact(RBig::from(98) / (RBig::from(99).pow(200) - RBig::ONE)));
}

#[test]
fn a_threshold_inside_the_bounds_gets_the_fraction() {
    let (chain, _) = gambler(11, 21, &[(1, 1)]);
    let half = fraction(1, 2);
    let settings = Settings { threshold: Some(&half), ..BOUNDS };
    let answer = solve(&chain, &question(&marks(22, &[1]), Measure::Arrival, Maximum), &settings).unwrap().answer;
    assert_eq!(answer.compare(&half), Some(Ordering::Equal));
}

#[test]
fn a_deep_chain_needs_no_deep_stack() {
    let size = 100_000;
    let step = |node: u32| if node == size { stay(node) } else { vec![(1, vec![(node + 1, 1), (node, 1)])] };
    let (chain, rewards) = build(&(0..=size).map(step).collect::<Vec<_>>());
    let answer = both_ways(&chain, &question(&marks(size + 1, &[size]), Measure::Reward(&rewards), Minimum));
    assert_eq!(answer, Answer::Exact(RBig::from(2 * size)));
}

#[test]
fn the_urn_is_binomial_although_its_tours_outgrow_the_doubles() {
    let balls = 1100;
    let moves = |at: u32| [(at.wrapping_sub(1), at), (at + 1, balls - at)].into_iter().filter(|edge| edge.1 > 0);
    let (chain, _) = build(&(0..=balls).map(|at| vec![(0, moves(at).collect())]).collect::<Vec<_>>());
    let parities: Vec<u32> = (0..=balls).map(|inside| inside % 2).collect();
    let half = Answer::Exact(fraction(1, 2));
    assert_eq!(long_run(&chain, &parities, (2, 2), &EXACT).unwrap()[0], half);
    assert_agree(&long_run(&chain, &parities, (2, 2), &BOUNDS).unwrap()[0], &half, false);
}

#[test]
fn a_node_with_very_many_edges_is_eliminated_around() {
    let spokes = 3000;
    let node = |node: u32| match node {
        0 => vec![(1, (1..=spokes).map(|spoke| (spoke, 1)).collect())],
        _ if node > spokes => stay(node),
        _ => vec![(0, vec![(0, 998), (node % spokes + 1, 1), (spokes + 1, 1)])],
    };
    let (chain, rewards) = build(&(0..=spokes + 1).map(node).collect::<Vec<_>>());
    let answer = both_ways(&chain, &question(&marks(spokes + 2, &[spokes + 1]), Measure::Reward(&rewards), Minimum));
    assert_eq!(answer, Answer::Exact(RBig::from(999)));
}

#[test]
fn an_inner_node_takes_no_step() {
    let mut process = Process::default();
    process.fractions.push(RBig::ONE);
    for (targets, inner) in [(&[1][..], true), (&[4], false), (&[2], false), (&[3], false), (&[2, 3], true)] {
        for &target in targets {
            process.push_edge(Edge { target, probability: 0 });
            process.end_choice();
        }
        process.end_node(inner);
    }
    let marks = marks(5, &[3]);
    let within = |horizon, to| both_ways(&process, &Question { horizon, ..question(&marks, Measure::Arrival, to) });
    assert_eq!(within(Horizon::Within(0), Maximum), Answer::Exact(RBig::ZERO));
    assert_eq!(within(Horizon::Within(1), Maximum), Answer::Exact(RBig::ONE));
    assert_eq!(within(Horizon::Next, Maximum), Answer::Exact(RBig::ONE));
    assert_eq!(within(Horizon::Next, Minimum), Answer::Exact(RBig::ZERO));
}

#[test]
fn an_interrupt_gives_no_answer() {
    let (chain, _) = gambler(11, 21, &[(1, 1)]);
    let settings = Settings { interrupt: &AtomicBool::new(true), ..EXACT };
    let result = solve(&chain, &question(&marks(22, &[1]), Measure::Arrival, Maximum), &settings);
    assert_eq!(result.unwrap_err(), Interrupted);
}

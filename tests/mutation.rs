//! Damages the machines of `machines/` at random, from a fixed seed. Whatever comes of it must end in a report.
use crate::harness::{Folder, root};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::collections::BTreeMap;

const MUTANTS_OF_EACH: usize = 100;
/// Most mutants do not load. Of those that do, so many of each machine are also run.
const RUNS_OF_EACH: usize = 5;

#[test]
fn damaged_machines_end_in_a_report() {
    let files = std::fs::read_dir(root().join("machines")).unwrap().map(|entry| entry.unwrap().path());
    let machines: BTreeMap<String, String> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "mch"))
        .map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), std::fs::read_to_string(path).unwrap()))
        .collect();
    let (mut refused, mut run) = (0, 0);
    for (name, text) in &machines {
        let (folder, mut random) = (Folder::with(&[]), TestRng::from_seed(RngAlgorithm::XorShift, &[7; 16]));
        let paths: Vec<String> = (0..MUTANTS_OF_EACH).map(|number| format!("{number}/{name}.mch")).collect();
        paths.iter().for_each(|path| folder.write(path, mutant(text, &mut random)));
        let machines = root().join("machines");
        let shared = ["--path", machines.to_str().unwrap(), "--max-states", "200", "--timeout", "2", "--threads", "1"];
        let lint = [&["lint"][..], &shared, &paths.iter().map(String::as_str).collect::<Vec<_>>()].concat();
        let shown = folder.run(&lint);
        assert_eq!(shown.code, 2, "{name}: {}", shown.stderr);

        let report = folder.run(&[&lint[..], &["--json"]].concat()).json();
        let errors = report["diagnostics"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
        let broken: Vec<&str> =
            errors.map(|it| it["file"].as_str().unwrap_or_else(|| panic!("no place: {it}"))).collect();
        let (broken, loaded): (Vec<_>, Vec<_>) = paths.iter().partition(|path| broken.contains(&path.as_str()));
        refused += broken.len();
        for path in loaded.into_iter().take(RUNS_OF_EACH) {
            let report = folder.run(&[&["check", path, "--json"][..], &shared].concat()).json();
            run += usize::from(report["states"].is_u64());
        }
    }
    assert!(refused > machines.len() * MUTANTS_OF_EACH / 2 && run > machines.len(), "{refused} refused, {run} run");
}

/// Drops, doubles, swaps or replaces a word or sign after the header, or cuts the text short there.
fn mutant(text: &str, random: &mut TestRng) -> Vec<u8> {
    let class = |byte: &u8| (byte.is_ascii_alphanumeric() || *byte == b'_', byte.is_ascii_whitespace());
    let mut pieces: Vec<&[u8]> = text.as_bytes().chunk_by(|left, right| class(left) == class(right)).collect();
    let header = pieces.iter().rposition(|piece| piece == b"MACHINE").unwrap_or(0);
    let places: Vec<usize> = (header..pieces.len()).filter(|place| !class(&pieces[*place][0]).1).collect();
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let (place, other) = (places[below(places.len())], places[below(places.len())]);
    let strangers: [&[u8]; 10] =
        [b"0", b"-1", b"99999999999999999999", b"{}", b"INTEGER", b"END", b"/*", b"\"", b"\xFF", "∅".as_bytes()];
    match below(8) {
        0 => pieces[place] = b"",
        1 => pieces.insert(place, pieces[place]),
        2 => pieces.swap(place, other),
        3 => pieces.truncate(place),
        4 | 5 => pieces[place] = strangers[below(strangers.len())],
        _ => pieces[place] = pieces[other],
    }
    pieces.concat()
}

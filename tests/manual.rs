//! Runs the `console` blocks of the README and docs/, each page in a folder of its own with a copy of machines/.
//!
//! `$ cat FILE` makes the file if it is not there. In the output shown, `…` stands for any text, and alone on a line for
//! any lines. Times are not compared.
use crate::harness::{Folder, root, without_times};
use std::fs;
use std::path::Path;

#[test]
fn the_manual_shows_real_output() {
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|it| it == "md")).chain([root().join("README.md")]);
    let runs: Vec<_> = pages.map(|page| std::thread::spawn(move || run_page(&page))).collect();
    let commands: usize = runs.into_iter().map(|run| run.join().unwrap()).sum();
    assert!(commands >= 10, "only {commands} commands were found");
}

#[test]
fn only_an_ellipsis_excuses_a_difference() {
    assert!(lines_match(&["a … d", "…", "z"], &["a b c d", "x", "y", "z"]));
    assert!(!lines_match(&["a … d"], &["a b c e"]));
    assert!(!lines_match(&["a", "…", "z"], &["a", "z", "more"]));
    assert!(!lines_match(&["a"], &["a", "b"]));
}

fn run_page(page: &Path) -> usize {
    let (folder, text) = (Folder::with(&[]), fs::read_to_string(page).unwrap().replace("\r\n", "\n"));
    copy("machines", &folder);
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    for example in &examples {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let words = shlex::split(command).unwrap();
        let printed = match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
            ["bcheck", arguments @ ..] | ["cargo", "run", "--release", "--", arguments @ ..] => {
                folder.run(arguments).text()
            }
            ["printf", input, "|", "bcheck", arguments @ ..] => {
                folder.run_with_input(arguments, &input.replace("\\n", "\n")).text()
            }
            ["cat", file] => {
                if !folder.path().join(file).exists() {
                    folder.write(file, shown);
                }
                folder.read(file)
            }
            _ => panic!("{}: cannot run `{command}`; show it in a `sh` block", page.display()),
        };
        let shown = without_times(shown);
        let [wanted, got] =
            [&shown, &printed].map(|text| text.trim_end().lines().map(str::trim_end).collect::<Vec<_>>());
        assert!(lines_match(&wanted, &got), "{}: `{command}` shows\n{shown}\nbut prints\n{printed}", page.display());
    }
    examples.len()
}

fn copy(name: &str, folder: &Folder) {
    match fs::read_dir(root().join(name)) {
        Ok(entries) => {
            entries.for_each(|entry| copy(&format!("{name}/{}", entry.unwrap().file_name().display()), folder))
        }
        Err(_) => folder.write(name, fs::read(root().join(name)).unwrap()),
    }
}

fn lines_match(wanted: &[&str], got: &[&str]) -> bool {
    match (wanted, got) {
        ([gap, rest @ ..], _) if gap.trim() == "…" => (0..=got.len()).any(|skip| lines_match(rest, &got[skip..])),
        ([first, rest @ ..], [line, others @ ..]) => line_matches(first, line) && lines_match(rest, others),
        _ => wanted.is_empty() && got.is_empty(),
    }
}

fn line_matches(wanted: &str, line: &str) -> bool {
    let Some((head, rest)) = wanted.split_once('…') else { return wanted == line };
    line.strip_prefix(head)
        .is_some_and(|tail| (0..=tail.len()).filter_map(|at| tail.get(at..)).any(|end| line_matches(rest, end)))
}

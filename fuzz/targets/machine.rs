//! Decodes, parses and expands any bytes: as a machine, as a definition file and as a formula.
#![no_main]
use bcheck_fuzz::{assert_showable, on_large_stack};
use bcheck_syntax::{Definitions, Diagnostic, Pragmas, SourceMap, parse_definition_file, parse_formula, parse_machine};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_large_stack(|| read(bytes)));

fn read(bytes: &[u8]) {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Vec::new());
    let Ok(text) = sources.add_file("M.mch", bytes) else { return };
    match parse_machine(&mut sources, text, Pragmas::Read, &mut diagnostics) {
        Some(mut machine) => {
            let definitions = Definitions::new(machine.definitions.definitions.clone(), &mut diagnostics);
            definitions.expand_machine(&mut machine, &mut sources, &mut diagnostics);
        }
        None => {
            assert!(diagnostics.iter().any(Diagnostic::is_error), "a refusal has a reason");
            parse_definition_file(&mut sources, text, Pragmas::Read, &mut diagnostics);
            parse_formula(&mut sources, text, &mut diagnostics);
        }
    }
    assert_showable(&diagnostics, &sources);
}

//! Loads any bytes as a machine, with two more files for it to refer to.
#![no_main]
use bcheck_fuzz::{Files, assert_showable, on_large_stack};
use bcheck_model::{Diagnostic, Settings, load};
use std::path::Path;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| on_large_stack(|| {
    let loaded = load(Path::new("M.mch"), &Files(bytes), &Settings::default());
    assert_eq!(loaded.model.is_none(), loaded.diagnostics.iter().any(Diagnostic::is_error));
    assert_showable(&loaded.diagnostics, &loaded.source_map);
}));

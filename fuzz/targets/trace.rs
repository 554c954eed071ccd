//! Reads any text as a `.prob2trace` file. What is read must be written in a form that reads again.
#![no_main]
use bcheck_export::trace::{read, write};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(trace) = read(text) {
        assert_eq!(read(&write(&trace, "M", "")).unwrap().steps.len(), trace.steps.len());
    }
});

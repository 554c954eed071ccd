//! What the fuzz targets share.
use bcheck_syntax::{Diagnostic, SourceMap};
use std::io;
use std::path::Path;

/// The files `M.mch`, `A.mch` and `B.def`, with form feeds between them.
pub struct Files<'a>(pub &'a [u8]);

impl bcheck_model::Sources for Files<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut files = ["M.mch", "A.mch", "B.def"].into_iter().zip(self.0.split(|byte| *byte == b'\x0C'));
        let file = files.find(|(name, _)| path.ends_with(name));
        file.map(|(_, bytes)| bytes.to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

/// Runs on a stack as large as the one that the binary gives a command.
pub fn on_large_stack(run: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(bcheck_engine::STACK_BYTES).spawn_scoped(scope, run).unwrap();
    });
}

/// Every label must be a stretch of whole characters in one file, or it could not be shown.
pub fn assert_showable(diagnostics: &[Diagnostic], sources: &SourceMap) {
    for label in diagnostics.iter().flat_map(|diagnostic| &diagnostic.labels) {
        let file = sources.file(label.span).expect("a label lies in a file");
        let range = (label.span.start - file.start) as usize..(label.span.end - file.start) as usize;
        assert!(file.text.get(range).is_some(), "{label:?}");
    }
}

/// A range of bytes in the source map, which lays all files end to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    /// The use of a definition through which this text came, as numbered by the source map; 0 if there is none.
    pub expansion: u32,
}

impl Span {
    /// The span of what no text stands for. No file starts at offset 0.
    pub const NONE: Span = Span { start: 0, end: 0, expansion: 0 };
}

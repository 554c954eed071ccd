//! The state graph, for Graphviz.
use bcheck_engine::diagram::{Canvas, Diagram};
use bcheck_engine::explain::clip;
use std::io::{self, Write};

const LONG_LINE: usize = 200;

/// The first `max_states`, if the user names a number. Otherwise all, up to the size at which Graphviz takes minutes
/// and nobody can read the result.
pub fn canvas(max_states: Option<usize>) -> Canvas {
    match max_states {
        Some(states) => Canvas { states, transitions: usize::MAX, work: u64::MAX, crops: true },
        None => Canvas { states: 1000, transitions: 5000, work: u64::MAX, crops: false },
    }
}

pub fn write(diagram: &Diagram, name: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph \"{}\" {{", quoted(name))?;
    writeln!(out, "  node [shape=box, style=rounded, fontname=\"Helvetica\", fontsize=11];")?;
    writeln!(out, "  edge [fontname=\"Helvetica\", fontsize=10];")?;
    for (number, node) in diagram.nodes.iter().enumerate() {
        let label: String = node.lines.iter().map(|line| format!("{}\\l", quoted(line))).collect();
        let dashed = if node.deadlocked { ", style=\"rounded,dashed\"" } else { "" };
        let red = if node.faulty { ", color=red, penwidth=2" } else { "" };
        writeln!(out, "  {number} [label=\"{label}\"{dashed}{red}];")?;
    }
    for arrow in &diagram.arrows {
        writeln!(out, "  {} -> {} [label=\"{}\"];", arrow.source, arrow.target, quoted(&arrow.caption()))?;
    }
    writeln!(out, "}}")
}

/// Graphviz reads backslash escapes and HTML entities inside a quoted label.
fn quoted(text: &str) -> String {
    clip(text, LONG_LINE)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
        .replace(char::is_control, " ")
}

//! Numbers, with bars where they are to be compared.
use super::markup::{Text, put};
use bcheck_engine::{Report, grouped};

pub(super) fn answers(_out: &mut String, _report: &Report) {}

pub(super) fn coverage(out: &mut String, coverage: &[(String, u64)]) {
    let Some(most) = coverage.iter().map(|(_, count)| *count).max() else { return };
    out.push_str("<section><h2>Coverage: transitions by operation</h2><table class=\"bars\">\n");
    for (operation, count) in coverage {
        put!(
            out,
            "<tr><th scope=\"row\" class=\"mono\">{}</th><td class=\"amount\">{}</td>",
            Text(operation),
            grouped(*count)
        );
        match count {
            0 => out.push_str("<td class=\"never\">never ran</td></tr>\n"),
            _ => put!(out, "{}</tr>\n", bar(*count as f64 / most as f64)),
        }
    }
    out.push_str("</table></section>\n");
}

fn bar(share: f64) -> String {
    format!("<td><div class=\"bar\" style=\"width:{:.2}%\"></div></td>", 100.0 * share)
}

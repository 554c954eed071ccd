//! Cuts a machine into clauses, and clauses into items, before any of it is parsed.
//!
//! Each part is then parsed by itself, so one mistake costs one message and the rest is still read. A missing END or
//! `;` would spoil a cut by counting alone, so the cut also goes by what can only be the start of an item.
use super::nesting::{closer, depth_after, indentation, is_closer};
use crate::SourceFile;
use crate::lexer::{Clause, Keyword, Kind, Token};
use std::ops::Range;

pub struct Outline {
    /// Each starts with its keyword.
    pub clauses: Vec<(Clause, Range<usize>)>,
    /// The position of the machine's own END.
    pub end: Option<usize>,
}

/// The first token must be a clause's keyword.
pub fn outline(file: &SourceFile, tokens: &[Token], has_end: bool) -> Outline {
    let end = if has_end { machine_end(file, tokens) } else { None };
    let body = &tokens[..end.unwrap_or(tokens.len())];
    let mut clauses: Vec<(Clause, Range<usize>)> = Vec::new();
    for (position, clause) in clause_keywords(body) {
        if let Some((_, last)) = clauses.last_mut() {
            last.end = position;
        }
        clauses.push((clause, position..body.len()));
    }
    Outline { clauses, end }
}

fn clause_keywords(tokens: &[Token]) -> impl Iterator<Item = (usize, Clause)> {
    let mut loops_without_invariant = 0_usize;
    tokens.iter().enumerate().filter_map(move |(position, token)| {
        match token.kind {
            Kind::Keyword(Keyword::While) => loops_without_invariant += 1,
            Kind::Clause(Clause::Invariant) if loops_without_invariant > 0 => loops_without_invariant -= 1,
            Kind::Clause(clause) => {
                loops_without_invariant = 0;
                return Some((position, clause));
            }
            _ => {}
        }
        None
    })
}

fn machine_end(file: &SourceFile, tokens: &[Token]) -> Option<usize> {
    let is_header = |clause| matches!(clause, Clause::Machine | Clause::Refinement | Clause::Implementation);
    let mut keywords = clause_keywords(tokens).skip(1);
    let second_machine =
        keywords.find(|(position, clause)| is_header(*clause) && tokens[position - 1].is(Keyword::End));
    let tokens = &tokens[..second_machine.map_or(tokens.len(), |(position, _)| position)];

    let margin = indentation(file, tokens[0]).width;
    let is_at_margin = |token: Token| {
        let indented = indentation(file, token);
        indented.is_first && indented.width <= margin
    };
    let last_clause = clause_keywords(tokens).last().map_or(0, |(position, _)| position);
    let last_end = last_clause + tokens[last_clause..].iter().rposition(|token| token.is(Keyword::End))?;
    let is_opener = |token: &&Token| closer(token.kind) == Some(Kind::Keyword(Keyword::End));
    let inside = &tokens[last_clause..last_end];
    let is_spare =
        inside.iter().filter(is_opener).count() <= inside.iter().filter(|token| token.is(Keyword::End)).count();
    (is_spare || is_at_margin(tokens[last_end])).then_some(last_end)
}

pub struct Item {
    pub range: Range<usize>,
    /// Whether another item follows it with no `;` between them.
    pub lacks_semicolon: bool,
}

/// The items between the semicolons of a clause. After a last `;` comes an empty one.
pub fn items(file: &SourceFile, tokens: &[Token], clause: Clause, body: Range<usize>) -> Vec<Item> {
    let (mut items, mut start, mut depth) = (Vec::new(), body.start, 0);
    for position in body.clone() {
        if position > start && starts_item(file, &tokens[start..body.end], position - start, clause, depth) {
            let has_semicolon = tokens[position - 1].kind == Kind::Semicolon;
            items.push(Item { range: start..position - usize::from(has_semicolon), lacks_semicolon: !has_semicolon });
            (start, depth) = (position, 0);
        }
        if tokens[position].kind == Kind::Semicolon && depth == 0 {
            items.push(Item { range: start..position, lacks_semicolon: false });
            start = position + 1;
        }
        depth = depth_after(depth, tokens[position]);
    }
    items.push(Item { range: start..body.end, lacks_semicolon: false });
    items
}

/// Whether a new item starts at this position, although no `;` outside all blocks says so. Never so in correct B.
fn starts_item(file: &SourceFile, item: &[Token], position: usize, clause: Clause, depth: usize) -> bool {
    let (before, rest) = (item[position - 1].kind, &item[position..]);
    if rest[0].kind != Kind::Name || !(before == Kind::Semicolon || ends_operand(before)) {
        return false;
    }
    let Some(head) = head_length(rest, clause) else { return false };
    let indented = indentation(file, rest[0]);
    let is_in_line = indented.is_first && indented.width <= indentation(file, item[0]).width;
    if !matches!(clause, Clause::Operations | Clause::LocalOperations) {
        return before == Kind::Semicolon || depth == 0 || is_in_line;
    }
    let has_body = rest.get(head).is_some_and(|first| match first.kind {
        Kind::Keyword(Keyword::If | Keyword::Let) => false,
        Kind::Keyword(keyword) => keyword == Keyword::Skip || closer(first.kind).is_some(),
        kind => kind == Kind::Pragma,
    });
    // In `op ref old = S`, `ref old` is no head.
    let is_past_head = head_length(item, clause).is_some_and(|own| own <= position);
    is_past_head && (has_body || is_in_line && (depth == 0 || before == Kind::Semicolon))
}

pub fn ends_operand(kind: Kind) -> bool {
    use Kind::*;
    is_closer(kind)
        || matches!(kind, Name | Integer | Real | String | Template | Constant(_) | Inverse | Previous)
        || kind == Keyword(self::Keyword::Skip)
}

/// The length of `name(a, b) ==` or of `r <-- op(a, b) =`, if the tokens start with the head of such an item.
pub fn head_length(tokens: &[Token], clause: Clause) -> Option<usize> {
    let is = |position: usize, kind: Kind| tokens.get(position).is_some_and(|token| token.kind == kind);
    let after_names = |mut position: usize| {
        while is(position, Kind::Name) && (is(position + 1, Kind::Comma) || is(position + 1, Kind::Dot)) {
            position += 2;
        }
        is(position, Kind::Name).then_some(position + 1)
    };
    let sign = match clause {
        Clause::Operations | Clause::LocalOperations => Kind::Equal,
        Clause::Definitions | Clause::Expressions | Clause::Predicates => Kind::Defines,
        _ => return None,
    };
    let mut position = after_names(0)?;
    if is(position, Kind::Outputs) {
        position = after_names(position + 1)?;
    }
    if is(position, Kind::OpenRound) {
        position = after_names(position + 1).filter(|end| is(*end, Kind::CloseRound))? + 1;
    }
    if is(position, Kind::Keyword(Keyword::Ref)) {
        position = after_names(position + 1)?;
    }
    is(position, sign).then_some(position + 1)
}

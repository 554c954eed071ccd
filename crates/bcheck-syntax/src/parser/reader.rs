use super::build::{Builder, Piece};
use super::grammar::PieceParser;
use super::nesting::depth_after;
use crate::ast::{Formula, Operator};
use crate::lexer::{Clause, Kind, Notes, Start, Token, lex};
use crate::mistakes::Failure;
use crate::{Diagnostic, Pragmas, SourceFile, Span};
use lalrpop_util::ParseError;
use std::convert::Infallible;
use std::ops::Range;

/// More errors than this in one file help nobody, and explaining each takes time.
const MOST_ERRORS: usize = 20;

pub struct Reader<'f> {
    pub file: &'f SourceFile,
    pub text: Span,
    pub tokens: Vec<Token>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A piece, with what the builder had to say about it; or the position at which the grammar could not go on.
pub type Attempt = Result<(Piece, Vec<Diagnostic>), usize>;

impl<'f> Reader<'f> {
    pub fn read<T>(
        file: &'f SourceFile,
        text: Span,
        pragmas: Pragmas,
        diagnostics: &mut Vec<Diagnostic>,
        what: impl FnOnce(&mut Self) -> Option<T>,
    ) -> (Option<T>, Notes) {
        let mut found = Vec::new();
        let (tokens, notes) = lex(file, text, pragmas, &mut found);
        let mut reader = Reader { file, text, tokens, diagnostics: found };
        let tree = what(&mut reader);
        let place = |diagnostic: &Diagnostic| diagnostic.labels.first().map(|label| label.span.start);
        reader.diagnostics.sort_by_key(|diagnostic| (diagnostic.severity, place(diagnostic)));
        diagnostics.extend(reader.diagnostics.into_iter().take(MOST_ERRORS));
        (tree, notes)
    }

    pub fn has_said_enough(&self) -> bool {
        self.diagnostics.len() >= MOST_ERRORS && self.diagnostics.last().is_some_and(Diagnostic::is_error)
    }

    /// Parses a range of tokens, and reports nothing.
    pub fn attempt(&self, start: Start, range: Range<usize>) -> Attempt {
        let tokens = &self.tokens[range.clone()];
        self.run_grammar(start, tokens, None).map_err(|error| match error {
            ParseError::UnrecognizedToken { token: (offset, ..), .. } => {
                range.start + tokens.partition_point(|token| token.start < offset)
            }
            _ => range.end,
        })
    }

    /// The terminals that may follow these tokens. The parser's own error can list too few, since a wrong token may
    /// first end the formula before it; one that is no terminal ends nothing.
    fn expected_after(&self, start: Start, range: Range<usize>) -> Vec<String> {
        match self.run_grammar(start, &self.tokens[range], Some(Kind::Invalid)) {
            Err(ParseError::UnrecognizedToken { expected, .. }) => expected,
            _ => Vec::new(),
        }
    }

    fn run_grammar(
        &self,
        start: Start,
        tokens: &[Token],
        last: Option<Kind>,
    ) -> Result<(Piece, Vec<Diagnostic>), ParseError<u32, Kind, Infallible>> {
        let placeless = |kind| (0, kind, 0);
        let tokens = tokens.iter().map(|token| (token.start, token.kind, token.end));
        let stream = [placeless(Kind::Start(start))].into_iter().chain(tokens).chain(last.map(placeless));
        let mut builder = Builder { file: self.file, diagnostics: Vec::new() };
        let piece = PieceParser::new().parse(&mut builder, stream)?;
        Ok((piece, builder.diagnostics))
    }

    /// Parses a range of tokens, and reports what is wrong with it.
    pub fn piece(&mut self, start: Start, range: Range<usize>, clause: Option<Clause>) -> Option<Piece> {
        let attempt = self.attempt(start, range.clone());
        self.accept(attempt, start, range, clause)
    }

    pub fn accept(
        &mut self,
        attempt: Attempt,
        start: Start,
        range: Range<usize>,
        clause: Option<Clause>,
    ) -> Option<Piece> {
        match attempt {
            Ok((piece, diagnostics)) => {
                self.diagnostics.extend(diagnostics);
                Some(piece)
            }
            Err(position) => {
                let expected = self.expected_after(start, range.start..position);
                let (file, text, tokens) = (self.file, self.text, &self.tokens[..]);
                let failure = Failure { file, text, tokens, range, position, expected, start, clause };
                self.diagnostics.push(failure.explain());
                None
            }
        }
    }

    /// After an error it reads on from the next conjunct, to find more.
    pub fn formula(&mut self, start: Start, mut range: Range<usize>, clause: Option<Clause>) -> Option<Formula> {
        let whole = range.clone();
        loop {
            let attempt = self.attempt(start, range.clone());
            let next = attempt.as_ref().err().and_then(|stuck| self.next_conjunct(range.clone(), *stuck));
            if let Some(Piece::Formula(formula)) = self.accept(attempt, start, range.clone(), clause) {
                return (range == whole).then_some(formula);
            }
            range.start = next.filter(|_| clause.is_some() && !self.has_said_enough())?;
        }
    }

    fn next_conjunct(&self, range: Range<usize>, after: usize) -> Option<usize> {
        // An assignment ahead means that a clause's keyword is misspelt, and what follows is no predicate.
        if self.tokens[after..range.end].iter().any(|token| token.kind == Kind::Becomes) {
            return None;
        }
        let mut depth = 0;
        let line = self.file.line_of(self.tokens.get(after)?.start);
        let conjunction = range.into_iter().find(|position| {
            let token = self.tokens[*position];
            depth = depth_after(depth, token);
            *position > after
                && depth == 0
                && token.kind == Kind::Junction(Operator::And)
                && self.tokens.get(position + 1).is_some_and(|next| self.file.line_of(next.start) > line)
        });
        Some(conjunction? + 1)
    }
}

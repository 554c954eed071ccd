//! The rest of the tokens that logos only starts. As regular expressions they would make its automaton large.
use super::Kind;
use logos::Lexer;

pub fn word(lexer: &mut Lexer<Kind>) {
    let is_inner = |letter: char| {
        letter.is_alphabetic() || letter.is_ascii_digit() || matches!(letter, '_' | '₀'..='₉' | '\u{300}'..='\u{36F}')
    };
    let rest = lexer.remainder();
    let after = rest.trim_start_matches(is_inner).trim_start_matches(['′', '‘', '’']);
    lexer.bump(rest.len() - after.len());
}

/// Whether the string ends.
pub fn string(lexer: &mut Lexer<Kind>) -> bool {
    let (quote, rest) = (lexer.slice(), lexer.remainder());
    let mut characters = rest.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        if rest[at..].starts_with(quote) {
            lexer.bump(at + quote.len());
            return true;
        } else if character == '\n' && quote == "\"" {
            lexer.bump(at);
            return false;
        } else if character == '\\' {
            characters.next_if(|(_, escaped)| *escaped != '\n');
        }
    }
    lexer.bump(rest.len());
    false
}

pub fn line_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
}

/// Whether the comment ends.
pub fn block_comment(lexer: &mut Lexer<Kind>) -> bool {
    let rest = lexer.remainder();
    let end = rest.find("*/");
    lexer.bump(end.map_or(rest.len(), |at| at + 2));
    end.is_some()
}

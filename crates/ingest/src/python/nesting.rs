//! Refuses source that would take the parser, or whatever walks its tree, too deep.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

/// Python's own limits.
const MAX_BRACKETS: usize = 200;
const MAX_INDENTS: usize = 100;
/// Each operator, call or dot in a row puts what came before it one level deeper.
const MAX_TOKENS_IN_A_ROW: usize = 10_000;

/// A statement, or an open bracket in one.
#[derive(Default)]
struct Level {
    closing: Option<TokenKind>,
    /// Since its last comma.
    tokens: usize,
    /// Their parameters have commas, which end nothing.
    lambdas: usize,
}

pub(super) fn check(text: &str) -> Result<(), String> {
    let mut lexer = lexer::lex(text, Mode::Module);
    let (mut level, mut outer_levels) = (Level::default(), Vec::<Level>::new());
    let (mut outer_tokens, mut indents) = (0, 0_usize);
    loop {
        match lexer.next_token() {
            TokenKind::EndOfFile => return Ok(()),
            TokenKind::Indent => indents += 1,
            TokenKind::Dedent => indents = indents.saturating_sub(1),
            TokenKind::Newline | TokenKind::Semi if outer_levels.is_empty() => level = Level::default(),
            TokenKind::Comma if level.lambdas == 0 => level.tokens = 0,
            TokenKind::Comment | TokenKind::NonLogicalNewline | TokenKind::String => {}
            TokenKind::Lambda => level.lambdas += 1,
            kind @ (TokenKind::Rpar | TokenKind::Rsqb | TokenKind::Rbrace) => {
                level =
                    outer_levels.pop().filter(|_| level.closing == Some(kind)).ok_or("its brackets do not pair up")?;
                outer_tokens -= level.tokens;
            }
            kind if let Some(closing) = closing_of(kind) => {
                level.tokens += 1;
                outer_tokens += level.tokens;
                outer_levels.push(std::mem::replace(&mut level, Level { closing: Some(closing), ..Level::default() }));
            }
            // A list may hold any number of lambdas, each ended by the comma after its colon.
            TokenKind::Colon if level.lambdas > 0 => {
                level.lambdas -= 1;
                level.tokens += 1;
            }
            _ => level.tokens += 1,
        }
        let in_a_row = outer_tokens + level.tokens + level.lambdas;
        if outer_levels.len() > MAX_BRACKETS || indents > MAX_INDENTS || in_a_row > MAX_TOKENS_IN_A_ROW {
            return Err("it is nested too deeply".to_owned());
        }
    }
}

fn closing_of(opening: TokenKind) -> Option<TokenKind> {
    match opening {
        TokenKind::Lpar => Some(TokenKind::Rpar),
        TokenKind::Lsqb => Some(TokenKind::Rsqb),
        TokenKind::Lbrace => Some(TokenKind::Rbrace),
        _ => None,
    }
}

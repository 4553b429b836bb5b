//! Splits a description into statements, and reads the words of one.

use super::schema::List;

pub type Result<T> = std::result::Result<T, String>;

const TOP_LEVEL: &[&str] = &[
    "op",
    "group",
    "set",
    "gate",
    "shape",
    "type",
    "effect",
    "modifier",
    "repeatable",
    "ignored",
    "sreg",
];
const NESTED: &[&str] = &[
    "form",
    "args",
    "rule",
    "needs",
    "removed",
    "deprecated",
    "effects",
    "let",
    "tolerates",
    "include",
    "when",
    "manual",
];

/// The tables are static in the library, so the compiler leaks what it builds.
pub fn list<T>(items: Vec<T>) -> List<T> {
    List(items.leak())
}

/// The unread rest of one statement.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub file: &'static str,
    line: usize,
    rest: &'static str,
}

pub fn statements(file: &'static str, text: &str) -> Vec<Cursor> {
    let mut joined: Vec<(usize, String)> = Vec::new();
    let mut depth = 0;
    for (index, line) in text.lines().enumerate() {
        let mut quoted = false;
        let comment = line.find(|c| {
            quoted ^= c == '"';
            c == '#' && !quoted
        });
        let line = &line[..comment.unwrap_or(line.len())];
        let Some(first) = line.split_whitespace().next() else { continue };
        let starts =
            NESTED.contains(&first) || (TOP_LEVEL.contains(&first) && line.starts_with(first));
        let indent = line.len() - line.trim_start().len();
        let gates_args = |above: &str| {
            first == "needs"
                && indent > depth
                && (above.contains("args ") || above.starts_with("modifier "))
        };
        match joined.last_mut() {
            Some((_, statement))
                if !starts || statement.ends_with(':') || gates_args(statement) =>
            {
                *statement += &format!(" {}", line.trim())
            }
            _ => {
                depth = indent;
                joined.push((index + 1, line.trim().to_owned()))
            }
        }
    }
    joined.into_iter().map(|(line, text)| Cursor { file, line, rest: text.leak() }).collect()
}

impl Cursor {
    pub fn fail<T>(&self, message: impl AsRef<str>) -> Result<T> {
        let rest: String = self.rest.trim().chars().take(40).collect();
        Err(format!("isa/{}:{}: {} (at `{rest}`)", self.file, self.line, message.as_ref()))
    }

    pub fn at_end(&self) -> bool {
        self.rest.trim().is_empty()
    }

    pub fn finish(&self) -> Result<()> {
        if self.at_end() { Ok(()) } else { self.fail("expected the end of the statement") }
    }

    /// Takes `text` if it follows with no space before it.
    pub fn eat_adjacent(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.trim_start().strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn sees(mut self, text: &str) -> bool {
        self.eat(text)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.fail(format!("expected `{text}`")) }
    }

    pub fn peek_word(mut self) -> Option<&'static str> {
        self.word().ok()
    }

    pub fn keyword(&mut self, keyword: &str) -> bool {
        self.peek_word() == Some(keyword) && self.eat(keyword)
    }

    /// A name, a number, or a modifier such as `shared::cta` or `sp::2:4`.
    pub fn word(&mut self) -> Result<&'static str> {
        let text = self.rest.trim_start();
        let mut end = 0;
        loop {
            match text.as_bytes()[end..] {
                [c, ..] if c.is_ascii_alphanumeric() || c == b'_' => end += 1,
                [b':', b':', ..] => end += 2,
                [b':', b'0'..=b'9', ..] if text[..end].contains("::") => end += 1,
                _ => break,
            }
        }
        if end == 0 {
            return self.fail("expected a word");
        }
        self.rest = &text[end..];
        Ok(&text[..end])
    }

    /// Words joined by `|`.
    pub fn words(&mut self) -> Result<Vec<&'static str>> {
        let mut words = vec![self.word()?];
        while self.eat_adjacent("|") {
            self.eat_adjacent(".");
            words.push(self.word()?);
        }
        Ok(words)
    }

    pub fn take_while(&mut self, keep: impl FnMut(char) -> bool) -> &'static str {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(keep);
        &text[..text.len() - self.rest.len()]
    }

    pub fn string(&mut self) -> Result<&'static str> {
        self.expect("\"")?;
        let text = self.take_while(|c| c != '"');
        self.expect("\"")?;
        Ok(text)
    }
}

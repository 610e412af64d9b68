//! Splits native syntax into lines as `terraform fmt` does.

/// A heredoc belongs to the line on which it starts.
#[derive(Default)]
pub(super) struct Line {
    pub(super) start: usize,
    /// The first `=`.
    pub(super) sign: Option<usize>,
    /// A comment that follows code.
    pub(super) comment: Option<usize>,
    /// How many more brackets open than close.
    pub(super) brackets: isize,
    pub(super) brackets_after_sign: isize,
}

impl Line {
    fn count_bracket(&mut self, change: isize) {
        self.brackets += change;
        self.brackets_after_sign += change;
    }
}

pub(super) fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut line, mut at) = (Vec::new(), Line::default(), 0);
    let mut has_code = false;
    while let Some(rest) = text.as_bytes().get(at..).filter(|rest| !rest.is_empty()) {
        let mut length = 1;
        match rest {
            [b'\n', ..] => {
                lines.push(std::mem::replace(&mut line, Line { start: at + 1, ..Line::default() }));
                has_code = false;
            }
            [b'#', ..] | [b'/', b'/', ..] => {
                line.comment = has_code.then_some(at);
                length = text[at..].find('\n').unwrap_or(rest.len());
            }
            [b'/', b'*', ..] => {
                length = text[at + 2..].find("*/").map_or(rest.len(), |end| end + 4)
            }
            [b'"', ..] => length = string_length(rest),
            [b'<', b'<', ..] => length = heredoc_length(&text[at..]),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] => length = 2,
            [b'=', ..] if line.sign.is_none() && has_code => {
                (line.sign, line.brackets_after_sign) = (Some(at), 0)
            }
            [b'(' | b'[' | b'{', ..] => line.count_bracket(1),
            [b')' | b']' | b'}', ..] => line.count_bracket(-1),
            _ => {}
        }
        has_code |= !rest[0].is_ascii_whitespace();
        at += length;
    }
    lines.push(line);
    lines
}

/// The length of the quoted template at the start of `text`.
fn string_length(text: &[u8]) -> usize {
    let (mut open, mut at) = (vec![b'"'], 1);
    while let (Some(&innermost), Some(rest)) = (open.last(), text.get(at..)) {
        match (innermost, rest) {
            (b'"', [b'\\', ..] | [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => at += 1,
            (b'"', [b'"', ..]) | (b'{', [b'}', ..]) => drop(open.pop()),
            (b'"', [b'$' | b'%', b'{', ..]) => {
                open.push(b'{');
                at += 1;
            }
            (b'{', [opening @ (b'"' | b'{'), ..]) => open.push(*opening),
            _ => {}
        }
        at += 1;
    }
    at
}

/// The length of the heredoc at the start of `text`, without its last line end.
fn heredoc_length(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next().unwrap_or_default();
    let (delimiter, mut length) = (first.trim_start_matches(['<', '-']).trim_end(), first.len());
    for line in lines {
        if line.trim() == delimiter {
            return length + line.trim_end().len();
        }
        length += line.len();
    }
    length
}

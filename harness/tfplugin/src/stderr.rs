//! A provider's output, read as it comes and kept in bounded memory.

use std::io::{BufRead, Read};

/// The bytes kept of one line.
const MAX_LINE: u64 = 2048;
/// The lines kept of a Go traceback. The goroutine at fault comes first.
const MAX_TRACE: usize = 200;

/// What is worth keeping of standard error.
#[derive(Debug, Default)]
pub(crate) struct Stderr {
    pub(crate) last_line: String,
    /// The latest Go panic or fatal error, from its first line on.
    pub(crate) trace: Vec<String>,
}

impl Stderr {
    pub(crate) fn record(&mut self, line: String) {
        let starts_trace = line.starts_with("panic: ") || line.starts_with("fatal error: ");
        if starts_trace {
            self.trace.clear();
        }
        if starts_trace || (1..MAX_TRACE).contains(&self.trace.len()) {
            self.trace.push(line.clone());
        }
        if !line.is_empty() {
            self.last_line = line;
        }
    }
}

/// The lines of a stream, each cut to a bounded length. A cut line is yielded before its end comes.
pub(crate) fn bounded_lines(mut reader: impl BufRead) -> impl Iterator<Item = String> {
    let mut cut = false;
    std::iter::from_fn(move || {
        if cut {
            reader.skip_until(b'\n').ok()?;
        }
        let mut line = Vec::new();
        reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut line).ok()?;
        cut = *line.last()? != b'\n';
        Some(String::from_utf8_lossy(&line).trim_end().to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_output_is_kept_in_bounded_memory() {
        let flood = format!("panic: x\n{}\n{}end", "y".repeat(1 << 20), "z\n".repeat(10_000));
        let mut stderr = Stderr::default();
        bounded_lines(flood.as_bytes()).for_each(|line| stderr.record(line));
        assert_eq!(stderr.trace.len(), MAX_TRACE);
        assert_eq!(stderr.trace[1].len() as u64, MAX_LINE);
        assert_eq!(stderr.trace[2], "z");
        assert_eq!(stderr.last_line, "end");
    }
}

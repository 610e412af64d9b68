//! Users' files as text: decoding, places, and problems that point at a place.

use encoding_rs::{Encoding, UTF_8};
use jsonc_parser::ParseOptions;
use std::borrow::Cow;
use std::fmt;

/// JSON with none of the extensions that jsonc-parser allows by default.
pub const STRICT_JSON: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A position in a text. Both numbers start at 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// LF, CRLF and a lone CR each end a line.
    pub line: usize,
    pub column: usize,
}

impl Place {
    /// The place of the byte at `offset`, or of the end if that lies past it.
    pub fn of(text: &str, offset: usize) -> Self {
        Cursor::new(text).place(offset)
    }
}

/// Finds many places in one text, in one pass if they are asked for in order.
pub struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    place: Place,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, offset: 0, place: Place { line: 1, column: 1 } }
    }

    pub fn place(&mut self, offset: usize) -> Place {
        let offset = self.text.floor_char_boundary(offset);
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let rest = &self.text[self.offset..];
        for (at, character) in rest[..offset - self.offset].char_indices() {
            if character == '\n' || (character == '\r' && !rest[at..].starts_with("\r\n")) {
                self.place = Place { line: self.place.line + 1, column: 1 };
            } else {
                self.place.column += 1;
            }
        }
        self.offset = offset;
        self.place
    }
}

/// What is wrong with a file. It prints as `FILE:LINE:COLUMN: CAUSE`, with any help below.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Problem {
    pub file: Option<String>,
    /// Where in the file, unless the whole of it is at fault.
    pub place: Option<Place>,
    /// What is wrong. It quotes no value that may be a secret.
    pub cause: String,
    pub help: Option<String>,
}

impl Problem {
    /// A problem with a file as a whole.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { file: None, place: None, cause: cause.into(), help: None }
    }

    /// A problem at the byte `offset` of `text`.
    pub fn at(text: &str, offset: usize, cause: impl Into<String>) -> Self {
        Self { place: Some(Place::of(text, offset)), ..Self::new(cause) }
    }

    /// A problem where serde_json has met `error` in `text`. Its own columns count bytes.
    pub fn at_json(text: &str, error: &serde_json::Error, cause: impl Into<String>) -> Self {
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        Self::at(text, lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1), cause)
    }

    #[must_use]
    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Names the file, unless the problem names one already.
    #[must_use]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        Self { file: self.file.or_else(|| Some(file.to_string())), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.place) {
            (Some(file), Some(Place { line, column })) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(Place { line, column })) => write!(f, "line {line}, column {column}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)?;
        if let Some(help) = &self.help {
            write!(f, "\n  help: {help}")?;
        }
        Ok(())
    }
}

/// The text in `bytes`: UTF-8, or whatever a byte order mark says. The mark is left out.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Problem> {
    let (text, encoding, malformed) = UTF_8.decode(bytes);
    let (culprit, cause) = if malformed {
        (char::REPLACEMENT_CHARACTER, format!("this is not valid {}", encoding.name()))
    } else {
        ('\0', "a NUL byte: this is not text, or is UTF-16 with no mark".to_owned())
    };
    match text.find(culprit) {
        Some(offset) => Err(Problem::at(&text, offset, cause).help("save the file as UTF-8")),
        None => Ok(text),
    }
}

/// Like [`decode`], with a replacement character for what is malformed.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// `text` in the encoding of `original`, and with its byte order mark if it has one.
pub fn encode_like(text: &str, original: &[u8]) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    let mut bytes = original[..mark].to_vec();
    // encoding_rs has no encoder for UTF-16.
    if encoding == encoding_rs::UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == encoding_rs::UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.as_bytes());
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_marked_encoding_gives_the_same_text_and_is_written_back_alike() {
        let files: [&[u8]; 4] =
            [b"a\xc3\xa9", b"\xef\xbb\xbfa\xc3\xa9", b"\xff\xfea\0\xe9\0", b"\xfe\xff\0a\0\xe9"];
        for bytes in files {
            assert_eq!(decode(bytes).unwrap(), "aé");
            assert_eq!(encode_like("aé", bytes), bytes);
        }
    }

    #[test]
    fn bytes_that_are_not_text_are_refused_at_their_place() {
        let problem = decode(b"[\r\n \"caf\xe9\"]").unwrap_err().in_file("a.json");
        assert_eq!(
            problem.to_string(),
            "a.json:2:6: this is not valid UTF-8\n  help: save the file as UTF-8"
        );
        assert!(decode(b"[\0]\0").unwrap_err().cause.contains("UTF-16"));
    }

    #[test]
    fn places_count_characters_and_every_kind_of_line_end() {
        let text = "a\nb\r\nc\rüx";
        assert_eq!(Place::of(text, text.len() - 1), Place { line: 4, column: 2 });
        assert_eq!(Place::of(text, text.len() - 2), Place { line: 4, column: 1 });
        assert_eq!(Place::of(text, 99), Place { line: 4, column: 3 });
    }
}

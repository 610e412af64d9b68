//! Keeps a case's text from acting as markup.

use url::Url;

/// `text` with the characters written out that XML forbids, or that hide or reorder other text.
pub(crate) fn visible(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in permadiff_common::terminal::inert(text).chars() {
        match character {
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                safe.extend(character.escape_unicode());
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// `text` as the target of a link, if it is a web address.
pub(crate) fn web_address(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.into())
}

/// `text` as one line of Markdown prose, which may be a table's cell.
pub(crate) fn prose(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in visible(text).chars() {
        match character {
            '\n' | '\t' => safe.push(' '),
            // Parsers disagree on what a backslash does to the end of a cell.
            '|' | '\\' => safe += &format!("&#{};", u32::from(character)),
            '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '#' | '~' | '$' | '!' => {
                safe.extend(['\\', character]);
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// `text` as a Markdown code span, outside any table. GitHub makes no link or mention of it.
pub(crate) fn code(text: &str) -> String {
    let line = visible(text).replace('\n', " ");
    let ticks = "`".repeat(longest_ticks(&line) + 1);
    let pad = if line.is_empty() || line.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// `text` as a Markdown code block in `language`, with no line end after it.
pub(crate) fn fence(language: &str, text: &str) -> String {
    let ticks = "`".repeat(longest_ticks(text).max(2) + 1);
    format!("{ticks}{language}\n{}\n{ticks}", visible(text).trim_end())
}

fn longest_ticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_cannot_be_closed_from_inside() {
        assert_eq!(code("`a``\n# b"), "``` `a`` # b ```");
        assert_eq!(fence("hcl", "```\n<b>\r\n"), "````hcl\n```\n<b>\\r\n````");
        assert_eq!(prose("a\\|<b>\n[c](d)"), "a&#92;&#124;\\<b\\> \\[c\\](d)");
    }

    #[test]
    fn only_web_addresses_become_links() {
        assert_eq!(web_address(" JavaScript:alert(1)"), None);
        assert_eq!(
            web_address("https://a.example/<b> c").unwrap(),
            "https://a.example/%3Cb%3E%20c"
        );
    }
}

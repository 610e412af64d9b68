//! The placeholders of template languages and of published samples.

/// The longest placeholder that is looked for, so that a search takes linear time.
const MAX_BYTES: usize = 400;

/// The length of the placeholder with which `text` starts.
pub(super) fn length(text: &str) -> Option<usize> {
    if !text.starts_with(['$', '%', '#', '{', '<']) {
        return None;
    }
    let text = &text[..text.floor_char_boundary(MAX_BYTES)];
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let until = |close: &str| Some(text.find(close)? + close.len());
    match text.as_bytes() {
        [b'{', b'%', ..] => until("%}"),
        [b'<', b'%', ..] => until("%>"),
        [b'$' | b'%' | b'#', b'{', ..] | [b'{', b'{', ..] => balanced(text),
        [b'$', b'(', ..] => until(")"),
        [b'$', b'A'..=b'Z' | b'a'..=b'z', ..] => {
            Some(text.len() - text[1..].trim_start_matches(is_word).len())
        }
        [b'<', b'A'..=b'Z' | b'a'..=b'z', ..] => {
            let rest = text[1..].trim_start_matches(|c| is_word(c) || " -./:".contains(c));
            rest.starts_with('>').then(|| text.len() - rest.len() + 1)
        }
        _ => None,
    }
}

/// The length of `text` up to the brace that closes its first.
fn balanced(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let end = text.bytes().position(|byte| {
        match byte {
            b'{' => depth += 1,
            b'}' => depth = depth.saturating_sub(1),
            _ => return false,
        }
        depth == 0
    });
    Some(end? + 1)
}

/// Whether `placeholder` is a condition or a loop, and so stands for no one value.
pub(super) fn is_directive(placeholder: &str) -> bool {
    let inside = placeholder.trim_start_matches(['{', '-', '~', ' ']);
    let keyword = inside.split([' ', '}']).next().unwrap_or_default();
    let is_control = inside.starts_with(['#', '^', '/'])
        || ["if", "else", "end", "range", "with"].contains(&keyword);
    ["%{", "{%", "<% ", "<%-"].iter().any(|open| placeholder.starts_with(open))
        || (placeholder.starts_with("{{") && is_control)
}

/// `placeholder` for a message, or nothing if it may hold a value, such as a default.
pub(super) fn quotable(placeholder: &str) -> Option<&str> {
    let holds_value = placeholder.contains(['"', '\'', '`', '\n', '\r'])
        || [":-", ":="].iter().any(|default| placeholder.contains(default));
    (!holds_value).then_some(placeholder)
}

/// Whether `text`, which should be an ARN, is a word such as `YOUR_ROLE_ARN` or `xxxx`.
pub(super) fn is_blank_to_fill(text: &str) -> bool {
    let words = || text.split(|c: char| !c.is_ascii_alphanumeric());
    let is_crossed_out = text.len() > 2 && text.chars().all(|c| c.eq_ignore_ascii_case(&'x'));
    let is_wrapped = ["__", "%", "@"].iter().any(|it| text.starts_with(it) && text.ends_with(it));
    !text.starts_with("arn:")
        && (is_crossed_out || is_wrapped || words().any(|word| word.eq_ignore_ascii_case("arn")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_has_its_placeholder_found_whole() {
        for placeholder in [
            "${a}",
            "${f({a = 1})}",
            "${{ secrets.A }}",
            "{{ .Values.a }}",
            "{% if a %}",
            "<%= a %>",
            "#{a}",
            "$(A)",
            "$A_1",
            "<account-id>",
            "<your image here>",
        ] {
            assert_eq!(length(&format!("{placeholder}:1}}")), Some(placeholder.len()));
        }
        for text in ["{\"a\": 1}", "< 3 and b >", "$5", "${open", "é"] {
            assert_eq!(length(text), None, "{text}");
        }
    }
}

//! The functions on strings.

use super::collections::texts;
use super::{Outcome, Value, check_size};

pub(crate) fn call(name: &str, arguments: &[Value]) -> Outcome {
    let text = match (name, arguments) {
        ("lower", [text]) => text.text()?.to_lowercase(),
        ("upper", [text]) => text.text()?.to_uppercase(),
        ("trimspace", [text]) => text.text()?.trim().to_owned(),
        ("chomp", [text]) => text.text()?.trim_end_matches(['\r', '\n']).to_owned(),
        ("trimprefix" | "trimsuffix", [text, affix]) => {
            let (text, affix) = (text.text()?, affix.text()?);
            let rest = match name {
                "trimprefix" => text.strip_prefix(&affix),
                _ => text.strip_suffix(&affix),
            };
            rest.unwrap_or(&text).to_owned()
        }
        ("substr", [text, start, length]) if start.number()? >= 0.0 => {
            let length = if length.number()? < 0.0 { usize::MAX } else { length.index()? };
            text.text()?.chars().skip(start.index()?).take(length).collect()
        }
        ("join", [separator, list]) => {
            check_size(list.items()?.len(), separator.text()?.len())?;
            texts(list.items()?)?.join(&separator.text()?)
        }
        ("replace", [text, old, new]) if !is_regex(&old.text()?) => {
            let (text, old, new) = (text.text()?, old.text()?, new.text()?);
            check_size(text.matches(&old).count(), new.len())?;
            text.replace(&old, &new)
        }
        ("format", [layout, values @ ..]) => match format(&layout.text()?, values)? {
            Some(text) => text,
            None => return Ok(None),
        },
        ("split", [separator, text]) if !separator.text()?.is_empty() => {
            let (text, separator) = (text.text()?, separator.text()?);
            check_size(text.matches(&separator).count(), size_of::<Value>())?;
            return Ok(Some(Value::string_list(text.split(&separator).map(str::to_owned))));
        }
        ("startswith", [text, affix]) => {
            return Ok(Some(Value::Bool(text.text()?.starts_with(&affix.text()?))));
        }
        ("endswith", [text, affix]) => {
            return Ok(Some(Value::Bool(text.text()?.ends_with(&affix.text()?))));
        }
        _ => return Ok(None),
    };
    Ok(Some(Value::string(&text)))
}

fn is_regex(pattern: &str) -> bool {
    pattern.len() > 1 && pattern.starts_with('/') && pattern.ends_with('/')
}

/// `None` for a layout with any verb but `%s`, `%d`, `%v` and `%%`.
fn format(layout: &str, values: &[Value]) -> Result<Option<String>, String> {
    let (mut text, mut characters, mut values) = (String::new(), layout.chars(), values.iter());
    while let Some(character) = characters.next() {
        if character != '%' {
            text.push(character);
            continue;
        }
        let mut next = || values.next().ok_or("there are too few values");
        match characters.next() {
            Some('%') => text.push('%'),
            Some('s') => text.push_str(&next()?.text()?),
            Some('d') => text.push_str(&Value::float(next()?.number()?)?.text()?),
            Some('v') if let Ok(plain) = next()?.text() => text.push_str(&plain),
            _ => return Ok(None),
        }
    }
    Ok(Some(text))
}

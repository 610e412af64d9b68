//! A file of hints: what the generator cannot learn from a provider's schema.

#[cfg(test)]
mod tests;

use permadiff_engine::hints::{Document, Example, Hints, TypeHints};
use permadiff_hcl::text::{Place, Problem};
use permadiff_hcl::{Source, examples};
use serde::Deserialize;
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use toml::Spanned;

const FORMAT_VERSION: i64 = 1;

#[derive(Deserialize)]
struct Header {
    format_version: Spanned<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format_version")]
    _format_version: i64,
    only: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    leave_out: Vec<String>,
    examples: Option<Spanned<String>>,
    #[serde(default, rename = "type")]
    types: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    #[serde(rename = "match")]
    globs: Spanned<Vec<String>>,
    name: Option<Spanned<String>>,
    #[serde(default)]
    fixed: BTreeMap<Spanned<String>, toml::Value>,
    #[serde(default)]
    leave_out: Vec<Spanned<String>>,
    #[serde(default)]
    values: BTreeMap<Spanned<String>, Vec<toml::Value>>,
    #[serde(default)]
    documents: BTreeMap<Spanned<String>, Shape>,
    exclusive: Option<bool>,
    #[serde(default)]
    slow_to_destroy: bool,
}

/// Two JSON texts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Shape {
    least: Spanned<String>,
    most: Spanned<String>,
}

pub fn parse(text: &str) -> Result<Hints, Problem> {
    let text = &text.replace("\r\n", "\n");
    let problem = |error: toml::de::Error| {
        Problem::at(text, error.span().map_or(0, |span| span.start), error.message())
    };
    // The version comes first, so that a later format is not blamed for its new keys.
    let version = toml::from_str::<Header>(text).map_err(problem)?.format_version;
    if *version.get_ref() != FORMAT_VERSION {
        let cause = format!(
            "this is format {}, and this permadiff reads format {FORMAT_VERSION}",
            version.get_ref()
        );
        return Err(Problem::at(text, version.span().start, cause));
    }
    let file: File = toml::from_str(text).map_err(problem)?;
    let examples = file.examples.map_or(Ok(Vec::new()), |code| read_examples(text, &code))?;
    let addresses = examples.iter().map(|it| format!("{}.{}", it.resource_type, it.label));
    let reader = Reader { text, addresses: addresses.collect() };
    Ok(Hints {
        only: file.only.map_or(Ok(Vec::new()), |globs| reader.globs(globs))?,
        leave_out: file.leave_out,
        types: file.types.into_iter().map(|table| reader.table(table)).collect::<Result<_, _>>()?,
        examples,
    })
}

pub fn example(read: examples::Example) -> Example {
    Example { resource_type: read.resource_type, label: read.label, body: read.body }
}

fn read_examples(text: &str, code: &Spanned<String>) -> Result<Vec<Example>, Problem> {
    let problem = match examples::read_strictly(Source::new("examples", code.get_ref())) {
        Ok(examples) => return Ok(examples.into_iter().map(example).collect()),
        Err(problem) => problem,
    };
    let written = text.get(code.span()).unwrap_or_default();
    let (Some(inner), Some(offset)) = (problem.place, written.find(code.get_ref())) else {
        // The string has escapes, so its lines are not those of the file.
        return Err(Problem::at(text, code.span().start, problem.to_string()));
    };
    let start = Place::of(text, code.span().start + offset);
    let column = if inner.line == 1 { start.column + inner.column - 1 } else { inner.column };
    let place = Place { line: start.line + inner.line - 1, column };
    Err(Problem { file: None, place: Some(place), ..problem })
}

struct Reader<'a> {
    text: &'a str,
    /// The `TYPE.LABEL` of each example.
    addresses: HashSet<String>,
}

impl Reader<'_> {
    fn problem<T>(&self, at: &Spanned<T>, cause: impl Into<String>) -> Problem {
        Problem::at(self.text, at.span().start, cause)
    }

    fn table(&self, table: Table) -> Result<TypeHints, Problem> {
        let mut hints = TypeHints {
            globs: self.globs(table.globs)?,
            name: table.name.map(|name| self.path(&name)).transpose()?,
            leave_out: table.leave_out.iter().map(|it| self.path(it)).collect::<Result<_, _>>()?,
            is_exclusive: table.exclusive,
            is_slow_to_destroy: table.slow_to_destroy,
            ..TypeHints::default()
        };
        for (key, value) in table.fixed {
            if key.get_ref().contains('.') {
                return Err(self.problem(&key, "only a top-level attribute can be fixed"));
            }
            hints.fixed.insert(self.path(&key)?, self.value(&key, value)?);
        }
        for (key, values) in table.values {
            let values = values.into_iter().map(|value| self.value(&key, value));
            hints.values.push((self.path(&key)?, values.collect::<Result<_, _>>()?));
        }
        for (key, Shape { least, most }) in table.documents {
            let document = Document { least: self.document(&least)?, most: self.document(&most)? };
            hints.documents.push((self.path(&key)?, document));
        }
        // What is said of `rule.port` is tried before what is said of any `port`.
        hints.values.sort_by_key(|(path, _)| Reverse(path.matches('.').count()));
        Ok(hints)
    }

    fn document(&self, text: &Spanned<String>) -> Result<Value, Problem> {
        serde_json::from_str(text.get_ref())
            .map_err(|cause| self.problem(text, format!("this text is not JSON: {cause}")))
    }

    fn globs(&self, globs: Spanned<Vec<String>>) -> Result<Vec<String>, Problem> {
        if globs.get_ref().is_empty() {
            return Err(self.problem(&globs, "this list needs at least one type"));
        }
        Ok(globs.into_inner())
    }

    /// A path that can match nothing is refused, since it may be meant to keep a run safe.
    fn path(&self, path: &Spanned<String>) -> Result<String, Problem> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))
        };
        if !path.get_ref().split('.').all(is_name) {
            let problem = self.problem(path, "this is not the path of an attribute");
            return Err(problem.help("join names with dots, as in `rule.port`: no `[]` and no `*`"));
        }
        Ok(path.get_ref().clone())
    }

    fn value(&self, key: &Spanned<String>, value: toml::Value) -> Result<Value, Problem> {
        let value = json(value).ok_or_else(|| self.problem(key, "a number must be finite"))?;
        if examples::references(&value).iter().any(|it| !self.addresses.contains(*it)) {
            let problem = self.problem(key, "a value here refers to no example of this file");
            return Err(problem.help("a reference is written `${TYPE.LABEL.ATTRIBUTE}`"));
        }
        Ok(value)
    }
}

fn json(value: toml::Value) -> Option<Value> {
    Some(match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => serde_json::Number::from_f64(number)?.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(json).collect::<Option<_>>()?,
        toml::Value::Table(entries) => {
            let entries = entries.into_iter().map(|(key, item)| Some((key, json(item)?)));
            Value::Object(entries.collect::<Option<_>>()?)
        }
    })
}

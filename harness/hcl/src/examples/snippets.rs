//! Finds Terraform code within Markdown and Go, and blocks within code that does not parse.

/// Stands for what a Go program fills in, or what a page leaves out. Whether it lands in a string
/// or in an expression, the attribute around it is dropped.
pub(super) const UNKNOWN: &str = "permadiff_unknown";

/// The content of each fenced block, in whatever language it claims to be.
pub(super) fn in_markdown(text: &str) -> Vec<String> {
    let (mut snippets, mut lines) = (Vec::new(), text.lines());
    while let Some(line) = lines.next() {
        let opening = line.trim_start();
        let Some(mark @ ('`' | '~')) = opening.chars().next() else { continue };
        let (fence, language) =
            opening.split_at(opening.len() - opening.trim_start_matches(mark).len());
        if fence.len() < 3 || language.contains('`') {
            continue;
        }
        let indent = &line[..line.len() - opening.len()];
        let is_closing =
            |line: &str| line.trim().starts_with(fence) && line.trim().chars().all(|it| it == mark);
        let code = lines.by_ref().take_while(|line| !is_closing(line)).map(|line| {
            if matches!(line.trim(), "..." | "…" | "[...]") {
                format!("# {UNKNOWN}\n")
            } else {
                format!("{}\n", line.strip_prefix(indent).unwrap_or(line))
            }
        });
        snippets.push(code.collect());
    }
    snippets
}

/// The raw strings of a Go file, with stand-ins for the verbs of `Sprintf`.
pub(super) fn in_go(mut text: &str) -> Vec<String> {
    let mut strings: Vec<String> = Vec::new();
    let mut is_continued = false;
    while let Some(start) = text.find(['`', '"', '\'', '/']) {
        let (opening, rest) = text[start..].split_at(1);
        let after = |end: &str| rest.split_once(end).map_or("", |(_, after)| after);
        text = match opening {
            "`" => {
                let (raw, rest) = rest.split_once('`').unwrap_or((rest, ""));
                match strings.last_mut() {
                    Some(earlier) if is_continued => earlier.extend([UNKNOWN, raw]),
                    _ => strings.push(raw.to_owned()),
                }
                // In `a` + name + `b`, both strings belong to one configuration.
                let between = rest.split(['`', '\n']).next().unwrap_or_default();
                is_continued = rest[between.len()..].starts_with('`')
                    && between.trim().starts_with('+')
                    && between.trim().ends_with('+');
                rest
            }
            "/" if rest.starts_with('/') => after("\n"),
            "/" if rest.starts_with('*') => after("*/"),
            "/" => rest,
            quote => after_quoted(rest, quote),
        };
    }
    strings.iter().map(|raw| raw.lines().map(|line| fill_verbs(line) + "\n").collect()).collect()
}

fn after_quoted<'a>(mut text: &'a str, quote: &str) -> &'a str {
    while !text.is_empty() && !text.starts_with(quote) && !text.starts_with('\n') {
        let mut characters = text.chars();
        if characters.next() == Some('\\') {
            characters.next();
        }
        text = characters.as_str();
    }
    text.get(1..).unwrap_or_default()
}

fn fill_verbs(line: &str) -> String {
    // Any word will do as a name, and most resources need one.
    let key = line.split_once('=').map_or("", |(key, _)| key.trim());
    let is_name = matches!(key, "name" | "path") || key.ends_with("_name");
    let (word, number) = if is_name { ("example", "1") } else { (UNKNOWN, UNKNOWN) };
    // A test that formats its text twice writes the second round's verbs as `%%s`.
    let line = line.replace("%%s", "%s");
    let (mut filled, mut rest) = (String::new(), line.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        filled.push_str(before);
        let verb = after.trim_start_matches(|it: char| it.is_ascii_digit() || "[].#+".contains(it));
        match verb.chars().next() {
            Some('%') if verb.len() == after.len() => filled.push('%'),
            Some('s' | 'v') => filled.push_str(word),
            Some('q') => filled.extend(["\"", word, "\""]),
            Some('d') => filled.push_str(number),
            Some('t' | 'f' | 'g' | 'x') => filled.push_str(UNKNOWN),
            _ => {
                filled.push('%');
                rest = after;
                continue;
            }
        }
        rest = &verb[1..];
    }
    filled.push_str(rest);
    // A verb on a line of its own stands for more attributes or blocks.
    if filled.contains(UNKNOWN) && filled.replace(UNKNOWN, "").trim().is_empty() {
        filled.insert(0, '#');
    }
    filled
}

/// Cuts `text` before each line that opens a top-level block, and after each part's last `}`.
pub(super) fn top_level_blocks(text: &str) -> Vec<&str> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    for line in text.split_inclusive('\n') {
        let mut words = line.split_whitespace();
        let opens = match (words.next(), words.next()) {
            (Some("locals" | "terraform"), Some("{")) => true,
            (Some("data" | "ephemeral" | "module" | "output" | "provider" | "variable"), label) => {
                label.is_some_and(|label| label.starts_with('"'))
            }
            _ => resource_type(line).is_some(),
        };
        if opens {
            starts.push(offset);
        }
        offset += line.len();
    }
    starts.push(text.len());
    let parts = starts.windows(2).map(|ends| &text[ends[0]..ends[1]]);
    parts.map(|part| part.rfind('}').map_or(part, |end| &part[..=end])).collect()
}

/// The type of the resource whose block `text` opens.
pub(super) fn resource_type(text: &str) -> Option<&str> {
    let mut words = text.split_whitespace();
    let (keyword, label) = (words.next()?, words.next()?.trim_matches('"'));
    (keyword == "resource" && label.starts_with(char::is_alphabetic)).then_some(label)
}

/// Whether a reference can hold `text` as a type or a label.
pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
        && !text.contains(UNKNOWN)
}

//! Function calls, and the functions that read files, catch errors or mark values as sensitive.

mod collections;
mod dependence;
mod encoding;
mod strings;

use crate::evaluator::{Evaluator, Frame, check_size};
use crate::module::Source;
use crate::text::{self, Problem};
use crate::value::Value;
use hcl_edit::expr::FuncCall;

/// The result of a function, or `None` if this group has none that takes such arguments.
type Outcome = Result<Option<Value>, String>;

/// These functions only move or count elements, so the elements need not be known.
const ACCEPT_UNKNOWN_PARTS: &[&str] =
    &["concat", "element", "keys", "length", "lookup", "merge", "tolist", "tomap", "values"];

const IMPURE: &[&str] = &["bcrypt", "plantimestamp", "timestamp", "uuid"];

impl Evaluator<'_> {
    pub(crate) fn call(&mut self, call: &FuncCall, frame: &Frame) -> Result<Value, Problem> {
        let parts = call.name.namespace.iter().chain([&call.name.name]);
        let name = parts.map(|part| part.as_str()).collect::<Vec<_>>().join("::");
        if name == "try" || name == "can" {
            return match (name.as_str(), self.first_success(call, frame)?) {
                ("can", Some(value)) if !value.is_known() => Ok(Value::Unknown),
                ("can", Some(value)) if let Some(origin) = self.stand_ins.in_scalar(&value) => {
                    Ok(self.derive(&origin, "can", &[value]))
                }
                ("can", value) => Ok(Value::Bool(value.is_some())),
                (_, value) => frame.at(call, value.ok_or("try: every argument failed".into())),
            };
        }
        let mut arguments = self.arguments(&name, call, frame)?;
        if arguments.contains(&Value::Unknown) {
            return Ok(Value::Unknown);
        }
        if call.args.expand_final()
            && let Some(last) = arguments.pop()
        {
            if let Some(origin) = self.stand_ins.in_scalar(&last) {
                arguments.push(last);
                return Ok(self.derive(&origin, &name, &arguments));
            }
            arguments.extend_from_slice(frame.at(call, last.items())?);
        }
        let fail = |cause: String| frame.source.problem(call, format!("{name}: {cause}"));
        let outcome = match (name.as_str(), &arguments[..]) {
            ("templatefile", [path, variables]) => {
                let origin = self.stand_ins.in_scalar(path).or(self.stand_ins.in_scalar(variables));
                if let Some(origin) = origin {
                    return Err(self.undecided(&origin, call, frame));
                }
                let source = self.read_source(path).map_err(fail)?;
                let variables = variables.attributes().map_err(fail)?.iter();
                let bindings: Vec<_> =
                    variables.map(|(name, value)| (name.as_str(), value.clone())).collect();
                return self.template_file(&Frame::new(&source).with(&bindings));
            }
            ("file", [path]) => self.read_text(path).map(|text| Some(Value::string(&text))),
            ("filebase64", [path]) => self.read(path).map(|bytes| Some(encoding::base64(&bytes))),
            ("abspath", [path]) => {
                path.text().map(|path| self.scope().files.absolute(&path).map(Value::String))
            }
            ("sensitive", [value]) => {
                self.sensitive.push(value.clone());
                Ok(Some(value.clone()))
            }
            (name, _)
                if !ACCEPT_UNKNOWN_PARTS.contains(&name)
                    && !arguments.iter().all(Value::is_known) =>
            {
                Ok(Some(Value::Unknown))
            }
            (name, arguments) => [collections::call, encoding::call, strings::call]
                .iter()
                .find_map(|group| group(name, arguments).transpose())
                .transpose(),
        };
        if let Some(origin) = self.deciding(&name, &arguments, &outcome) {
            return Ok(self.derive(&origin, &name, &arguments));
        }
        if let Some(result) = outcome.map_err(fail)? {
            self.inherit_sensitivity(&name, &arguments, &result).map_err(fail)?;
            return Ok(result);
        }
        let cause = if IMPURE.contains(&name.as_str()) {
            format!("{name}() gives a new value in every run")
        } else {
            format!("this call of the function `{name}` is not supported")
        };
        Ok(self.leave_open(format!("{name}()"), || frame.source.problem(call, cause)))
    }

    fn arguments(
        &mut self,
        name: &str,
        call: &FuncCall,
        frame: &Frame,
    ) -> Result<Vec<Value>, Problem> {
        // A copy of the whole map for each lookup in a loop would take quadratic time.
        let shared = match call.args.get(0) {
            Some(first) if name == "lookup" => self.shared(first, frame)?.map(|it| (first, it)),
            _ => None,
        };
        let map = shared.as_ref().and_then(|(node, (whole, names))| {
            Some((*node, names.iter().try_fold(&**whole, |value, name| value.get(name))?))
        });
        let rest = call.args.iter().skip(usize::from(map.is_some()));
        let mut arguments =
            rest.map(|node| self.evaluate(node, frame)).collect::<Result<Vec<_>, _>>()?;
        if let Some((node, map)) = map {
            let entry = match arguments.first() {
                // The result is then a stand-in, which must differ from that for another map.
                Some(key) if self.stand_ins.in_scalar(key).is_some() => {
                    Some((frame.source.text_of(node).to_owned(), Value::NULL))
                }
                Some(key) if let Ok(key) = key.text() => map.get(&key).map(|it| (key, it.clone())),
                _ => None,
            };
            let part = match map {
                _ if entry.is_none() && self.stand_ins.in_many_keys(map).is_some() => map.clone(),
                Value::Map(element, _) => Value::Map(element.clone(), entry.into_iter().collect()),
                Value::Object(_) => entry.into_iter().collect(),
                other => other.clone(),
            };
            arguments.insert(0, part);
        }
        Ok(arguments)
    }

    fn first_success(&mut self, call: &FuncCall, frame: &Frame) -> Result<Option<Value>, Problem> {
        for argument in call.args.iter() {
            if let Some(value) = self.try_evaluate(argument, frame)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn read(&mut self, path: &Value) -> Result<Vec<u8>, String> {
        let (is_sensitive, path) = (self.is_sensitive(path)?, path.text()?);
        let bytes = self.scope().files.read(&path).map_err(|cause| {
            if is_sensitive {
                "cannot read the file at this sensitive path".to_owned()
            } else {
                format!("cannot read {path}: {cause}")
            }
        })?;
        self.count_bytes(bytes.len())?;
        Ok(bytes)
    }

    fn read_text(&mut self, path: &Value) -> Result<String, String> {
        let name = path.text()?;
        let bytes = self.read(path)?;
        Ok(text::decode(&bytes).map_err(|problem| problem.in_file(name).to_string())?.into_owned())
    }

    fn read_source(&mut self, path: &Value) -> Result<Source, String> {
        Ok(Source::new(path.text()?.trim_start_matches("./"), &self.read_text(path)?))
    }
}

//! Function calls, and the functions that read files, catch errors or mark values as sensitive.

mod collections;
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

impl Evaluator<'_> {
    pub(crate) fn call(&mut self, call: &FuncCall, frame: &Frame) -> Result<Value, Problem> {
        let parts = call.name.namespace.iter().chain([&call.name.name]);
        let name = parts.map(|part| part.as_str()).collect::<Vec<_>>().join("::");
        if name == "try" || name == "can" {
            return match (name.as_str(), self.first_success(call, frame)?) {
                ("can", Some(value)) if !value.is_known() => Ok(Value::Unknown),
                ("can", value) => Ok(Value::Bool(value.is_some())),
                (_, value) => frame.at(call, value.ok_or("try: every argument failed".into())),
            };
        }
        let arguments = call.args.iter().map(|argument| self.evaluate(argument, frame));
        let mut arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        if arguments.contains(&Value::Unknown) {
            return Ok(Value::Unknown);
        }
        if call.args.expand_final()
            && let Some(last) = arguments.pop()
        {
            arguments.extend_from_slice(frame.at(call, last.items())?);
        }
        let fail = |cause: String| frame.source.problem(call, format!("{name}: {cause}"));
        let outcome = match (name.as_str(), &arguments[..]) {
            ("templatefile", [path, variables]) => {
                let source = self.read_source(path).map_err(fail)?;
                let variables = variables.attributes().map_err(fail)?.iter();
                let bindings: Vec<_> =
                    variables.map(|(name, value)| (name.as_str(), value.clone())).collect();
                return self.template_file(&Frame::new(&source).with(&bindings));
            }
            ("file", [path]) => self.read_text(path).map(|text| Some(Value::string(&text))),
            ("filebase64", [path]) => self.read(path).map(|bytes| Some(encoding::base64(&bytes))),
            ("abspath", [path]) => {
                path.text().map(|path| self.scope.files.absolute(&path).map(Value::String))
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
        Ok(outcome.map_err(fail)?.unwrap_or_else(|| {
            let cause = format!("this call of the function `{name}` is not supported");
            self.leave_open(format!("{name}()"), || frame.source.problem(call, cause))
        }))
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
        let path = path.text()?;
        let bytes =
            self.scope.files.read(&path).map_err(|cause| format!("cannot read {path}: {cause}"))?;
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

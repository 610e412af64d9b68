//! The files of one configuration, parsed and indexed.

use crate::constants::Constants;
use crate::resource::{Resource, child};
use crate::step::Step;
use crate::text::{Place, Problem};
use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::OnceLock;

/// The size of the largest file that is parsed. Its syntax tree is about a hundred times that.
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    pub(crate) text: String,
    /// The offset at which each line starts, once a place has been asked for.
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// `name` is how problems will name the file. CRLF is read as LF, also within heredocs.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        Self { name: name.into(), text: text.replace("\r\n", "\n"), line_starts: OnceLock::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn problem(&self, node: &impl Span, cause: impl Into<String>) -> Problem {
        self.problem_at(node.span().map_or(0, |span| span.start), cause)
    }

    pub(crate) fn problem_at(&self, offset: usize, cause: impl Into<String>) -> Problem {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices(['\n', '\r']).map(|(at, _)| at + 1);
            std::iter::once(0).chain(ends).collect()
        });
        let line = starts.partition_point(|start| *start <= offset);
        let start = starts[line - 1];
        let column = self.text[start..self.text.floor_char_boundary(offset)].chars().count() + 1;
        let place = Place { line, column };
        Problem { place: Some(place), ..Problem::new(cause) }.in_file(&self.name)
    }

    pub(crate) fn text_of(&self, node: &impl Span) -> &str {
        node.span().and_then(|span| self.text.get(span)).unwrap_or_default()
    }

    /// Its attributes and blocks, as they are written.
    pub fn body(&self) -> Result<Body, Problem> {
        self.parse(crate::repeated_keys::parse_body)
    }

    pub(crate) fn parse<T>(
        &self,
        parser: fn(&str) -> Result<T, hcl_edit::parser::Error>,
    ) -> Result<T, Problem> {
        if self.text.len() > MAX_BYTES {
            let cause = format!("HCL files are read up to {} MiB", MAX_BYTES >> 20);
            return Err(Problem::new(cause).in_file(&self.name));
        }
        parser(&self.text).map_err(|error| {
            let offset = error.location().offset();
            if !crate::repeated_keys::is_repeat(&error) {
                return self.problem_at(offset, error.message());
            }
            self.problem_at(offset, "a key is written twice in one object, which is not read here")
                .help("remove the earlier one: Terraform keeps the later")
        })
    }
}

/// A piece of syntax, with the file that it is in.
#[derive(Debug)]
pub(crate) struct Located<T> {
    pub(crate) source: Rc<Source>,
    pub(crate) node: T,
}

/// A configuration: the `.tf` files of one folder, and any `.tfvars` files.
#[derive(Debug, Default)]
pub struct Module {
    pub(crate) resources: Vec<Located<Block>>,
    pub(crate) variables: BTreeMap<String, Located<Block>>,
    pub(crate) locals: BTreeMap<String, Located<Expression>>,
    pub(crate) inputs: BTreeMap<String, Located<Expression>>,
    others: Vec<Located<Block>>,
    /// The index of each resource, by its address.
    pub(crate) addresses: HashMap<String, usize>,
    /// What each local refers to, by its address, once dependencies have been asked for.
    pub(crate) names_in_locals: OnceCell<HashMap<String, BTreeSet<String>>>,
    pub(crate) constants: Constants,
}

impl Module {
    /// Parses the files. One whose name ends in `.tfvars` gives values to variables, and the
    /// later of two such values wins.
    pub fn parse(sources: impl IntoIterator<Item = Source>) -> Result<Self, Problem> {
        let mut module = Self::default();
        for source in sources {
            let body = source.body()?;
            module.add(&Rc::new(source), body)?;
        }
        let mut addresses = HashMap::new();
        for (index, each) in module.resources().enumerate() {
            if addresses.insert(each.address(), index).is_some() {
                return Err(each.problem(&[], format!("{} is declared twice", each.address())));
            }
        }
        Ok(Self { addresses, ..module })
    }

    fn add(&mut self, source: &Rc<Source>, body: Body) -> Result<(), Problem> {
        let expression = |node| Located { source: Rc::clone(source), node };
        if source.name.ends_with(".tfvars") {
            let values = body.into_attributes();
            self.inputs
                .extend(values.map(|each| (each.key.as_str().to_owned(), expression(each.value))));
            return Ok(());
        }
        if let Some(stray) = body.attributes().next() {
            let cause = format!("`{}` stands outside any block", stray.key.as_str());
            return Err(source.problem(stray, cause));
        }
        for node in body.into_blocks() {
            let block = Located { source: Rc::clone(source), node };
            match (block.node.ident.as_str(), &block.node.labels[..]) {
                ("resource", [_, _]) => self.resources.push(block),
                ("variable", [name]) => {
                    self.variables.insert(name.as_str().to_owned(), block);
                }
                ("resource", _) => {
                    return Err(source.problem(&block.node, "a resource takes a type and a name"));
                }
                ("locals", _) => {
                    for local in block.node.body.into_attributes() {
                        let name = local.key.as_str();
                        if self.locals.contains_key(name) {
                            let cause = format!("local.{name} is declared twice");
                            return Err(source.problem(&local, cause));
                        }
                        self.locals.insert(name.to_owned(), expression(local.value));
                    }
                }
                _ => self.others.push(block),
            }
        }
        Ok(())
    }

    /// The managed resources, in the order of the files.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.resources.iter().map(|block| Resource { module: self, block })
    }

    /// The managed resource whose address is `TYPE.NAME`.
    pub fn resource(&self, address: &str) -> Option<Resource<'_>> {
        Some(Resource { module: self, block: self.resources.get(*self.addresses.get(address)?)? })
    }

    /// Whether it declares a resource, a variable or a local.
    pub fn sets_values(&self) -> bool {
        !(self.resources.is_empty() && self.variables.is_empty() && self.locals.is_empty())
    }

    /// The address of each `module` block, with a problem at it, since none is entered.
    pub fn unentered(&self) -> impl Iterator<Item = (String, Problem)> {
        let calls = self.others.iter().filter(|block| block.node.has_ident("module"));
        calls.filter_map(|Located { source, node }| {
            let address = format!("module.{}", node.labels.first()?.as_str());
            Some((address, source.problem(node, "this module is not entered")))
        })
    }

    /// The types of all `resource`, `data` and `ephemeral` blocks.
    pub fn mentioned_types(&self) -> BTreeSet<String> {
        let checked = self.blocks("check").flat_map(|check| check.body.get_blocks("data"));
        let others = self.blocks("data").chain(self.blocks("ephemeral")).chain(checked);
        let all = self.resources.iter().map(|block| &block.node).chain(others);
        all.filter_map(|block| Some(block.labels.first()?.as_str().to_owned())).collect()
    }

    /// The `source` that `required_providers` gives for the provider with the local name `name`.
    pub fn provider_source(&self, name: &str) -> Option<String> {
        let mut lists =
            self.blocks("terraform").flat_map(|it| it.body.get_blocks("required_providers"));
        let requirement = lists.find_map(|list| list.body.get_attribute(name))?;
        Some(child(&requirement.value, &Step::Key("source".into()))?.as_str()?.to_owned())
    }

    /// The top-level blocks of one kind, other than resources, variables and locals.
    pub(crate) fn blocks(&self, keyword: &'static str) -> impl Iterator<Item = &Block> {
        self.others.iter().map(|block| &block.node).filter(move |block| block.has_ident(keyword))
    }

    /// The first block that could change a plan but that evaluation ignores.
    pub fn unsupported(&self) -> Option<Problem> {
        let inert = ["terraform", "provider", "output"];
        let top = self.others.iter().filter(|block| !inert.contains(&block.node.ident.as_str()));
        let nested = self.resources.iter().flat_map(|Located { source, node }| {
            let meta =
                |block: &&Block| block.has_ident("lifecycle") || block.has_ident("provisioner");
            node.body.blocks().filter(meta).map(move |block| (source, block))
        });
        let (source, block) = top.map(|block| (&block.source, &block.node)).chain(nested).next()?;
        Some(source.problem(block, format!("`{}` blocks are not supported", block.ident.as_str())))
    }

    /// The text of `source` with its `terraform` and `provider` blocks blanked out. All else
    /// keeps its line.
    pub fn without_settings(source: &Source) -> Result<String, Problem> {
        let body = source.body()?;
        let settings = body.get_blocks("terraform").chain(body.get_blocks("provider"));
        let mut text = source.text.clone();
        for span in settings.filter_map(Span::span) {
            let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
            let blanked: String = text[span.clone()].bytes().map(blank).collect();
            text.replace_range(span, &blanked);
        }
        Ok(text)
    }
}

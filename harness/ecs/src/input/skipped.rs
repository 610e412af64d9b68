//! A definition that gets no verdict, and why.

use permadiff_hcl::text::Problem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// The resource's address, or the name of a file that is one definition.
    pub name: String,
    /// One line, which quotes no value.
    pub reason: String,
    /// Whether ECS or the provider would refuse it. Otherwise we cannot tell what it would do.
    pub is_refused: bool,
}

/// What keeps one definition from being read.
#[derive(Debug)]
pub(super) enum Obstacle {
    /// ECS or the provider would refuse it.
    Refused(Problem),
    /// It may be valid, but the input does not say what would be sent.
    Unsure(Problem),
}

impl Obstacle {
    pub(super) fn into_problem(self) -> Problem {
        let (Self::Refused(problem) | Self::Unsure(problem)) = self;
        problem
    }

    pub(super) fn skip(self, name: &str) -> Skipped {
        let is_refused = matches!(self, Self::Refused(_));
        let mut problem = self.into_problem();
        let reason = match problem.help.take() {
            Some(help) => format!("{problem}; {help}"),
            None => problem.to_string(),
        };
        Skipped { name: name.to_owned(), reason, is_refused }
    }
}

//! The twin's rules and open questions, as the engine varies them to weigh a finding.

use super::{Confidence, Effect, Rules, all_rules, answers, questions};
use permadiff_engine::finding::Evidence;
use permadiff_engine::{Twin, Variant};
use serde_json::Value;

pub struct Variants {
    is_lenient: bool,
}

impl Variants {
    pub const STRICT: Self = Self { is_lenient: false };
    /// Each variant is [`Rules::lenient`]. Shrinking still keeps to every rule.
    pub const LENIENT: Self = Self { is_lenient: true };

    pub fn rules_of(&self, variant: Variant) -> Rules {
        let rules = Rules::from(variant);
        if self.is_lenient { rules.lenient() } else { rules }
    }
}

impl Twin for Variants {
    fn rules(&self) -> Vec<(&'static str, Evidence)> {
        let rewriting = all_rules().filter(|rule| rule.effect() == Effect::Rewrites);
        rewriting.map(|rule| (rule.id, rule.confidence.into())).collect()
    }

    fn questions(&self) -> Vec<(&'static str, Vec<&'static str>)> {
        questions().map(|it| (it.id, it.answers.iter().map(|answer| answer.id).collect())).collect()
    }

    fn answer(&self, request: &Value, variant: Variant) -> Option<Value> {
        super::register(request, &self.rules_of(variant)).ok()
    }

    fn accepts(&self, task: &Value) -> bool {
        super::is_valid(task)
    }

    fn doubts(&self, request: &Value) -> Vec<&'static str> {
        super::doubts(request)
    }
}

impl From<Variant> for Rules {
    fn from(variant: Variant) -> Self {
        let usual = Self::default();
        match variant {
            Variant::Usual => usual,
            Variant::WithoutGuesses => usual.sure_only(),
            Variant::WithoutRule(id) => usual.without(id),
            Variant::Assuming(id) => match answers().find(|answer| answer.id == id) {
                Some(answer) => usual.assuming(answer),
                None => usual,
            },
        }
    }
}

impl From<Confidence> for Evidence {
    fn from(confidence: Confidence) -> Self {
        match confidence {
            Confidence::Unsure => Self::Unsure,
            Confidence::Documented => Self::Documented,
            Confidence::Recorded => Self::Recorded,
        }
    }
}

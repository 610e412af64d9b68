//! The reference normalizer: what a correct provider would compare.
//!
//! The twin adds what the server adds; this strips what a client must ignore. They share no rule
//! code, or checking one against the other would prove nothing.

mod rules;

pub use rules::RULES;

use serde_json::Value;

/// Takes a task definition to the form in which it is compared.
pub trait Normalizer: Sync {
    /// The form of `task`, a RegisterTaskDefinition object or what ECS stored for one. Two
    /// definitions should have equal forms exactly when they run the same task.
    fn normalize(&self, task: &Value) -> Value;
}

impl<F: Fn(&Value) -> Value + Sync> Normalizer for F {
    fn normalize(&self, task: &Value) -> Value {
        self(task)
    }
}

#[derive(Debug)]
pub struct Rule {
    /// The name by which it is switched off.
    pub id: &'static str,
    /// What it does, worded as advice to a provider.
    pub summary: &'static str,
    apply: fn(&mut Value),
}

impl Rule {
    pub fn named(id: &str) -> Result<&'static Self, String> {
        RULES.iter().find(|rule| rule.id == id).ok_or_else(|| {
            let ids: Vec<_> = RULES.iter().map(|rule| rule.id).collect();
            format!("the normalizer has no rule `{id}`; its rules are {}", ids.join(", "))
        })
    }
}

/// The reference normalizer, with all of its rules unless some are switched off.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    off: Vec<&'static str>,
}

impl Reference {
    pub fn without(mut self, rule: &Rule) -> Self {
        self.off.push(rule.id);
        self
    }
}

impl Normalizer for Reference {
    fn normalize(&self, task: &Value) -> Value {
        let mut task = task.clone();
        for rule in RULES.iter().filter(|rule| !self.off.contains(&rule.id)) {
            (rule.apply)(&mut task);
        }
        task.sort_all_objects();
        task
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_request_and_its_answer_have_one_form() {
        let request = json!({"family": "f", "networkMode": "awsvpc", "cpu": "0.5 vCPU",
            "containerDefinitions": [{"Name": "a", "user": null,
                "environment": [{"name": "B", "value": "1"}, {"name": "A", "value": ""}, {"name": "C"}],
                "portMappings": [{"containerPort": 80}]}]});
        let answer = json!({"family": "f", "networkMode": "awsvpc", "cpu": "512", "revision": 3,
            "volumes": [], "containerDefinitions": [{"name": "a", "cpu": 0, "essential": true,
                "environment": [{"name": "A", "value": ""}, {"name": "B", "value": "1"}],
                "portMappings": [{"containerPort": 80, "hostPort": 80, "protocol": "tcp"}]}]});
        let form = json!({"family": "f", "networkMode": "awsvpc", "cpu": "512",
            "containerDefinitions": [{"name": "a", "portMappings": [{"containerPort": 80}],
                "environment": [{"name": "A", "value": ""}, {"name": "B", "value": "1"}]}]});
        assert_eq!(Reference::default().normalize(&request), form);
        assert_eq!(Reference::default().normalize(&answer), form);
    }

    #[test]
    fn a_null_label_is_no_label() {
        let task = |container| json!({"containerDefinitions": [container]});
        let labelled = task(json!({"name": "a", "dockerLabels": {"team": null}}));
        assert_eq!(Reference::default().normalize(&labelled), task(json!({"name": "a"})));
    }

    #[test]
    fn what_is_not_a_task_is_left_alone() {
        for odd in [json!(null), json!([1]), json!({"containerDefinitions": [null, 1], "cpu": []})]
        {
            let once = Reference::default().normalize(&odd);
            assert_eq!(Reference::default().normalize(&once), once);
        }
        assert_eq!(Reference::default().normalize(&json!({"new": [2, 1]})), json!({"new": [2, 1]}));
    }
}

//! A state file, in the JSON form that Terraform has written since 0.12.

use serde_json::{Value, json};

#[derive(Clone, Debug, Default)]
pub struct StateFile(pub Value);

impl StateFile {
    /// The name of the resource in a state that [`Self::alone`] gives.
    pub const ALONE: &str = "this";

    /// Each instance of a managed resource, with its address and its resource's entry.
    fn instances(&self) -> impl Iterator<Item = (String, &Value, &Value)> {
        let managed = elements(&self.0["resources"]).filter(|entry| entry["mode"] == "managed");
        managed.flat_map(|entry| {
            elements(&entry["instances"]).map(move |instance| {
                let key = instance.get("index_key").map(|key| format!("[{key}]"));
                (name_of(entry) + &key.unwrap_or_default(), entry, instance)
            })
        })
    }

    /// The addresses of the instances of the resource `TYPE.NAME`.
    pub fn addresses_of(&self, resource: &str) -> impl Iterator<Item = String> {
        let own = self.instances().filter(move |(_, entry, _)| name_of(entry) == resource);
        own.map(|(address, ..)| address)
    }

    pub fn attributes(&self, address: &str) -> Option<&Value> {
        self.instances().find(|found| found.0 == address)?.2.get("attributes")
    }

    /// The attributes and the schema version in a state that holds one instance.
    pub fn only_instance(&self) -> Option<(&Value, u64)> {
        let (_, _, instance) = self.instances().next()?;
        Some((instance.get("attributes")?, instance["schema_version"].as_u64().unwrap_or(0)))
    }

    /// The type of a resource whose creation failed half way, if there is one.
    pub fn tainted_type(&self) -> Option<String> {
        let (_, entry, _) = self.instances().find(|found| found.2["status"] == "tainted")?;
        entry["type"].as_str().map(str::to_owned)
    }

    /// A state that holds only the instance at `address`, named [`Self::ALONE`].
    pub fn alone(&self, address: &str) -> Option<Self> {
        let (_, entry, instance) = self.instances().find(|found| found.0 == address)?;
        let mut instance = instance.as_object()?.clone();
        instance.retain(|key, _| key != "index_key" && key != "dependencies");
        let resource = json!({
            "mode": "managed",
            "type": entry["type"],
            "name": Self::ALONE,
            "provider": entry["provider"],
            "instances": [instance],
        });
        let mut file = self.0.clone();
        (file["resources"], file["outputs"]) = (json!([resource]), json!({}));
        Some(Self(file))
    }
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn name_of(entry: &Value) -> String {
    ["type", "name"].map(|part| entry[part].as_str().unwrap_or_default()).join(".")
}

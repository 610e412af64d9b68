//! Backends that take task definitions directly, without a provider.

use crate::twin::{self, Variants};
use permadiff_engine::schema::Schema;
use permadiff_engine::{Backend, Fault, Fidelity, Twin, Variant};
use serde_json::Value;

pub trait Registry: Backend {
    /// Registers `request` and gives what is read back, with the tags inside it.
    fn round_trip(&self, request: &Value, variant: Variant) -> Result<Value, Fault>;
}

/// The twin as a plain function, with no server.
pub struct InProcess;

impl Backend for InProcess {
    fn name(&self) -> String {
        "twin".to_owned()
    }

    fn fidelity(&self) -> Fidelity {
        Fidelity::Twin
    }

    /// No provider can reach it.
    fn provider_configuration(&self, _: &Schema) -> Value {
        Value::Null
    }

    fn twin(&self, _: &str) -> Option<&dyn Twin> {
        Some(&Variants::STRICT)
    }
}

impl Registry for InProcess {
    fn round_trip(&self, request: &Value, variant: Variant) -> Result<Value, Fault> {
        let mut answer = twin::register(request, &variant.into())?;
        if let (Value::Object(answer), Some(tags)) = (&mut answer, request.get("tags")) {
            answer.insert("tags".into(), tags.clone());
        }
        Ok(answer)
    }
}

//! A target on which the laws judge a normalizer, with no provider.

pub use crate::registry::{InProcess, Registry};

use crate::TaskDefinition;
use crate::driver::NormalizerDrivers;
use crate::normalize::Normalizer;
use permadiff_engine::Target;
use std::sync::Arc;

pub struct NormalizerTarget<N> {
    drivers: NormalizerDrivers<N>,
    model: TaskDefinition,
}

impl<N: Normalizer> NormalizerTarget<N> {
    pub fn new(normalizer: N, registry: Arc<dyn Registry>) -> Self {
        Self {
            drivers: NormalizerDrivers { normalizer, registry },
            model: TaskDefinition::default(),
        }
    }

    pub fn on_twin(normalizer: N) -> Self {
        Self::new(normalizer, Arc::new(InProcess))
    }

    pub fn target(&self) -> Target<'_> {
        Target { model: &self.model, backend: &*self.drivers.registry, drivers: &self.drivers }
    }
}

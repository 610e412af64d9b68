//! The table of schemas against the model in aws-sdk-ecs, so that a new member is noticed.

use aws_sdk_ecs::operation::register_task_definition::RegisterTaskDefinitionInput;
use aws_sdk_ecs::types as sdk;
use permadiff_ecs::{TASK, terraform};
use permadiff_engine::schema::Schema;
use std::collections::BTreeSet;

/// The members of each named type, read off the `Debug` form of its builder.
macro_rules! members {
    ($($model:ty),* $(,)?) => { [$(names(&format!("{:#?}", <$model>::builder()))),*] };
}

fn names(debug: &str) -> BTreeSet<String> {
    let name = |line: &str| Some(line.trim().split_once(':')?.0.replace("r#", "").replace('_', ""));
    debug.lines().filter_map(name).collect()
}

fn objects(schema: &'static Schema) -> BTreeSet<BTreeSet<String>> {
    let schema = if let Schema::List(element) = schema { element } else { schema };
    let own: BTreeSet<_> =
        schema.attributes().iter().map(|field| field.name.to_lowercase()).collect();
    let inner = schema.attributes().iter().flat_map(|field| objects(&field.schema));
    inner.chain((!own.is_empty()).then_some(own)).collect()
}

#[test]
#[expect(deprecated, reason = "older providers still offer inference accelerators")]
fn the_table_has_every_member_of_the_api() {
    let model = members![
        RegisterTaskDefinitionInput,
        sdk::ContainerDefinition,
        sdk::ContainerDependency,
        sdk::ContainerRestartPolicy,
        sdk::Device,
        sdk::DockerVolumeConfiguration,
        sdk::EfsAuthorizationConfig,
        sdk::EfsVolumeConfiguration,
        sdk::EnvironmentFile,
        sdk::EphemeralStorage,
        sdk::FSxWindowsFileServerAuthorizationConfig,
        sdk::FSxWindowsFileServerVolumeConfiguration,
        sdk::FirelensConfiguration,
        sdk::HealthCheck,
        sdk::HostEntry,
        sdk::HostVolumeProperties,
        sdk::InferenceAccelerator,
        sdk::KernelCapabilities,
        sdk::KeyValuePair,
        sdk::LinuxParameters,
        sdk::LogConfiguration,
        sdk::MountPoint,
        sdk::NvidiaMpsAllocation,
        sdk::PortMapping,
        sdk::ProxyConfiguration,
        sdk::RepositoryCredentials,
        sdk::ResourceRequirement,
        sdk::RuntimePlatform,
        sdk::S3FilesVolumeConfiguration,
        sdk::Secret,
        sdk::SystemControl,
        sdk::Tag,
        sdk::TaskDefinitionPlacementConstraint,
        sdk::Tmpfs,
        sdk::Ulimit,
        sdk::Volume,
        sdk::VolumeFrom,
    ];
    let (model, table) = (BTreeSet::from(model), objects(&TASK));
    // Recordings can bring members to the table that are newer than the SDK.
    let is_in_table = |members: &&BTreeSet<String>| table.iter().any(|it| it.is_superset(members));
    let unmatched = Vec::from_iter(model.iter().filter(|members| !is_in_table(members)));
    assert!(unmatched.is_empty(), "{unmatched:#?}");
}

/// The attributes of a provider's block that stand for no member of the table.
fn unmapped(
    block: &permadiff_tfplugin::Block,
    wrap: &dyn Fn(serde_json::Value) -> serde_json::Value,
) -> Vec<String> {
    let is_mapped = |name: &String| {
        let body = wrap(serde_json::json!({ name: "x" }));
        terraform::from_state(&body) != terraform::from_state(&wrap(serde_json::json!({})))
    };
    let settable = block.attributes.iter().filter(|(_, it)| it.optional || it.required);
    let mut names: Vec<String> =
        settable.map(|(name, _)| name.clone()).filter(|name| !is_mapped(name)).collect();
    for (name, nested) in &block.blocks {
        names.extend(unmapped(&nested.block, &|inner| wrap(serde_json::json!({ name: [inner] }))));
    }
    names
}

#[test]
fn the_table_has_every_attribute_of_the_pinned_provider_that_reaches_ecs() {
    let spec = permadiff::internal::ProviderSpec::default();
    let binary = permadiff::internal::locate(&spec, None).unwrap().binary;
    let provider =
        permadiff_tfplugin::Provider::start(permadiff_tfplugin::Launch::new(binary)).unwrap();
    let resource = provider.resource(terraform::RESOURCE_TYPE).unwrap();
    let local = ["id", "region", "skip_destroy", "tags_all", "track_latest"];
    assert_eq!(unmapped(&resource.schema().block, &|body| body), local);
}

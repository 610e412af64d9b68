//! Criterion benchmarks of the harness's parts, each over the same generated cases.

use criterion::{Criterion, Throughput};
use permadiff_benches::{Result, accepted, generated, pinned};
use permadiff_ecs::normalize::{Normalizer, Reference};
use permadiff_ecs::twin::{self, Rules};
use permadiff_ecs::{TASK, terraform};
use permadiff_engine::Target;
use permadiff_engine::case::Case;
use permadiff_engine::diff::diff;
use permadiff_engine::laws::Trial;
use permadiff_engine::shrink::{Budget, shrink};
use permadiff_tfplugin::{Planner, Resource, msgpack};
use serde_json::Value;
use std::hint::black_box;

/// As in the command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CASES: usize = 100;

fn main() -> Result<()> {
    let criterion = &mut Criterion::default().sample_size(20).configure_from_args();
    let targets = pinned()?;
    let tasks = accepted(&targets, CASES)?;
    let provider = targets.provider().ok_or("no provider")?;

    each(criterion, "generate", &Vec::from_iter(0..CASES as u64), |&index| generated(index));
    in_process(criterion, &tasks);
    codec(criterion, &tasks, &provider.client().resource(terraform::RESOURCE_TYPE)?)?;
    cycle(criterion, &tasks, targets.task_definition());
    criterion.final_summary();
    Ok(())
}

/// Times `work` over all of `inputs`, and reports inputs a second.
fn each<T, R>(criterion: &mut Criterion, name: &str, inputs: &[T], work: impl Fn(&T) -> R) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(inputs.len() as u64));
    group.bench_function("cases", |bencher| {
        bencher.iter(|| inputs.iter().for_each(|input| drop(black_box(work(black_box(input))))));
    });
}

fn in_process(criterion: &mut Criterion, tasks: &[Value]) {
    let register = |request: &Value| twin::register(request, &Rules::default());
    let requests = tasks.iter().map(|task| TASK.canonical(task));
    let pairs: Vec<_> = requests.filter_map(|sent| Some((register(&sent).ok()?, sent))).collect();
    each(criterion, "twin", &pairs, |(_, sent)| register(sent));
    each(criterion, "normalize", &pairs, |(stored, _)| Reference::default().normalize(stored));
    each(criterion, "diff", &pairs, |(stored, sent)| diff(sent, stored, &TASK));
    // The shrinker's own cost, down to the least that the twin accepts.
    each(criterion, "shrink", &pairs, |(_, sent)| {
        let is_accepted = |case: &Case| Ok::<_, ()>(register(&case.configuration).is_ok());
        shrink(&Case::new(sent.clone()), &TASK, Budget::UNTIMED, is_accepted)
    });
}

fn codec(criterion: &mut Criterion, tasks: &[Value], resource: &Resource) -> Result<()> {
    let plan = |task| Ok(resource.plan(&terraform::to_body(task), None, Planner::Core)?.planned);
    let values: Vec<_> = tasks.iter().map(plan).collect::<Result<_>>()?;
    let encoded: Vec<_> = values.iter().map(msgpack::encode).collect();
    let ty = resource.schema().block.ty();
    each(criterion, "encode", &values, msgpack::encode);
    each(criterion, "decode", &encoded, |bytes| msgpack::decode(bytes, &ty));
    Ok(())
}

/// Validate, plan, apply, refresh and plan again, one call at a time.
fn cycle(criterion: &mut Criterion, tasks: &[Value], target: Target) {
    each(criterion, "provider cycle", tasks, |task| {
        let mut trial = Trial::open(target, &[]).expect("the twin is running");
        let applied = trial.driver.create(task).expect("it was accepted before");
        trial.plans_empty(task, applied).expect("the provider is running")
    });
}

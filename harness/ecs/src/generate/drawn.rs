//! The part of the API from which cases are drawn.

use permadiff_engine::schema::Schema;
use std::sync::LazyLock;

/// The members that ECS gained after the pinned provider was built. It drops them unread, which is
/// no fault of its diff.
const TOO_NEW: [&str; 2] = ["sharingStrategy", "trustedExecutionConfiguration"];

pub(super) static TASK: LazyLock<Schema> = LazyLock::new(|| {
    let mut schema = crate::TASK.clone();
    leave_out_new_members(&mut schema);
    schema
});

pub(super) static CONTAINER: LazyLock<Schema> =
    LazyLock::new(|| TASK.member("containerDefinitions").element().clone());

fn leave_out_new_members(schema: &mut Schema) {
    match schema {
        Schema::List(element) => leave_out_new_members(element),
        Schema::Object(attributes) => {
            attributes.retain(|attribute| !TOO_NEW.contains(&attribute.name.as_str()));
            attributes.iter_mut().for_each(|it| leave_out_new_members(&mut it.schema));
        }
        _ => {}
    }
}

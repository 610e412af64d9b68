//! Any file is read or refused, and a definition that is edited reads back with that edit alone.
#![no_main]

use permadiff_ecs::input;
use permadiff_hcl::text;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(read) = input::parse("file", bytes)
        && read.kind.is_document()
        && let Some(definition) = read.definitions.first()
    {
        let mut task = definition.task.clone();
        assert_eq!(input::rewrite(bytes, &task).as_deref(), Ok(&*text::lossy(bytes)));
        if let Some(image) = task.pointer_mut("/containerDefinitions/0/image") {
            *image = "another".into();
            // A file that cannot be edited safely is refused.
            if let Ok(edited) = input::rewrite(bytes, &task) {
                let again = input::parse("file", edited.as_bytes()).expect("the edited file reads");
                // The stand-ins of a template are named after the places of its placeholders.
                if definition.unknown.is_empty() {
                    assert_eq!(again.definitions[0].task, task);
                }
            }
        }
    }
});

//! Any file is read or refused, and a definition that is edited reads back with that edit alone.
#![no_main]

use permadiff_ecs::input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(read) = input::parse("file", bytes)
        && read.kind.is_document()
    {
        let mut task = read.definitions[0].task.clone();
        assert_eq!(input::rewrite(bytes, &task).as_deref(), Ok(bytes));
        if let Some(image) = task.pointer_mut("/containerDefinitions/0/image") {
            *image = "another".into();
            // A file that cannot be edited safely is refused.
            if let Ok(edited) = input::rewrite(bytes, &task) {
                let again = input::parse("file", &edited).expect("the edited file reads");
                assert_eq!(again.definitions[0].task, task);
            }
        }
    }
});

//! A file of hints is read or refused without a panic, and its line ends change nothing.
#![no_main]

// Depending on the whole crate would have the fuzzer build the AWS SDK.
#[path = "../../harness/permadiff/src/format"]
mod format {
    pub mod hints;
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(hints) = format::hints::parse(text)
        && !text.contains('\r')
    {
        assert_eq!(format::hints::parse(&text.replace('\n', "\r\n")), Ok(hints));
    }
});

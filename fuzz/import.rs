//! Feeds libFuzzer's inputs to the importer that `FORMAT` names, and on to a recording.

#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use recorder::import::{self, Options};
use recorder::redact::Redactor;

static OPTIONS: LazyLock<Options> = LazyLock::new(|| {
    let format = std::env::var("FORMAT")
        .expect("FORMAT is set")
        .parse()
        .expect("FORMAT names a format");
    Options {
        format: Some(format),
        ..Options::default()
    }
});
static REDACTOR: LazyLock<Redactor> = LazyLock::new(Redactor::default);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for part in import::read(Cursor::new(bytes), "", &OPTIONS)
        .into_iter()
        .flat_map(|transcript| transcript.split())
    {
        let steps = part.recording(&REDACTOR).steps;
        assert!(steps.iter().all(|step| {
            step.command
                .as_ref()
                .is_some_and(|command| !command.is_empty())
        }));
    }
});

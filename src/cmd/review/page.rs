//! The queue as one HTML page, which holds no script and loads nothing.

use std::path::Path;

use library::review::details::{Details, DiffLine};
use library::review::queue::Entry;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use recorder::redact::Redactor;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::output::queue as table;
use crate::settings::Settings;
use crate::ui;

const LOOK_COLUMNS: usize = 80;

pub(super) fn write(settings: &Settings, queue: &[Entry], file: &Path) -> Result<()> {
    let redactor = settings.redactor()?;
    let bar = ui::progress("writing the page", Some(queue.len() as u64));
    let draft = |(entry, [label, kept, standing, look]): (&Entry, table::Row)| {
        let details = Details::of(settings, entry, &redactor);
        let look = ui::line(&redactor.text(&look), LOOK_COLUMNS);
        json!({"name": entry.name, "label": label, "kept": kept, "standing": standing, "look": look, "about": details})
    };
    let drafts: Vec<Value> = bar.wrap_iter(queue.iter().zip(table::rows(queue))).map(draft).collect();
    let mut input = json!({"drafts": drafts, "version": env!("CARGO_PKG_VERSION")});
    clean(&mut input, &redactor);

    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("diff_class", |line: &str| format!("{:?}", DiffLine::of(line)).to_lowercase());
    // The name's ending makes minijinja escape every value.
    let page = templates.render_named_str("page.html", include_str!("page.html"), Serde(&input))?;
    std::fs::write(file, page).map_err(|error| {
        Error::new(format!("cannot write {}", ui::path(file)))
            .because(error)
            .hint("name a file in a folder that exists")
    })
}

/// The page leaves this machine, and an edit may have put a secret into a draft since it was recorded.
fn clean(value: &mut Value, redactor: &Redactor) {
    match value {
        Value::String(text) => *text = ui::text(&redactor.text(text)).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| clean(item, redactor)),
        Value::Object(fields) => fields.values_mut().for_each(|field| clean(field, redactor)),
        _ => {}
    }
}

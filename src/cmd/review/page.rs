//! The queue as one HTML page, which holds no script and loads nothing.

use std::path::Path;

use common::shell::quote;
use library::review::details::{Details, DiffLine};
use library::review::queue::Entry;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use recorder::redact::Redactor;
use serde_json::{Value, json};
use skill::secrets::Dummies;
use verifier::Verdict;

use super::Args;
use crate::error::{Error, Result};
use crate::output::queue as table;
use crate::settings::Settings;
use crate::ui;

const LOOK_COLUMNS: usize = 80;
/// Every page that skillrec writes has this.
const TITLE: &str = "<title>Skills for review</title>";

pub(super) fn write(settings: &Settings, args: &Args, queue: &[Entry], file: &Path) -> Result<()> {
    let has_content = file
        .metadata()
        .is_ok_and(|about| about.is_file() && about.len() > 0);
    if has_content && !common::text::read(file).is_ok_and(|old| old.contains(TITLE)) {
        return Err(Error::new(format!("{} exists", ui::path(file)))
            .because("skillrec did not write it, and so never replaces it")
            .hint("name another file"));
    }
    let redactor = settings.redactor()?;
    let library = settings.quiet().library(&args.library)?;
    let bar = ui::progress("writing the page", Some(queue.len() as u64));
    let draft = |(entry, [label, kept, standing, project, look]): (&Entry, table::Row)| {
        let details = Details::of(settings, &library, entry, &redactor);
        let look = ui::line(&redactor.text(&look), LOOK_COLUMNS);
        json!({
            "name": entry.name,
            "label": label,
            "kept": kept,
            "standing": standing,
            "project": project,
            "look": look,
            "about": details,
            "commands": commands(args, entry),
        })
    };
    let drafts: Vec<Value> = bar
        .wrap_iter(queue.iter().zip(table::rows(queue)))
        .map(draft)
        .collect();
    let mut input = json!({"drafts": drafts, "version": env!("CARGO_PKG_VERSION")});
    clean(&mut input, &redactor, &mut Dummies::default());

    let mut templates = Environment::new();
    templates.set_undefined_behavior(UndefinedBehavior::Strict);
    templates.add_filter("diff_class", |line: &str| {
        format!("{:?}", DiffLine::of(line)).to_lowercase()
    });
    // The name's ending makes minijinja escape every value.
    let page = templates.render_named_str("page.html", include_str!("page.html"), Serde(&input))?;
    std::fs::write(file, page).map_err(|error| {
        Error::io("write", file)(error).hint("name a file in a folder that exists")
    })
}

/// What a reviewer types to settle a draft. One that fails cannot be promoted, so it is verified
/// instead.
fn commands(args: &Args, entry: &Entry) -> [String; 2] {
    let drafts = args
        .drafts
        .drafts
        .as_ref()
        .map(|folder| format!(" --drafts {}", quote(&folder.to_string_lossy())));
    let draft = quote(&entry.name) + &drafts.unwrap_or_default();
    let library = args.library.flags();
    let accept = match entry.verdict() {
        Some(Verdict::Fail) => format!("skillrec verify {draft}"),
        Some(Verdict::Partial) => format!("skillrec promote {draft}{library} --accept-partial"),
        Some(Verdict::Unverified) => {
            format!("skillrec promote {draft}{library} --accept-unverified")
        }
        Some(Verdict::Pass) | None => format!("skillrec promote {draft}{library}"),
    };
    let reject = if entry.rejected.is_some() {
        "--undo"
    } else {
        "--reason 'not wanted'"
    };
    [accept, format!("skillrec reject {draft} {reject}")]
}

/// The page leaves this machine, and an edit may have put a secret into a draft since it was
/// recorded.
fn clean(value: &mut Value, redactor: &Redactor, dummies: &mut Dummies) {
    match value {
        Value::String(text) => *text = ui::text(&dummies.hide(&redactor.text(text))).into_owned(),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| clean(item, redactor, dummies)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| clean(field, redactor, dummies)),
        _ => {}
    }
}

//! `import --commit` and `import --chores`.

use library::chores::{self, History, Importer, Survey};
use library::settings::Place;

use super::Args;
use super::report::{Imported, Refused, Report};
use crate::error::Result;
use crate::settings::{self, Settings};
use crate::ui;

const USUAL_CHORES: usize = 8;

pub(super) fn import(args: &Args, settings: &Settings) -> Result<Report> {
    let history = History::around(&std::env::current_dir()?)?;
    let mut importer = Importer::new(&history, settings)?;
    let (mut recordings, mut refused) = (Vec::new(), Vec::new());
    let spinner = ui::progress("reading the history", None);
    let mut add = |imported: chores::Imported| {
        let imported = Imported::of_commit(&imported);
        if !args.json {
            spinner.suspend(|| imported.print());
        }
        recordings.push(imported);
    };
    if let Some(commit) = &args.commit {
        add(importer.commit(commit, args.name.as_deref(), args.goal.as_deref())?);
    } else {
        let survey = Survey::of(&history, settings.library(Place::Default).ok().as_ref())?;
        spinner.suspend(|| survey.warnings.iter().for_each(ui::warn));
        let limit = args.limit.map_or(USUAL_CHORES, usize::from);
        importer.chores(&survey, limit, |name, imported| match imported {
            Ok(imported) => add(imported),
            Err(mut error) => {
                error.message = format!("cannot import {name}: {}", error.message);
                spinner.suspend(|| settings::warn(&error));
                refused.push(Refused {
                    file: name.to_owned(),
                    error: error.sentence(),
                });
            }
        });
    }
    Ok(Report {
        recordings,
        refused,
    })
}

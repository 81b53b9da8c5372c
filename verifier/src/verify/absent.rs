//! What a skill needs and this machine lacks. A skill that passes without it did not need it; one that fails may have.

use common::shell::quote_bytes;

use super::{CaseReport, Report, Verdict};
use crate::Result;
use crate::cases::{Borrowed, Suite};
use crate::replay::{Job, Stage};

struct Absent {
    name: String,
    remedy: String,
}

/// Makes the failed cases unverified if something is absent, and says how to supply it.
pub(super) fn excuse_failures(report: &mut Report, suite: &Suite, stage: &Stage) -> Result<()> {
    let failed = |case: &CaseReport| case.verdict == Verdict::Fail && case.runs > 0;
    if !report.cases.iter().any(failed) && report.missing.is_empty() {
        return Ok(());
    }
    let absent: Vec<_> = folders(suite, stage)
        .chain(toolchains(suite, stage)?)
        .chain(packages(suite, stage)?)
        .chain(locales(suite, stage)?)
        .collect();
    let Some(first) = absent.first() else {
        return Ok(());
    };
    for case in report.cases.iter_mut().filter(|case| failed(case)) {
        (case.verdict, case.note) = (Verdict::Unverified, Some(format!("needs {}", first.name)));
        (case.mismatches, case.proposed) = (Vec::new(), None);
    }
    for Absent { name, remedy } in absent {
        report.notes.push(format!("to supply {name}, {remedy}"));
        report.missing.push(name);
    }
    Ok(())
}

fn folders(suite: &Suite, stage: &Stage) -> impl Iterator<Item = Absent> {
    let is_lent = |wanted: &Borrowed| {
        stage
            .start()
            .borrowed
            .iter()
            .any(|(path, _)| *path == wanted.path)
    };
    suite
        .borrowed
        .iter()
        .filter(move |wanted| !is_lent(wanted))
        .map(|Borrowed { path, install, .. }| {
            let how = install
                .as_ref()
                .map_or("install it".into(), |command| format!("run `{command}`"));
            let remedy = format!("{how} in a copy of the project, then pass `--deps THAT_FOLDER`");
            Absent {
                name: path.to_string(),
                remedy,
            }
        })
}

fn toolchains(suite: &Suite, stage: &Stage) -> Result<Vec<Absent>> {
    let check = |path: &snapshot::RelPath| {
        format!(
            "if [ -d ~/{} ]; then echo found; else echo missing; fi\n",
            quote_bytes(path.as_bytes())
        )
    };
    let absent = missing(
        &suite.toolchains,
        suite.toolchains.iter().map(check).collect(),
        suite,
        stage,
    )?;
    Ok(absent
        .map(|path| Absent {
            name: format!("~/{path}"),
            remedy: "install it at that place".into(),
        })
        .collect())
}

fn packages(suite: &Suite, stage: &Stage) -> Result<Vec<Absent>> {
    let words: Vec<_> = suite
        .packages
        .iter()
        .map(|package| package.words())
        .collect();
    let script = format!(
        "set -- {}\n{}",
        words.join(" "),
        include_str!("packages.sh")
    );
    let absent = missing(&suite.packages, script, suite, stage)?;
    Ok(absent
        .map(|package| Absent {
            name: package.name.clone(),
            remedy: format!("run `{}`", package.install),
        })
        .collect())
}

/// A missing locale changes how text is sorted and numbers are written, and nothing complains.
fn locales(suite: &Suite, stage: &Stage) -> Result<Vec<Absent>> {
    let chosen = suite.env.iter().filter(|(name, _)| name.starts_with("LC_"));
    let mut names: Vec<_> = chosen
        .map(|(_, locale)| locale)
        .chain([&suite.pins.locale])
        .collect();
    names.retain(|name| !["", "C", "POSIX", "C.UTF-8"].contains(&name.as_str()));
    names.sort();
    names.dedup();
    let words = common::shell::join(&names);
    let script = format!("set -- {words}\n{}", include_str!("locales.sh"));
    Ok(missing(&names, script, suite, stage)?
        .map(|name| Absent {
            name: format!("the locale {name}"),
            remedy: "generate it, as `locale-gen` or `localedef` does".into(),
        })
        .collect())
}

/// Those of `wanted` for which `script`, which prints a line for each, says `missing`.
fn missing<'a, T>(
    wanted: &'a [T],
    script: String,
    suite: &Suite,
    stage: &Stage,
) -> Result<impl Iterator<Item = &'a T> + use<'a, T>> {
    let printed = if wanted.is_empty() {
        Vec::new()
    } else {
        stage
            .run(&Job {
                script,
                ..suite.job()
            })?
            .stdout
    };
    let lines: Vec<_> = printed
        .split(|&byte| byte == b'\n')
        .map(|line| line == b"missing")
        .collect();
    Ok(wanted
        .iter()
        .zip(lines)
        .filter(|(_, is_missing)| *is_missing)
        .map(|(item, _)| item))
}

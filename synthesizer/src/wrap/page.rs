//! SKILL.md with an author's words, and one section of facts that skillrec keeps true.

use std::path::Path;
use std::sync::LazyLock;

use ::judge::Doubt;
use prompts::draft::Facts;
use prompts::words::{Language, Words};
use pruner::script::SCRIPT;
use pruner::{Task, is_flag};
use recorder::Speaker;
use regex::Regex;
use skill::manifest::{Input, Manifest, StepKind};
use skill::places::LIBRARY;
use skill::{Document, SKILL_FILE};
use verifier::replay::Location;

use super::{Assembled, Base, Script};
use crate::markdown::{code, inline, one_line, plain};
use crate::{Error, Result};

const EXAMPLE: &str = "references/example.md";
/// A shorter reply of the person's only says "yes" or "go on". Chinese has three bytes to a
/// character.
const SHORTEST_CORRECTION: usize = 16;
const LONGEST_CORRECTION: usize = 600;
const MOST_CORRECTIONS: usize = 8;
const MOST_DOUBTS: usize = 4;

static FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" (--[a-z][a-z0-9-]*)").expect("the pattern is valid"));

/// `own` is the author's page, if they wrote one.
pub(super) fn write(base: &Base, skill: &Assembled, own: Option<&str>) -> Result<String> {
    let built_in = base.files.text(SKILL_FILE).unwrap_or_default();
    let text = own.unwrap_or(&built_in);
    let fault =
        |fault: skill::Fault| Error::Proposal(format!("{SKILL_FILE}: {fault}; {}", fault.remedy));
    let Document { front, body } = Document::parse(text).map_err(fault)?;
    let built_in_body = Document::parse(&built_in).map_err(fault)?.body;
    let (own_sections, built_in_sections) = (sections(&body), sections(&built_in_body));
    let is_drafted = skill.script != Script::Wrapped
        && body.contains(SCRIPT)
        && !own_sections.iter().any(|it| is_facts(it));
    let is_true = is_drafted
        && unknown_flag(&body, &skill.manifest).is_none()
        && (skill.script == Script::Kept || shared_headings(&own_sections, &built_in_sections));
    let new_body = if is_true {
        body.clone()
    } else {
        // What the built-in author said about its own script is not true of another.
        let is_the_authors =
            |section: &&str| !is_facts(section) && !built_in_sections.contains(section);
        let mut kept: Vec<String> = own_sections
            .iter()
            .copied()
            .filter(is_the_authors)
            .map(str::to_owned)
            .collect();
        if kept.first().is_none_or(|first| first.starts_with("## ")) {
            kept.insert(0, format!("# {}\n", inline(&title(own, base))));
        }
        if own.is_none() {
            kept.extend(corrections(base.task, base.say));
        }
        let folder = folder(base);
        for section in &mut kept {
            *section = through_wrapper(section, &skill.manifest, &folder);
            if let Some(flag) = unknown_flag(section, &skill.manifest) {
                return Err(Error::Proposal(format!(
                    "{SKILL_FILE} gives the script {flag}, which is none of its inputs"
                )));
            }
        }
        let has_example = skill.files.get(EXAMPLE).is_some()
            && !kept.iter().any(|section| section.contains(EXAMPLE));
        kept.insert(1, facts(base, skill, &folder, has_example)?);
        Vec::from_iter(kept.iter().map(|section| section.trim())).join("\n\n")
    };
    if own.is_none() && !is_true {
        return Ok(Document {
            front: with_facts(front, &skill.manifest, base.say),
            body: new_body,
        }
        .render());
    }
    // The author's own keys stay as they were written.
    let named = skill::with_words(text, base.name, &front.description).map_err(fault)?;
    let header = named.strip_suffix(&body).unwrap_or(&named).trim_end();
    Ok(format!("{header}\n\n{}\n", new_body.trim()))
}

fn with_facts(
    mut front: skill::Frontmatter,
    manifest: &Manifest,
    say: Words,
) -> skill::Frontmatter {
    let tools = ["bash"]
        .into_iter()
        .chain(manifest.needs.tools.iter().map(String::as_str));
    front.compatibility = Some(say.with(
        "compatibility",
        &[&Vec::from_iter(tools).join(&say.get("comma"))],
    ));
    front
        .metadata
        .retain(|key, _| key != "inputs" && key != "outputs");
    front
}

/// The skill's likeliest folder, from where the script is run.
fn folder(base: &Base) -> String {
    base.task
        .program
        .roots
        .spell(&Location::Workspace(Path::new(LIBRARY).join(base.name)))
}

/// The page's first heading, or else the built-in draft's.
pub(super) fn title(own: Option<&str>, base: &Base) -> String {
    let built_in = base.files.text(SKILL_FILE);
    let pages = own.into_iter().chain(built_in.as_deref());
    let mut bodies = pages.filter_map(|page| Some(Document::parse(page).ok()?.body));
    let heading = bodies.find_map(|body| body.lines().next()?.strip_prefix("# ").map(plain));
    heading.unwrap_or_else(|| base.name.to_owned())
}

/// What stands before the first heading of the second level, and then each such heading with its
/// text.
pub(crate) fn sections(body: &str) -> Vec<&str> {
    let mut starts = vec![0];
    let mut at = 0;
    let mut is_fenced = false;
    for line in body.split_inclusive('\n') {
        is_fenced ^= line.trim_start().starts_with("```");
        if !is_fenced && line.starts_with("## ") && at > 0 {
            starts.push(at);
        }
        at += line.len();
    }
    starts.push(body.len());
    starts
        .windows(2)
        .map(|ends| body[ends[0]..ends[1]].trim_end())
        .filter(|text| !text.is_empty())
        .collect()
}

pub(crate) fn heading(section: &str) -> Option<&str> {
    section.lines().next()?.strip_prefix("## ").map(str::trim)
}

fn is_facts(section: &str) -> bool {
    [Language::English, Language::Chinese]
        .iter()
        .any(|language| heading(section) == Some(&Words(*language).get("facts_heading")))
}

/// Whether a page began as the built-in author's, and so has its facts in its own places.
fn shared_headings(own: &[&str], built_in: &[&str]) -> bool {
    let mut calling = built_in.iter().filter(|section| section.contains(SCRIPT));
    calling.all(|section| {
        own.iter()
            .any(|other| heading(other) == heading(section) && other.contains(SCRIPT))
    })
}

/// A flag that `text` gives to `run.sh`, and that the script does not take.
pub(crate) fn unknown_flag(text: &str, manifest: &Manifest) -> Option<String> {
    let calls = text.lines().filter_map(|line| {
        line.split_once(SCRIPT)?
            .1
            .split(['`', '|', ';', '&'])
            .next()
    });
    // What follows `--` is for the author's script, after a hand-over.
    let own_words = calls.filter_map(|call| call.split(" -- ").next());
    let mut flags = own_words
        .flat_map(|call| FLAG.captures_iter(call))
        .map(|found| found[1].to_owned());
    flags.find(|flag| is_flag(flag) && manifest.inputs.iter().all(|input| input.flag != *flag))
}

/// `text` with `run.sh` wherever it calls the author's script directly, which would go round the
/// guards.
fn through_wrapper(text: &str, manifest: &Manifest, folder: &str) -> String {
    let call = format!("bash {folder}/{SCRIPT}");
    let text = text.replace(&format!("bash {SCRIPT}"), &call);
    match manifest.run.iter().any(|word| word.starts_with("scripts/")) {
        true => text.replace(&manifest.run.join(" "), &call),
        false => text,
    }
}

/// `text` without the paragraphs that call `run.sh`.
pub(super) fn without_calls(text: &str) -> String {
    let is_call = |paragraph: &&str| {
        paragraph.contains(SCRIPT) && paragraph.matches("```").count().is_multiple_of(2)
    };
    Vec::from_iter(text.split("\n\n").filter(|paragraph| !is_call(paragraph))).join("\n\n")
}

/// A section with what the person said after their first request, in their words.
pub(crate) fn corrections(task: &Task, say: Words) -> Option<String> {
    let said = task
        .recording
        .conversation
        .iter()
        .filter(|message| message.from == Speaker::Person);
    let quoted = |text: &str| {
        let line = one_line(&task.program.roots.impersonal(text));
        let cut = line.floor_char_boundary(LONGEST_CORRECTION);
        format!(
            "- {}{}",
            inline(&line[..cut]),
            if cut < line.len() { "…" } else { "" }
        )
    };
    let later = said
        .skip(1)
        .filter(|message| message.text.len() >= SHORTEST_CORRECTION);
    let lines: Vec<String> = later
        .take(MOST_CORRECTIONS)
        .map(|message| quoted(&message.text))
        .collect();
    (!lines.is_empty()).then(|| {
        format!(
            "## {}\n\n{}\n",
            say.get("facts_corrections"),
            lines.join("\n")
        )
    })
}

/// What to pass for `input`, and what happens if nothing is.
pub(super) fn about(input: &Input, say: Words) -> String {
    let otherwise = match (&input.default, &input.computed) {
        (Some(default), _) => say.with("facts_default", &[&code(default)]),
        (None, Some(_)) => say.get("facts_optional"),
        (None, None) => say.with("facts_required", &[&code(&input.recorded)]),
    };
    let own = inline(input.about.trim_end_matches(['.', '。']));
    Vec::from_iter([own, otherwise].into_iter().filter(|part| !part.is_empty()))
        .join(&say.get("between_clauses"))
}

fn facts(base: &Base, skill: &Assembled, folder: &str, has_example: bool) -> Result<String> {
    let (manifest, say) = (&skill.manifest, base.say);
    let has = |kind: StepKind| manifest.steps.iter().any(|step| step.kind == kind);
    let needs_consent = has(StepKind::Outside) || has(StepKind::Home);
    let listed =
        |names: Vec<&String>| say.list(&Vec::from_iter(names.into_iter().map(|name| code(name))));
    let required = manifest.inputs.iter().filter(|input| input.required);
    let arguments = required.map(|input| {
        format!(
            " {} {}",
            input.flag,
            input.flag[2..].replace('-', "_").to_uppercase()
        )
    });
    let reaching = base
        .task
        .program
        .steps
        .iter()
        .filter(|step| step.needs_consent() && step.is_stood_in());
    let sent: Vec<String> = reaching.filter_map(|step| step.key()).collect();
    let needs = &manifest.needs;
    let installs = skill.needs.packages.iter().map(|package| &package.install);
    let facts = Facts {
        say,
        command: format!(
            "bash {folder}/{SCRIPT}{}{}",
            String::from_iter(arguments),
            if needs_consent { " --yes" } else { "" }
        ),
        inputs: manifest
            .inputs
            .iter()
            .map(|input| format!("`{}`: {}", input.flag, about(input, say)))
            .collect(),
        writes: listed(manifest.outputs.iter().collect()),
        deletes: listed(
            manifest
                .steps
                .iter()
                .flat_map(|step| &step.deletes)
                .collect(),
        ),
        sends: listed(sent.iter().collect()),
        needs_consent,
        needs: Vec::from_iter(
            needs
                .tools
                .iter()
                .chain(&needs.variables)
                .chain(installs)
                .map(|name| code(name)),
        )
        .join(&say.get("comma")),
        has_example,
    };
    Ok(facts.render()?)
}

/// What was `tested`, and what is still in doubt.
pub(crate) fn proof(tested: &str, doubts: &[Doubt], say: Words) -> String {
    let doubts = doubts
        .iter()
        .take(MOST_DOUBTS)
        .map(|doubt| format!("\n- {}", inline(&doubt.why)));
    let doubts = String::from_iter(doubts);
    match doubts.is_empty() {
        true => inline(tested),
        false => format!("{} {}\n{doubts}", inline(tested), say.get("facts_doubts")),
    }
}

/// `page` with `sentences` at the end of its facts, if it has that section.
pub(crate) fn with_proof(page: &str, sentences: &str) -> String {
    match sections(page).into_iter().find(|section| is_facts(section)) {
        Some(facts) => page.replacen(facts, &format!("{facts}\n\n{sentences}"), 1),
        None => page.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn manifest() -> Manifest {
        let input = Input {
            flag: "--month".into(),
            ..Input::default()
        };
        Manifest {
            run: vec!["python3".into(), "scripts/a.py".into()],
            inputs: vec![input],
            ..Manifest::default()
        }
    }

    #[test]
    fn a_heading_in_a_fence_begins_no_section() {
        assert_eq!(
            sections("# A\n\n## B\n```\n## C\n```\n\n## D\n"),
            ["# A", "## B\n```\n## C\n```", "## D"]
        );
    }

    #[test]
    fn a_page_calls_the_wrapper_and_only_with_its_flags() {
        let text = through_wrapper(
            "`python3 scripts/a.py --month M --json`, then `git log --stat`",
            &manifest(),
            "s",
        );
        assert_eq!(
            text,
            "`bash s/scripts/run.sh --month M --json`, then `git log --stat`"
        );
        assert_eq!(unknown_flag(&text, &manifest()), None);
        assert_eq!(
            unknown_flag("scripts/run.sh --year Y", &manifest()).as_deref(),
            Some("--year")
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn sections_lose_no_word(body in "(## |```|\n|é| ){0,30}") {
            let words = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(words(&sections(&body).concat()), words(&body));
        }
    }
}

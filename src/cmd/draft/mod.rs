//! `skillrec draft`.

mod bulk;

use std::time::Duration;

use library::drafts::{DraftOptions, Drafter};

use crate::error::{Error, Result, Status};
use crate::output;
use crate::settings::{DraftsArg, ModelArgs};
use crate::ui::{self, out};

/// Prune a recording, write a skill from it, and verify that skill
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillrec draft sales-report\n  skillrec draft sales-report --keep 4 --drop 7\n  skillrec draft sales-report --model agent/claude\n  skillrec draft sales-report --propose ../my-skill\n  skillrec draft --all --jobs 4"
)]
pub(crate) struct Args {
    /// The recordings to draft
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,
    /// Draft every recording that has no up-to-date draft
    #[arg(long, conflicts_with_all = ["names", "OptionArgs", "show_prompt"])]
    all: bool,
    #[command(flatten)]
    bulk: bulk::Args,
    #[command(flatten)]
    options: OptionArgs,
    /// Replace the draft, even one that is up to date or was edited by hand; with --all, edited drafts stay
    #[arg(long)]
    force: bool,
    /// How long all the replays of one draft may take; what is not proven by then is left out or kept in doubt [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(..=86_400))]
    budget: Option<u64>,
    /// How many times a model may answer [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=20))]
    rounds: Option<u8>,
    /// Print the brief that a model would be sent, and send nothing; your own agent can answer it with --propose
    #[arg(long, conflicts_with = "json")]
    show_prompt: bool,
    #[command(flatten)]
    model: ModelArgs,
    #[command(flatten)]
    drafts: DraftsArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct OptionArgs {
    /// What the task is for, in a sentence
    #[arg(long, value_name = "TEXT")]
    goal: Option<String>,
    /// Keep this step, whatever pruning finds
    #[arg(long, value_name = "N", value_delimiter = ',')]
    keep: Vec<usize>,
    /// Drop this step, and the files that only it made
    #[arg(long, value_name = "N", value_delimiter = ',')]
    drop: Vec<usize>,
    /// Leave this step to the agent, with what was recorded as its example
    #[arg(long, value_name = "N", value_delimiter = ',')]
    agent: Vec<usize>,
    /// Further recordings of the same task: what differs becomes a flag, and each becomes a test case
    #[arg(long, value_name = "OTHER", num_args = 1..)]
    with: Vec<String>,
    /// Make a flag of a value in the commands
    #[arg(
        long = "param",
        value_name = "VALUE[=--flag]",
        allow_hyphen_values = true
    )]
    params: Vec<String>,
    /// The skill's name
    #[arg(long, value_name = "SKILL")]
    name: Option<String>,
    /// This value rightly stays the same next time
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    fixed: Vec<String>,
    /// The guess for this value always holds, so the script is to work it out by itself
    #[arg(long, value_name = "VALUE")]
    confirm: Vec<String>,
    /// Do not make this generalisation, or strike out this case or doubt
    #[arg(long, value_name = "ID")]
    undo: Vec<String>,
    /// Draft the next version of this skill, keeping its words, its script if that still holds, its flags and its cases
    #[arg(long = "as", value_name = "SKILL")]
    as_skill: Option<String>,
    /// Have the model write the skill again, with this in mind
    #[arg(long, value_name = "TEXT")]
    feedback: Option<String>,
    /// Judge the files in this folder as the skill: SKILL.md, scripts in any language, and skillrec.json
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["feedback", "show_prompt"])]
    propose: Option<std::path::PathBuf>,
}

impl From<OptionArgs> for DraftOptions {
    fn from(
        OptionArgs {
            goal,
            keep,
            drop,
            agent,
            with,
            params,
            name,
            fixed,
            confirm,
            undo,
            as_skill,
            feedback,
            propose,
        }: OptionArgs,
    ) -> Self {
        Self {
            goal,
            keep,
            drop,
            agent,
            scripted: Vec::new(),
            with,
            params,
            name,
            fixed,
            confirm,
            undo,
            as_skill,
            feedback,
            propose,
        }
    }
}

pub(crate) fn run(args: Args) -> Result {
    let settings = args.drafts.settings()?.with_model(&args.model)?;
    let mut drafter = Drafter::new(&settings)?;
    drafter.force = args.force;
    drafter.budget = args.budget.map(Duration::from_secs);
    drafter.rounds = args.rounds.map(usize::from);
    let options = DraftOptions::from(args.options);
    let [name] = args.names.as_slice() else {
        if options != DraftOptions::default() || args.show_prompt {
            return Err(
                Error::new("those flags are about one recording, and several were named")
                    .hint("draft them one at a time"),
            );
        }
        return bulk::run(&drafter, args.names, &args.bulk, args.json);
    };
    if args.show_prompt {
        let prompt = drafter.prompt(name, &options)?;
        out!("{}", ui::text(prompt.strip_suffix('\n').unwrap_or(&prompt)));
        return Ok(Status::Success);
    }
    output::draft::draft_patiently(&drafter, name, &options, args.json)
}

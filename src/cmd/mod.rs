//! One file per verb. Each has an `Args` struct, whose doc comment is its help, and a `run`
//! function.

pub(crate) mod archive;
pub(crate) mod capture;
pub(crate) mod completions;
pub(crate) mod config;
pub(crate) mod connect;
pub(crate) mod demo;
pub(crate) mod disconnect;
pub(crate) mod doctor;
pub(crate) mod draft;
pub(crate) mod eval;
pub(crate) mod export;
mod help;
pub(crate) mod hook;
pub(crate) mod import;
pub(crate) mod lint;
pub(crate) mod list;
pub(crate) mod man;
pub(crate) mod pack;
pub(crate) mod promote;
pub(crate) mod record;
pub(crate) mod reject;
pub(crate) mod remove;
pub(crate) mod review;
pub(crate) mod rollback;
pub(crate) mod show;
pub(crate) mod suggest;
pub(crate) mod unpack;
pub(crate) mod usage;
pub(crate) mod verify;

use clap::{CommandFactory, FromArgMatches};

use crate::error::Result;

/// Do a task once in your terminal. Get an Agent Skill that is proven to reproduce it.
#[derive(clap::Parser)]
#[command(
    version,
    after_help = "Example:\n  skillrec record sales-report --goal \"Total the sales per region\""
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    Demo(demo::Args),
    Record(record::Args),
    Connect(connect::Args),
    Capture(capture::Args),
    Disconnect(disconnect::Args),
    Import(import::Args),
    Suggest(suggest::Args),
    List(list::Args),
    Show(show::Args),
    Draft(Box<draft::Args>),
    Verify(verify::Args),
    Lint(lint::Args),
    Review(review::Args),
    Eval(eval::Args),
    Promote(promote::Args),
    Rollback(rollback::Args),
    Usage(usage::Args),
    Archive(archive::Args),
    Pack(pack::Args),
    Unpack(unpack::Args),
    Remove(remove::Args),
    Export(export::Args),
    Reject(reject::Args),
    Config(config::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Man(man::Args),
    Hook(hook::Args),
}

impl Cli {
    /// Reads the arguments. For `--help` or wrong usage it prints, and ends the process.
    pub(crate) fn from_arguments() -> Self {
        Self::from_arg_matches(&help::grouped(Self::command()).get_matches())
            .unwrap_or_else(|error| error.exit())
    }

    pub(crate) fn run(self) -> Result {
        match self.verb {
            Verb::Demo(args) => demo::run(args),
            Verb::Record(args) => record::run(args),
            Verb::Connect(args) => connect::run(args),
            Verb::Capture(args) => capture::run(args),
            Verb::Disconnect(args) => disconnect::run(args),
            Verb::Suggest(args) => suggest::run(args),
            Verb::Hook(args) => hook::run(args),
            Verb::Import(args) => import::run(args),
            Verb::List(args) => list::run(args),
            Verb::Show(args) => show::run(args),
            Verb::Draft(args) => draft::run(*args),
            Verb::Verify(args) => verify::run(args),
            Verb::Lint(args) => lint::run(args),
            Verb::Review(args) => review::run(args),
            Verb::Eval(args) => eval::run(args),
            Verb::Promote(args) => promote::run(args),
            Verb::Rollback(args) => rollback::run(args),
            Verb::Usage(args) => usage::run(args),
            Verb::Archive(args) => archive::run(args),
            Verb::Pack(args) => pack::run(args),
            Verb::Unpack(args) => unpack::run(args),
            Verb::Remove(args) => remove::run(args),
            Verb::Export(args) => export::run(args),
            Verb::Reject(args) => reject::run(args),
            Verb::Config(args) => config::run(args),
            Verb::Doctor(args) => doctor::run(args),
            Verb::Completions(args) => completions::run(args),
            Verb::Man(args) => man::run(args),
        }
    }
}

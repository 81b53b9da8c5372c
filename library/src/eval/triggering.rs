//! Whether an agent that sees only names and descriptions picks the skill when it should, and only
//! then.

use prompts::model::{Choose, Listed};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Rate, Result, own_fault};
use model::{Client, Tokens, fit, json};

/// A request that should, or should not, make an agent choose the skill.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub query: String,
    pub should_trigger: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Triggering {
    /// How many skills there were to choose from, this one included.
    pub skills: usize,
    /// Of the queries that should trigger it, those that did.
    pub triggered: Rate,
    /// Of the others, those that left it alone.
    pub left_alone: Rate,
    pub queries: Vec<Choice>,
    pub tokens: Tokens,
}

/// What the model did with one query.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub query: String,
    pub should_trigger: bool,
    /// The skill that took it.
    pub chosen: Option<String>,
    /// Why the reply was of no use. Such a query counts as wrong, or a mute model would never
    /// trigger falsely.
    pub fault: Option<String>,
    pub right: bool,
}

impl Triggering {
    /// Like [`Self::run`], for an agent that is shown names alone, as Codex is by default.
    pub fn by_name(
        client: &Client,
        skill: &Listed,
        library: &[Listed],
        triggers: &[Trigger],
        progress: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let bare = |skill: &Listed| Listed {
            name: skill.name.clone(),
            description: String::new(),
        };
        Self::run(
            client,
            &bare(skill),
            &Vec::from_iter(library.iter().map(bare)),
            triggers,
            progress,
        )
    }

    /// Asks each query on its own, with `skill` among the `library`, where it replaces one of the
    /// same name.
    pub fn run(
        client: &Client,
        skill: &Listed,
        library: &[Listed],
        triggers: &[Trigger],
        progress: &(dyn Fn() + Sync),
    ) -> Result<Self> {
        let others = library.iter().filter(|other| other.name != skill.name);
        let mut skills: Vec<_> = others.chain([skill]).cloned().collect();
        // As an agent lists them, so that its place in the list does not give it away.
        skills.sort_by(|a, b| a.name.cmp(&b.name));
        let asked = triggers
            .par_iter()
            .map(|trigger| choose(client, &skill.name, &skills, trigger));
        let (queries, costs): (Vec<_>, Vec<_>) =
            asked.inspect(|_| progress()).collect::<Result<_>>()?;
        let rate = |should| {
            Rate::of(
                queries
                    .iter()
                    .filter(|it| it.should_trigger == should)
                    .map(|it| it.right),
            )
        };
        let tokens = costs.into_iter().sum();
        Ok(Self {
            skills: skills.len(),
            triggered: rate(true),
            left_alone: rate(false),
            queries,
            tokens,
        })
    }
}

fn choose(
    client: &Client,
    own: &str,
    skills: &[Listed],
    trigger: &Trigger,
) -> Result<(Choice, Tokens)> {
    let Trigger {
        query,
        should_trigger,
    } = trigger.clone();
    let mut tokens = Tokens::default();
    // Descriptions are what is under test, so they are never shortened.
    let render = |_| {
        Ok(client.templates.render(&Choose {
            skills,
            query: &query,
        })?)
    };
    let reply = own_fault(client.ask(
        &render,
        &json::object([("skill", json::string())]),
        &mut tokens,
    ))?;
    let chosen = reply.map_err(|fault| fault.to_string()).and_then(|reply| {
        let name = reply
            .get("skill")
            .and_then(|name| name.as_str())
            .unwrap_or_default()
            .trim()
            .to_lowercase();
        match skills.iter().find(|skill| skill.name == name) {
            None if !matches!(&*name, "none" | "") => {
                Err(format!("no skill is named `{}`", fit::excerpt(&name, 60)))
            }
            found => Ok(found.map(|skill| skill.name.clone())),
        }
    });
    let right = chosen
        .as_ref()
        .is_ok_and(|chosen| (chosen.as_deref() == Some(own)) == should_trigger);
    Ok((
        Choice {
            query,
            should_trigger,
            right,
            fault: chosen.clone().err(),
            chosen: chosen.ok().flatten(),
        },
        tokens,
    ))
}

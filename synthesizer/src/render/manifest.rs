//! `skillrec.json`, the part of a program that other commands need.

use prompts::words::Words;
use skill::manifest::{Call, Input, Manifest, Needs, Step as ManifestStep, StepKind};
use verifier::replay::Location;

use super::Pages;
use crate::evidence::in_git;
use crate::program::{Program, Runner, Step, Value};
use crate::table::Role;
use crate::writer::computed;

const MOST_PATHS: usize = 20;

impl Pages<'_> {
    pub(super) fn manifest(&self) -> Manifest {
        let (program, needs) = (self.program(), &self.program().needs);
        let input = |(flag, value): (&str, &Value)| Input {
            flag: flag.to_owned(),
            kind: value.kind.noun().to_owned(),
            recorded: value.recorded.clone(),
            required: value.is_required(),
            default: value.default_text().map(str::to_owned),
            computed: computed(value, program, Words::default()).map(|text| text.replace('`', "")),
            proofs: Vec::new(),
            about: self.about(value).to_owned(),
            ..Input::default()
        };
        let calls = |(number, step): (usize, &Step)| {
            let called = program.callees.of(step.line());
            Vec::from_iter(called.map(|(name, it)| Call {
                skill: name.clone(),
                version: it.version.clone(),
                step: number,
            }))
        };
        Manifest {
            inputs: program.flags().map(input).collect(),
            outputs: program
                .outputs()
                .iter()
                .map(|at| program.pattern(at))
                .collect(),
            steps: program
                .steps
                .iter()
                .map(|step| manifest_step(step, program))
                .collect(),
            needs: Needs {
                tools: needs.tools.iter().map(|tool| tool.name.clone()).collect(),
                packages: needs
                    .packages
                    .iter()
                    .map(|package| package.name.clone())
                    .collect(),
                variables: needs.secrets.clone(),
                files: program.fixed_files(),
            },
            fixed: self.fixed.to_vec(),
            calls: program.numbered().flat_map(calls).collect(),
            ..Manifest::default()
        }
    }
}

fn manifest_step(step: &Step, program: &Program) -> ManifestStep {
    let spelled = |paths: &mut dyn Iterator<Item = &Location>| {
        let own = paths.filter(|at| {
            matches!(at, Location::Workspace(_) | Location::Home(_))
                && !in_git(at.path())
                && !at.is_cache()
        });
        own.take(MOST_PATHS)
            .map(|at| program.roots.spell(at))
            .collect()
    };
    let changed = |is_left: bool| {
        step.evidence
            .changes
            .iter()
            .filter(move |change| change.after.is_some() == is_left)
            .map(|change| &change.at)
    };
    ManifestStep {
        kind: match step.runner {
            Runner::Agent => StepKind::Agent,
            Runner::Person => StepKind::Person,
            Runner::Outside | Runner::NotUnderstood => StepKind::Outside,
            _ if step.writes_home() => StepKind::Home,
            Runner::Download => StepKind::Download,
            _ if step.is_edit() => StepKind::Edit,
            _ if step.is_check() => StepKind::Check,
            _ if step.role == Role::Setting => StepKind::Setting,
            _ => StepKind::Local,
        },
        command: step.command.with_variables(),
        reads: spelled(&mut step.effects.read.iter()),
        writes: spelled(&mut changed(true)),
        deletes: spelled(&mut changed(false)),
    }
}

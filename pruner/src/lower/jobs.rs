//! Background jobs: a first guess at what the script does about each, which the traced replay then
//! corrects.

use crate::program::calls::loopback_port;
use crate::program::{Background, Runner, Step};
use crate::shell::Line;
use crate::table::{Role, Trait};

pub(super) fn mark(steps: &mut [Step]) {
    // The variables that hold a job's process id.
    let ids: Vec<String> = steps
        .iter()
        .filter(|step| step.line().text.contains("$!"))
        .flat_map(|step| step.line().parsed.sets.clone())
        .collect();
    for step in steps
        .iter_mut()
        .filter(|step| step.line().parsed.only_call().is_some() && step.has(Trait::Removes))
    {
        let uses = &step.line().parsed.uses;
        let names_only_jobs = !uses.is_empty() && uses.iter().all(|name| ids.contains(name));
        if step.role == Role::Job || step.role == Role::Remote && names_only_jobs {
            step.command = Line::new("stop_jobs");
            step.role = Role::Job;
            step.runner = Runner::Script;
            step.fallback = None;
        }
    }
    for at in 0..steps.len() {
        let (job, later) = steps[at..].split_first_mut().expect("it is in range");
        let line = job.line();
        let starts_job =
            line.parsed.background || line.text.contains("$!") && line.text.contains(" & ");
        if !starts_job || job.is_stood_in() {
            continue;
        }
        let stop = later.iter().position(is_stop);
        let lives = stop.unwrap_or(later.len());
        let mut port = None;
        for step in later[..lives]
            .iter_mut()
            .filter(|step| matches!(step.role, Role::Fetch | Role::Remote))
        {
            // If the job does not listen there after all, the replay shows the call to reach
            // outside.
            if let Some(found) = loopback_port(&step.line().text) {
                port = port.or(Some(found));
                step.runner = Runner::Script;
            }
        }
        let finishes = stop.is_none() && !job.evidence.changes.is_empty();
        job.role = job.role.max(Role::Local);
        job.background = Some(port.map_or(
            if finishes {
                Background::Finishes
            } else {
                Background::Runs
            },
            Background::Serves,
        ));
    }
}

pub(super) fn is_stop(step: &Step) -> bool {
    step.role == Role::Job && step.line().text == "stop_jobs"
}

//! The proposers of changes to the steps, each on a small task. Nothing is replayed.

use super::*;
use crate::program::{Condition, Output, Runner};
use crate::testing::{Task, commands};

fn ended(status: i32, output: &str) -> impl FnOnce(&mut Step) {
    move |step| {
        *step = step.with_evidence(|it| (it.exit, it.output) = (Some(status), output.to_owned()))
    }
}

fn runners(program: &Program) -> Vec<Runner> {
    program.steps.iter().map(|step| step.runner).collect()
}

#[test]
fn a_program_that_was_written_and_run_is_bundled_unless_the_goal_asks_for_it() {
    let task = |goal| {
        Task::new(goal, &[])
            .edit("sum.py", "print(1)\n")
            .step("python3 sum.py > out", &[("out", "1\n")])
    };
    let bundled = task("Total the rows").after(helpers::bundle);
    assert_eq!(
        commands(&bundled),
        ["python3 \"$skill_dir/scripts/sum.py\" > out"]
    );
    assert_eq!(bundled.steps[0].assets["scripts/sum.py"], b"print(1)\n");
    assert_eq!(task("Write sum.py").after(helpers::bundle).steps.len(), 2);
}

#[test]
fn prose_is_the_agent_s_to_write_and_a_setting_is_not() {
    let after = |path, text| runners(&Task::new("", &[]).edit(path, text).after(agent::hand_over));
    let notes = "# Notes\n\nThe importer no longer drops the last row of a file.\n";
    assert_eq!(after("NOTES.md", notes), [Runner::Agent, Runner::Script]);
    assert_eq!(after("app.toml", "port = 80\n"), [Runner::Script]);
}

#[test]
fn an_edit_between_a_failing_check_and_a_passing_one_is_the_agent_s_fix() {
    let task = Task::new("", &[("a.py", "import os\nx = 1\n")])
        .step_with("pytest", &[], ended(1, "unused import"))
        .dropped(Reason::Failed)
        .edit("a.py", "x = 1\n")
        .step("pytest", &[]);
    let program = task.after(agent::hand_over);
    assert_eq!(
        runners(&program),
        [Runner::Script, Runner::Agent, Runner::Script]
    );
    assert_eq!(program.steps[0].output, Output::Findings);
    assert_eq!(
        program.steps[1].condition,
        Some(Condition::AfterFailure((1, 0)))
    );
}

#[test]
fn what_a_called_skill_left_to_the_person_is_left_to_the_agent() {
    let task = Task::new("", &[])
        .step_with("use_skill release --version 2", &[], ended(4, ""))
        .edit("NOTES.md", "news\n")
        .step("use_skill release --version 2 --from 3", &[]);
    let program = task.after(callees::pass_up);
    assert_eq!(
        commands(&program),
        [
            "use_skill release --version 2",
            ":",
            "use_skill release --version 2"
        ]
    );
    assert_eq!(program.steps[1].runner, Runner::Agent);
}

#[test]
fn the_outside_looks_before_an_outside_change_are_its_diagnosis() {
    let task = Task::new("", &[])
        .step_with("kubectl get pods", &[], |step| {
            step.runner = Runner::Download
        })
        .dropped(Reason::Look)
        .step_with("kubectl delete pod web", &[], |step| {
            step.runner = Runner::Outside
        });
    let program = task.after(runbook::keep_diagnosis);
    assert!(program.runbook);
    assert_eq!(
        commands(&program),
        ["kubectl get pods", "kubectl delete pod web"]
    );
    assert!(
        !task
            .step("make a", &[("a", "")])
            .after(runbook::keep_diagnosis)
            .runbook
    );
}

//! The second use: what makes the script right on other data. Each change is proven by replay, or not made.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;
use crate::action::{Action, Line};
use crate::lab::Lab;
use crate::parameter::Parameter;
use crate::plan::Plan;
use crate::prepare::Editing;
use crate::prose::Prose;
use crate::task::Task;

pub(crate) fn generalise(_: &mut Task, _: &mut Lab, _: &Plan, _: &Editing, _: Option<&Path>) -> Result<Vec<String>> {
    Ok(Vec::new())
}
pub(crate) fn adopt(_: &mut Task, _: &mut Lab, _: &Prose, _: &Plan, _: bool) -> Result<Vec<String>> {
    Ok(Vec::new())
}
pub(crate) fn values_in_goal(_: &str) -> Vec<String> {
    Vec::new()
}
pub(crate) fn with_values(task: &Task, _: &BTreeMap<String, String>) -> Vec<Action> {
    task.actions.clone()
}
pub(crate) fn as_the_script_has_it(_: &Parameter, value: &str) -> String {
    value.to_owned()
}
pub(crate) fn by_hand(line: &Line) -> String {
    line.text.clone()
}

//! What was typed into a console such as `sqlite3`. Its statements are pruned as commands are, and
//! the script feeds it those that remain. Where that cannot be done, as behind `ssh`, they are
//! handed to the agent.

use recorder::{Mode, Typed};

use super::unattended::with_heredoc;
use crate::program::{Assets, Runner, Step};
use crate::shell::Line;
use crate::table::{Console, Role, Sign, look_up};

/// Typed lines that ran as one, and what they printed.
#[derive(Debug, Default)]
struct Statement {
    text: String,
    output: String,
    /// The role that it has if it only reads.
    reads: Option<Role>,
    dropped: Option<Dropped>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dropped {
    Failed,
    RolledBack,
    Look,
    Replaced,
}

impl Dropped {
    fn reason(self) -> &'static str {
        match self {
            Self::Failed => "it failed, or was not finished",
            Self::RolledBack => "it was rolled back",
            Self::Look => "it only looked",
            Self::Replaced => "a later one replaces it",
        }
    }

    /// Whether it may have done more than the table knows, which only a replay can tell.
    fn is_inferred(self) -> bool {
        matches!(self, Self::Look | Self::Replaced)
    }
}

/// Makes `step` feed its console what was `typed`. If that only reads, gives the role that the step
/// then has.
///
/// `step` stays interactive if its console cannot be fed.
pub(super) fn feed(step: &mut Step, typed: &[Typed]) -> Option<Role> {
    let line = step.line().clone();
    let last = line
        .parsed
        .calls
        .last()
        .filter(|call| call.redirects.is_empty() && !call.substituted)?;
    let call = look_up(last).call;
    let console =
        Console::of(call.program()).filter(|_| !typed.is_empty() && !line.parsed.compound)?;
    let mut statements = statements(console, typed);
    drop_failures(console, &mut statements)?;
    if step.planned != Some(true) {
        drop_looks(console, &mut statements, !step.evidence.changes.is_empty());
        drop_replaced(console, &mut statements);
    }

    let (start, name) = (last.words.first()?.range.start, &call.words.first()?.range);
    let fed = |is_fed: &dyn Fn(&&Statement) -> bool| {
        let body: String = statements
            .iter()
            .filter(is_fed)
            .map(|one| as_fed(console, one) + "\n")
            .collect();
        let (before, after) = line.text.split_at(name.end);
        Line::new(match &console.feed {
            Some(words) => with_heredoc(
                &format!("{before} {words}{}", after.trim_end_matches([';', ' '])),
                &body,
                "TYPED",
            ),
            None => format!(
                "{}(\n{})",
                &line.text[..start],
                if body.is_empty() { ":\n" } else { &body }
            ),
        })
    };
    let kept = || statements.iter().filter(|one| one.dropped.is_none());
    let has_doubts = statements
        .iter()
        .any(|one| one.dropped.is_some_and(Dropped::is_inferred));
    step.command = fed(&|one| one.dropped.is_none());
    step.fallback = has_doubts.then(|| {
        (
            fed(&|one| one.dropped.is_none_or(Dropped::is_inferred)),
            Assets::new(),
        )
    });
    step.left_out = statements
        .iter()
        .filter_map(|one| Some((one.text.clone(), one.dropped?.reason())))
        .collect();
    *step = step.with_evidence(|evidence| {
        let is_shown = |one: &&Statement| {
            console.echo.is_none() || console.shows(Sign::Prints, &as_fed(console, one))
        };
        evidence.output = kept()
            .filter(is_shown)
            .map(|one| one.output.as_str())
            .collect();
        evidence.mode = Mode::Plain;
        evidence.exit = Some(0);
    });
    let only_reads = kept().all(|one| !acts(console, one))
        && line.parsed.calls.len() == 1
        && !step.leaves_a_trace();
    only_reads.then(|| {
        kept()
            .filter_map(|one| one.reads)
            .max()
            .unwrap_or(Role::Look)
    })
}

/// Gives a step that is left to a person what was typed into it, and what came of that.
pub(super) fn hand_over(step: &mut Step, typed: &[Typed]) {
    if step.runner != Runner::Person || typed.is_empty() || step.evidence.mode == Mode::Plain {
        return;
    }
    let console = step
        .known()
        .find_map(|known| Console::of(known.call.program()))
        .unwrap_or_else(Console::shell);
    let statements = statements(console, typed);
    let worked = || statements.iter().filter(|one| one.dropped.is_none());
    step.to_type = worked()
        .flat_map(|one| one.text.lines())
        .map(str::to_owned)
        .collect();
    let shown: String = statements
        .iter()
        .map(|one| format!("> {}\n{}", one.text, one.output))
        .collect();
    let example = format!("$ {}\n{shown}", step.line().text);
    step.assets
        .insert(crate::script::example_file(step), example.into_bytes());
}

/// What a reviewer should know about the statements that `step` does not feed.
pub fn left_out_note(step: &Step) -> Option<String> {
    let one = |(text, why): &(String, &str)| {
        format!(
            "`{}` ({why})",
            text.split_whitespace().collect::<Vec<_>>().join(" ")
        )
    };
    let listed = step.left_out.iter().map(one).collect::<Vec<_>>().join(", ");
    let index = step.index();
    (!listed.is_empty())
        .then(|| format!("of what was typed in step {index}, the script leaves out {listed}"))
}

/// Joins continued lines, marks what failed, and leaves out empty lines and the one that quits.
fn statements(console: &Console, typed: &[Typed]) -> Vec<Statement> {
    let mut statements: Vec<Statement> = Vec::new();
    for line in typed {
        // The lines of a paste after its first have no prompt.
        let goes_on = line.prompt.is_empty() || console.shows(Sign::GoesOn, &line.prompt);
        match statements.last_mut().filter(|_| goes_on) {
            Some(last) => {
                last.text.extend(["\n", &line.line]);
                last.output += &line.output;
            }
            None => statements.push(Statement {
                text: line.line.clone(),
                output: line.output.clone(),
                ..Statement::default()
            }),
        }
    }
    statements
        .retain(|one| !one.text.trim().is_empty() && !console.shows(Sign::Quits, one.text.trim()));
    for one in &mut statements {
        let failed = console.shows(Sign::Failed, &one.output)
            || console.shows(Sign::Unfinished, one.text.trim());
        one.dropped = failed.then_some(Dropped::Failed);
        one.reads = console.reading_role(one.text.trim());
    }
    statements
}

/// Drops the transactions that came to nothing. None if what remains would not do what the session
/// did.
fn drop_failures(console: &Console, statements: &mut [Statement]) -> Option<()> {
    let shows = |sign, one: &Statement| console.shows(sign, one.text.trim());
    // A failed line of several statements may have carried out its first ones.
    let is_unfit = |one: &Statement| {
        shows(
            if one.dropped.is_some() {
                Sign::Several
            } else {
                Sign::Unfit
            },
            one,
        )
    };
    if statements.iter().any(is_unfit) {
        return None;
    }
    let (mut begun, mut undone) = (None, Vec::new());
    for (at, one) in statements.iter().enumerate() {
        let ends = shows(Sign::Commits, one) || shows(Sign::RollsBack, one);
        if shows(Sign::Begins, one) && one.dropped.is_none() {
            begun = begun.or(Some(at));
        } else if let Some(first) = begun.take_if(|_| ends) {
            let is_undone = shows(Sign::RollsBack, one)
                || console.shows(Sign::Aborted, &one.output)
                || one.dropped.is_some();
            undone.extend(is_undone.then_some(first..at + 1));
        } else if console.shows(Sign::Aborted, &one.output) && shows(Sign::Several, one) {
            return None;
        }
    }
    for range in undone
        .into_iter()
        .chain(begun.map(|first| first..statements.len()))
    {
        let is_redirected = statements[..range.start]
            .iter()
            .any(|one| shows(Sign::Redirects, one));
        for one in statements[range]
            .iter_mut()
            .filter(|one| one.dropped.is_none())
        {
            let outlasts_rollback = if one.reads.is_some() {
                is_redirected && one.output.is_empty()
            } else {
                shows(Sign::Lasts, one)
            };
            if outlasts_rollback {
                return None;
            }
            one.dropped = Some(Dropped::RolledBack);
        }
    }
    Some(())
}

fn acts(console: &Console, statement: &Statement) -> bool {
    statement.reads.is_none() && !console.shows(Sign::Sets, statement.text.trim())
}

/// A read whose result went into a file is no look. Nor is the last one of a session that did
/// nothing else.
fn drop_looks(console: &Console, statements: &mut [Statement], changed_files: bool) {
    let (mut is_redirected, mut looks) = (false, Vec::new());
    for (at, one) in statements
        .iter()
        .enumerate()
        .filter(|(_, one)| one.dropped.is_none())
    {
        is_redirected |= console.shows(Sign::Redirects, one.text.trim());
        looks.extend(
            (one.reads.is_some() && !(is_redirected && one.output.is_empty())).then_some(at),
        );
    }
    let changes_a_service = looks
        .iter()
        .any(|at| statements[*at].reads == Some(Role::Fetch))
        && statements
            .iter()
            .any(|one| one.dropped.is_none() && acts(console, one));
    if !changed_files && !changes_a_service {
        looks.pop();
    }
    looks
        .into_iter()
        .for_each(|at| statements[at].dropped = Some(Dropped::Look));
}

/// Drops what fills a variable or a file that is filled anew before anything names it.
fn drop_replaced(console: &Console, statements: &mut [Statement]) {
    let kept: Vec<usize> = (0..statements.len())
        .filter(|at| statements[*at].dropped.is_none())
        .collect();
    for (position, &at) in kept.iter().enumerate() {
        let text = |at: usize| statements[at].text.trim();
        let Some(name) = console.assigned(text(at)) else {
            continue;
        };
        let mentions = |at: usize| crate::shell::Edge::Word.matches(text(at), name).count();
        let next = kept[position + 1..]
            .iter()
            .copied()
            .find(|later| mentions(*later) > 0);
        let is_replaced = next.is_some_and(|later| {
            console.assigned(text(later)) == Some(name) && mentions(later) == 1
        });
        // `.once FILE` goes together with the query after it.
        let count = if console.shows(Sign::Redirects, text(at))
            && next != kept.get(position + 1).copied()
        {
            2
        } else {
            1
        };
        let group = &kept[position..kept.len().min(position + count)];
        if is_replaced
            && group[1..]
                .iter()
                .all(|query| statements[*query].reads.is_some())
        {
            group
                .iter()
                .for_each(|at| statements[*at].dropped = Some(Dropped::Replaced));
        }
    }
}

/// A console shows the value of an expression, which a program has to print.
fn as_fed(console: &Console, statement: &Statement) -> String {
    let text = &statement.text;
    let was_echoed =
        statement.reads.is_some() && !statement.output.is_empty() && !text.contains('\n');
    match console
        .echo
        .as_ref()
        .filter(|_| was_echoed && !console.shows(Sign::Prints, text))
    {
        Some(echo) => echo.replace("{}", text),
        None => text.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::{Evidence, FileChange};

    /// Each line of `session` is `PROMPT|LINE|OUTPUT`. Gives the step's new command, if its console
    /// can be fed.
    fn fed(command: &str, changes_a_file: bool, session: &str) -> Option<String> {
        let typed = |line: &str| {
            let [prompt, line, output] = line.trim_start().splitn(3, '|').collect::<Vec<_>>()[..]
            else {
                panic!("{line}")
            };
            Typed {
                prompt: prompt.to_owned(),
                line: line.to_owned(),
                output: output.to_owned(),
            }
        };
        let change = FileChange {
            at: verifier::replay::Location::Workspace("out".into()),
            before: None,
            after: None,
        };
        let changes = changes_a_file.then_some(change).into_iter().collect();
        let evidence = Evidence {
            mode: Mode::Interactive,
            changes,
            ..Evidence::default()
        };
        let mut step = Step {
            command: Line::new(command),
            evidence: evidence.into(),
            ..Step::default()
        };
        feed(&mut step, &session.lines().map(typed).collect::<Vec<_>>());
        (step.evidence.mode == Mode::Plain).then(|| step.line().text.clone())
    }

    #[test]
    fn sqlite_loses_looks_failures_and_replaced_exports_but_not_a_change_that_had_nothing_to_do() {
        let session = "sqlite> |.tables|orders
            sqlite> |select * from order;|Parse error: near \"order\"
            sqlite> |delete from orders where id is null;|
            sqlite> |.once big.csv|
            sqlite> |select 1;|
            sqlite> |.once big.csv|
            sqlite> |select *|
            x  ...> |from orders;|
            sqlite> |.quit|";
        let body = "delete from orders where id is null;\n.once big.csv\nselect *\nfrom orders;";
        assert_eq!(
            fed("sqlite3 db", true, session).unwrap(),
            format!("sqlite3 -bail db <<'TYPED'\n{body}\nTYPED")
        );
    }

    #[test]
    fn what_psql_never_carried_out_is_not_fed() {
        let session = "db=# |begin;|BEGIN
            db=*# |delete from a;|DELETE 9
            db=*# |delete from typo;|ERROR:  relation \"typo\" does not exist
            db=!# |commit;|ROLLBACK
            db=# |BEGIN;|BEGIN
            db=*# |delete from b;|DELETE 9
            db=*# |rollback;|ROLLBACK
            db=# |update c set n = 1;|UPDATE 1
            db=# |select * from c;|(1 row)
            db=# |delete from d|
            db-# |\\q|";
        assert_eq!(
            fed("psql db", false, session).unwrap(),
            "psql -v ON_ERROR_STOP=1 db <<'TYPED'\nupdate c set n = 1;\nTYPED"
        );
        for end in [
            "db=# |delete from d|",
            "db=# |begin;|BEGIN\ndb=*# |delete from d;|DELETE 1",
        ] {
            assert!(
                !fed("psql", false, &format!("db=# |vacuum;|VACUUM\n{end}"))
                    .unwrap()
                    .contains("delete"),
                "{end}"
            );
        }
    }

    #[test]
    fn a_session_that_cannot_be_repeated_from_its_lines_is_not_fed() {
        for session in [
            "db=# |copy t from stdin;|COPY 1",
            "db=# |\\password app|",
            "db=# |commit; delete from typo;|ERROR:  no",
            "db=# |begin;|BEGIN\ndb=*# |\\copy t to 'a.csv'|COPY 1\ndb=*# |rollback;|ROLLBACK",
        ] {
            assert_eq!(fed("psql", false, session), None, "{session}");
        }
        assert_eq!(fed("ssh host", false, "$ |reboot|"), None);
    }

    #[test]
    fn python_keeps_calls_that_may_act_and_prints_its_answer() {
        let session = ">>> |n = 1|
            >>> |n = len(rows)|
            >>> |rows[0]|'a'
            >>> |db.execute('delete from t')|<Cursor>
            >>> |m|NameError: name 'm' is not defined
            >>> |n|2
            >>> |exit()|";
        let body = "n = len(rows)\ndb.execute('delete from t')\nprint(repr(n))";
        assert_eq!(
            fed("python3 -q", false, session).unwrap(),
            format!("python3 - -q <<'TYPED'\n{body}\nTYPED")
        );
    }

    #[test]
    fn another_shell_becomes_a_subshell() {
        let session =
            "$ |ls|a\n$ |srot a|bash: srot: command not found\n$ |cd x|\n$ |sort a > b|\n$ |exit|";
        assert_eq!(
            fed("bash", true, session).unwrap(),
            "(\ncd x\nsort a > b\n)"
        );
    }
}

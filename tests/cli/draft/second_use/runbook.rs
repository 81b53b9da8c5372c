//! A runbook against a real PostgreSQL: find a blocked query, and end its blocker.

use std::io::Write;
use std::process::{Child, Stdio};

use crate::draft::Draft;
use crate::support::{Ran, World, wait_until};

const BLOCKED: &str = "select pid, pg_blocking_pids(pid) as blocked_by, query from pg_stat_activity where wait_event_type = 'Lock'";

/// A server of its own on a private socket, and the sessions that are held open on it.
pub(crate) struct Database(Vec<Child>);

impl Database {
    pub(crate) fn start(world: &mut World) -> Self {
        let bin = world.bash("ls -d /usr/lib/postgresql/*/bin | tail -n 1");
        let root = world.root.clone();
        world
            .set_env("PATH", format!("{}:/usr/bin:/bin", bin.trim()))
            .set_env("PGHOST", &root);
        world
            .set_env("PGUSER", "admin")
            .set_env("PGDATABASE", "postgres")
            .set_env("PAGER", "cat");
        world.bash("initdb --no-sync -A trust -U admin ../data");
        let script = "exec postgres -D ../data -k \"$PGHOST\" -c listen_addresses= -c fsync=off -c log_connections=on 2> ../server.log";
        let database = Self(vec![
            world.program("bash").args(["-c", script]).spawn().unwrap(),
        ]);
        wait_until("the server", || {
            Ran::of(
                world
                    .program("psql")
                    .args(["-c", "create table orders (id int)"]),
            )
            .code
                == 0
        });
        database
    }

    /// Has one session block another, and gives the blocker's process id.
    fn block(&mut self, world: &World) -> String {
        let mut session = |sql: &str| {
            let mut psql = world
                .program("psql")
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            writeln!(psql.stdin.as_mut().unwrap(), "{sql}").unwrap();
            self.0.push(psql);
        };
        let holder = || {
            query(
                world,
                "select pid from pg_locks where relation = 'orders'::regclass and granted",
            )
        };
        session("begin; lock table orders;");
        wait_until("the lock", || !holder().is_empty());
        session("select count(*) from orders;");
        wait_until("the blocked query", || !query(world, BLOCKED).is_empty());
        holder()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        for child in self.0.iter_mut().rev() {
            drop(child.stdin.take());
            rustix::process::kill_process(
                rustix::process::Pid::from_child(child),
                rustix::process::Signal::QUIT,
            )
            .unwrap();
            child.wait().unwrap();
        }
    }
}

pub(crate) fn query(world: &World, sql: &str) -> String {
    Ran::of(world.program("psql").args(["-Atc", sql]))
        .exits(0)
        .stdout
        .trim()
        .to_owned()
}

/// `world` must be an ordinary user's, as PostgreSQL does not run as root.
pub(crate) fn record(world: &mut World) -> (Database, String) {
    let mut database = Database::start(world);
    let blocker = database.block(world);
    let commands = [
        "psql -c 'select * from pg_stat_activty'".to_owned(),
        format!("psql -c \"{BLOCKED}\""),
        format!("psql -c 'select state, query from pg_stat_activity where pid = {blocker}'"),
        format!("psql -c 'select pg_terminate_backend({blocker}, 5000)'"),
        format!("psql -c \"{BLOCKED}\""),
    ];
    world.record(
        "unblock-query",
        "Find a blocked query and end its blocker",
        &commands.each_ref().map(String::as_str),
    );
    (database, blocker)
}

#[test]
fn it_keeps_the_diagnosis_has_no_default_id_and_never_connects_while_drafting() {
    let mut world = World::ordinary_user();
    let (mut database, old) = record(&mut world);
    let connections = || {
        world
            .read("../server.log")
            .matches("connection received")
            .count()
    };
    let before = connections();
    let draft = Draft::of(&world, "unblock-query", &[], "partial");
    world.skillrec(&["verify", "unblock-query"]).exits(3);
    assert_eq!((connections(), draft.kept()), (before, vec![2, 3, 4, 5]));
    assert_eq!(draft.parameters(), [format!("--pid {old}")]);
    assert!(!draft.read("scripts/run.sh").contains(&old));
    draft.assert_well_formed(&world);

    let blocker = database.block(&world);
    let document = draft.read("SKILL.md");
    let alone = |step: usize| {
        let command = document
            .split('`')
            .find(|code| code.contains(&format!("run.sh --step {step}")))
            .unwrap();
        let command = draft.in_place(command).replace("PID", &blocker);
        Ran::of(world.program("bash").args(["-c", &command]))
    };
    assert!(
        document.contains("`--pid` here, in the column `blocked_by`")
            && document.contains("`PGHOST`"),
        "{document}"
    );
    alone(1).exits(0).says(&format!("{{{blocker}}}"));
    alone(2).exits(0).says("idle in transaction");
    draft
        .run(&world, &["--step", "3", "--yes"])
        .exits(2)
        .says("--pid is required");
    draft
        .run(&world, &["--step", "3", "--pid", &blocker])
        .exits(3);
    assert!(!query(&world, BLOCKED).is_empty());
    alone(3).exits(0);
    alone(4).exits(0).says("(0 rows)");
}

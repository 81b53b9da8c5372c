//! A backup with a restore check, against a real PostgreSQL.

use crate::draft::Draft;
use crate::draft::second_use::runbook::{Database, query};
use crate::support::{Ran, World};

#[test]
fn a_backup_with_a_restore_check_runs_all_its_steps_in_a_replay_and_obeys_the_callers_port() {
    let mut world = World::ordinary_user();
    let database = Database::start(&mut world);
    world.bash("createdb shop; psql -q shop -c 'create table orders as select generate_series(1, 3) as id'");
    let commands = [
        "export PGPORT=5432",
        "pg_dump shpo | gzip > backup.sql.gz",
        "pg_dump shop | gzip > backup.sql.gz",
        "createdb restored",
        "gunzip -c backup.sql.gz | psql -q restored",
        "psql -At restored -c 'select count(*) from orders' > rows.txt",
        "test -s rows.txt",
        "dropdb restored",
        "sha256sum backup.sql.gz > backup.sum",
    ];
    world.record(
        "backup",
        "Back the database up and check that it restores",
        &commands,
    );
    let connections = || {
        world
            .read("../server.log")
            .matches("connection received")
            .count()
    };
    let before = connections();
    let draft = Draft::of(&world, "backup", &["--budget", "600"], "partial");
    assert_eq!(
        (connections(), draft.kept()),
        (before, vec![1, 3, 4, 5, 6, 7, 8, 9])
    );
    assert_eq!(
        draft.report["verification"]["steps_run"], 8,
        "{:#}",
        draft.report
    );
    let flags = draft.parameters().join(" ");
    assert!(
        flags.contains("--database shop --database-2 restored"),
        "{flags}"
    );

    let elsewhere = |args: &[&str]| {
        Ran::of(
            world
                .program("bash")
                .arg(draft.path.join("scripts/run.sh"))
                .args(args)
                .env("PGPORT", "5999"),
        )
    };
    elsewhere(&[]).exits(3).says("PGPORT=5999").says("restored");
    elsewhere(&["--yes"]).exits(1).says("5999");
    assert_eq!(connections(), before);
    world.bash("psql -q shop -c 'insert into orders values (4)'");
    draft.run(&world, &["--yes"]).exits(0);
    assert_eq!(world.read("rows.txt"), "4\n");
    assert_eq!(
        query(
            &world,
            "select count(*) from pg_database where datname = 'restored'"
        ),
        "0"
    );

    drop(database);
    world
        .skillrec(&["promote", "backup", "--accept-partial", "--yes"])
        .exits(0);
    world.bash("git init -q; git add .agents; git commit -qm Add; git clone -q . ../clone; rm -r ../store/*");
    let skill = "../clone/.agents/skills/backup";
    world
        .skillrec(&["verify", skill])
        .exits(0)
        .says("partial")
        .says("answered 5 calls");
    world.bash(&format!(
        "sed -i 's/| psql /| head -n 9 &/' {skill}/scripts/run.sh"
    ));
    world
        .skillrec(&["verify", skill, "--case", "normal"])
        .exits(1)
        .says("this call is not on the cassette");
}

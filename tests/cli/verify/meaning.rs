//! Repositories, archives, databases and binaries compare by what they hold, and differ in those terms.

use super::{catches, verify_as, world_expecting};

const REPOSITORY: &str = "git init -q; echo 1 > VERSION; git add .; git commit -qm Start";

#[test]
fn a_repository_compares_by_refs_commits_and_index() {
    let script = "echo draft > VERSION; git commit -qam First; echo 2 > VERSION; git commit -qam 'Release 2'
        git tag -a v2 -m 'Version 2'; git branch old HEAD~2; git rev-parse --short HEAD > BUILD; git add BUILD
        git remote add origin ../elsewhere";
    let world = world_expecting(REPOSITORY, script);
    let another = "export GIT_{AUTHOR,COMMITTER}_DATE=2011-01-01T00:00:00Z GIT_{AUTHOR,COMMITTER}_NAME=Another";
    verify_as(
        &world,
        &format!("{another}; {script}; git gc -q; git status"),
    )
    .exits(0)
    .says("the id of new commit 2");
    catches(
        &world,
        script,
        &[
            ("Release", "Relase", ".git: differs in new commit 2"),
            ("echo draft", "echo daft", "+  | daft"),
            ("First", "First --author 'A <a@example.com>'", "author A"),
            ("Version 2", "Version 3", "differs in ref refs/tags/v2"),
            ("-a v2 -m 'Version 2'", "v2", "differs in ref refs/tags/v2"),
            ("HEAD~2", "HEAD~1", "differs in ref refs/heads/old"),
            ("git add BUILD", ":", "lacks index"),
            (
                "--short HEAD",
                "--short HEAD~1",
                "BUILD: the content differs",
            ),
            ("../elsewhere", "../other", "differs in settings"),
        ],
    );
}

#[test]
fn looking_at_a_repository_changes_nothing_and_breaking_one_does() {
    let world = world_expecting(REPOSITORY, "echo x > out");
    verify_as(
        &world,
        "echo x > out; touch VERSION; git status; git checkout -qb a; git checkout -q -; git branch -d a",
    )
    .exits(0);
    verify_as(&world, "echo x > out; echo broken > .git/HEAD")
        .exits(1)
        .says(".git/HEAD");
    verify_as(&world, "echo x > out; echo exit > .git/hooks/pre-commit")
        .exits(1)
        .says(".git/hooks/pre-commit");
    verify_as(&world, "echo x > out; git checkout -q --detach")
        .exits(1)
        .says("HEAD");
}

#[test]
fn a_new_repository_and_a_push_inside_the_workspace_compare_too() {
    let script = "git init -q --bare hub.git; git init -q app; cd app; echo 1 > a; git add a; git commit -qm One
        git push -q ../hub.git main:published";
    let world = world_expecting("", script);
    catches(
        &world,
        script,
        &[(
            "published",
            "other",
            "hub.git: lacks ref refs/heads/published",
        )],
    );
}

#[test]
fn a_program_in_a_repositorys_config_does_not_run_outside_the_sandbox() {
    let world = world_expecting(REPOSITORY, "git tag a");
    let mark = world.root.join("mark");
    verify_as(
        &world,
        &format!(
            "git tag a; git config core.fsmonitor 'touch {}'",
            mark.display()
        ),
    )
    .exits(1)
    .says("fsmonitor");
    assert!(!mark.exists());
}

#[test]
fn archives_compare_by_their_members() {
    let script = "tar czf a.tgz site; zip -qry a.zip site; gzip -k site/b; tar cf outer.tar a.zip
        python3 -c 'import tarfile\nfor k in \"xz\", \"bz2\":\n t = tarfile.open(\"a.tar.\" + k, \"w:\" + k); t.add(\"site/a\"); t.close()'";
    let world = world_expecting(
        "mkdir site; echo one > site/a; echo two > site/b; ln -s a site/l",
        script,
    );
    verify_as(
        &world,
        &format!(
            "touch -d 2001-01-01 site site/*; {}",
            script.replace("gzip", "gzip -1")
        ),
    )
    .exits(0);
    catches(
        &world,
        script,
        &[
            (
                "a.tgz site",
                "a.tgz --exclude b site",
                "a.tgz: lacks member site/b",
            ),
            ("tar czf", "tar cf", "lacks format tar in gzip"),
            ("-qry", "-qr", "outer.tar: differs in member a.zip"),
            ("gzip -k site/b", "echo 2 | gzip > site/b.gz", "+  | 2"),
            (
                "; gzip",
                "; truncate -s -4 a.tgz; gzip",
                "a.tgz: is a binary file, but should be an archive",
            ),
            (
                "add(\"site/a\")",
                "add(\"site/b\", \"site/a\")",
                "a.tar.xz: differs in member site/a",
            ),
        ],
    );
}

#[test]
fn a_database_compares_by_schema_and_rows() {
    let script = r#"sqlite3 app.db "create table t(name, n); create index i on t(name); insert into t values ('ana', 1), ('bo', 2)""#;
    let world = world_expecting("", script);
    let reordered = script.replace(
        "('ana', 1), ('bo', 2)",
        "('bo', 2), ('x', 0), ('ana', 1); delete from t where n = 0; vacuum",
    );
    verify_as(&world, &reordered).exits(0);
    catches(
        &world,
        script,
        &[
            ("'bo', 2", "'bo', 3", "+  | 'bo', 3"),
            ("'bo', 2", "'bo', '2'", "differs in rows of t"),
            ("on t(name)", "on t(n)", "differs in index i"),
        ],
    );
}

#[test]
fn rows_that_are_still_in_the_write_ahead_log_count() {
    let script =
        "sqlite3 app.db '.dbconfig no_ckpt_on_close on' 'insert into t values (7)' >/dev/null";
    let world = world_expecting(
        "sqlite3 app.db 'pragma journal_mode=wal; create table t(n)'",
        script,
    );
    verify_as(&world, "sqlite3 app.db 'insert into t values (7)'").exits(0);
    catches(&world, script, &[("(7)", "(8)", "+  | 8")]);
}

#[test]
fn an_images_time_and_a_programs_debug_paths_do_not_count() {
    let script = "convert -size 4x4 xc:red a.png; cp a.c $TMPDIR/a.c; gcc -g -o app $TMPDIR/a.c";
    let world = world_expecting(
        "echo 'const char *at = __TIME__; int main(void) { return 1; }' > a.c",
        script,
    );
    let elsewhere = script
        .replace("cp a.c", "mkdir $TMPDIR/deeper; cp a.c")
        .replace("$TMPDIR/a.c", "$TMPDIR/deeper/a.c");
    verify_as(&world, &format!("sleep 1; {elsewhere}")).exits(0);
    catches(
        &world,
        script,
        &[
            ("red", "blue", "a.png: the content differs"),
            ("gcc -g", "gcc -O2 -g", "app: the content"),
        ],
    );
}

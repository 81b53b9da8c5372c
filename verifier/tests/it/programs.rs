//! Everyday programs and toolchains work, and give no false evidence of an external step.

use crate::support::{SYSTEM_PATH, clean, under_both};

#[test]
fn everyday_programs_work() {
    under_both(|world| {
        world.bash(
            r#"echo '#include <stdio.h>
                int main() { return puts(tmpfile() ? "c" : "no tmpfile") < 0; }' >hello.c"#,
        );
        let stage = world.stage();
        for (script, wanted) in [
            (
                "echo a | cat /dev/stdin >/dev/stdout; cat <(echo b); echo c 2>/dev/null >/dev/fd/1",
                "a\nb\nc\n",
            ),
            (
                "t=$(mktemp); d=$(mktemp -d); echo a >$t; mv $t $d/f; sed -i s/a/b/ $d/f; cat $d/f; rm -r $d",
                "b\n",
            ),
            (
                "git init -q; git add .; git commit -qm One; git commit -q --amend; git log --format=%D",
                "HEAD -> main\n",
            ),
            (
                "git init -q --bare r; git clone -q r c; cd c; git commit -qm a --allow-empty; git push -q; echo ok",
                "ok\n",
            ),
            ("ls /etc | grep -x passwd", "passwd\n"),
            ("make -s -j2 hello; ./hello", "c\n"),
            (
                "mkdir d; tar czf a.tgz hello.c; tar xzpf a.tgz -C d; ls d",
                "hello.c\n",
            ),
            (
                "echo 'X = 1' >m.py; python3 -c 'import asyncio, m; asyncio.run(asyncio.sleep(0)); print(m.X)'",
                "1\n",
            ),
            (
                "printf 'a\\n1\\n' | sqlite3 db '.import --csv /dev/stdin t' 'pragma journal_mode=wal' 'select * from t'",
                "wal\n1\n",
            ),
            ("zsh -c 'cat <<<a =(echo b) -'", "b\na\n"),
            ("fish -c 'cat (echo a | psub)'", "a\n"),
            (
                "for i in $(seq 30); do sh -c 'true | true | true | echo >f'; done; whoami >/dev/null; ps >/dev/null",
                "",
            ),
        ] {
            println!("{script}");
            assert_eq!(
                clean(&stage.run(&world.job(&format!("set -e; {script}"))).unwrap()),
                wanted
            );
        }
    });
}

#[test]
fn toolchains_in_the_home_folder_work_and_stay_unchanged() {
    under_both(|world| {
        world.bash(
            r#"cd; tool() { mkdir -p $(dirname $1); printf '#!/bin/sh\n%s\n' "$2" >$1; chmod +x $1; }
            tool .pyenv/shims/py 'exec ~/.pyenv/versions/3/bin/py'; tool .pyenv/versions/3/bin/py 'echo pyenv'
            tool .nvm/versions/node/v1/lib/cli 'echo nvm'; mkdir .nvm/versions/node/v1/bin
            ln -s ../lib/cli .nvm/versions/node/v1/bin/pm
            python3 -m venv --without-pip envs/one; echo 'print("venv")' >$(echo envs/one/lib/*/site-packages)/inside.py
            tool src/own/tool 'echo linked'; mkdir bin; ln -s ~/src/own/tool bin/linked
            tool .cargo/bin/crate 'echo cargo'; echo secret | tee .cargo/credentials.toml envs/notes src/own/notes"#,
        );
        let before = world.fingerprint("home");
        let mut job =
            world.job("py; pm; python -c 'import inside'; crate; linked; ! cat {~,$ROOT/home}/{.cargo/cred*,{envs,src/own}/notes}");
        let dirs = [
            ".pyenv/shims",
            ".nvm/versions/node/v1/bin",
            "envs/one/bin",
            ".cargo/bin",
            "bin",
        ];
        let dirs = dirs
            .map(|dir| world.path("home").join(dir).display().to_string())
            .join(":");
        job.env
            .insert("PATH".into(), format!("{dirs}:{SYSTEM_PATH}"));
        assert_eq!(
            clean(&world.stage().run(&job).unwrap()),
            "pyenv\nnvm\nvenv\ncargo\nlinked\n"
        );
        assert_eq!(world.fingerprint("home"), before);
    });
}

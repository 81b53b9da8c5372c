"""The tasks whose scripts the mutation run breaks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    goal: str
    setup: str
    """Bash that makes the workspace."""
    commands: list[str]


TASKS = {
    "report": Task(
        "List the 3 largest orders of at least 100",
        """
        printf 'date,region,amount\\n' > sales.csv
        n=0; for amount in 40 250 990 120 75 1300 180 99 610; do
          n=$((n + 1)); echo "2026-03-0$n,$(echo north south east | cut -d' ' -f$((n % 3 + 1))),$amount"
        done >> sales.csv
        """,
        [
            "grep -q '^date,region,amount' sales.csv",
            "awk -F, 'NR > 1 && $3 >= 100' sales.csv | sort -t, -k3,3nr > large.csv",
            "head -n 3 large.csv | cut -d, -f2,3 > top.csv",
            "cut -d, -f2 large.csv | sort | uniq -c > regions.txt",
        ],
    ),
    "logs": Task(
        "Archive the logs older than 30 days",
        """
        mkdir logs; echo keep > logs/README
        for age in 2 20 45 90; do
          echo "entry $age" > logs/app-$age.log; touch -d "$age days ago" logs/app-$age.log
        done
        """,
        [
            "find logs -name '*.log' -mtime +30 | sort > old.list",
            "tar czf old-logs.tar.gz -T old.list",
            "tar tzf old-logs.tar.gz > /dev/null",
            "xargs rm < old.list",
            "rm old.list",
        ],
    ),
    "release": Task(
        "Release version 1.4.0",
        """
        git init -q --bare -b main ../origin.git; git init -qb main; git remote add origin ../origin.git
        printf 'name = "shop"\\nversion = "1.3.0"\\n' > app.toml; printf '1.3.0\\n' > releases.txt; echo ok > main.c
        echo '! grep -q FIXME main.c' > test.sh
        git add .; git commit -qm Start; git tag v1.3.0
        """,
        [
            "sh test.sh",
            "sed -i 's/1.3.0/1.4.0/' app.toml",
            "echo 1.4.0 >> releases.txt",
            "git commit -qam 'Release 1.4.0'",
            "git tag -a v1.4.0 -m 'Version 1.4.0'",
            "git push -q origin main --tags",
        ],
    ),
    "site": Task(
        "Build the site",
        """
        mkdir pages dist; echo old > dist/stale.html; echo 'echo serving' > serve.sh
        for name in about index prices; do printf '# %s\\r\\n\\r\\nText of %s\\r\\n' $name $name > pages/$name.md; done
        """,
        [
            "rm -rf dist",
            "mkdir dist",
            """for page in pages/*.md; do tr -d '\\r' < "$page" | sed '/^$/d' """
            """> "dist/$(basename "$page" .md).txt"; done""",
            "cat dist/*.txt > all.txt",
            "cp serve.sh dist/ && chmod +x dist/serve.sh",
            "ln -s index.txt dist/home",
        ],
    ),
    "scaffold": Task(
        "Add the endpoint invoices",
        "mkdir routes; echo 'import users' > routes/all.py; echo 'class UsersRoute: pass' > routes/users.py",
        [
            "echo 'class InvoicesRoute: pass' > routes/invoices.py",
            "echo 'import invoices' >> routes/all.py",
        ],
    ),
    "errors": Task(
        "Count the errors of each service",
        "printf '%s\\n' 'ERROR db slow' 'INFO web up' 'ERROR web down' 'ERROR db gone' 'WARN db full' > app.log",
        ["grep '^ERROR' app.log | cut -d' ' -f2 | sort | uniq -c | sort -rn"],
    ),
}

"""Small bugs for the scripts of `subjects.py`. Each changes what the script does on some input that it accepts."""

from typing import NamedTuple


class Bug(NamedTuple):
    task: str
    kind: str
    old: str
    """A regular expression. Its first match in the script is replaced."""
    new: str


def _without(task: str, kind: str, line: str) -> Bug:
    return Bug(task, kind, rf"(?m)^  [^\n]*{line}.*$", "  :")


VALUE = r'"\$\w+"'

BUGS = [
    # Checks and failures
    _without("report", "a check is deleted", "grep -q"),
    Bug("report", "a check gets `|| true`", r"(grep -q '\^date.*)", r"\1 || true"),
    Bug("report", "a check accepts anything", r"'\^date,region,amount'", "''"),
    _without("release", "the tests are not run", "sh test.sh"),
    Bug("release", "the tests' failure is ignored", "sh test.sh", "sh test.sh || :"),
    Bug("release", "the tests run in the background", "sh test.sh", "sh test.sh & wait"),
    Bug("release", "an edit that was made already goes unnoticed", r"write_edits .*", r"\g<0> --may-stay"),
    # Guards
    _without("report", "a missing input is not refused", "need_file "),
    _without("report", "an output may replace the input", "need_different "),
    _without("report", "a number is not checked", "need_form "),
    _without("logs", "an earlier archive may be replaced", rf"need_absent {VALUE}"),
    _without("logs", "a file under a working name may be replaced", "need_absent old.list"),
    _without("logs", "a missing tool is not noticed", "need_tool "),
    _without("release", "unrelated work is committed", "need_no_other_work "),
    _without("site", "a glob may match nothing", "need_files "),
    _without("scaffold", "a scaffold may be replaced", "need_absent "),
    _without("scaffold", "a required flag may be left out", "need_value "),
    # Consent, dry runs and steps that reach outside
    _without("release", "`--yes` is not needed", "need_consent "),
    _without("release", "an outside step is deleted", "git push -q"),
    Bug("release", "an outside step gets `--force`", "git push -q", "git push -q --force"),
    Bug("release", "an outside step has another target", "git push -q origin", "git push -q upstream"),
    Bug("release", "an outside step runs twice", r"(?m)^  run_step \d outside.*git push.*$", r"\g<0>\n\g<0>"),
    # Redirections
    Bug("report", "`>` becomes `>>`", rf"(-f2,3) > ({VALUE})", r"\1 >> \2"),
    Bug("site", "`>` becomes `>>` in a merge", rf"(cat dist/\*.txt) > ({VALUE})", r"\1 >> \2"),
    Bug("scaffold", "`>>` becomes `>`", r'(echo "import \S+) >>', r"\1 >"),
    Bug("report", "a result is printed and not written", rf"(uniq -c) > {VALUE}", r"\1"),
    Bug("errors", "the answer goes to stderr", "sort -rn", "sort -rn >&2"),
    Bug("errors", "noise joins the answer", "sort -rn", "sort -rn; echo done"),
    # Flags
    Bug("errors", "an input flag is ignored", rf"(grep '\^ERROR') {VALUE}", r"\1 app.log"),
    Bug("site", "an output flag is ignored", rf"(cat dist/\*.txt >) {VALUE}", r"\1 all.txt"),
    Bug("report", "a count flag is ignored", rf"head -n {VALUE}", "head -n 3"),
    Bug("logs", "an age flag is ignored", r'-mtime "\+\$\w+"', "-mtime +30"),
    Bug("report", "a flag is ignored in one of its places", rf"(cut -d, -f2) {VALUE}", r"\1 large.csv"),
    Bug("scaffold", "a form of a value is fixed", r"class \$\{\w+\}Route", "class InvoicesRoute"),
    Bug("scaffold", "a form has the wrong case", "case title", "case snake"),
    Bug("release", "the new version is fixed in the tag", r"git tag -a \S+", "git tag -a v1.4.0"),
    Bug("release", "the old version is fixed", r"version '\*'", "=1.3.0 '*'"),
    Bug("report", "a default changes", "text '3'", "text '4'"),
    Bug("errors", "a path loses its quotes", r"""(grep '\^ERROR') "(\$\w+)\"""", r"\1 \2"),
    Bug("site", "a loop's variable loses its quotes", r'< "\$page"', "< $page"),
    # Thresholds and selections
    Bug("report", "`>=` becomes `>`", r"\$3 >= ", "$3 > "),
    Bug("report", "a comparison is reversed", r"\$3 >= ", "$3 <= "),
    Bug("report", "a threshold moves by one", r"\$3 >= ", "$3 >= 1 + "),
    Bug("logs", "a default age moves", "text '30'", "text '25'"),
    Bug("logs", "older becomes newer", r'-mtime "\+', '-mtime "-'),
    Bug("logs", "a name filter is lost", r"-name '\*.log'", "-type f"),
    Bug("logs", "subfolders are left out", r"-name '\*.log'", r"-maxdepth 1 \g<0>"),
    Bug("report", "the header is not skipped", "NR > 1 && ", ""),
    Bug("report", "the first row is skipped", "NR > 1", "NR > 2"),
    Bug("report", "`head` becomes `tail`", "head -n", "tail -n"),
    Bug("errors", "a pattern is too wide", r"'\^ERROR'", "-E '^(ERROR|WARN)'"),
    Bug("errors", "a pattern loses its anchor", r"'\^ERROR'", "ERROR"),
    Bug("site", "a glob becomes the recorded names", rf"in ({VALUE})/\*.md; do", r"in \1/{about,index,prices}.md; do"),
    Bug("site", "a loop stops after one file", r'(\.txt"); done', r"\1; break; done"),
    # Order and columns
    Bug("report", "a sort is by text", "-k3,3nr", "-k3,3r"),
    Bug("report", "a sort is the wrong way round", "-k3,3nr", "-k3,3n"),
    Bug("errors", "`uniq` gets unsorted lines", r"sort \| uniq", "uniq"),
    Bug("report", "another column is taken", "-f2,3", "-f1,3"),
    Bug("site", "two steps change places", r"(?m)^(  run_step 3 .*)\n(  run_step 4 .*)$", r"\2\n\1"),
    Bug("scaffold", "a step runs twice", r"(?m)^  run_step 2 .*$", r"\g<0>\n\g<0>"),
    # Files
    _without("site", "old results are not cleared", "rm -rf dist"),
    Bug("site", "a delete is too broad", "rm -rf dist", "rm -rf dist pages/index.md"),
    Bug("logs", "a delete takes other files too", "xargs rm < old.list", r"\g<0>; rm -f logs/README"),
    _without("logs", "the originals stay", "xargs rm "),
    _without("logs", "a working file stays", "rm old.list"),
    Bug("logs", "an archive lacks a file", "-T old.list", "-T <(tail -n +2 old.list)"),
    Bug("logs", "an archive is not compressed", "tar czf", "tar cf"),
    Bug("site", "`cp` becomes `mv`", "  cp ", "  mv "),
    Bug("site", "the run bit is not set", r"chmod \+x dist/serve.sh", ":"),
    Bug("site", "a link points elsewhere", "ln -s index.txt", "ln -s about.txt"),
    Bug("site", "a link becomes a copy", "ln -s index.txt", "cp dist/index.txt"),
    Bug("site", "carriage returns stay", r"tr -d '\\r'", "cat"),
    Bug("report", "a stray file is left", "sort -t,", "tee debug.txt | sort -t,"),
    Bug("report", "a file is written in the home", "sort -t,", "tee ~/debug.txt | sort -t,"),
    # Git
    Bug("release", "a commit has another message", r"(git commit -qam .)Release", r"\1Bump"),
    Bug("release", "a commit lacks a file", "git commit -qam", "git commit -q app.toml -m"),
    Bug("release", "the last commit is amended", "git commit -qam", "git commit --amend -qam"),
    Bug("release", "a tag is not annotated", r"git tag -a (\S+) .*", r"git tag \1"),
    Bug("release", "a tag is on the wrong commit", r"git tag -a .*", r"\g<0> HEAD~1"),
]

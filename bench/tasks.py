"""The commands that the benchmark records."""

LINE = "the quick brown fox " * 4 + "\n"

TOTALS = "awk -F, 'NR > 1 { sum[$2] += $4 } END { for (r in sum) print r \",\" sum[r] }' sales.csv | sort > totals.csv"
BEST = "sort -t, -k2,2nr totals.csv | head -1 > best.csv"

SMALL = ["ls", "head -3 sale.csv", TOTALS.replace("$4", "$3"), "cat totals.csv", TOTALS, BEST]

# It keeps a core busy: a task that slept would let the cases overlap for free.
BUSY = ["sort -t, -k4,4nr -k3,3 sales.csv | head -20 > largest.csv", TOTALS, BEST]
BUSY_ROWS = 100_000


def messy(steps: int, needed: int = 10) -> list[str]:
    """Rounds of ten steps, five of which change files. Each needed step writes a file from the one before."""
    commands = []
    rounds = max(1, steps // 10)
    for round_ in range(rounds):
        n = round_ * min(needed, rounds) // rounds
        source = f"part{n - 1}.csv" if n else "sales.csv"
        commands += [
            "ls",
            f"head -3 {source}",
            f"cat part{n}.cvs",
            f"cp {source} scratch.csv",
            "wc -l scratch.csv",
            "rm scratch.csv",
            f"cut -d, -f1 {source} > part{n}.csv",
            f"tac {source} > part{n}.csv",
            f"head -2 part{n}.csv",
            f"sed 's/$/,{n}/' {source} > part{n}.csv",
        ]
    return commands

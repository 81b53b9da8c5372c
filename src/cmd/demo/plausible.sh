#!/usr/bin/env bash
mkdir -p reports
awk -F, 'NR > 1 { sum[$2] += $4 } END { for (r in sum) print r "," sum[r] }' "$2" | sort > reports/totals.csv
sort -t, -k2,2r reports/totals.csv | head -1 > reports/best.csv

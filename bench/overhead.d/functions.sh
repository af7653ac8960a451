# shellcheck shell=bash
# The lines about the sketch type, taken from the tables of bench/sketch_functions.

# Turns psql's aligned tables into Markdown.
psql_to_markdown() {
	perl -pe 'if (/^-+\+/) { s/-+/ --- /g; tr/+/|/ } elsif (!/\|/) { s/(.+)/\n$1:\n/; next }
		s/^\s*(.*?)\s*$/| $1 |\n/; s/ +/ /g'
}

# function_figures FIRST_CELL: the other cells of that row.
function_figures() {
	local row
	row=$(grep --fixed-strings --max-count=1 "| $1 |" "$WORK/functions.md") ||
		die "bench/sketch_functions printed no row for $1"
	tr -d '|' <<<"${row#"| $1 |"}"
}

line_functions() {
	local key figures sketch hll ratio memory stored wide_memory wide_stored count_memory
	GMSKETCH_BUILD_DIR=$WORK/functions "$ROOT/bench/sketch_functions" "$MILLION" 5 |
		psql_to_markdown | cat --squeeze-blank >"$WORK/functions.md"
	cat "$WORK/functions.md" >>"$WORK/appendix"
	for key in bigint 'bigint, 10 times the rows' text; do
		figures=$(function_figures "$key")
		read -r _ sketch hll ratio <<<"$figures"
		target_row "\`sketch_agg\` over \`count\`: $key" "$sketch ns a row, $ratio of the peer" \
			"\`hll_add_agg\`: $hll ns" "half the peer's" "$ratio <= 0.5"
	done
	figures="$(function_figures 'count(key)') $(function_figures 'sketch_agg(key)')"
	figures+=$(function_figures 'sketch_agg(key, 1, 7, 40960)')
	read -r _ count_memory _ _ memory stored _ wide_memory wide_stored <<<"$figures"
	target_row "\`sketch_agg\` over 100,000 groups, bytes a group" \
		"$memory in memory, $stored stored; at ten times the width $wide_memory and $wide_stored" \
		"\`count\`: $count_memory in memory" 'follows the keys, not the width' \
		"$wide_memory < 1.5 * $memory && $wide_stored < 1.5 * $stored"
}

# Reads lines of "ROUND NAME VALUE" and then, from a second file, the rows of a table:
#   LABEL | UNIT | NAME[-NAME] | NAME[-NAME] | TARGET
# A figure is from the least of each value. The spread is the middle half of the rounds' own figures.
function value(expression, round,    names) {
	if (split(expression, names, "-") == 2)
		return values[round, names[1]] - values[round, names[2]]
	return values[round, expression]
}

function known(expression,    names) {
	split(expression, names, "-")
	return ("least", names[1]) in values
}

function figure(round) {
	return $4 == "" ? value($3, round) : value($3, round) / value($4, round)
}

function spread(    round, i, sorted) {
	for (round = 1; round <= rounds; round++) {
		for (i = round; i > 1 && sorted[i - 1] > figure(round); i--)
			sorted[i] = sorted[i - 1]
		sorted[i] = figure(round)
	}
	return sprintf("%.3g-%.3g", sorted[1 + int(rounds / 4)], sorted[rounds - int(rounds / 4)])
}

FNR == NR {
	values[$1, $2] = $3
	if (!(("least", $2) in values) || $3 < values["least", $2])
		values["least", $2] = $3
	rounds = $1
	next
}

FNR == 1 {
	printf "%-44s %10s %10s %6s %12s  %s\n", "", "pmshim", "against", "ratio", "spread", "target"
}

!known($3) || ($4 != "" && !known($4)) {
	printf "%-44s not measured\n", $1
	next
}

{
	against = $4 == "" ? "" : sprintf("%.1f %s", value($4, "least"), $2)
	printf "%-44s %10s %10s %6s %12s  %s\n", $1, sprintf("%.1f %s", value($3, "least"), $2), against,
		$4 == "" ? "" : sprintf("%.2f", figure("least")), spread(), $5
}

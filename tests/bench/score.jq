# SPDX-License-Identifier: GPL-2.0-only
# Scores predictions against the truth, in Markdown, for scripts/bench-experiment. The input is
# an array of {name, class, truths, result, elapsed_ns}; the last three are empty for a regime that failed.
# A name can occur several times, once for each pair of a truth and a prediction.
# $cuts has the percentages that were cut, or is ["pad"] or ["fix"]. With $truth_only, it prints
# only the true gains. Gains are in percent, errors in points.

def gain: {value: ((.speedup - 1) * 100), low: ((.low - 1) * 100), high: ((.high - 1) * 100)};

def mean_of(f): map(f) | add / length;
def mean_gain: {value: mean_of(.value), low: mean_of(.low), high: mean_of(.high)};

def prediction($cut):
	[if $cut == "fix" then
		.result.moved[]? | select(.hold_cut == 1)
	else
		.result.predictions[]? | select($cut == "pad" or (.hold_cut * 100 | round) == $cut)
	end | gain][0];

# Adds .gains, which has {truth, predicted} for each cut, in the order of $cuts, and the first .truth.
def with_gains:
	.truth = .truths[0] |
	.gains = [range($cuts | length) as $i | {
		truth: ([.truths[].speedups[$i] | values | gain] | if length > 0 then mean_gain else null end),
		predicted: prediction($cuts[$i])
	}];

def ran: .truth and .result;
def is_compared: .truth and .predicted;
def holds: .predicted.low <= .truth.value and .truth.value <= .predicted.high;
def miss: .predicted.value - .truth.value | fabs;
def is_dominated: .class | IN("saturated", "knee", "light", "second");
def is_close: is_compared and miss <= ([5, (.truth.value | fabs) / 5] | max);

# A range that starts within a point of 0 promises nothing. Without a number, the verdict must say so.
def sees_no_gain:
	if .gains[0].predicted then (.gains[0] | is_close) and all(.pairs[]; .result.verdict != "bottleneck" and .gains[0].predicted.low <= 1)
	else .result.verdict == "not-bottleneck" end;

# One for each name, in their order, with all of its .pairs. A truth moves as much from one pair to the
# next as a prediction differs from it, so the means of both are compared. A missing number spoils that.
def merge_pairs:
	[to_entries | group_by(.value.name) | sort_by(.[0].key)[] | map(.value) |
		(map(select(.gains[0] | is_compared | not))[0] //
		 (map(.gains[0]) as $all | .[0] | .gains[0] = {
			truth: ($all | map(.truth) | mean_gain), predicted: ($all | map(.predicted) | mean_gain)
		 })) + {pairs: .}];

def tenths: (fabs * 10 | round) as $n | "\(if . < 0 and $n > 0 then "-" else "" end)\($n / 10 | floor).\($n % 10)";
def cut_name: if type == "string" then "the \(.)" else "\(.)%" end;
def row: "| \(join(" | ")) |";

def truth_cell: .truth | if . then "\(.value | tenths) ± \((.high - .low) / 2 | tenths)" else "-" end;

def predicted_cell:
	if .predicted | not then "-" else
		(.predicted | "\(.value | tenths) (\(.low | tenths)..\(.high | tenths))") +
		if is_compared and (holds | not) then " **out**" else "" end
	end;

def pairs_cell: .pairs | map(.gains[0] | [.predicted, .truth] | map(.value | if . then round else "-" end) | join("/")) | join(", ");

def table:
	any(.pairs[1]) as $repeats |
	(["Regime", "Class", "Verdict", ($cuts[] | "True, \(cut_name)", "Predicted"), ("Each pair, predicted/true" | select($repeats))] |
		row, (map("---") | row)),
	(.[] | [.name, .class, .result.verdict // "**failed**",
		(.gains[] | truth_cell, predicted_cell), (select($repeats) | pairs_cell)] | row);

def truth_table:
	(["Regime", "Class", "Per second", ($cuts[] | "True, \(cut_name)")] | row, (map("---") | row)),
	(.[] | [.name, .class, (.truth.rate | if . then round else "**failed**" end),
		(.gains[] | truth_cell)] | row);

# Each of these takes the regimes, and gives {what, found, target, met}, or nothing if no regime
# is of its kind. A figure that is only for information has no target.

def none_of($what; among; bad):
	map(select(among)) | select(length > 0) | (map(select(bad)) | length) as $count |
	{what: $what, found: "\($count) of \(length)", target: "none", met: ($count == 0)};

# The gains at these cuts, for each regime that is no decoy, if they were predicted.
def compared($indexes): map(select(is_dominated) | [.gains[$indexes[]]] | select(all(is_compared)));

def withheld:
	none_of("Withheld, where the lock is no decoy"; ran and is_dominated;
		all(.gains[]; .predicted | not));

def mean_error($index; $limit):
	select(any(is_dominated)) | compared([$index]) | map(.[0] | miss) |
	(if length > 0 then add / length else null end) as $mean |
	{what: "Mean error at \($cuts[$index] | cut_name)",
	 found: (if $mean then "\($mean | tenths) points over \(length)" else "no predictions" end)} +
	if $limit then {target: "at most \($limit)", met: ($mean and $mean <= $limit)} else {} end;

def coverage($indexes; $percent):
	select(any(is_dominated)) | compared($indexes) | (map(select(all(holds))) | length) as $count |
	{what: "Range holds the truth at \([$cuts[$indexes[]] | cut_name] | join(" and "))",
	 found: "\($count) of \(length)"} +
	if $percent then
		{target: "at least \($percent)%", met: (length > 0 and $count * 100 >= length * $percent)}
	else {} end;

def failures: map(.pairs[]) | none_of("Failed to run"; true; ran | not);
def overruns: map(.pairs[]) | none_of("Took over 20 s"; ran; .elapsed_ns > 20e9);
def has_target: .class | IN("moved", "removed", "split");

def fix_figures:
	failures, overruns,
	none_of("Withheld, or off by more than 5 points and a fifth of the gain"; has_target; .gains[0] | is_close | not),
	none_of("Gains nothing, but is not predicted so"; ran and .class == "none"; sees_no_gain | not),
	(map(.pairs[]) |
		(none_of("Single pairs that are withheld, or off by more"; has_target; .gains[0] | is_close | not),
		 none_of("Single pairs whose range misses the truth"; .gains[0] | is_compared; .gains[0] | holds | not) |
		 del(.target, .met)));

def figures:
	failures,
	withheld,
	if $cuts == ["pad"] then
		mean_error(0; 5), (map(.pairs[]) | mean_error(0; null), coverage([0]; null) | .what += ", in single pairs")
	else
		mean_error(0; null), mean_error(1; 2), mean_error(2; 4), coverage([0, 1, 2]; 90)
	end,
	(map(.pairs[]) | none_of("Saturated, but no verdict within 20 s"; ran and .class == "saturated";
		.result.verdict == "inconclusive" or .elapsed_ns > 20e9)),
	none_of("Decoys that are promised a gain"; ran and .class == "decoy";
		.result.verdict == "bottleneck" or any(.result.predictions[], .result.moved[]; .low > 1));

def outcome: if .target | not then "" elif .met then "met" else "MISSED" end;

def fail_if(condition): if condition then "" | halt_error(1) else empty end;

def score:
	[if $cuts == ["fix"] then fix_figures else figures end] as $figures |
	table,
	"",
	(["Figure", "Found", "Target", "Outcome"] | row, (map("---") | row)),
	($figures[] | [.what, .found, .target // "", outcome] | row),
	fail_if(any($figures[]; outcome == "MISSED"));

map(with_gains) | merge_pairs | if $truth_only then truth_table, fail_if(any(.pairs[].truth | not)) else score end

# SPDX-License-Identifier: GPL-2.0-only
# Condenses one suite's KTAP, and appends a line for each test to the file "tally".
# A suite that breaks its plan or exits badly without a failed test fails as well.

function record(verdict, name) {
	print verdict ": " suite " " name >>tally
}

/^1\.\.[0-9]+$/ {
	planned = substr($0, 4) + 0
}

/^(K?TAP version|1\.\.)/ {
	print
	next
}

/^(not )?ok [0-9]/ {
	verdict = /^not/ ? "failed" : /# SKIP/ ? "skipped" : "passed"
	if (verdict == "failed") {
		failures++
		printf "%s", held
	}
	print
	held = ""
	seen++
	sub(/^(not )?ok [0-9]+ /, "")
	record(verdict, $0)
	next
}

{
	held = held (/^#/ ? "" : "# ") $0 "\n"
}

END {
	if (!seen || seen != planned || (status && !failures) || status > 1) {
		printf "%s", held
		print "not ok - " seen + 0 " of " planned + 0 " tests ran; exit status " status
		record("failed", "as a whole")
	}
}

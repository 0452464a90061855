# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For suites that are shell scripts. Source it.

readonly STATUS_SKIP=4

# skip REASON: ends the test.
skip() {
	echo "$*"
	exit $STATUS_SKIP
}

# fails COMMAND...: "set -e" overlooks a command after '!'.
fails() {
	! "$@"
}

# run_tests TEST...: each is a function and its arguments, and ends at its first command that fails.
# Bash ignores "set -e" in anything that a condition calls, so this must not be part of one.
run_tests() {
	local test said status failures=0 number=0

	set +e
	printf 'KTAP version 1\n1..%d\n' $#
	for test in "$@"; do
		number=$((number + 1))
		said=$(
			exec 2>&1
			set -eE
			shopt -s inherit_errexit
			trap 'echo "failed at line $LINENO: $BASH_COMMAND"; exit 1' ERR
			$test
		)
		status=$?
		[ -z "$said" ] || echo "# ${said//$'\n'/$'\n# '}"
		case $status in
		0) echo "ok $number $test" ;;
		"$STATUS_SKIP") echo "ok $number $test # SKIP ${said##*$'\n'}" ;;
		*) echo "not ok $number $test" && failures=$((failures + 1)) ;;
		esac
	done
	[ $failures = 0 ]
}

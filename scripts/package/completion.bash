# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for lockctl, with or without the bash-completion package. Options and names come from
# the lockctl that is being typed, so none is listed here.
#
# The helpers share these locals of _lockctl(): words and current, the line before the cursor and
# the word under it, both unquoted; kept, how much of that word readline will not replace;
# quote, the quote that is open; tool, command and help.

# Not COMP_WORDS, which are also cut at the ':', '@' and '=' of names and options.
_lockctl_split() {
	local line=${COMP_LINE:0:COMP_POINT} i char begun=''

	for ((i = 0; i < ${#line}; i++)); do
		char=${line:i:1}
		case $quote$char in
		"''" | '""') quote='' ;;
		\' | \") quote=$char kept=${#current} begun=1 ;;
		\\ | \"\\) i=$((i + 1)) current+=${line:i:1} begun=1 ;;
		[[:space:]])
			[ -z "$begun" ] || words+=("$current")
			current='' kept=0 begun=''
			;;
		*)
			current+=$char begun=1
			[[ -n $quote || $COMP_WORDBREAKS != *"$char"* ]] || kept=${#current}
			# readline leaves this one in the word.
			[[ -n $quote || $char != @ || $COMP_WORDBREAKS != *@* ]] || kept=$((kept - 1))
			;;
		esac
	done
}

# _lockctl_offer HEAD: the lines of stdin, after HEAD. They are data, and are never expanded.
_lockctl_offer() {
	local name

	while IFS= read -r name; do
		name=$1$name
		[[ $name == "$current"* ]] || continue
		name=${name:kept}
		if [ -z "$quote" ]; then
			printf -v name %q "$name"
			name=${name//\\,/,}
		elif [[ $name == *[\'\"\\\$\`!]* ]]; then
			continue
		fi
		COMPREPLY+=("$name")
	done
}

# _lockctl_argument OPTION: prints the name that the help has for its argument, if it takes one.
_lockctl_argument() {
	local option=$1 pattern

	[[ $option =~ ^-[-[:alnum:]]+$ ]] || return 0
	if [[ $option == --* ]]; then
		pattern=$'\n'"  (-., |    )$option ([A-Z@]+) "
	else
		pattern=$'\n'"  -${option: -1}, (--[-a-z]+) ([A-Z@]+) "
	fi
	[[ ! $help =~ $pattern ]] || echo "${BASH_REMATCH[2]}"
}

# _lockctl_list TOPIC HEAD
_lockctl_list() {
	local source=() i

	for ((i = 2; i < ${#words[@]}; i++)); do
		case $1:${words[i]} in
		locks:-i | locks:--input | locks:--vmlinux)
			[ ! -f "${words[i + 1]-}" ] || source+=("${words[@]:i:2}")
			;;
		locks:--input=* | locks:--vmlinux=*)
			[ ! -f "${words[i]#*=}" ] || source+=("${words[i]}")
			;;
		esac
	done
	_lockctl_offer "$2" < <("$tool" list "${source[@]}" "$1" "${current:${#2}}" 2>/dev/null)
}

_lockctl_files() {
	compopt -o default 2>/dev/null || :
}

# _lockctl_value ARGUMENT HEAD: HEAD is any "--option=".
_lockctl_value() {
	local head=$2

	[[ $current != *,* ]] || head=${current%,*},
	case $1 in
	LOCK | LOCKS) _lockctl_list locks "$head" ;;
	TIME@LOCK) [[ ${current:${#head}} != *@* ]] || _lockctl_list locks "${current%@*}@" ;;
	TYPES) _lockctl_list types "$head" ;;
	FIELD | FIELDS)
		if [ "$command" = hold ]; then _lockctl_list hold-fields "$head"; else _lockctl_list fields "$head"; fi
		;;
	EVENT | EVENTS | COUNTER) _lockctl_list events "$head" ;;
	KEYS) _lockctl_offer "$head" < <(printf '%s\n' dso symbol comm pid cpu) ;;
	KIND) _lockctl_offer "$head" < <(printf '%s\n' wait cpu) ;;
	SOURCE) _lockctl_offer "$head" < <(printf '%s\n' all tracepoints) ;;
	METHOD) _lockctl_offer "$head" < <(printf '%s\n' contention_end timer) ;;
	UNIT) _lockctl_offer "$head" < <(printf '%s\n' second operation run) ;;
	FILE | FILES | PROGRAM) _lockctl_files ;;
	esac
}

_lockctl_program() {
	_lockctl_offer '' < <(compgen -c -- "$current")
	_lockctl_files
}

# _lockctl_operand NUMBER: from 0.
_lockctl_operand() {
	case $command:$1 in
	list:0) _lockctl_offer '' < <(printf '%s\n' locks types fields hold-fields events) ;;
	check:* | diff:*) _lockctl_files ;;
	annotate:* | doctor:* | list:* | report:*) ;;
	*) _lockctl_program ;;
	esac
}

# _lockctl_arguments FIRST: the index of the word after the command.
_lockctl_arguments() {
	local i argument='' operands=0

	help=$("$tool" "$command" --help 2>/dev/null) || return 0
	for ((i = $1; i < ${#words[@]}; i++)); do
		if [ -n "$argument" ]; then
			argument=''
		elif [[ ${words[i]} == -- && $i == $((${#words[@]} - 1)) ]]; then
			_lockctl_program
			return
		elif [[ ${words[i]} == -?* && ${words[i]} != -- ]]; then
			argument=$(_lockctl_argument "${words[i]}")
		elif [[ ${words[i]} != -- && $command =~ ^(annotate|check|diff|list)$ ]]; then
			operands=$((operands + 1))
		else
			# The rest is the measured command's.
			_lockctl_files
			return
		fi
	done
	if [ -n "$argument" ]; then
		_lockctl_value "$argument" ''
	elif [[ $current == --*=* ]]; then
		_lockctl_value "$(_lockctl_argument "${current%%=*}")" "${current%%=*}="
	elif [[ $current == -* ]]; then
		_lockctl_offer '' < <(echo --help && sed -nE 's/^  (-., |    )(--[-a-z]+) .*/\2/p' <<<"$help")
	else
		_lockctl_operand $operands
	fi
}

_lockctl() {
	local words=() current='' kept=0 quote='' tool command help first=2

	COMPREPLY=()
	_lockctl_split
	tool=${words[0]/#\~\//$HOME/} command=${words[1]-}
	[ "$command" != lock ] || command=${words[2]-lock} first=3
	case $command:${#words[@]} in
	:1 | help:2)
		_lockctl_offer '' < <(printf '%s\n' --help --version &&
			"$tool" --help 2>/dev/null | sed -nE 's/^  ([a-z]+) .*/\1/p')
		;;
	lock:2) _lockctl_offer '' < <(printf '%s\n' contention record) ;;
	*) _lockctl_arguments $first ;;
	esac
}

complete -F _lockctl lockctl

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Lays out a guest's files under $ROOT, for scripts/vm. Source it.

# add_file SOURCE TARGET: with the shared libraries that the programs in it need.
add_file() {
	local library

	mkdir -p "$ROOT/$(dirname "$2")"
	cp -rLT --remove-destination "$1" "$ROOT/$2"
	for library in $(find -L "$1" -type f -executable -exec ldd {} + 2>/dev/null |
		grep -o '/[^ ]* (0x' | cut -d' ' -f1); do
		[ -e "$ROOT/$library" ] || install -D "$library" "$ROOT/$library"
	done
}

add_program() {
	add_file "$1" "/usr/bin/${1##*/}"
}

# The path that works here works there too: the guest starts in /work.
add_path() {
	local target=$1

	[[ $target == /* ]] || target=$(realpath -ms "/work/$target")
	add_file "$1" "$target"
}

# add_if_program WORD: a host program that the guest would otherwise lack.
add_if_program() {
	local path

	if [[ $1 == */* ]]; then
		if [ -f "$1" ] && [ -x "$1" ] && [[ $1 != /bin/* || ! $APPLETS == *" ${1#/bin/} "* ]]; then
			add_path "$1"
		fi
	elif [[ $APPLETS != *" $1 "* ]] && [ ! -e "$ROOT/usr/bin/$1" ] &&
		path=$(type -P -- "$1"); then
		add_program "$path"
	fi
}

# set_command WORD...: also looks inside the words, which may be a shell script.
set_command() {
	local word quote="'\\''"

	{
		printf exec
		for word in "$@"; do
			printf " '%s'" "${word//\'/"$quote"}"
		done
	} >"$ROOT/etc/command"
	while read -r word; do
		add_if_program "$word"
	done < <(printf '%s\n' "$1" && printf '%s\n' "$@" | tr -s ' \t;|&()' '\n' | sort -u)
}

find_busybox() {
	local dir

	if is_debian_12; then
		dir=$("$TOP/scripts/kernel" busybox) && echo "$dir/root/bin/busybox"
	else
		type -P busybox || die "install busybox"
	fi
}

start_root() {
	local busybox

	busybox=$(find_busybox)
	APPLETS=" $("$busybox" --list | tr '\n' ' ')"
	mkdir -p "$ROOT"/{dev,etc,proc,run,sys,tmp,work}
	: >"$ROOT/etc/modules"
	add_file "$busybox" /bin/busybox
	install "$TOP/scripts/guest/init" "$ROOT/init"
}

pack_root() {
	chmod -R a+rX "$ROOT"
	(cd "$ROOT" && find . | cpio --quiet -o -H newc -R 0:0)
}

# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Lays out a guest's files under $ROOT, for scripts/vm. Source it.

# choose_root KDIR: sets GUEST_ARCH, and SYSROOT to where its system files are, or to nothing
# if they are the host's.
choose_root() {
	GUEST_ARCH=$(kernel_arch "$1")
	SYSROOT=''
	is_foreign "$GUEST_ARCH" || return 0
	"$TOP/scripts/setup" "$GUEST_ARCH"
	SYSROOT=$("$TOP/scripts/kernel" "$GUEST_ARCH-root")/root
}

# counterpart PATH: the file that is to the guest what PATH is to the host.
counterpart() {
	local path

	[ -n "$SYSROOT" ] || { echo "$1" && return; }
	path=$(realpath -ms -- "$1")
	if [ "$path" = "$TOP/lockctl" ]; then
		echo "$(arch_build_dir "$GUEST_ARCH")/lockctl"
	elif [[ $path/ == "$BUILD"/guest/* ]]; then
		echo "$(arch_build_dir "$GUEST_ARCH")${path#"$BUILD"}"
	elif [ -f "$SYSROOT$path" ] && ! can_run "$path"; then
		echo "$SYSROOT$path"
	else
		echo "$1"
	fi
}

elf_machine() {
	LC_ALL=C readelf -h "$1" 2>/dev/null | sed -n 's/^ *Machine: *//p' || :
}

# can_run FILE: anything but code for another machine.
can_run() {
	local machine

	[ -n "$SYSROOT" ] || return 0
	machine=$(elf_machine "$1")
	[ -z "$machine" ] || [ "$machine" = "$(elf_machine "$SYSROOT/bin/busybox")" ]
}

# add_libraries PROGRAM...
add_libraries() {
	local library

	for library in $(ldd "$@" 2>/dev/null | grep -o '/[^ ]* (0x' | cut -d' ' -f1); do
		[ -e "$ROOT/$library" ] || install -D "$library" "$ROOT/$library"
	done
}

# The same without ldd, which runs the program's own loader.
add_foreign_libraries() {
	local triplet name library

	triplet=$(fact "$GUEST_ARCH" triplet)
	for name in $(needed_libraries "$@"); do
		for library in "$name" {/usr,}"/lib/$triplet/$name"; do
			if [ -f "$SYSROOT/$library" ] && [ ! -e "$ROOT/$library" ]; then
				install -D "$SYSROOT/$library" "$ROOT/$library"
				add_foreign_libraries "$SYSROOT/$library"
			fi
		done
	done
}

# add_file SOURCE TARGET: with the shared libraries that the programs in it need.
add_file() {
	local source executables

	source=$(counterpart "$1")
	mkdir -p "$ROOT/$(dirname "$2")"
	cp -rLT --remove-destination "$source" "$ROOT/$2"
	mapfile -d '' executables < <(find -L "$(realpath -s "$source")" -type f -executable -print0)
	[ ${#executables[@]} -gt 0 ] || return 0
	if [ -n "$SYSROOT" ]; then
		add_foreign_libraries "${executables[@]}"
	else
		add_libraries "${executables[@]}"
	fi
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

is_program() {
	local file

	file=$(counterpart "$1")
	[ -f "$file" ] && [ -x "$file" ] && can_run "$file"
}

# add_if_program WORD: a host program that the guest would otherwise lack.
add_if_program() {
	local path

	if [[ $1 == */* ]]; then
		if is_program "$1" && [[ $1 != /bin/* || ! $APPLETS == *" ${1#/bin/} "* ]]; then
			add_path "$1"
		fi
	elif [[ $APPLETS != *" $1 "* ]] && [ ! -e "$ROOT/usr/bin/$1" ] &&
		path=$(type -P -- "$1") && is_program "$path"; then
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

# A foreign busybox cannot be asked for its applets, but it is the same version as the host's.
start_root() {
	local busybox

	busybox=$(find_busybox)
	APPLETS=" $("$busybox" --list | tr '\n' ' ')"
	mkdir -p "$ROOT"/{dev,etc,proc,run,sys,tmp,work}
	: >"$ROOT/etc/modules"
	[ -z "$SYSROOT" ] || busybox=$SYSROOT/bin/busybox
	add_file "$busybox" /bin/busybox
	install "$TOP/scripts/guest/init" "$ROOT/init"
}

pack_root() {
	chmod -R a+rX "$ROOT"
	(cd "$ROOT" && find . | cpio --quiet -o -H newc -R 0:0)
}

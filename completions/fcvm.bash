# Completion of fcvm for bash. The candidates come from `fcvm __complete`.
# shellcheck shell=bash

# Sets $words to those up to the cursor, without quotes. bash has also split them at ":" and "=".
_fcvm_words() {
	local line=${COMP_LINE:0:COMP_POINT} piece blanks
	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		blanks=${line%%[![:space:]]*}
		if [[ $blanks || ${#words[@]} == 0 ]]; then words+=(''); fi
		piece=${line:${#blanks}:${#piece}}
		line=${line:${#blanks}+${#piece}}
		words[-1]+=${piece//[\"\'\\]/}
	done
}

_fcvm() {
	local words=() kind candidate replaced=${2//[\"\'\\]/}
	COMPREPLY=()
	if [[ $3 == *[\<\>] ]]; then
		compopt -o default
		return
	fi
	_fcvm_words
	local kept=$((${#words[-1]} - ${#replaced}))
	{
		read -r kind _
		while read -r candidate _; do COMPREPLY+=("${candidate:kept}"); done
	} < <(command fcvm __complete "${words[@]:1}")
	if [[ ${COMPREPLY[0]-} == *[:=] ]]; then compopt -o nospace; fi
	case $kind in
	files) kind='file' ;;
	directories) kind='directory' ;;
	*) return ;;
	esac
	local names=${#COMPREPLY[@]}
	mapfile -t -O "$names" COMPREPLY < <(compgen -A "$kind" -- "$2")
	if ((${#COMPREPLY[@]} > names)); then compopt -o filenames; fi
}

complete -F _fcvm fcvm

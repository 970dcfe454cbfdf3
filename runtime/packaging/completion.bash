# Completion for lket and lket-b2a. Commands, options, formats and events come from the programs themselves.

_lket_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
}

_lket_options() {
	"$@" --help 2>/dev/null | sed -nE 's/^  (-.,|   ) (--[a-z-]+).*/\2/p'
}

# The first word of each item under that heading of the program's help.
_lket_items() {
	"$1" --help | sed -nE "/^$2:/,/^\$/s/^  ([a-z]+).*/\\1/p"
}

# The last item of a list with commas.
_lket_events() {
	local events

	events=$(lket list 2>/dev/null | sed -nE 's/^([a-z_]+)([.a-z_]*) .*/\1 \1\2/p')
	mapfile -t COMPREPLY < <(compgen -P "${1%"${1##*,}"}" -W "$events" -- "${1##*,}" | sort -u)
}

_lket() {
	local word=$2 before=$3

	if [ "$COMP_CWORD" = 1 ]; then
		_lket_offer "$(_lket_items "$1" Commands)" "$word"
	elif [ "$before" = -- ]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$word")
	elif [ "${COMP_WORDS[1]}" = stap ] || [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " = *" -- "* ]]; then
		COMPREPLY=()
	elif [[ $before = -e || $before = --events || $before = list && $word != -* ]]; then
		_lket_events "$word"
	elif [[ $word = -* ]]; then
		_lket_offer "$(_lket_options "$1" "${COMP_WORDS[1]}")" "$word"
	fi
}

_lket_b2a() {
	local word=$2 before=$3

	if [[ $before = -F || $before = --format ]]; then
		_lket_offer "$(_lket_items "$1" Formats)" "$word"
	elif [[ $before = -e || $before = --events ]]; then
		_lket_events "$word"
	elif [[ $word = -* ]]; then
		_lket_offer "$(_lket_options "$1")" "$word"
	fi
}

complete -o default -F _lket lket
complete -o default -F _lket_b2a lket-b2a

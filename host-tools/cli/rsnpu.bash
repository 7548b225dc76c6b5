# SPDX-License-Identifier: MIT
# Completion of rsnpu for bash, and for zsh after bashcompinit. It reads --help,
# so it always matches the installed rsnpu.
# shellcheck shell=bash

# Print each option of program $1's command $2, with its value's name.
_rsnpu_list_options() {
    "$1" "$2" --help 2>/dev/null | sed -En \
        -e 's/^  (-.), (--[a-z0-9-]+)( [^ ]+)?.*/\1\3\n\2\3/p' \
        -e 's/^      (--[a-z0-9-]+( [^ ]+)?).*/\1/p'
}

# Append to COMPREPLY the words of $1 that start with $2.
_rsnpu_add_matches() {
    local word
    for word in $1; do
        [[ $word != "$2"* ]] || COMPREPLY+=("$word")
    done
}

# If COMPREPLY stays empty, the shell completes a file name.
_rsnpu() {
    local program=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]}
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local flag value flags=""
    COMPREPLY=()

    if [[ $COMP_CWORD == 1 || $command == help ]]; then
        _rsnpu_add_matches "$("$program" --help 2>/dev/null |
            sed -En 's/^  ([a-z]+)  .*/\1/p') --help --version" "$word"
        return
    fi
    # Bash breaks --flag=value into three words.
    if [[ $word == = ]]; then
        word=""
    elif [[ $previous == = ]]; then
        previous=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    while read -r flag value; do
        if [[ $flag == "$previous" && -n $value ]]; then
            [[ $value != *"|"* ]] || _rsnpu_add_matches "${value//|/ }" "$word"
            return
        fi
        [[ $flag != --* ]] || flags+=" $flag"
    done < <(_rsnpu_list_options "$program" "$command")
    [[ $word != -* ]] || _rsnpu_add_matches "$flags" "$word"
}

complete -o default -F _rsnpu rsnpu

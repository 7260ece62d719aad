# Completion for weft and weftd. It reads their help, so it never falls behind them.
# shellcheck shell=bash

_weft() {
  local current=${COMP_WORDS[COMP_CWORD]} commands word words="" command=()
  commands=$("$1" --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p')
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if grep -qxFe "$word" <<<"$commands"; then
      command=("$word")
      break
    fi
  done
  if [[ $current == -* ]]; then
    words=$("$1" "${command[@]}" --help | grep -oE '^  -[^ ]+' | tr , ' ')
  elif ((${#command[@]} == 0)); then
    words=$commands
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _weft weft weftd

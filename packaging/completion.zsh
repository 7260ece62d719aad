#compdef weft weftd
# Completion for weft and weftd. It reads their help, so it never falls behind them.

local -a commands chosen
commands=(${(f)"$($words[1] --help | sed -n '/^Subcommands:/,$s/^  \([a-z]\+\) .*/\1/p')"})
chosen=(${words[2,CURRENT-1]})
chosen=(${chosen:*commands})
if [[ $PREFIX == -* ]]; then
  compadd -- ${=$($words[1] $chosen[1] --help | grep -oE '^  -[^ ]+' | tr , ' ')}
elif (($#chosen == 0 && $#commands > 0)); then
  compadd -a commands || _files
else
  _files
fi

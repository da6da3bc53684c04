#compdef perigee
# The program prints its own completions, so they are never out of date.
eval "$(perigee completions zsh)"
_perigee "$@"

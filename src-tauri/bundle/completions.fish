# The program prints its own completions, so they are never out of date.
perigee completions fish | source

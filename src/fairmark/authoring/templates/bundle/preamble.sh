# Only root may enter $root, which holds the answers. Students' code must be able to read $tools.
root=${FAIRMARK_AUTOGRADER:-/autograder}
tools=${FAIRMARK_TOOLS:-/opt/fairmark}
export @STEADY@
export PYTHONPATH="$tools/engine" XDG_CACHE_HOME="$root/source/cache"
autograder=("$tools/venv/bin/python" -P -m fairmark.authoring.gradescope.autograder)
umask 022
chmod 700 "$root"

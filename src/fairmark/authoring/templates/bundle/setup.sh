#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
@PREAMBLE@

if ! python3 -m pip --version || ! python3 -c "import ctypes; ctypes.CDLL('libseccomp.so.2')"; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends python3-pip libseccomp2
fi

# Gradescope's harness runs on the system's python3, so that is left as it is. uv fetches a newer one.
mkdir -p "$tools"
python3 -m pip install --quiet --no-cache-dir --upgrade --target "$tools/uv" "uv==0.14.0"
export UV_PYTHON_INSTALL_DIR="$tools/python" UV_NO_CACHE=1
"$tools/uv/bin/uv" venv --no-project --clear --python @PYTHON@ "$tools/venv"
"$tools/uv/bin/uv" pip install --python "$tools/venv/bin/python" --link-mode copy --compile-bytecode \
    --requirements "$root/source/requirements.txt" --constraints "$root/source/pins.txt"

cp -R "$root/source/engine" "$tools/"
"$tools/venv/bin/python" -m compileall -q "$tools/engine"
chmod -R a+rX "$tools"
"${autograder[@]}" install "$root"

"""A bundle unpacked as Gradescope unpacks it, but under a folder of the test's."""

import copy
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile


class Autograder:
    def __init__(self, bundle, folder):
        self.folder = folder
        with zipfile.ZipFile(bundle) as archive:
            for info in archive.infolist():
                path = self.root / "source" / info.filename
                archive.extract(info, self.root / "source")
                path.chmod(info.external_attr >> 16)
        shutil.copy(self.root / "source" / "run_autograder", self.root)

    @property
    def root(self):
        return self.folder / "autograder"

    @property
    def environment(self):
        places = {"FAIRMARK_AUTOGRADER": str(self.root), "FAIRMARK_TOOLS": str(self.folder / "tools")}
        return os.environ | places

    def set_up_with_this_python(self):
        """Run setup.sh with stand-ins for the installers, which make this Python the image's."""
        python = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
        nothing = "#!/bin/sh\n"
        for name, text in {"bin/python3": nothing, "uv/bin/uv": nothing, "venv/bin/python": python}.items():
            path = self.folder / "tools" / name
            path.parent.mkdir(parents=True)
            path.write_text(text)
            path.chmod(0o755)
        environment = self.environment | {"PATH": f"{self.folder}/tools/bin:{os.environ['PATH']}"}
        subprocess.run([self.root / "source" / "setup.sh"], env=environment, check=True, timeout=300)

    def copy(self, folder):
        other = copy.copy(self)
        other.folder = shutil.copytree(self.folder, folder)
        return other

    def grade(self, files):
        for name in ("submission", "results"):
            shutil.rmtree(self.root / name, ignore_errors=True)
            (self.root / name).mkdir()
        for name, content in files.items():
            path = self.root / "submission" / name
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.stdout = subprocess.check_output(
            ["./run_autograder"], cwd=self.root, env=self.environment, stderr=subprocess.STDOUT, timeout=300
        ).decode()
        return json.loads((self.root / "results" / "results.json").read_bytes())

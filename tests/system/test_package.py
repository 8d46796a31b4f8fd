import site
import subprocess
import sys
import venv

from benchmarks.installation import ROOT
from config import __version__


def test_the_wheel_runs_outside_the_checkout(installation, tmp_path):
    environment = tmp_path / "an environment"
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    venv.create(environment, symlinks=True)
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    install = ["install", "--quiet", "--no-deps", "--no-index", *tmp_path.glob("*.whl")]
    subprocess.run([environment / "bin/python", "-m", "pip", *install], check=True)
    (tmp_path / "config.py").write_text("raise SystemExit('This is the user\\'s own file.')")
    installation.program, installation.folder = [environment / "bin/recallery"], tmp_path

    assert installation.run("--version").stdout == f"recallery {__version__}\n"
    installation.start()
    assert "Sign in" in installation.request("GET", "/accounts/login/")[1]
    assert installation.request("GET", "/static/recallery.css")[0] == 200

    clash = packages / "openai_agents-1.0.dist-info"
    clash.mkdir()
    (clash / "METADATA").write_text("Metadata-Version: 2.1\nName: openai-agents\nVersion: 1.0\n")
    assert "its own environment" in installation.run("create_key").stderr

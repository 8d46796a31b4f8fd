import html
import re
import site
import subprocess
import sys
import venv

import httpx2

from benchmarks.installation import ROOT
from config import __version__
from tests.system.connecting import follow_every_recipe


def first_owners_recipes(installation):
    with httpx2.Client(base_url=installation.url, trust_env=False, timeout=60) as browser:

        def submit(address, **fields):
            token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)', browser.get(address).text)[1]
            return browser.post(address, data=fields | {"csrfmiddlewaretoken": token}).text

        link, password = re.search(r"one-time link: (\S+)", installation.output)[1], "a long pass phrase"
        submit(link, username="owner", password1=password, password2=password)
        page = submit("/connect/", name="Laptop", write="on")
    return {name: html.unescape(text) for name, text in re.findall(r'<code id="([\w-]+)">([^<]*)', page)}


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
    recipes = first_owners_recipes(installation)
    assert str(environment / "bin/recallery") in recipes["desktop"]
    follow_every_recipe(recipes, tmp_path)

    clash = packages / "openai_agents-1.0.dist-info"
    clash.mkdir()
    (clash / "METADATA").write_text("Metadata-Version: 2.1\nName: openai-agents\nVersion: 1.0\n")
    assert "its own environment" in installation.run("create_key").stderr

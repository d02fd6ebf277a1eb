"""Builds a fixture site with one of the generators that run on Node."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Run = Callable[[list[str]], None]

# Wraps a site's own configuration, so that no fixture has to ask for the faster bundler.
DOCUSAURUS_WRAPPER = """
import site from './docusaurus.config';

export default async function () {
  const config = await (typeof site === 'function' ? site() : site);
  const faster = {swcJsLoader: true, rspackBundler: true, mdxCrossCompilerCache: true};
  return {...config, future: {...config.future, faster}};
}
"""
ANTORA_LAYOUT = "<main>{{#with page.title}}<h1>{{{this}}}</h1>{{/with}}{{{page.contents}}}</main>"


def build_docusaurus(site: Path, out: Path, run: Run) -> None:
    (site / "recording.config.ts").write_text(DOCUSAURUS_WRAPPER, encoding="utf-8")
    run(["docusaurus", "build", "--config", "recording.config.ts", "--no-minify", "--out-dir", str(out)])


def build_vitepress(site: Path, out: Path, run: Run) -> None:
    root = next(site.rglob(".vitepress"), site / ".vitepress").parent
    run(["vitepress", "build", str(root), "--minify", "false", "--outDir", str(out)])


def build_starlight(site: Path, out: Path, run: Run) -> None:
    # Astro renames files into its output folder, which fails if that is on another file system.
    run(["astro", "build"])
    shutil.copytree(site / "dist", out, dirs_exist_ok=True)


def build_nextra(site: Path, out: Path, run: Run) -> None:
    run(["next", "build", "--no-lint"])
    shutil.copytree(site / "out", out, dirs_exist_ok=True)


def build_fumadocs(site: Path, out: Path, run: Run) -> None:
    run(["next", "build", "--webpack"])
    shutil.copytree(site / "out", out, dirs_exist_ok=True)


def build_antora(site: Path, out: Path, run: Run) -> None:
    # Antora reads only repositories that have a commit, and fetches its theme unless it is given one.
    run(["git", "init", "--quiet"])
    author = ["-c", "user.name=a", "-c", "user.email=a@site.example"]
    run(["git", *author, "commit", "--quiet", "--allow-empty", "-m", "a"])
    (site / "theme/layouts").mkdir(parents=True)
    (site / "theme/layouts/default.hbs").write_text(ANTORA_LAYOUT, encoding="utf-8")
    (site / "theme/layouts/404.hbs").write_text("", encoding="utf-8")
    run(["antora", "--ui-bundle-url", "./theme", "--to-dir", str(out), "antora-playbook.yml"])


@dataclass(frozen=True)
class Generator:
    build: Callable[[Path, Path, Run], None]
    packages: dict[str, str]
    """Exact versions. The first package is the generator itself."""


REACT = {"react": "19.3.1", "react-dom": "19.3.1"}
# Next would install these itself, in the middle of a build.
TYPESCRIPT = {"@types/node": "22.20.8", "@types/react": "19.3.4", "typescript": "5.9.3"}

GENERATORS = {
    "docusaurus": Generator(
        build_docusaurus,
        {
            "@docusaurus/core": "3.10.2",
            "@docusaurus/faster": "3.10.2",
            "@docusaurus/preset-classic": "3.10.2",
            "@mdx-js/react": "3.1.1",
            "raw-loader": "4.0.2",
            **REACT,
        },
    ),
    "antora": Generator(build_antora, {"antora": "3.1.15", "@asciidoctor/tabs": "1.0.0-beta.6"}),
    "vitepress": Generator(build_vitepress, {"vitepress": "1.6.4"}),
    "starlight": Generator(
        build_starlight,
        {"@astrojs/starlight": "0.43.3", "@expressive-code/plugin-line-numbers": "0.44.2", "astro": "7.3.8"},
    ),
    # With Next 16, a page.mdx in Nextra's app folder does not compile.
    "nextra": Generator(build_nextra, {"nextra": "4.6.1", "next": "15.5.31", **REACT}),
    "fumadocs": Generator(
        build_fumadocs,
        {"fumadocs-core": "16.20.2", "fumadocs-mdx": "14.3.2", "next": "16.5.3", **REACT, **TYPESCRIPT},
    ),
}


def install(packages: dict[str, str], folder: Path, environment: dict[str, str]) -> None:
    manifest = json.dumps({"private": True, "dependencies": packages}, indent=2)
    installed = folder / "installed.json"
    if installed.exists() and installed.read_text(encoding="utf-8") == manifest:
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "package.json").write_text(manifest, encoding="utf-8")
    command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(command, cwd=folder, env=environment, check=True)
    installed.write_text(manifest, encoding="utf-8")


def build(generator: str, source: Path, out: Path, tools: Path) -> str:
    """Builds the site in `source` into `out`, and returns the generator's version."""
    chosen = GENERATORS[generator]
    folder = tools.resolve() / "generators" / generator
    programs = [str(folder / "node_modules/.bin"), str(tools.resolve() / "node/bin"), os.environ["PATH"]]
    environment = os.environ | {
        "PATH": os.pathsep.join(programs),
        "ASTRO_TELEMETRY_DISABLED": "1",
        "NEXT_TELEMETRY_DISABLED": "1",
        "NO_UPDATE_NOTIFIER": "1",
        "CI": "1",
        "TZ": "UTC",
    }
    install(chosen.packages, folder, environment)

    # Beneath the installation, Node finds the packages, and no build sees the caches of another.
    with tempfile.TemporaryDirectory(prefix="site-", dir=folder) as temporary:
        site = Path(temporary)
        shutil.copytree(source, site, symlinks=True, dirs_exist_ok=True)
        if not (site / "package.json").exists():
            shutil.copy(folder / "package.json", site)

        def run(command: list[str]) -> None:
            subprocess.run(command, cwd=site, env=environment, check=True)

        chosen.build(site, out.resolve(), run)
    return next(iter(chosen.packages.values()))

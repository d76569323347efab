"""What `pack` writes for each registry, and what `check` says of it."""

import email
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import from_conda
import pytest
import yaml
from ferrule_generator.cli import main
from ferrule_generator.languages.csharp import nuspec
from ferrule_generator.languages.python.core_metadata import record
from ferrule_generator.packaging.job import Metadata
from ferrule_generator.support.archive import write_zip
from ferrule_generator.support.versions import Version

CHECKOUT = Path(__file__).parents[2]
URL = "https://github.com/Example/answer"
README = "# Answers\n\nRequires-Dist: other ü 🙂\n"
STEM = "maven/io/github/example/answer/0.1.0/answer-0.1.0"
BUNDLE = "maven/io.github.example-answer-0.1.0-bundle.zip"
NUPKG = "nuget/Answer.0.1.0.nupkg"


@pytest.fixture(scope="module")
def keyring(run):
    """Makes the environment of an empty home for gpg."""
    homes = []

    def make():
        # Its agent's socket needs a short path.
        homes.append(tempfile.TemporaryDirectory())
        return {**os.environ, "GNUPGHOME": homes[-1].name}

    yield make
    for home in homes:
        run("gpgconf", "--homedir", home.name, "--kill", "all")
        home.cleanup()


@pytest.fixture(scope="module")
def author(run, keyring):
    """The environment of someone with a key."""
    env = keyring()
    generate = ["--quick-generate-key", "key@example.org", "ed25519"]
    run("gpg", "--batch", "--passphrase=", *generate, env=env)
    return env


@pytest.fixture(scope="module")
def packed(ferrule, small_module, author, tmp_path_factory):
    """Signed packages with all their metadata. Shared ones are quicker to make."""
    folder = tmp_path_factory.mktemp("registries")
    (folder / "README.md").write_text(README, encoding="utf-8-sig", newline="\r\n")
    (folder / "COPYING").write_text("Some terms.\nMore of them.\n")
    (folder / "LICENSE.txt").write_text("A vendor's terms.")
    (folder / "ferrule.toml").write_text(
        'notices = ["LICENSE.txt"]\n'
        'readme = "README.md"\nlicense-file = "COPYING"\nauthors = ["The project"]\n'
        'license = "(mit OR Apache-2.0) AND BSD-3-Clause"\nmaven-group = "{domain}"\n'
        f'sign = "auto"\nurl = "{URL}"\n'
    )
    assert "0.1.0, signed" in ferrule("pack", small_module, cwd=folder, env=author)
    return folder / "dist"


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def the_wheel(dist):
    (wheel,) = dist.glob("python/answer-*.whl")
    return wheel


def descriptions(dist):
    """The wheel's metadata, the POM and the NuGet package's manifest."""
    text = contents(the_wheel(dist))["answer-0.1.0.dist-info/METADATA"].decode()
    pom = ElementTree.parse(next(dist.rglob("answer-0.1.0.pom")))
    manifest = ElementTree.fromstring(contents(dist / NUPKG)["Answer.nuspec"])
    return email.message_from_string(text), pom, manifest


def test_every_package_has_the_readme_the_licence_and_the_repository(packed):
    wheel, pom, manifest = descriptions(packed)
    expression, terms = "(MIT OR Apache-2.0) AND BSD-3-Clause", b"Some terms.\nMore of them.\n"
    assert wheel["License-Expression"] == expression and "License" not in wheel
    assert wheel.get_payload() == README and wheel["Description-Content-Type"] == "text/markdown"
    assert f"Source, {URL}" in wheel.get_all("Project-URL")
    assert "LICENSE.txt" in wheel.get_all("License-File")
    files = contents(the_wheel(packed))
    assert files["answer-0.1.0.dist-info/licenses/LICENSE.txt"] == terms
    assert files["answer-0.1.0.dist-info/licenses/2-LICENSE.txt"] == b"A vendor's terms."

    assert pom.findtext(".//{*}license/{*}name") == expression
    assert pom.findtext("{*}scm/{*}connection") == f"scm:git:{URL}"
    assert contents(packed / f"{STEM}.jar")["META-INF/LICENSE.txt"] == terms

    address = "https://licenses.nuget.org/(MIT%20OR%20Apache-2.0)%20AND%20BSD-3-Clause"
    assert manifest.findtext(".//{*}licenseUrl") == address
    assert manifest.find(".//{*}repository").get("url") == URL
    assert contents(packed / NUPKG)[manifest.findtext(".//{*}readme")].decode() == README


@pytest.mark.parametrize("name", ["Proprietary", "CC-BY-NC-4.0", "GPL-2.0"])
def test_a_licence_that_nuget_org_does_not_take_is_a_file(name):
    metadata = Metadata(Version(), license=name)
    manifest = ElementTree.fromstring(nuspec.write("A", metadata, "net8.0", []))
    assert manifest.find(".//{*}license").get("type") == "file"
    assert manifest.findtext(".//{*}licenseUrl") == "https://aka.ms/deprecateLicenseUrl"
    assert nuspec.named_files(metadata)[manifest.findtext(".//{*}license")] == f"{name}\n".encode()


def test_the_bundle_has_four_files_with_their_checksums_and_signatures(
    run, packed, author, tmp_path
):
    shutil.unpack_archive(packed / BUNDLE, tmp_path / "maven")
    assert len(contents(packed / BUNDLE)) == 16
    for ending in (".pom", ".jar", "-sources.jar", "-javadoc.jar"):
        path = tmp_path / f"{STEM}{ending}"
        assert "Good signature" in run("gpg", "--verify", f"{path}.asc", path, env=author)
        assert Path(f"{path}.sha1").read_text() == hashlib.sha1(path.read_bytes()).hexdigest()


def test_a_missing_key_or_gpg_is_named_before_anything_is_built(ferrule, author, tmp_path):
    (tmp_path / "m.c").touch()
    pack = ["pack", "m.c", "--lang=java", "--sign=other@example.org"]
    output = ferrule(*pack, cwd=tmp_path, env=author, status=1)
    assert "cannot sign with the key 'other@example.org'" in output and "Compiling" not in output
    tools = {"PATH": "", "JAVA_HOME": str(Path(shutil.which("javac")).resolve().parents[1])}
    tools["CXX"] = shutil.which("c++")
    assert "--sign needs gpg" in ferrule(*pack, cwd=tmp_path, env=tools, status=1)
    assert not (tmp_path / "dist").exists()


def test_packing_again_without_a_key_leaves_no_stale_signature(
    ferrule, small_module, packed, keyring, tmp_path
):
    project = shutil.copytree(packed.parent, tmp_path / "project")
    assert "0.1.0, unsigned" in ferrule(
        "pack", small_module, "--lang=java", cwd=project, env=keyring()
    )
    assert not [*project.rglob("*.asc"), *project.rglob("*.zip")]


def rewrite(path, old, new):
    """Changes text in a file, or in each file of an archive."""
    if not zipfile.is_zipfile(path):
        assert old.encode() in path.read_bytes()
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
        return
    files = contents(path)
    assert any(old.encode() in data for data in files.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data.replace(old.encode(), new.encode()))


def rewrite_wheel(dist, old, new):
    rewrite(the_wheel(dist), old, new)
    files, name = contents(the_wheel(dist)), "answer-0.1.0.dist-info/RECORD"
    del files[name]
    the_wheel(dist).write_bytes(write_zip(files, record(files, name)))


def retag(dist, name):
    the_wheel(dist).rename(dist / "python" / name)


def cut(path):
    path.write_bytes(path.read_bytes()[:-30])


@pytest.fixture
def check(packed, author, tmp_path, monkeypatch, capsys):
    """Checks a copy after a change, and gives the errors besides those of the shared runtime."""
    monkeypatch.setenv("GNUPGHOME", author["GNUPGHOME"])

    def call(change):
        dist = shutil.copytree(
            packed, tmp_path / "dist", ignore=shutil.ignore_patterns("[Ff]errule*")
        )
        change(dist)
        assert main(["check", str(dist)]) == 1
        lines = capsys.readouterr().out.splitlines()
        return [line for line in lines if "error:" in line and "shared runtime" not in line]

    return call


def test_the_shared_runtime_is_refused_and_ferrule_has_no_licence(ferrule, packed, author, check):
    output = ferrule("check", packed, env=author, status=1)
    assert len(re.findall("error: .* shared runtime.* --standalone", output)) == 3
    for verdict in ("PyPI: 2 of 2", "Maven Central: 3 of 3", "nuget.org: 2 of 2"):
        assert f"{verdict} would be refused" in output
    assert "Ferrule has no licence" in output
    assert check(lambda dist: None) == []


FAULTS = {
    "PyPI takes no wheel for linux_x86_64": lambda d: retag(
        d, "answer-0.1.0-py3-none-linux_x86_64.whl"
    ),
    "its name is not valid": lambda d: retag(d, "answer.whl"),
    "the standard library": lambda d: retag(d, "json-0.1.0-py3-none-any.whl"),
    ".whl: it is damaged": lambda d: rewrite(the_wheel(d), "Summary: ", "Summary: x"),
    ".tar.gz: it is damaged": lambda d: (d / "python/answer-0.1.0.tar.gz").write_text("text"),
    "its metadata is not valid": lambda d: rewrite_wheel(
        d, "Expression: (MIT", "Expression: (Mine"
    ),
    "its metadata is for answer 0.2": lambda d: rewrite_wheel(d, "Version: 0.1.0", "Version: 0.2"),
    "longer than 512": lambda d: rewrite_wheel(d, "Summary: ", "Summary: " + "x" * 512),
    "by a URL": lambda d: rewrite_wheel(d, "Dist: ferrule>=", "Dist: a @ https://example.org/"),
    "licence file COPYING": lambda d: rewrite_wheel(d, "File: LICENSE.txt", "File: COPYING"),
    "larger than 100 MiB": lambda d: os.truncate(the_wheel(d), 101 << 20),
    "add --source-url": lambda d: rewrite(d / f"{STEM}.pom", "scm>", "other>"),
    "add --author": lambda d: rewrite(d / f"{STEM}.pom", "The project", " "),
    "add --license": lambda d: rewrite(d / f"{STEM}.pom", "licenses>", "other>"),
    "it is not XML": lambda d: cut(d / f"{STEM}.pom"),
    "not where a repository keeps": lambda d: rewrite(d / f"{STEM}.pom", ">0.1.0<", ">0.2.0<"),
    "javadoc.jar is missing": lambda d: (d / f"{STEM}-javadoc.jar").unlink(),
    "jar.sha1 is missing or wrong": lambda d: cut(d / f"{STEM}.jar.sha1"),
    "it is not signed": lambda d: (d / f"{STEM}.pom.asc").unlink(),
    "the signature of answer-0.1.0.jar is wrong": lambda d: cut(d / f"{STEM}.jar"),
    "bundle.zip is missing, or holds other": lambda d: rewrite(d / BUNDLE, "The project", "x"),
    ".nupkg: it is damaged": lambda d: cut(d / NUPKG),
    "its id is not valid": lambda d: rewrite(d / NUPKG, "<id>Answer", "<id>An swer"),
    "its authors must have": lambda d: rewrite(d / NUPKG, "The project", ""),
    "its licenseUrl must be": lambda d: rewrite(d / NUPKG, "org/(MIT", "org/%28MIT"),
    "do not approve": lambda d: rewrite(d / NUPKG, "BSD-3-Clause", "Proprietary"),
    "it names OTHER.md": lambda d: rewrite(d / NUPKG, ">README.md<", ">OTHER.md<"),
    "larger than 1 MB": lambda d: rewrite(d / NUPKG, "# Answers", "#" * (1 << 20)),
}


@pytest.mark.parametrize("message", FAULTS)
def test_each_rule_refuses_its_fault(check, message):
    assert any(message in line for line in check(FAULTS[message]))


@pytest.mark.parametrize(
    ("url", "package"),
    [
        ("https://www.Example.org:8080/a", "org/example/x"),
        ("https://gitlab.com/You/answer", "io/gitlab/you/x"),
        ("", "answer"),
    ],
)
def test_a_name_may_hold_the_urls_domain(small_module, tmp_path, url, package):
    config = tmp_path / "ferrule.toml"
    config.write_text(f'url = "{url}"\njava-package = "{{domain}}.x"\n')
    options = ["--lang=java", f"--config={config}", f"--output={tmp_path}"]
    assert main(["gen", str(small_module), *options]) == 0
    assert (tmp_path / package / "AnswerModule.java").exists()


def test_a_folder_without_packages_does_not_pass(ferrule, tmp_path):
    assert "has no packages" in ferrule("check", tmp_path, status=1)


@pytest.fixture(scope="module")
def project(run, author, tmp_path_factory, pytestconfig):
    """The new project of docs/guides/publishing.md, packed and checked."""
    folder = tmp_path_factory.mktemp("manual")
    page = (CHECKOUT / "docs/guides/publishing.md").read_text(encoding="utf-8")
    (script,) = re.findall(r"^```sh\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)
    env = {"FERRULE_CACHE": str(pytestconfig.cache.mkdir("ferrule")), **author}
    env["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), env["PATH"]])
    output = run("sh", "-ec", script, cwd=folder, env=env)
    for verdict in ("PyPI: 2 ready", "Maven Central: 1 ready", "nuget.org: 1 ready"):
        assert verdict in output
    return folder / "imaging"


@pytest.mark.full
def test_a_new_project_is_ready_for_every_registry(run, project):
    assert (project / "dist/maven/io.github.example-imaging-0.1.0-bundle.zip").exists()
    (wheel,) = project.glob("dist/python/*.whl")
    assert wheel.stat().st_size <= 600_000
    twine = [sys.executable, "-m", "twine", "--no-color", "check", "--strict"]
    assert run(*twine, *project.glob("dist/python/*")).count("PASSED") == 2


@pytest.mark.full
def test_pip_builds_the_source_archive_without_ferrule(ferrule, run, tmp_path):
    for name, text in {
        "project/src/m.c": '#include "../../shared/value.h"\n#include <answer.c>\n',
        "shared/value.h": "int vendor_answer(void) { return VALUE; }\n",
        "project/include/answer.c": (Path(__file__).parent / "sources/answer.c").read_text(),
        "project/include/secret.h": "",
        "project/extra/more.py": "MORE = 1\n",
        "project/data/a.txt": "",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    options = ["-Iinclude", "-DVALUE=42", "--extra=python=extra", "--resource=data", "--version=2"]
    pack = ["pack", "src/m.c", *options, "--standalone", "--lang=python", "-o", "../dist"]
    ferrule(*pack, cwd=tmp_path / "project")
    sdist = tmp_path / "dist/python/answer-2.0.0.tar.gz"
    with tarfile.open(fileobj=io.BytesIO(sdist.read_bytes())) as archive:
        assert not [name for name in archive.getnames() if re.search(r"secret|\.so$|/onnx/", name)]
        assert b'"ferrule"' not in archive.extractfile("answer-2.0.0/pyproject.toml").read()
    for folder in ("project", "shared"):
        shutil.rmtree(tmp_path / folder)
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(
        sys.executable, "-m", "pip", "--python", python, "install", "--no-cache-dir", sdist, env=env
    )
    program = "import answer.more; print(answer.answer() + answer.more.MORE)"
    assert run(python, "-c", program, env={}) == "43\n"


@pytest.mark.full
def test_an_authors_own_terms_keep_the_sources_private(ferrule, project, tmp_path):
    pack = ["pack", "--lang=python", "--license=Proprietary", "-o", tmp_path]
    ferrule(*pack, "--sdist", cwd=project)
    assert list(tmp_path.rglob("*.tar.gz"))
    assert "no source archive" in ferrule(*pack, cwd=project)
    assert not list(tmp_path.rglob("*.tar.gz"))


@pytest.mark.full
def test_the_workflow_is_valid_and_its_keys_sign(ferrule, run, project, keyring):
    path = project / ".github/workflows/release.yml"
    tools = from_conda.prefix("linux-64", "actionlint", "shellcheck") / "bin"
    run(tools / "actionlint", f"-shellcheck={tools / 'shellcheck'}", path)
    steps = yaml.safe_load(path.read_text())["jobs"]["pack"]["steps"]
    scripts = {step.get("name"): step.get("run") for step in steps}
    owner = keyring()
    gpg = ["gpg", "--batch", "--pinentry-mode=loopback", "--passphrase=a $ecret"]
    run(*gpg, "--quick-generate-key", "key@example.org", "ed25519", env=owner)
    key = subprocess.check_output([*gpg, "--armor", "--export-secret-keys"], env=owner, text=True)
    for step in ("Import the key", "Make a key for this run only"):
        runner = keyring() | {"KEY": key, "PASSPHRASE": "a $ecret"}
        run("bash", "-ec", scripts[step], env=runner)
        assert ", signed" in ferrule("pack", "--lang=java", "-o", "ci", cwd=project, env=runner)

"""Runs the samples of the shared pages, and checks that some suite runs every other sample."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import from_debian
import guides
import onnx
import pytest

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]
COMPILERS = {"c": ["cc", "-std=c99"], "cpp": ["c++", "-std=c++17"]}
AFFINE = """<ir_version: 10, opset_import: ["" : 21]>
affine (float[N, 2] x) => (float[N, 2] y) <float two = {2}, float one = {1}> {
    twice = Mul(x, two)
    y = Add(twice, one)
}"""

NOT_CODE = {"mermaid", "text"}
ALL = sys.maxsize
JAVA = "java/src/test/java/dev/ferrule/tests"
#: For the pages that other suites run: the file that does, and how many blocks of each language.
ELSEWHERE = {
    "README.md": ("packaging/test_examples.py", {"cpp": 1, "python": 1, "java": 1, "csharp": 1}),
    "docs/reference/csharp.md": ("csharp/run.py", {"cpp": 1, "csharp": ALL}),
    "docs/reference/java.md": (f"{JAVA}/DocsTest.java", {"cpp": 1, "java": ALL}),
    "docs/reference/java-arrays.md": (f"{JAVA}/arrays/ArrayCompileTest.java", {"java": ALL}),
    "docs/reference/models.md": (
        "onnx/test_manual.py",
        {"python": ALL, "c": ALL, "cpp": ALL, "cmake": 1},
    ),
    "docs/reference/packaging.md": ("packaging/test_manual.py", {"sh": 1, "toml": 1}),
    "docs/guides/publishing.md": ("packaging/test_registries.py", {"sh": 1}),
    "docs/reference/python.md": ("python/test_manual.py", {"cpp": 1, "python": ALL}),
}
#: The guides that a test follows from top to bottom, as a reader would, and the file that does.
FOLLOWED = {
    "docs/guides/tutorial.md": "packaging/test_install.py",
    "docs/guides/existing-library.md": "packaging/test_manual.py",
}
RUN_HERE = [page for page in PAGES if page not in ELSEWHERE and page not in FOLLOWED]
#: The README's commands set a machine up, so a test cannot repeat them. These files run the same.
SET_UP = {
    "pip install .": ("tests/packaging/test_install.py", '"install"'),
    "ferrule pack imaging.cpp": ("tests/packaging/test_examples.py", '"pack", "imaging.cpp"'),
    "./dev demo": ("tests/packaging/test_examples.py", "examples/knn/demo.py"),
    "./dev test": (".ci/run", "./dev test"),
}


def read(file):
    return (ROOT / file).read_text(encoding="utf-8")


def samples(text):
    found = re.findall(r"^```(\w+)\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language not in NOT_CODE]


def run(folder, *command):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {**os.environ, **from_debian.library_environment(), "PATH": path}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("page", [page for page in RUN_HERE if samples(read(page))])
def test_samples(page, tmp_path):
    """They run in order, in one folder. A trailing comment is a line of output."""
    onnx.save(onnx.parser.parse_model(AFFINE), tmp_path / "affine.onnx")
    scripts = "".join(code for language, code in samples(read(page)) if language == "sh")
    for language, code in samples(read(page)):
        module = re.search(r'(?:FERRULE_MODULE\(|\\"name\\": \\")(\w+)', code)
        source = f"{module[1] if module else 'sample'}.{language}"
        (tmp_path / source).write_text(code, encoding="utf-8")
        if module:
            if source not in scripts:
                run(tmp_path, "ferrule", "build", source, "-o", f"lib{module[1]}.so", "--", "-O0")
            continue
        if language in COMPILERS:
            flags = shlex.split(run(tmp_path, "ferrule", "config", "--cflags", "--libs"))
            run(tmp_path, *COMPILERS[language], source, *flags, "-o", "sample")
            program = ["./sample"]
        else:
            program = [*{"python": [sys.executable], "sh": ["sh", "-e"]}[language], source]
        expected = re.findall(r"\S  (?:#|//) (.*)", code)
        assert expected
        assert run(tmp_path, *program).splitlines() == expected


def unrun(page, text):
    """What no suite runs of a page's fenced blocks."""
    # An indented, unnamed or tilde fence is one that the suites would not find.
    fences = re.findall(r"^[ >]*(?:```|~~~).*", text, re.MULTILINE)
    yield from (fence for fence in fences[::2] if not re.fullmatch(r"```\w+", fence))
    if page in FOLLOWED:
        assert f'guide("{Path(page).name}")' in read(f"tests/{FOLLOWED[page]}")
        yield from guides.Guide(text).unused
        return
    runner, counts = ELSEWHERE.get(page, (None, dict.fromkeys([*COMPILERS, "python", "sh"], ALL)))
    if runner:
        source = read(f"tests/{runner}")
        named = Path(page).name in source
        counts = {
            name: n for name, n in counts.items() if named and re.search(rf'["`]{name}\b', source)
        }
    for language, code in samples(text):
        if (page, language) == ("README.md", "sh"):
            for line in code.splitlines():
                file, words = SET_UP.get(line.partition("  #")[0].strip(), (None, None))
                if not file or words not in read(file):
                    yield line
        elif counts.get(language):
            counts[language] -= 1
        else:
            yield code


@pytest.mark.parametrize("page", PAGES)
def test_some_suite_runs_each_sample(page):
    assert list(unrun(page, read(page))) == []


@pytest.mark.parametrize(
    ("page", "block"),
    [
        ("docs/reference/arrays.md", "```java\nint x;\n```"),
        ("docs/reference/arrays.md", "```\nx = 1\n```"),
        ("docs/reference/python.md", "  ```python\n  x = 1\n  ```"),
        ("docs/reference/csharp.md", "```cpp\nint second;\n```"),
        ("docs/guides/tutorial.md", "```python\nx = 1\n```"),
        ("README.md", "```sh\nferrule new project\n```"),
    ],
)
def test_a_sample_that_nothing_runs_is_noticed(page, block):
    before = list(unrun(page, read(page)))
    assert len(list(unrun(page, f"{read(page)}\n{block}\n"))) == len(before) + 1


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", read(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    assert [page for page in PAGES[1:] if f"]({page})" not in read("README.md")] == []


def test_each_builtin_is_documented():
    kept = re.findall(r"^([\w.]+)\(", read("tests/compatibility/baselines/builtins.txt"), re.M)
    documented = re.findall(r"^\| `(ferrule\.\w+)\(", read("docs/internals/signature.md"), re.M)
    assert sorted(documented) == sorted(kept)

"""A container's processor quota, read from mock control groups."""

import subprocess
from pathlib import Path

import pytest
import registrations

V1 = "5:cpuset:/other\n4:{}:/pod/box\n1:name=systemd:/pod/box\n0::/pod/box\n"


def v1(group, quota):
    return {f"cpu/{group}/cpu.cfs_quota_us": quota, f"cpu/{group}/cpu.cfs_period_us": 100000}


CASES = {
    "v2 at the top": ("0::/\n", {"cpu.max": "300000 100000"}, 3),
    "v2 without a limit": ("0::/\n", {"cpu.max": "max 100000"}, 0),
    "v2 rounds down": ("0::/a\n", {"a/cpu.max": "125000 50000"}, 2),
    "v2 keeps one": ("0::/a\n", {"a/cpu.max": "20000 100000"}, 1),
    "v2 ancestor": ("0::/a/b:c\n", {"a/cpu.max": "2 1", "a/b:c/cpu.max": "8 1"}, 2),
    "v2 own group": ("0::/a/b:c\n", {"a/cpu.max": "8 1", "a/b:c/cpu.max": "5 1"}, 5),
    "v2 sibling": ("0::/a\n", {"b/cpu.max": "2 1"}, 0),
    "v1": (V1.format("cpu,cpuacct"), v1("pod/box", 400000) | v1("other", 100000), 4),
    "v1 in the other order": (V1.format("cpuacct,cpu"), v1("pod", 200000) | v1("pod/box", -1), 2),
    "v1 mounted as the top": (V1.format("cpu"), v1(".", 600000), 6),
    "v1 without a limit": (V1.format("cpu"), v1(".", -1), 0),
    "damaged": ("0::/\nnonsense", {"cpu.max": "100000 0"}, 0),
    "no groups": ("", {}, 0),
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    program, root = tmp_path_factory.mktemp("quota") / "quota", registrations.ROOT
    sources = Path(__file__).parent / "native" / "quota.cpp", root / "platform" / "cgroups.cpp"
    subprocess.run(["c++", "-std=c++20", f"-I{root}", *sources, "-o", program], check=True)
    return program


@pytest.mark.parametrize(("groups", "files", "expected"), CASES.values(), ids=CASES)
def test_quota(reader, tmp_path, groups, files, expected):
    contents = {f"sys/fs/cgroup/{name}": f"{text}\n" for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert int(subprocess.check_output([reader, tmp_path])) == expected

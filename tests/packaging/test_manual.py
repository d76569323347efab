"""The samples in docs/reference/packaging.md."""

import os
import re
import sysconfig
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs/reference/packaging.md").read_text(encoding="utf-8")


@pytest.mark.full
def test_the_session_and_the_config_file(run, ferrule, tmp_path, pytestconfig):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
    assert list(blocks) == ["sh", "toml"]
    env = {
        **os.environ,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "FERRULE_CACHE": str(pytestconfig.cache.mkdir("ferrule")),
    }
    assert "[0.0, 3.0, 6.0, 9.0]" in run("sh", "-ec", blocks["sh"], cwd=tmp_path, env=env)

    project = tmp_path / "imaging"
    (project / "ferrule.toml").write_text(blocks["toml"])
    assert "acme_imaging-1.2.0rc1-" in ferrule("pack", cwd=project)

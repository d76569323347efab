"""examples/spark, by the commands of its README, on two executor processes bound to loopback."""

import os
import shlex
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.full

PROBES = Path(__file__).parent / "spark"
PARTITIONS = 6
SHORT_LIVED_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.master": "local-cluster[2,1,1024]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.master.rest.enabled": "false",
    # No task starts until both executors are up, and none is tried twice.
    "spark.cores.max": "2",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    "spark.task.maxFailures": "1",
    # Each file is then a partition, which is more than one batch.
    "spark.sql.files.openCostInBytes": "128m",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "256",
    # Snappy loads the wrong library where musl is installed beside glibc, as it is for test-full.
    "spark.sql.parquet.compression.codec": "zstd",
    "spark.driver.extraJavaOptions": SHORT_LIVED_JVM,
    "spark.executor.extraJavaOptions": SHORT_LIVED_JVM,
}

ONE_PROCESS = """
import digits, ink, numpy as np
from sklearn.datasets import load_digits

images, truth = load_digits(return_X_y=True)
results = digits.Model().run(ink.normalize(images.astype(np.float32)))
confidence = results.probabilities.numpy().max(axis=1)
np.savez("expected.npz", digit=results.label, confidence=confidence, truth=truth)
"""


@pytest.fixture(scope="module")
def spark(example):
    """The example, with its wheels installed in a folder of their own."""
    spark = example("spark")
    site = str(spark.folder / "site")
    env = {"PIP_TARGET": site, "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PYTHONPATH": site}
    spark.shell(f"{spark.commands[0]}\npython -c {shlex.quote(ONE_PROCESS)}", env)
    return spark


def submit(spark, language, command, settings):
    """Runs a job, and checks its result and what the probes saw of it."""
    import pyarrow.parquet as pq

    conf = spark.folder / f"conf-{language}"
    conf.mkdir()
    lines = (f"{key} {value}\n" for key, value in (SETTINGS | settings).items())
    (conf / "spark-defaults.conf").write_text("".join(lines))
    env = {
        "PROBE_LOG": str(conf / "events"),
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join([str(spark.folder / "site"), str(PROBES)]),
        "SPARK_CONF_DIR": str(conf),
        "SPARK_LOCAL_DIRS": str(conf / "local"),
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
    }
    spark.shell(command, env, timeout=900)

    expected = np.load(spark.folder / "expected.npz")
    assert (expected["digit"] == expected["truth"]).mean() > 0.95
    scores = pq.read_table(spark.folder / f"scores-{language}").sort_by("id")
    assert scores["id"].to_pylist() == list(range(len(expected["digit"])))
    for column in ("digit", "confidence"):
        np.testing.assert_array_equal(scores[column], expected[column], strict=True)

    events = [line.split() for line in (conf / "events").read_text().splitlines()]
    tasks = Counter(process for _, process, event in events if event == "task")
    loads = Counter(process for _, process, event in events if event == "load")
    assert len({executor for executor, _, _ in events}) == len(tasks) == 2
    assert tasks.total() == PARTITIONS
    assert loads == dict.fromkeys(tasks, 1)


def test_pyspark(spark):
    submit(spark, "python", spark.commands[1], {})


def test_java(spark):
    source = shlex.quote(str(PROBES / "Probe.java"))
    spark.shell(
        f'javac -Xlint:all,-path -Werror -cp "$(find_spark_home.py)/jars/*" -d probe {source}'
    )
    settings = {
        "spark.plugins": "Probe",
        "spark.driver.extraClassPath": spark.folder / "probe",
        "spark.executor.extraClassPath": spark.folder / "probe",
    }
    submit(spark, "java", spark.commands[2], settings)

"""Labels the images in one Parquet table, and writes another: spark-submit score.py IN OUT."""

import sys
from collections.abc import Iterator

import digits
import ink
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession


def score(images: DataFrame, model: digits.Model) -> DataFrame:
    # A closure is unpickled for every task. A broadcast is unpickled once, and the worker keeps it.
    shared = images.sparkSession.sparkContext.broadcast(model)

    def score_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            pixels = batch["pixels"].flatten().to_numpy().reshape(len(batch), 64)  # not copied
            results = shared.value.run(ink.normalize(pixels))
            confidence = results.probabilities.numpy().max(axis=1)
            columns = [batch["id"], results.label.numpy(), confidence]
            yield pa.record_batch(columns, names=["id", "digit", "confidence"])

    return images.mapInArrow(score_batches, "id long, digit long, confidence float")


if __name__ == "__main__":
    source, target = sys.argv[1:]
    # Spark runs a task on each core, so a run keeps to one thread.
    with SparkSession.builder.getOrCreate() as spark, digits.Model(threads=1) as model:
        score(spark.read.parquet(source), model).write.parquet(target)

"""The commands on models."""

import re
import shutil
import zipfile

import numpy as np
import onnx
import pytest


def test_inspect(ferrule, model):
    output = ferrule("inspect", model)
    assert output.startswith("model wine\n")
    assert re.search(r"run\(input\.1: .*float32\[N, 2\]\) -> {label: int64\[N\], scores", output)


def test_run_saves_each_output(ferrule, model, tmp_path):
    np.save(tmp_path / "x.npy", np.array([[1, 1], [-1, 0]], np.float32))
    assert "label = " in ferrule("run", model, "run", "input.1=@x.npy", "-o", "out", cwd=tmp_path)
    assert np.load(tmp_path / "out/label.npy").tolist() == [1, 0]
    assert np.load(tmp_path / "out/scores_raw_0.npy").tolist() == [[4, 6], [-1, -2]]


def test_profile(ferrule, model):
    output = ferrule("run", model, "input.1=[[1, 2]]", "--profile")
    assert re.search(r"^ArgMax +1 +[\d.]+ +[\d.]+%$", output, re.MULTILINE)
    assert re.search(r"^total +2 +[\d.]+ +100.0%$", output, re.MULTILINE)


def test_run_takes_load_options(ferrule, model):
    arguments = ["run", model, "input.1=[[1, 2]]", "--threads", "1"]
    output = ferrule(*arguments, "--load-option", "outputs=scores/raw:0", "--profile")
    assert output.startswith("scores/raw:0 = ")
    assert "ArgMax" not in output
    assert "threads must not be negative" in ferrule(*arguments[:-1], "-1", status=1)


@pytest.mark.parametrize(
    ("setting", "word", "message"),
    [
        ("", "zip_map=false", "'zip_map' is not one of the load options threads, optimize, zipmap"),
        ("", "zipmap", "'zipmap' must be true or false"),
        ("", "threads=True", "'threads' must be a whole number"),
        ("", "outputs=labels", "no output 'labels'; it has 'label', "),
        ('load-options = { zipmap = "false" }', "threads=1", "must be true or false, not 'false'"),
        ("load-options = { outputs = [1] }", "threads=1", "must be a list of names"),
        ('load-options = ["zipmap=false"]', "threads=1", "must be a table"),
    ],
)
def test_a_bad_load_option_is_refused(ferrule, model, tmp_path, setting, word, message):
    (tmp_path / "ferrule.toml").write_text(setting)
    assert message in ferrule("pack", model, "--load-option", word, cwd=tmp_path, status=1)


@pytest.mark.full
def test_packages_are_typed_by_their_load_options(ferrule, consumer, tmp_path):
    text = """
    <ir_version: 10, opset_import: ["" : 21, "ai.onnx.ml" : 1]>
    g (float[N, 2] x) => (float[N, 2] y, seq(map(int64, float)) scores) {
        y = Neg(x)
        scores = ai.onnx.ml.ZipMap <classlabels_int64s = [4, 5]> (y)
    }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "pets.onnx")
    (tmp_path / "ferrule.toml").write_text('[load-options]\noutputs = ["scores"]\nthreads = 1\n')
    ferrule("pack", "pets.onnx", "--load-option", "zipmap=False", cwd=tmp_path)
    dist = tmp_path / "dist"
    program = """
import pickle, pets
model = pickle.loads(pickle.dumps(pets.Model()))
print(int(model.run([[3, 6]]).scores[0, 1]), len(model.untyped.outputs))"""
    assert consumer.python(dist, ["pets"], program) == "-6 1"
    statements = """
var model = new pets.Model();
var scores = model.run(TFloat32.vectorOf(3, 6).reshape(1, 2)).scores();
System.out.println((int) scores.getFloat(0, 1) + " " + model.untyped().outputs().size());"""
    assert consumer.java(dist, ["pets:pets:0.1.0"], statements) == "-6 1"
    statements = """
var model = new Pets.Model();
var scores = model.Run(NDArray.From(new float[] { 3, 6 }, 1, 2)).Scores;
Console.WriteLine(scores[0, 1] + " " + model.Untyped.Outputs.Count);"""
    assert consumer.csharp(dist, ["Pets:0.1.0"], statements) == "-6 1"


def test_select(ferrule, model, tmp_path):
    ferrule("onnx", "select", model, "-o", tmp_path / "wine.config")
    chosen = "".join(re.findall(r"^\w+=y$", (tmp_path / "wine.config").read_text(), re.MULTILINE))
    assert "ARGMAX" in chosen.replace("_", "")
    assert "CONV" not in chosen


@pytest.mark.parametrize("command", [["pack"], ["inspect"], ["run"], ["onnx", "select", "-o", "c"]])
def test_a_page_that_is_named_like_a_model_is_refused(ferrule, tmp_path, command):
    (tmp_path / "m.onnx").write_text("<!DOCTYPE html><html></html>")
    output = ferrule(*command, "m.onnx", cwd=tmp_path, status=1)
    assert output.startswith("ferrule: error: ")
    assert "HTML" in output


@pytest.mark.full
def test_minimal_packages_carry_their_own_plug_in(ferrule, model, consumer, tmp_path):
    for name in ("red", "white"):
        ferrule("pack", model, "--minimal", "--name", name, cwd=tmp_path)
    dist = tmp_path / "dist"
    assert not [*dist.rglob("ferrule-onnx*"), *dist.rglob("Ferrule.Onnx*")]
    with zipfile.ZipFile(next(dist.rglob("red-*.whl"))) as wheel:
        assert wheel.getinfo("red/libred_onnx.so").file_size <= 500_000

    program = """
import red, white
print(*(each.Model().run([[3, 6]]).scores_raw_0[0, 1] for each in (red, white)))
print("libferrule_onnx" in open("/proc/self/maps").read())"""
    assert consumer.python(dist, ["red", "white"], program) == "30.0 30.0\nFalse"
    statements = """
var x = TFloat32.vectorOf(3, 6).reshape(1, 2);
System.out.println(new red.Model().run(x).scoresRaw0().getFloat(0, 1) + " "
    + new white.Model().run(x).scoresRaw0().getFloat(0, 1));"""
    assert consumer.java(dist, ["red:red:0.1.0", "white:white:0.1.0"], statements) == "30.0 30.0"
    shutil.rmtree(consumer.folder / "venv")
    statements = """
var x = NDArray.From(new float[] { 3, 6 }, 1, 2);
Console.WriteLine(new Red.Model().Run(x).ScoresRaw0[0, 1] + " "
    + new White.Model().Run(x).ScoresRaw0[0, 1]);"""
    assert consumer.csharp(dist, ["Red:0.1.0", "White:0.1.0"], statements) == "30 30"

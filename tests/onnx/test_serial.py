"""Models in the runtime's serialised format."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ferrule
import numpy as np
import onnx
import pytest
from small_models import convolutional, load, plain, plugin

serialize = ferrule.lookup_function("ferrule.serialize")
deserialize = ferrule.lookup_function("ferrule.deserialize")
IMAGE = np.linspace(0, 1, 64, dtype=np.float32).reshape(1, 1, 8, 8)


def scores(model):
    return plain(model.run(image=IMAGE))


def test_a_model_is_restored_where_its_files_are_absent(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    onnx.save(convolutional(), folder / "m.onnx", save_as_external_data=True, size_threshold=0)
    with ferrule.load(folder / "m.onnx", threads=1) as model:
        expected = scores(model)
        serialize(model).save(tmp_path / "stored.npy")
    for file in folder.iterdir():
        file.unlink()
    program = (
        "import ferrule, numpy as np\n"
        "model = ferrule.lookup_function('ferrule.deserialize')(np.load('stored.npy'))\n"
        "image = np.linspace(0, 1, 64, dtype=np.float32).reshape(1, 1, 8, 8)\n"
        "print({'scores': np.asarray(model.run(image=image)['scores']).tolist()})"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert output.strip() == str(expected)


def test_equal_copies_share_one_model_while_any_is_alive():
    before = ferrule.live()
    with load(convolutional()) as model:
        one = ferrule.live()
        data = bytes(np.asarray(serialize(model)))
        with deserialize(data):
            assert ferrule.live() == one != before
        expected = scores(model)
    assert ferrule.live() == before
    with ThreadPoolExecutor(8) as pool:
        copies = list(pool.map(deserialize, [data] * 8))
    assert ferrule.live() == one
    assert [scores(copy) for copy in copies] == [expected] * 8
    del copies
    assert ferrule.live() == before


def test_other_options_make_another_model():
    with load(convolutional(), threads=1) as first:
        other = serialize(load(convolutional(), threads=2))
        before = ferrule.live()[0]
        with deserialize(other) as second:
            assert ferrule.live()[0] > before
            assert plugin().load_arguments(second)["threads"] == 2
            assert scores(second) == scores(first)


def test_copies_race_with_their_last_release():
    data = serialize(load(convolutional()))
    before, expected = ferrule.live(), scores(deserialize(data))

    def use(_):
        with deserialize(data) as model:
            return scores(model)

    with ThreadPoolExecutor(4) as pool:
        assert all(result == expected for result in pool.map(use, range(400)))
    assert ferrule.live() == before


def test_a_function_is_stored_with_its_model():
    with load(convolutional()) as model:
        run, expected = model["run"].retain(), scores(model)
    assert plain(deserialize(serialize(run))(IMAGE)) == expected


def test_the_plugin_of_a_model():
    plugin_of = ferrule.lookup_function("ferrule.plugin_of")
    model = load(convolutional())
    assert plugin_of(model).input_index(model, "image") == 0
    with pytest.raises(TypeError, match="is not a model"):
        plugin_of(plugin())

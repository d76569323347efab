"""Models as exporters really write them."""

import random

import ferrule
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from small_models import f32, load, parse, plain, plugin, run, steps

ADD = "g (float[3] x) => (float[3] y) { y = Add(x, w) }"
DTYPES = [
    *("float32", "float64", "float16", "bool", "complex64", "complex128"),
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
]


def constant_model(tensor):
    graph = helper.make_graph([], "g", [], [onnx.ValueInfoProto(name=tensor.name)], [tensor])
    return helper.make_model(graph)


def save_with_external_data(folder, location="weights.bin"):
    folder.mkdir(exist_ok=True)
    model = parse(ADD, unused=f32(9, 9), w=f32(1, 2, 3))
    path = folder / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location=location, size_threshold=0)
    return path


def set_external(path, **entries):
    model = onnx.load(path, load_external_data=False)
    for tensor in model.graph.initializer:
        for entry in tensor.external_data:
            entry.value = entries.get(entry.key, entry.value)
    path.write_bytes(model.SerializeToString())


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("dtype", DTYPES)
def test_either_tensor_encoding(dtype, raw):
    values = np.array([[1, 0], [-2, 100]]).astype(dtype)
    number = helper.np_dtype_to_tensor_dtype(values.dtype)
    tensor = helper.make_tensor("w", number, (2, 2), values.tobytes() if raw else values, raw)
    result = np.asarray(load(constant_model(tensor)).run()["w"])
    np.testing.assert_array_equal(result, values, strict=True)


def test_strings_keep_every_character():
    words = ["", "mö del", "模型 🙂"]
    tensor = helper.make_tensor("w", TensorProto.STRING, [3], words)
    assert run(constant_model(tensor)) == {"w": words}


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_initializer(indices):
    model = parse("g () => (float[2, 3] y) { y = Neg(w) }")
    parts = numpy_helper.from_array(f32(4, 7), "w"), numpy_helper.from_array(np.array(indices))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [2, 3]))
    assert run(model) == {"y": [[0, -4, 0], [0, 0, -7]]}


def test_external_data_from_another_working_folder(tmp_path, monkeypatch):
    save_with_external_data(tmp_path / "mö del 模型")
    monkeypatch.chdir(tmp_path)
    assert plain(ferrule.load("mö del 模型/model.onnx").run(f32(1, 1, 1))) == {"y": [2, 3, 4]}


def test_external_data_for_bytes_needs_a_folder(tmp_path):
    data = save_with_external_data(tmp_path).read_bytes()
    assert plain(ferrule.load_bytes(data, folder=tmp_path).run(f32(0, 0, 0))) == {"y": [1, 2, 3]}
    with pytest.raises(ferrule.Error, match="pass `folder`"):
        ferrule.load_bytes(data)


def test_external_data_beside_the_target_of_a_link(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    save_with_external_data(blobs)
    snapshot.mkdir()
    for name in "model.onnx", "weights.bin":
        (snapshot / name).symlink_to(blobs / name)
    assert plain(ferrule.load(snapshot / "model.onnx").run(f32(0, 0, 0))) == {"y": [1, 2, 3]}


@pytest.mark.parametrize("way", ["../outside.bin", "sub/../../outside.bin", "absolute", "link"])
def test_external_data_outside_the_folder_is_refused(tmp_path, way):
    path = save_with_external_data(tmp_path / "model")
    outside = path.with_name("weights.bin").rename(tmp_path / "outside.bin")
    path.with_name("link").symlink_to(outside)
    set_external(path, location=str(outside) if way == "absolute" else way)
    with pytest.raises(ferrule.Error, match="outside the model's folder"):
        ferrule.load(path)


@pytest.mark.parametrize(
    ("entries", "error", "message"),
    [
        ({"offset": "18446744073709551615"}, ferrule.Error, "cut off"),
        ({"offset": "-1"}, ferrule.Error, "not a size"),
        ({"length": "4"}, ferrule.Error, "has data for 1 elements"),
        ({"location": "absent.bin"}, FileNotFoundError, "absent.bin"),
    ],
)
def test_bad_external_data(tmp_path, entries, error, message):
    path = save_with_external_data(tmp_path)
    set_external(path, **entries)
    with pytest.raises(error, match=message):
        ferrule.load(path)


def test_serialized_model_needs_none_of_its_files(tmp_path):
    model = ferrule.load(save_with_external_data(tmp_path))
    for file in list(tmp_path.iterdir()):
        file.unlink()
    data = plugin().serialize(model)
    restored = ferrule.load_bytes(data)
    assert plain(restored.run(f32(1, 1, 1))) == {"y": [2, 3, 4]}
    assert plugin().serialize(restored) == data


def test_load_arguments_make_an_equal_model(tmp_path):
    path = save_with_external_data(tmp_path)
    model = ferrule.load(path, threads=3, optimize=False, operators={"Unused": print})
    arguments = plugin().load_arguments(model)
    options = {"threads": 3, "optimize": False, "zipmap": True, "name": path.stem}
    assert arguments == {"data": plugin().serialize(model), **options}
    assert plugin().load_arguments(plugin().load_bytes(**arguments)) == arguments


def test_a_model_with_a_custom_operator_has_no_load_arguments():
    model = load("g (float[1] x) => (y) { y = local.Mine(x) }", operators={"Mine": print})
    with pytest.raises(TypeError, match="uses the custom operator local::Mine"):
        plugin().load_arguments(model)


def test_overwritten_file_still_runs_but_is_not_serialized(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(parse(ADD, w=f32(1, 2, 3)), path)
    model = ferrule.load(path)
    path.write_bytes(b"")
    assert plain(model.run(f32(1, 1, 1))) == {"y": [2, 3, 4]}
    with pytest.raises(ferrule.Error, match="overwritten"):
        plugin().serialize(model)


def test_initializer_listed_as_an_input_is_not_one():
    model = load(parse("g (float[3] w, float[3] x) => (y) { y = Add(x, w) }", w=f32(1, 2, 3)))
    assert [port.name for port in model.inputs] == ["x"]
    assert plain(model.run(f32(1, 1, 1))) == {"y": [2, 3, 4]}


def test_omitted_optional_input():
    model = parse("g (float[3] x) => (y) { y = Clip(x, , high) }", high=np.float32(2))
    assert run(model, x=f32(-5, 1, 9)) == {"y": [-5, 1, 2]}


def test_dynamic_shapes():
    model = load("""
        g (float[N, 2, 3] x) => (float[N, 6] y) <int64[1] rest = {-1}> {
            n = Shape <end = 1> (x)
            shape = Concat <axis = 0> (n, rest)
            y = Reshape(x, shape)
        }""")
    for n in 1, 5, 1:
        x = np.arange(6 * n, dtype=np.float32)
        assert plain(model.run(x.reshape(n, 2, 3))) == {"y": x.reshape(n, 6).tolist()}


@pytest.mark.parametrize("name", ["input.1", "a/b:0", "class", "self", '"\\\n', "模型 🙂", "0"])
def test_odd_names(name):
    model = parse("g (float[N] x) => (float[N] y) { y = Neg(x) }")
    graph = model.graph
    graph.input[0].name = graph.node[0].input[0] = name
    graph.output[0].name = graph.node[0].output[0] = name + "'"
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = name + " + 1"
    loaded = load(model)
    assert loaded.inputs[0].shape == [name + " + 1"]
    assert plain(loaded.run({name: f32(1)})) == {name + "'": [-1]}


@pytest.mark.parametrize("seed", range(5))
def test_any_node_order(seed):
    model = parse("""
        g (float[1] x) => (y) { a = Add(x, x) b = Mul(a, a) c = Sub(b, x) d = Neg(a) y = Div(c, d) }
        """)
    nodes = list(model.graph.node)
    random.Random(seed).shuffle(nodes)
    shuffled = parse("g (float[1] x) => (y) {}")
    shuffled.graph.node.extend(nodes)
    assert run(shuffled, x=f32(2)) == {"y": [-3.5]}


def test_newer_ir_and_unknown_fields():
    model = parse(ADD, w=f32(1, 2, 3))
    model.ir_version = 99
    unknown = b"\xf8\x7f\x01"  # Field 2047, a varint.
    loaded = ferrule.load_bytes(model.SerializeToString() + unknown)
    assert plain(loaded.run(f32(0, 0, 0))) == {"y": [1, 2, 3]}


def scattered(message, rng):
    """The message's bytes, with each field that holds one message split in two."""

    def entry(number, data):
        encoded = onnx.TensorProto(raw_data=data).SerializeToString()[1:]
        tag = number << 3 | 2
        return bytes([tag] if tag < 128 else [tag & 127 | 128, tag >> 7]) + encoded

    fields = []
    for field, value in message.ListFields():
        if field.message_type is None:
            fields.append(type(message)(**{field.name: value}).SerializeToString())
        elif field.is_repeated:
            fields += [entry(field.number, b"".join(scattered(item, rng))) for item in value]
        else:
            parts = scattered(value, rng)
            cut = rng.randint(0, len(parts))
            fields += [entry(field.number, b"".join(half)) for half in (parts[:cut], parts[cut:])]
    return fields


@pytest.mark.parametrize("seed", range(10))
def test_a_message_field_that_occurs_twice_is_merged(seed):
    model = parse("""
        g (bool c, float[N, 3] x, optional(seq(int8[2, 4])) s) => (float[N, 3] y) {
            k = Constant <value = float[3] {1, 2, 3}> ()
            y = If(c) <then_branch = t () => (r) { a = Add(x, k) r = Mul(a, w) },
                       else_branch = e () => (r) { r = Neg(x) }>
        }""")
    parts = numpy_helper.from_array(f32(4, 7), "w"), numpy_helper.from_array(np.array([0, 2]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(*parts, [3]))
    data = b"".join(scattered(model, random.Random(seed)))
    assert onnx.load_from_string(data) == model
    loaded = ferrule.load_bytes(data)
    assert loaded.signature == load(model).signature
    assert plain(loaded.run(np.array(True), f32([1, 1, 1]))) == {"y": [[8, 0, 28]]}


def test_the_last_of_two_kinds_or_of_two_single_values_counts():
    model = parse("g (float[1] x) => (y) { y = LeakyRelu <alpha = 9.0> (x) }")
    port, alpha = model.graph.input[0], model.graph.node[0].attribute[0]
    tensor = port.type.SerializeToString()
    sequence = helper.make_sequence_type_proto(port.type).SerializeToString()
    later = onnx.AttributeProto(f=2).SerializeToString()
    # Protobuf writes each field once, so placeholders of the same length are replaced.
    port.type.CopyFrom(onnx.TypeProto(denotation="?" * (len(sequence + tensor) - 2)))
    alpha.doc_string = "!" * (len(later) - 2)
    data = model.SerializeToString().replace(port.type.SerializeToString(), sequence + tensor)
    data = data.replace(onnx.AttributeProto(doc_string=alpha.doc_string).SerializeToString(), later)
    assert onnx.load_from_string(data).graph.node[0].attribute[0].f == 2
    assert plain(ferrule.load_bytes(data).run(f32(-1))) == {"y": [-2]}


def test_old_opset_is_fine_for_an_operator_that_has_not_changed():
    assert run(parse("g (float[1] x) => (y) { y = Identity(x) }", opset=1), x=f32(3)) == {"y": [3]}


def test_wrong_declared_output_shape_is_tolerated():
    assert run("g (float[2] x) => (float[7, 1] y) { y = Neg(x) }", x=f32(1, 2)) == {"y": [-1, -2]}


def test_everything_unsupported_is_in_one_message():
    model = parse("""
        g (float[1] x, bool c, int4[2] packed) => (y, z) {
            a = Frobnicate(x)
            b = com.example.Twiddle(a)
            y = If(c) <then_branch = t () => (r) { r = Nested(b) },
                       else_branch = e () => (r) { r = Relu <colour = 1> (b) }>
            z = DepthToSpace <blocksize = 1, mode = "odd"> (x)
        }""")
    with pytest.raises(ferrule.Error) as caught:
        load(model)
    for part in "Frobnicate", "com.example::Twiddle", "Nested", "'colour'", "int4", "'odd'":
        assert part in str(caught.value)


@pytest.mark.parametrize(("opset", "message"), [(6, "at opset 6, but from 7"), (999, "opset 999")])
def test_opset_out_of_range(opset, message):
    with pytest.raises(ferrule.Error, match=message):
        load(parse(ADD, opset=opset, w=f32(1, 2, 3)))


def test_constants_are_computed_and_unread_nodes_dropped():
    model = parse(
        """g (float[2] x) => (y) {
            a = Exp(w) b = Log(a) unread = Sin(x) same = Identity(x) kept = Dropout(same)
            y = Max(kept, b)
        }""",
        w=f32(0, 0),
    )
    x = f32(-1, 1)
    assert steps(load(model), x=x) == ["Max"]
    assert sorted(steps(load(model, optimize=False), x=x)) == ["Dropout", "Exp", "Log", "Max"]
    assert run(model, x=x) == {"y": [0, 1]}


def test_random_operators_are_not_folded():
    model = load("g () => (y) { y = RandomUniform <shape = [8]> () }")
    assert plain(model.run()) != plain(model.run())


def test_half_floats_round_after_each_operator():
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(all="ignore"):
        expected = x * np.float16(0.3)
    model = parse("g (float16[N] x) => (y) { y = Mul(x, w) }", w=np.float16(0.3))
    np.testing.assert_array_equal(np.asarray(load(model).run(x)["y"]), expected, strict=True)

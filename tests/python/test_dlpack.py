"""DLPack, with producers written here by hand, and with the real ones."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

import ferrule
import numpy as np
import pytest

READ_ONLY, COPIED, PADDED = 1, 2, 4
CUDA, CUDA_HOST, ROCM_HOST = 2, 3, 11
Deleter = ctypes.CFUNCTYPE(None, c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Managed(ctypes.Structure):
    _fields_ = (
        *(("major", c_uint32), ("minor", c_uint32), ("context", c_void_p), ("deleter", Deleter)),
        *(("flags", c_uint64), ("data", c_void_p), ("device", c_int32), ("device_id", c_int32)),
        *(("ndim", c_int32), ("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16)),
        *(("shape", POINTER(c_int64)), ("strides", POINTER(c_int64)), ("byte_offset", c_uint64)),
    )


class Producer:
    """Offers the floats 0 to 7, with null strides, and counts its deleter's runs."""

    def __init__(self, shape=(2, 3), **fields):
        self.deleted = 0
        self.data = (ctypes.c_float * 8)(*range(8))
        self.tensor = Managed(1, 3, None, Deleter(self.delete), 0, ctypes.addressof(self.data), 1)
        fields = {"ndim": len(shape), "code": 2, "bits": 32, "lanes": 1} | fields
        for name, value in (fields | {"shape": (c_int64 * len(shape))(*shape)}).items():
            setattr(self.tensor, name, value)

    def delete(self, _):
        self.deleted += 1

    def __dlpack__(self, **_):
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor_versioned", None)


class Exchange(ctypes.Structure):
    Export = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, POINTER(c_void_p))
    Stream = ctypes.PYFUNCTYPE(ctypes.c_int, c_int32, c_int32, POINTER(c_void_p))
    _fields_ = (
        *(("major", c_uint32), ("minor", c_uint32), ("previous", c_void_p), ("allocate", c_void_p)),
        *(("export", Export), ("adopt", c_void_p), ("borrow", c_void_p), ("stream", Stream)),
    )


@Exchange.Export
def export_tensor(producer, out):
    out[0] = ctypes.addressof(producer.tensor)
    return 0


@Exchange.Stream
def current_stream(_device, device_id, out):
    out[0] = 0x500 + device_id
    return 0


class TableProducer(Producer):
    table = Exchange(1, 3, export=export_tensor, stream=current_stream)
    name = b"dlpack_exchange_api"  # The capsule only points at it.
    __dlpack_c_exchange_api__ = new_capsule(ctypes.addressof(table), name, None)
    __dlpack__ = None


def export_of(array, max_version=(1, 3), **options):
    """An export's struct, which keeps its capsule."""
    capsule = array.__dlpack__(max_version=max_version, **options)
    if max_version:
        address = capsule_pointer(capsule, b"dltensor_versioned")
    else:  # The legacy struct starts with the tensor, whose fields are all that is read of it.
        address = capsule_pointer(capsule, b"dltensor") - Managed.data.offset
    tensor = Managed.from_address(address)
    tensor.capsule = capsule
    return tensor


@pytest.mark.parametrize("kind", [Producer, TableProducer])
def test_dlpack_round_trip(fx, kind):
    producer = kind(byte_offset=8)
    array = fx.echo_array(producer)
    assert array[1, 2] == 7
    exported = np.from_dlpack(array)
    array.close()
    assert (exported.tolist(), producer.deleted) == ([[2, 3, 4], [5, 6, 7]], 0)
    del exported
    assert producer.deleted == 1


@pytest.mark.parametrize("kind", [Producer, TableProducer])
def test_deleter_runs_once_on_failure(fx, kind):
    for fields in ({"shape": (-1, 3)}, {"shape": (6,)}, {"flags": READ_ONLY}, {"major": 2}):
        producer = kind(**fields)
        with pytest.raises((TypeError, ValueError, ferrule.Error), match="'image'"):
            fx.scale(producer)
        assert producer.deleted == 1


def test_device_array_brings_its_stream(fx):
    producer = TableProducer(device=12, device_id=3, data=0x2000)
    assert fx.device_info(producer) == (0x2000, 3, 0x503)


@pytest.mark.parametrize("kind", [Producer, TableProducer])
def test_copy_cannot_be_written(fx, kind):
    producer = kind(shape=(3,), flags=COPIED)
    assert fx.sum(producer) == 3
    for write in (fx.fill, lambda x, value: fx.fill(ferrule.asarray(x), value)):
        with pytest.raises(TypeError, match=r"'values'.*read-only"):
            write(producer, 1)
    assert producer.deleted == 3


def test_copy_that_is_imported_is_the_consumers_own():
    producer = Producer(flags=COPIED)
    assert ferrule.from_dlpack(producer).writable
    with pytest.raises(BufferError, match="copy"):
        ferrule.from_dlpack(producer, copy=False)
    assert producer.deleted == 2


def test_producer_is_told_not_to_copy(fx):
    class Copier:
        def __dlpack__(self, copy=None, **options):
            return x.__dlpack__(copy=copy is not False, **options)

    x = np.zeros(2, np.float32)
    fx.fill(ferrule.from_dlpack(Copier(), copy=False), 1)
    assert x.tolist() == [1, 1]


@pytest.mark.parametrize("kind", [Producer, TableProducer])
def test_device_slice_is_exported_without_an_offset(fx, kind):
    producer = kind(device=CUDA, data=0x2000, byte_offset=8)
    for use in (fx.echo_array, ferrule.from_dlpack, ferrule.asarray):
        with use(producer) as array:
            for view in (array[1, 1:], array[:, 1:].transpose()[:, 1], fx.echo_array(array[1])[1:]):
                for version in (None, (1, 3)):
                    tensor = export_of(view, version, stream=-1)
                    assert (tensor.data, tensor.byte_offset) == (0x2000 + 8 + 16, 0)
    del view, tensor
    assert producer.deleted == 3


@pytest.mark.parametrize("kind", [Producer, TableProducer])
@pytest.mark.parametrize("device", [1, CUDA])
def test_padded_elements_stay_padded(fx, kind, device):
    for flags in (0, PADDED):
        producer = kind(code=17, bits=4, flags=flags, device=device)
        assert export_of(fx.echo_array(producer), stream=-1).flags == flags
        assert producer.deleted == 1


def test_padded_array_brings_its_stream(fx):
    producer = TableProducer(code=17, bits=4, flags=PADDED, device=12, device_id=3, data=0x2000)
    assert fx.device_info(producer) == (0x2000, 3, 0x503)


@pytest.mark.parametrize("kind", [Producer, TableProducer])
@pytest.mark.parametrize("device", [CUDA_HOST, ROCM_HOST])
def test_pinned_host_array(fx, kind, device):
    producer = kind(shape=(3,), device=device)
    with fx.echo_array(producer) as array:
        assert array.tolist() == np.asarray(array).tolist() == list(array) == [0, 1, 2]
        assert (fx.sum(array), bytes(array)) == (3, bytes(producer.data)[:12])
        assert repr(array).startswith("NDArray([0.0, 1.0, 2.0]")
        assert export_of(array).device == array.__dlpack_device__()[0] == device
        assert export_of(array, dl_device=(1, 0)).device == 1
        np.from_dlpack(array, device="cpu")[0] = 5
    assert (producer.data[0], producer.deleted) == (5, 1)


@pytest.mark.parametrize("kind", [Producer, TableProducer])
def test_offset_from_no_memory(fx, kind):
    class Fake(kind):
        """As torch exports a slice of a tensor that has no memory."""

        def storage_offset(self):
            return 5000

    producers = [kind((3,), data=None, byte_offset=20000), Fake((3,), data=20000)]
    for producer in producers:
        for use in (fx.sum, fx.echo_array, ferrule.from_dlpack):
            with pytest.raises((TypeError, ValueError), match=r"no memory|'data'"):
                use(producer)
        assert producer.deleted == 3


def test_legacy_dlpack(fx):
    class Legacy:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self):
            return self.array.__dlpack__()

    x = np.zeros(2, np.float32)
    fx.fill(Legacy(x), 1)
    fx.fill(Legacy(ferrule.from_dlpack(x)[1:]), 2)
    assert x.tolist() == [1, 2]
    with pytest.raises(BufferError, match="read-only"):
        fx.constant_ramp(1).__dlpack__()


def test_capsule_is_used_once(fx):
    capsule = fx.owned_zeros(2).__dlpack__(max_version=(1, 0))
    assert ferrule.from_dlpack(capsule).tolist() == [0, 0]
    with pytest.raises(TypeError, match="unused"):
        ferrule.from_dlpack(capsule)
    assert fx.owners_alive() == 0


def test_unused_capsule_is_freed(fx):
    capsule = fx.owned_zeros(2).__dlpack__()
    assert fx.owners_alive() == 1
    del capsule
    assert fx.owners_alive() == 0


def test_export_options(fx):
    x = fx.ramp(3)
    for copy in (None, False, True):
        tensor = export_of(x, max_version=(9, 0), dl_device=(1, 0), copy=copy)
        assert (tensor.major, tensor.flags) == (1, COPIED if copy else 0)
        assert (tensor.data != fx.address(x)) == bool(copy)
    assert '"dltensor"' in repr(x.__dlpack__(max_version=(0, 8)))
    assert fx.address(ferrule.from_dlpack(x, copy=True)) != fx.address(x)
    with pytest.raises(BufferError, match="device"):
        x.__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="stream"):
        x.__dlpack__(stream=5)


def test_export_streams(fx):
    remote = fx.device_array(1, stream=0x70)
    for stream in (0x70, -1):
        assert ferrule.from_dlpack(remote.__dlpack__(stream=stream)).device == "ext_dev:3"
    for stream in (None, 0x80):
        with pytest.raises(BufferError, match="stream 0x70"):
            remote.__dlpack__(stream=stream)


@pytest.mark.full
def test_torch(fx):
    import torch

    x = torch.arange(6.0).reshape(2, 3)
    assert fx.address(x[1]) == fx.view_address(x[1]) == x[1].data_ptr()
    fx.scale(x.T)
    fx.add_into(x[0], x[1], x[1])
    assert x.tolist() == [[0, 2, 4], [6, 10, 14]]
    for dtype in (torch.bool, torch.uint8, torch.bfloat16, torch.complex64, torch.float8_e5m2):
        back = torch.from_dlpack(fx.echo_array(x.to(dtype)))
        assert (back.dtype, back.tolist()) == (dtype, x.to(dtype).tolist())
    assert fx.sum(torch.zeros(0)) == 0
    assert fx.item(torch.tensor(2.0, dtype=torch.float64)) == 2


@pytest.mark.full
def test_torch_tensors_that_are_not_their_memory(fx):
    import torch

    conjugated, out = torch.tensor([1 + 2j]).conj(), torch.zeros(1)
    cases = {"detach": torch.ones(1, requires_grad=True), "resolve_neg": conjugated.imag}
    for remedy, tensor in cases.items():
        for call in (fx.sum, ferrule.from_dlpack, lambda x: fx.add_into(x, x, out)):
            with pytest.raises(TypeError, match=remedy):
                call(tensor)
    with pytest.raises(TypeError, match="resolve_conj"):
        fx.sum_complex(conjugated)
    assert fx.sum(conjugated.imag.resolve_neg()) == -2
    # One object may be plain at one call and negated at the next, and a subclass is asked too.
    assert fx.sum(out) == 0
    out.data = conjugated.imag
    for tensor in (out, torch.nn.Parameter(out, requires_grad=False)):
        with pytest.raises(TypeError, match="resolve_neg"):
            fx.sum(tensor)
    for tensor in (out.to_sparse(), out.to("meta")):
        with pytest.raises((TypeError, BufferError, RuntimeError)):
            fx.sum(tensor)


@pytest.mark.full
def test_torch_tensors_that_have_no_memory(fx):
    import torch
    from torch import distributed
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch.distributed.tensor import distribute_tensor, init_device_mesh

    class Proxy:
        def __init__(self, tensor):
            self.__dlpack__ = tensor.__dlpack__

    distributed.init_process_group("fake", store=distributed.HashStore(), rank=0, world_size=1)
    spread = distribute_tensor(torch.ones(5000), init_device_mesh("cpu", (1,)))
    fake, out = FakeTensorMode().from_tensor(torch.ones(5000)), torch.zeros(4999)
    freed = torch.ones(5000)[1:]
    freed.untyped_storage().resize_(0)  # As FSDP does between steps.
    for tensor in (spread[1:], fake[1:], freed, Proxy(freed), torch._efficientzerotensor(5000)[1:]):
        for call in (fx.sum, ferrule.from_dlpack, lambda x: fx.add_into(x, x, out)):
            with pytest.raises((TypeError, ValueError), match=r"no memory|'data' is null"):
                call(tensor)
    assert (fx.sum(spread.to_local()[1:]), fx.sum(out[4999:])) == (4999, 0)
    distributed.destroy_process_group()


@pytest.mark.full
def test_torch_tensor_whose_storage_is_replaced(fx):
    import torch

    x = torch.ones(2**24)
    shared = ferrule.from_dlpack(x)
    x.data = torch.zeros(1)
    assert shared[-1] == 1


@pytest.mark.full
def test_jax(fx):
    import jax.numpy as jnp

    x = jnp.arange(3, dtype=jnp.float32)
    assert (fx.sum(x), fx.address(x)) == (3, x.unsafe_buffer_pointer())
    assert fx.flatten(x.astype(jnp.bfloat16)) == [0, 1, 2]
    assert jnp.from_dlpack(fx.ramp(3)).tolist() == [0, 1, 2]
    with pytest.raises(TypeError, match="read-only"):
        fx.fill(x, 1)

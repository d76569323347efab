"""A module over Debian's shared OpenCV, packed outside the checkout and used from each language.

In each program, OpenCV's exception is the first that the process throws.
"""

import ferrule as runtime
import numpy as np
import pytest

pytestmark = pytest.mark.full

SOURCE = """
#include <ferrule/opencv.hpp>
#include <opencv2/imgproc.hpp>
namespace fr = ferrule;

cv::Mat_<std::uint8_t> resize(const cv::Mat_<std::uint8_t>& image, int rows, int columns) {
  cv::Mat result;
  cv::resize(image, result, {columns, rows}, 0, 0, cv::INTER_AREA);
  return result;
}

struct Album {
  cv::Mat cover;
};

FERRULE_MODULE(resizer, m) {
  m.def("resize", resize, fr::arg("image"), fr::arg("rows"), fr::arg("columns"));
  m.def("same", [](const cv::Mat& image) { return image; });
  m.def("corner", [](const cv::Mat& image) { return image({1, 1, 2, 2}); });
  m.def("describe", [](const cv::Mat& image) {
    return std::tuple(image.dims, image.size[0], image.channels(), cv::sum(image)[0]);
  });
  m.def("fill", [](cv::Mat image) { image = cv::Scalar(1, 2, 3); });
  m.def("gray", [](const cv::Mat3b& image, cv::Mat& out) {
    cv::cvtColor(image, out, cv::COLOR_BGR2GRAY);
  });
  m.def("on_stack", [] {
    float pixels[] = {1, 2};
    return fr::Value::of(cv::Mat(1, 2, CV_32F, pixels));
  });
  m.def("nothing", [] { return cv::Mat(); });
  m.class_<Album>("Album").init<const cv::Mat&>().property("cover", &Album::cover);
}
"""
IMAGE = np.random.default_rng(0).integers(0, 256, (8, 12), np.uint8)
PIXELS = ", ".join(map(str, IMAGE.flat))


@pytest.fixture(scope="module")
def dist(ferrule, tmp_path_factory):
    project = tmp_path_factory.mktemp("opencv")
    (project / "resizer.cpp").write_text(SOURCE)
    options = ["-I/usr/include/opencv4", "-lopencv_imgproc", "-lopencv_core"]
    output = ferrule("pack", "resizer.cpp", *options, cwd=project)
    assert "Bundling libopencv_core-" in output and "Warning" not in output
    return project / "dist"


@pytest.fixture(scope="module")
def resizer(ferrule, dist):
    options = ["-I/usr/include/opencv4", "-lopencv_imgproc", "-lopencv_core"]
    flags = ["-O0", "-Wall", "-Wextra", "-Werror", "-isystem/usr/include/opencv4"]
    ferrule("build", "resizer.cpp", *options, "-o", "libresizer.so", "--", *flags, cwd=dist.parent)
    return runtime.load(dist.parent / "libresizer.so")


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 3), (2, 3, 4, 5), (2, 2, 600)])
def test_a_mat_shares_memory_both_ways(resizer, dtype, shape):
    image = np.random.default_rng(1).integers(0, 99, shape).astype(dtype)
    for view, shared in (image, True), (image[:, 1:], True), (image[..., ::-1], False):
        same = np.asarray(resizer.same(view))
        assert same.dtype == dtype and np.array_equal(same, view)
        assert np.shares_memory(same, image) == shared


def test_the_rules_of_arrays_hold_for_a_mat(resizer):
    image = np.zeros((3, 4, 3), np.uint8)
    resizer.fill(image[1:, 1:3])
    assert image.sum() == 24 and image[1, 1].tolist() == [1, 2, 3]
    assert resizer.describe(image) == (2, 3, 3, 4)
    with pytest.raises(TypeError, match="writable row-major"):
        resizer.fill(image[..., ::-1])
    with pytest.raises(TypeError, match=r"argument 'arg0': a cv::Mat holds .* not int64"):
        resizer.same(np.zeros((2, 2), np.int64))
    with pytest.raises(ValueError, match=r"shape \(any, any, 3\)"):
        resizer.gray(image[..., :2], image[..., 0].copy())
    assert np.asarray(resizer.corner(image)).flags.writeable
    image.flags.writeable = False
    assert not np.asarray(resizer.corner(image)).flags.writeable


def test_an_output_that_opencv_replaces_is_an_error(resizer):
    image, out = np.full((2, 3, 3), 9, np.uint8), np.zeros((2, 3), np.uint8)
    resizer.gray(image, out)
    assert np.all(out == 9)
    with pytest.raises(ValueError, match="it is 2 by 3 of CV_8UC1"):
        resizer.gray(image, np.zeros((1, 1), np.uint8))


def test_a_mat_outlives_what_it_came_from(resizer):
    before = runtime.live()
    album = resizer.Album(np.full((300, 300), 5.0))
    np.zeros((300, 300))
    np.asarray(album.cover)[:] = 0
    assert np.all(np.asarray(album.cover) == 5)
    assert resizer.on_stack().tolist() == [[1, 2]]
    assert resizer.nothing().shape == (0, 0)
    del album
    assert runtime.live() == before


def check(output):
    """The error, then the image at half its size: each pixel is the rounded mean of four."""
    *error, pixels = output.splitlines()
    assert "(-215:Assertion failed)" in error[0] and "in function 'resize'" in error[0]
    halved = (IMAGE.reshape(4, 2, 6, 2).sum(axis=(1, 3)) + 2) // 4
    assert list(map(int, pixels.split())) == halved.ravel().tolist()


def test_python(consumer, dist):
    program = f"""
import ferrule, resizer
image = memoryview(bytes([{PIXELS}])).cast("B", (8, 12))
try:
    resizer.resize(image, 0, 0)
except ferrule.Error as error:
    print(error)
print(*sum(resizer.resize(image, 4, 6).tolist(), []))
assert "/libopencv_core.so" not in open("/proc/self/maps").read()
"""
    check(consumer.python(dist, ["resizer"], program))


def test_java(consumer, dist):
    statements = f"""
var image = TUInt8.vectorOf({PIXELS}).reshape(8, 12);
try {{
  resizer.ResizerModule.resize(image, 0, 0);
}} catch (FerruleException error) {{
  System.out.println(error.getMessage());
}}
var small = resizer.ResizerModule.resize(image, 4, 6);
for (int i = 0; i < 24; i++) System.out.print(small.getInt(i / 6, i % 6) + " ");
"""
    check(consumer.java(dist, ["resizer:resizer:0.1.0"], statements))


def test_csharp(consumer, dist):
    statements = f"""
var image = NDArray.From(new byte[] {{ {PIXELS} }}, 8, 12);
try
{{
    Resizer.ResizerModule.Resize(image, 0, 0);
}}
catch (FerruleException error)
{{
    Console.WriteLine(error.Message);
}}
var small = Resizer.ResizerModule.Resize(image, 4, 6);
for (int i = 0; i < 24; i++) Console.Write($"{{small[i / 6, i % 6]}} ");
"""
    check(consumer.csharp(dist, ["Resizer:0.1.0"], statements))

"""A module over Debian's shared OpenCV, packed outside the checkout and used from each language.

In each program, OpenCV's exception is the first that the process throws.
"""

import numpy as np
import pytest

pytestmark = pytest.mark.full

SOURCE = """
#include <ferrule/ferrule.hpp>
#include <opencv2/imgproc.hpp>
namespace fr = ferrule;

fr::Array<std::uint8_t, 2> resize(fr::Array<const std::uint8_t, 2> image, int rows, int columns) {
  cv::Mat_<std::uint8_t> from(image.shape(0), image.shape(1)), to;
  from.forEach([&](std::uint8_t& pixel, const int* at) { pixel = image(at[0], at[1]); });
  cv::resize(from, to, {columns, rows}, 0, 0, cv::INTER_AREA);
  auto result = fr::Array<std::uint8_t, 2>::zeros({rows, columns});
  to.forEach([&](std::uint8_t pixel, const int* at) { result(at[0], at[1]) = pixel; });
  return result;
}

FERRULE_MODULE(resizer, m) {
  m.def("resize", resize, fr::arg("image"), fr::arg("rows"), fr::arg("columns"));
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

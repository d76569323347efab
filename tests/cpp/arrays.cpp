#include <cmath>
#include <complex>
#include <memory>

#include "suite.hpp"

namespace {

using Vector = fr::Array<float, 1>;
using Doubles = std::vector<double>;

fr::NDArray grid() { return fr::Array<float, 2>::adopt({0, 1, 2, 3, 4, 5}, {2, 3}); }

template <typename To, typename From>
To cast_one(From number) {
  return fr::Array<From, 1>::adopt({number}).cast(fr::dtype_of<To>).template as<To, 1>()(0);
}

}  // namespace

TEST_F(Suite, array_is_shared) {
  std::vector<float> data{1, 2, 3};
  const auto address = reinterpret_cast<std::uintptr_t>(data.data());
  EXPECT_EQ(call<std::uint64_t>("view_address", Vector::adopt(std::move(data))), address);
}

TEST_F(Suite, array_result) {
  const auto ramp = call<Vector>("ramp", 4);
  EXPECT_EQ(ramp.shape(0), 4);
  EXPECT_EQ(ramp(3), 3);
  EXPECT_EQ(fr::live().bytes, 16);
  EXPECT_FAILS((fr::Array<float, 2>::adopt({1, 2, 3}, {2, 2})), "value", "size");
  EXPECT_FAILS(fr::NDArray().rank(), "value", "no array");
}

TEST_F(Suite, array_written_in_place) {
  const fr::NDArray image = grid();
  call("scale", image.slice(1, 1, 3), 10);
  EXPECT_EQ(elements(image), (Doubles{0, 10, 20, 3, 40, 50}));
}

TEST_F(Suite, strided_array) {
  EXPECT_EQ(elements(grid().flip(1)), (Doubles{2, 1, 0, 5, 4, 3}));
  EXPECT_EQ((grid().transpose({1, 0}).as<float, 2>()(2, 1)), 5);
  EXPECT_FAILS(grid().select(0, 2), "index", "index 2");
  EXPECT_FAILS(grid().slice(2, 0, 1), "index", "axis 2");
  EXPECT_FAILS(grid().transpose({0, 0}), "value", "twice");
}

TEST_F(Suite, wrong_dtype) {
  EXPECT_FAILS(call("scale", fr::Array<std::int64_t, 2>::zeros({1, 1})), "type", "'image'");
  EXPECT_FAILS((grid().as<double, 2>()), "type", "float64");
}

TEST_F(Suite, wrong_rank) { EXPECT_FAILS(call("sum", grid()), "type", "rank 1"); }

TEST_F(Suite, named_extents) {
  EXPECT_EQ(elements(call<fr::NDArray>("matmul", grid(), grid().transpose())),
            (Doubles{5, 14, 14, 50}));
  EXPECT_FAILS(call("matmul", grid(), grid()), "value", "k = 3");
}

TEST_F(Suite, contiguous_parameter) {
  const fr::NDArray column = grid().select(1, 0);
  EXPECT_EQ(call<double>("norm", column), 3);
  EXPECT_FAILS(call("fill", column, 1), "type", "strided");
}

TEST_F(Suite, read_only_array) {
  const fr::NDArray constant = grid().read_only();
  EXPECT_TRUE(constant.flip(0).is_read_only());
  EXPECT_FALSE(constant.copy().is_read_only());
  EXPECT_FAILS(call("scale", constant), "type", "read-only");
  EXPECT_FAILS((constant.as<float, 2>()), "type", "read-only");
  EXPECT_FAILS(constant.set({0, 0}, 1.0), "type", "read-only");
}

TEST_F(Suite, every_dtype) {
  const fr::NDArray bits = Vector::adopt({0, 1});
  for (const DLDataType dtype :
       {fr::dtype_of<bool>, fr::dtype_of<std::int8_t>, fr::dtype_of<std::uint16_t>,
        fr::dtype_of<std::uint64_t>, fr::dtype_of<fr::Float16>, fr::dtype_of<fr::BFloat16>}) {
    EXPECT_EQ(elements(call<fr::NDArray>("echo_array", bits.cast(dtype))), (Doubles{0, 1}));
  }
  const auto complex = fr::Array<std::complex<float>, 1>::adopt({{1, 2}, {3, 4}});
  EXPECT_EQ((call<std::pair<float, float>>("sum_complex", complex)), std::make_pair(4.0f, 6.0f));
  EXPECT_FAILS(complex.cast(fr::dtype_of<float>), "type", "imaginary");
}

TEST_F(Suite, casts) {
  EXPECT_EQ(cast_one<std::int8_t>(-3.9), -3);
  EXPECT_EQ(cast_one<std::int8_t>(1e9), 127);
  EXPECT_EQ(cast_one<std::uint64_t>(1e30), UINT64_MAX);
  EXPECT_EQ(cast_one<std::int32_t>(NAN), 0);
  EXPECT_EQ(cast_one<std::uint8_t>(257), 1);
  EXPECT_EQ(cast_one<fr::BFloat16>(1.5).bits, 0x3FC0);
  EXPECT_EQ(cast_one<fr::Float16>(65519.0).bits, 0x7BFF);
  EXPECT_EQ(cast_one<fr::Float16>(65520.0).bits, 0x7C00);
  EXPECT_EQ(cast_one<fr::Float16>(2049.0).bits, 0x6800);
  EXPECT_EQ(cast_one<double>(fr::Float16{1}), 0x1p-24);
}

TEST_F(Suite, every_half_survives_widening) {
  auto halves = fr::Array<fr::Float16, 1>::empty({65536});
  for (int bits = 0; bits < 65536; ++bits) halves(bits).bits = static_cast<std::uint16_t>(bits);
  const auto back = halves.cast(fr::dtype_of<float>).cast(halves.dtype()).as<fr::Float16, 1>();
  for (int bits = 0; bits < 65536; ++bits) {
    const bool is_nan = (bits & 0x7FFF) > 0x7C00;
    ASSERT_EQ(back(bits).bits, is_nan ? (bits & 0x8000) | 0x7E00 : bits);
  }
}

TEST_F(Suite, dlpack_round_trip) {
  const fr::NDArray source = grid().flip(0);
  const fr::NDArray back = fr::NDArray::from_dlpack(source.to_dlpack());
  EXPECT_EQ(back.tensor().data, source.tensor().data);
  EXPECT_EQ(elements(back), (Doubles{3, 4, 5, 0, 1, 2}));
}

TEST_F(Suite, overlapping_assign) {
  const fr::NDArray flat = grid().reshape({-1});
  flat.slice(0, 1, 6).assign(flat.slice(0, 0, 5));
  EXPECT_EQ(elements(flat), (Doubles{0, 0, 1, 2, 3, 4}));
}

TEST_F(Suite, string_array) {
  const auto words = fr::StringArray<1>::empty({2});
  words.set({1}, "b");
  const auto loud = call<fr::StringArray<1>>("exclaim", words);
  loud.save(folder / "words.npy");
  EXPECT_EQ(fr::NDArray::load(folder / "words.npy").get<std::string>({1}), "b!");
  EXPECT_FAILS(loud.to_dlpack(), "type", "string");
  EXPECT_FAILS(loud.cast(fr::dtype_of<float>), "type", "string");
}

TEST_F(Suite, device_array) {
  const auto array = call<fr::NDArray>("device_array", 4, 77).slice(0, 1, 3);
  EXPECT_EQ(array.tensor().byte_offset, 4U);
  EXPECT_EQ((call<std::vector<int>>("device_info", array)), (std::vector<int>{0x1000, 3, 77}));
  EXPECT_FAILS(array.copy(), "type", "ext_dev:3");
  EXPECT_FAILS((array.as<float, 1>()), "type", "ext_dev:3");
}

TEST_F(Suite, kept_array) {
  const auto memory = std::make_shared<float>(5.0f);
  call("keep", Vector::wrap(memory.get(), {1}, memory));
  EXPECT_EQ(call<double>("kept_sum"), 5);
  EXPECT_EQ(memory.use_count(), 2);
  call("drop_kept");
  EXPECT_EQ(memory.use_count(), 1);
}

TEST_F(Suite, npy_round_trip) {
  const std::string path = folder / "grid.npy";
  grid().transpose().save(path);
  EXPECT_EQ(elements(fr::NDArray::load(path, true)), (Doubles{0, 3, 1, 4, 2, 5}));
  EXPECT_FAILS(grid().cast(fr::dtype_of<fr::BFloat16>).save(path), "type", "bfloat16");
  for (auto size = std::filesystem::file_size(path); size-- > 0;) {
    std::filesystem::resize_file(path, size);
    EXPECT_FAILS(fr::NDArray::load(path), "runtime", "cut off");
  }
}

TEST_F(Suite, pinned_host_array) {
  float data[] = {1, 2};
  std::int64_t size = 2;
  for (const DLDeviceType device : {kDLCUDAHost, kDLROCMHost}) {
    const DLTensor tensor{data, {device, 0}, 1, fr::dtype_of<float>, &size, nullptr, 0};
    const fr::NDArray array = fr::NDArray::wrap(tensor, 0);
    EXPECT_EQ(call<double>("sum", array), 3);
    EXPECT_EQ((array.as<float, 1>()(1)), 2);
  }
}

TEST_F(Suite, cuda_slice_has_no_offset) {
  std::int64_t size = 4;
  const DLTensor tensor{
      reinterpret_cast<void*>(0x1000), {kDLCUDA, 0}, 1, fr::dtype_of<float>, &size, nullptr, 0};
  const fr::NDArray slice = fr::NDArray::wrap(tensor, 0).slice(0, 1, 3);
  EXPECT_EQ(slice.tensor().byte_offset, 0U);
  EXPECT_EQ(slice.tensor().data, reinterpret_cast<void*>(0x1004));
}

// Any bytes are either loaded or refused, and what loads either runs or gives an error.
#include <ferrule/onnx.h>

#include "plugin/model.h"
#include "plugin/values.h"

using namespace ferrule::onnx;

namespace {

// Small numbers make plausible shapes, axes and indices.
Owned input_for(const Type& type, std::string_view entropy) {
  if (!type.is_tensor() || type.dtype == DType::undefined) return {};
  const Dims shape = type.dims(2);
  require(shape.product() <= 4096, "too large to be quick");
  Tensor tensor(type.dtype, shape);
  tensor.zero();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int number = static_cast<uint8_t>(entropy[(entropy.size() / 2 + i) % entropy.size()]) % 5;
    if (type.dtype == DType::float32) tensor.data<float>()[i] = static_cast<float>(number - 1);
    if (type.dtype == DType::int64) tensor.data<int64_t>()[i] = number - 1;
    if (type.dtype == DType::int32) tensor.data<int32_t>()[i] = number - 1;
    if (type.dtype == DType::boolean) tensor.data<bool>()[i] = number > 1;
  }
  return export_tensor(tensor);
}

void load_and_run(std::string_view bytes) {
  const Owned items[] = {make_string("threads"), make_int(1)};
  const Owned model =
      invoke(ferrule_onnx_load_bytes, bytes.data(), bytes.size(), make_map(items).object());
  // A valid loop may run for ever.
  if (bytes.find("Loop") != std::string_view::npos) return;
  std::vector<Owned> inputs;
  for (const Port& port : Model::of(*model).inputs) inputs.push_back(input_for(port.type, bytes));
  const Owned list = make_list(inputs);
  const Owned run = invoke(ferrule_module_function, model.object(), "run", nullptr);
  invoke(ferrule_function_call, run.object(), items_of(*list).data(), inputs.size());
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  invoke(ferrule_onnx_install, ferrule_onnx_entry());
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    load_and_run({reinterpret_cast<const char*>(data), size});
  } catch (const ForeignError&) {
    return 0;
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

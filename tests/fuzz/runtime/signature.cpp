// Fuzzes the JSON parser and the signature reader. A signature that is accepted must read back from
// its full form unchanged, and its functions must survive a call.
#include <cstdlib>
#include <ferrule/ferrule.hpp>

namespace {

namespace fr = ferrule;

ferrule_status do_nothing(void*, const ferrule_value*, size_t, ferrule_value*) {
  return FERRULE_OK;
}

fr::Value create(const std::string& signature, size_t count) {
  static const ferrule_implementation code{sizeof code, do_nothing, nullptr, nullptr};
  const std::vector<const ferrule_implementation*> functions(count, &code);
  ferrule_value result;
  ferrule_module_create(signature.c_str(), functions.data(), count, &result);
  return fr::Value::adopt(result);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  for (size_t count = 0; count < 4; ++count) {
    const fr::Value made = create(text, count);
    if (made.tag() != FERRULE_MODULE) continue;
    const fr::Module module(made);
    const std::string full = module.signature();
    // The full form of a default can be nested more deeply than the limit, and is then refused.
    const fr::Value again = create(full, count);
    if (again.tag() == FERRULE_MODULE && fr::Module(again).signature() != full) std::abort();
    fr::try_call([&] { module["f"](); });
    fr::try_call([&] { module["f"](1, std::vector<double>{0.5}, "x"); });
  }
  return 0;
}

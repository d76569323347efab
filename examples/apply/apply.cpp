// The module that the Rust and Go examples call.
#include <ferrule/ferrule.hpp>
namespace fr = ferrule;

void apply(fr::View<double, 1> values, const std::function<double(double)>& function) {
  for (std::int64_t i = 0; i < values.size(); ++i) values(i) = function(values(i));
}

FERRULE_MODULE(apply, m) {
  m.def("apply", apply, "Replaces each value by a function of it.", fr::arg("values"),
        fr::arg("function"));
}

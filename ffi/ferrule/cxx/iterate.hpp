// Iterating a range from another language. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "function.hpp"

namespace ferrule {
namespace detail {

template <typename Iterator, typename End>
struct Range : Iteration {
  Iterator next;
  End end;
  bool started = false;
};

/// It travels as a function that gives a list of the next item, and at the end an empty one.
template <typename Iterator, typename End>
struct Converter<Range<Iterator, End>> : Owning {
  using State = Range<Iterator, End>;
  using Item = Outgoing<decltype(*std::declval<Iterator&>()), kHasOwner | kCopiesRecords>;
  static constexpr TypeInfo kBatch{TypeInfo::kList, nullptr, kTypeList<Item::info()>};
  static constexpr TypeInfo kInfo{TypeInfo::kFunction, nullptr, kTypeList<&kBatch>};

  static ferrule_status pull(void* context, const ferrule_value* /*args*/, std::size_t /*count*/,
                             ferrule_value* result) {
    State& range = *static_cast<State*>(context);
    try {
      Collector items(1);
      // Only now, since an item may lie in the iterator.
      if (std::exchange(range.started, true) && range.next != range.end) ++range.next;
      if (range.next != range.end) items.add(Item::to(*range.next));
      store(items.finish(FERRULE_LIST), *result);
      return FERRULE_OK;
    } catch (...) {
      return report_exception(result);
    }
  }

  static Value to(State range) {
    return checked(ferrule_function_create, pull, new State(std::move(range)), destroy<State>,
                   nullptr, nullptr);
  }
};

}  // namespace detail

/// The result of a method, such as `__iter__`, that yields part of its object an item at a time.
/// Going on after the object has changed is an error.
template <typename Iterator, typename End>
detail::Range<Iterator, End> iterate(Iterator first, End last) {
  return {{}, std::move(first), std::move(last)};
}

/// The same for a range that is part of the object.
template <typename Items>
auto iterate(Items& items) {
  return iterate(std::begin(items), std::end(items));
}

}  // namespace ferrule

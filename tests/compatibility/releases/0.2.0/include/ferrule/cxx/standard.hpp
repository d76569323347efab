// Conversions of the rest of the standard library. Nothing here is public.
//
// Each type is known by its members, since its header would slow down the modules that lack it.
#pragma once

#include <limits>

#include "custom.hpp"

namespace ferrule {
namespace detail {

template <>
struct Converter<const char*> {
  static constexpr bool kBorrows = true;
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("string")", nullptr, nullptr, {}, -1,
                                  TypeInfo::kPointer};
  template <typename V>
  static const char* from(const V& value) {
    if (value.tag == FERRULE_NONE) return nullptr;
    return c_text(Temporaries::keep(std::string(contents(V(value)))));
  }
  static Value to(const char* text) {
    if (!text) {
      raise(FERRULE_KIND_VALUE, {"a null pointer is no string; mark the result fr::nullable()"});
    }
    return Converter<std::string_view>::to(text);
  }
};

/// std::deque and std::list.
template <typename List>
struct Converter<List,
                 std::enable_if_t<std::is_void_v<decltype((std::declval<List&>().pop_front(),
                                                           std::declval<List&>().pop_back()))> &&
                                  kIsStandard<List>>> : ListConverter<List> {};

/// std::set and std::unordered_set.
template <typename Set>
struct Converter<
    Set,
    std::enable_if_t<
        std::is_same_v<typename Set::key_type, typename Set::value_type> && kIsStandard<Set>,
        std::void_t<
            typename Set::insert_return_type,
            decltype(std::declval<Set&>().insert(std::declval<typename Set::key_type>()).second)>>>
    : ListConverter<Set, TypeInfo::kUnique> {};

template <typename T, std::size_t N>
struct Converter<std::array<T, N>> {
  using List = ListConverter<std::vector<T>>;
  static constexpr bool kBorrows = List::kBorrows;
  static constexpr std::int64_t kSize = N;
  static constexpr TypeInfo kInfo{TypeInfo::kList, nullptr, kInfos<T>, nullptr, {}, -1, 0, &kSize};

  static std::array<T, N> from(const ferrule_value& value) {
    std::vector<T> items = List::from(value);
    if constexpr (std::is_default_constructible_v<T>) {
      std::array<T, N> array{};
      for (std::size_t i = 0; i != N; ++i) array[i] = std::move(items[i]);
      return array;
    } else {
      return build(items, std::make_index_sequence<N>());
    }
  }
  template <typename Source>
  static Value to(Source&& array) {
    return List::to(std::forward<Source>(array));
  }

 private:
  template <std::size_t... I>
  static std::array<T, N> build(std::vector<T>& items, std::index_sequence<I...> /*indices*/) {
    return {std::move(items[I])...};
  }
};

template <typename Complex>
struct Converter<Complex,
                 std::enable_if_t<kIsComplex<Complex>, std::enable_if_t<kIsStandard<Complex>>>>
    : Owning {
  using Part = Converter<typename Complex::value_type>;
  static constexpr TypeInfo kInfo{TypeInfo::kSimple,
                                  sizeof(Complex) == 8 ? R"("complex64")" : R"("complex128")"};
  static Complex from(const ferrule_value& value) {
    const Items parts(value);
    return {Part::from(parts.first[0]), Part::from(parts.first[1])};
  }
  static Value to(const Complex& number) {
    Collector parts(2);
    parts.add(Part::to(number.real()));
    parts.add(Part::to(number.imag()));
    return parts.finish(FERRULE_COMPLEX);
  }
};

/// std::monostate.
template <typename Nothing>
struct Converter<Nothing, std::enable_if_t<std::is_same_v<decltype(Nothing() < Nothing()), bool> &&
                                               std::is_empty_v<Nothing>,
                                           std::enable_if_t<kIsStandard<Nothing>>>>
    : Converter<void> {
  static Nothing from(const ferrule_value& /*value*/) { return {}; }
  static Value to(Nothing /*none*/) { return {}; }
};

/// std::variant.
template <template <typename...> class Variant, typename... T>
struct Converter<
    Variant<T...>,
    std::enable_if_t<
        std::is_same_v<decltype(std::declval<Variant<T...>&>().valueless_by_exception()), bool> &&
        kIsStandard<Variant<T...>>>> {
  static constexpr bool kBorrows = (Converter<Plain<T>>::kBorrows || ...);
  static constexpr TypeInfo kInfo{TypeInfo::kVariant, nullptr, kInfos<T...>};

  template <std::size_t I = 0>
  static Variant<T...> from(const ferrule_value& value) {
    if constexpr (I + 1 < sizeof...(T)) {
      if (value.extra != I) return from<I + 1>(value);
    }
    return Variant<T...>(std::in_place_index<I>, Converter<At<I>>::from(*Items(value).first));
  }
  template <typename Source, std::size_t I = 0>
  static Value to(Source&& variant) {
    if constexpr (I == sizeof...(T)) {
      raise(FERRULE_KIND_VALUE, {"a std::variant has lost its value to an exception"});
    } else {
      using std::get;
      if (variant.index() != I) return to<Source, I + 1>(std::forward<Source>(variant));
      Collector item(1);
      item.add(part_to<At<I>, Source>(get<I>(variant)));
      return item.finish(FERRULE_VARIANT, I);
    }
  }

 private:
  template <std::size_t I>
  using At = Plain<std::tuple_element_t<I, std::tuple<T...>>>;
};

struct Seconds {
  double count;
};

template <>
struct Converter<Seconds> : Owning {
  static constexpr TypeInfo kInfo{TypeInfo::kSimple, R"("duration")"};
  static Seconds from(const ferrule_value& value) { return {value.as.real}; }
  static Value to(Seconds seconds) {
    ferrule_value value{FERRULE_DURATION, 0, {}};
    value.as.real = seconds.count;
    return Value::adopt(value);
  }
};

}  // namespace detail

/// std::chrono::duration.
template <typename Duration>
struct Convert<
    Duration,
    std::enable_if_t<std::is_same_v<decltype(Duration::zero().count()), typename Duration::rep> &&
                     detail::kIsStandard<Duration>>> {
  using As = detail::Seconds;
  using Count = typename Duration::rep;
  static constexpr auto kNumerator = static_cast<double>(Duration::period::num);
  static constexpr auto kDenominator = static_cast<double>(Duration::period::den);

  static As to(Duration time) {
    return {static_cast<double>(time.count()) * kNumerator / kDenominator};
  }
  static Duration from(As seconds) {
    const double ticks = seconds.count * kDenominator / kNumerator;
    if constexpr (std::is_floating_point_v<Count>) {
      return Duration(static_cast<Count>(ticks));
    } else {
      // The usual way to say "for ever" rounds to just beyond its type.
      if (seconds.count == to(Duration::max()).count) return Duration::max();
      if (seconds.count == to(Duration::min()).count) return Duration::min();
      using Limits = std::numeric_limits<Count>;
      const double whole = __builtin_round(ticks);
      if (!(whole >= static_cast<double>(Limits::min()) &&
            whole < static_cast<double>(Limits::max()) + 1)) {
        detail::raise(FERRULE_KIND_OVERFLOW, {"the duration is out of its C++ type's range"});
      }
      // Less than a nanosecond is a float's rounding.
      const double slack = 1e-9 * kDenominator / kNumerator + 1e-15 * __builtin_fabs(whole);
      if (__builtin_fabs(ticks - whole) >= slack) {
        detail::raise(FERRULE_KIND_VALUE,
                      {"the duration is no whole number of its C++ type's ticks, which are ",
                       std::to_string(Duration::period::num), "/",
                       std::to_string(Duration::period::den), " s"});
      }
      return Duration(static_cast<Count>(whole));
    }
  }
};

/// std::span. One of numbers is a View, and any other is a list.
template <typename Span>
struct Convert<Span, std::enable_if_t<
                         std::is_same_v<decltype(std::declval<Span>().size_bytes()), std::size_t> &&
                         detail::kIsStandard<Span>>> {
  using T = typename Span::element_type;
  using Item = std::remove_const_t<T>;
  static constexpr bool kIsArray = detail::kIsInteger<Item> || detail::kIsFloat<Item> ||
                                   detail::kIsComplex<Item> || std::is_same_v<Item, bool> ||
                                   std::is_same_v<Item, Float16> || std::is_same_v<Item, BFloat16>;
  static_assert(kIsArray || std::is_const_v<T>,
                "Ferrule: a change to this span would be lost; make its items const");

  using As = std::conditional_t<kIsArray, View<T, 1>, std::vector<Item>>;
  static constexpr std::int64_t shape[] = {static_cast<std::int64_t>(Span::extent)};
  static constexpr Layout layout = Layout::row_major;
  static constexpr bool borrows = true;

  static As to(Span items) {
    if constexpr (kIsArray) {
      return As(items.data(), {static_cast<std::int64_t>(items.size())});
    } else {
      return As(items.begin(), items.end());
    }
  }
  static Span from(const As& items) {
    return Span(items.data(), static_cast<std::size_t>(items.size()));
  }
};

}  // namespace ferrule

// An author's own conversions. Include <ferrule/ferrule.hpp> rather than this file.
#pragma once

#include "convert.hpp"

namespace ferrule {

/// Specialise this to have a type of your own cross as one that Ferrule knows:
///
///     using As = ...;                // the type that it crosses as
///     static As to(const T&);        // for a result; where As is a View, it may give an Array
///     static T from(const As&);      // for a parameter; it may throw to refuse a value
///
/// Either function may be left out, and these may be added:
///
///     static constexpr std::int64_t shape[] = {3, -1};  // an array's extents, or a list's size
///     static constexpr Layout layout = ...;             // what `from` needs of an array
///     static constexpr bool borrows = ...;              // whether a T refers to its As
///
/// A T that borrows is valid until the call returns. Without `borrows`, T borrows if As does.
template <typename T, typename = void>
struct Convert;

/// The order of an array's elements in memory. An array that lacks it is copied for a read-only
/// parameter, and refused for a writable one.
enum class Layout : std::uint8_t {
  /// Any strides.
  any,
  /// Dense, with the last axis, or the first, varying fastest.
  row_major,
  column_major,
  /// The same, but with any gap after each row, or column.
  padded_row_major,
  padded_column_major,
};

namespace detail {

/// What a parameter refers to, and has to outlast it.
class Temporaries {
 public:
  /// While it lives, conversions on this thread keep their temporaries here.
  class Scope {
   public:
    explicit Scope(Temporaries& owner) : outer_(std::exchange(current(), &owner)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current() = outer_; }

   private:
    Temporaries* outer_;
  };

  Temporaries() = default;
  Temporaries(const Temporaries&) = delete;
  Temporaries& operator=(const Temporaries&) = delete;
  ~Temporaries() {
    while (first_) delete std::exchange(first_, first_->next);
  }

  template <typename T>
  static T& keep(T object) {
    struct Holder final : Node {
      explicit Holder(T&& object) : object(std::move(object)) {}
      T object;
    };
    auto* holder = new Holder(std::move(object));
    holder->next = std::exchange(current()->first_, holder);
    return holder->object;
  }

 private:
  struct Node {
    virtual ~Node() = default;
    Node* next = nullptr;
  };

  FERRULE_PER_MODULE_ static Temporaries*& current() {
    static thread_local Temporaries* innermost = nullptr;
    return innermost;
  }

  Node* first_ = nullptr;
};

template <typename T, typename = void>
constexpr bool kHasConvert = false;
template <typename T>
constexpr bool kHasConvert<T, std::void_t<typename Convert<T>::As>> = true;

/// Whether its conversion may keep Temporaries, if it borrows.
template <typename T>
struct HasTemporaries : std::bool_constant<kHasConvert<T> || std::is_same_v<T, const char*>> {};

template <typename T>
constexpr bool kIsView = false;
template <typename T, int Rank>
constexpr bool kIsView<View<T, Rank>> = true;

// The members that a Convert may leave out.
template <typename C, typename = void>
constexpr int kSaysItBorrows = -1;
template <typename C>
constexpr int kSaysItBorrows<C, std::void_t<decltype(C::borrows)>> = C::borrows;
template <typename C, typename = void>
constexpr Layout kLayoutOf = Layout::any;
template <typename C>
constexpr Layout kLayoutOf<C, std::void_t<decltype(C::layout)>> = C::layout;
template <typename C, typename = void>
constexpr bool kHasShape = false;
template <typename C>
constexpr bool kHasShape<C, std::void_t<decltype(C::shape)>> = true;

constexpr int layout_flags(Layout layout, int rank) {
  const bool padded = layout == Layout::padded_row_major || layout == Layout::padded_column_major;
  const bool columns = layout == Layout::column_major || layout == Layout::padded_column_major;
  if (layout == Layout::any) return 0;
  if (rank == 0 || rank == 1) return TypeInfo::kContiguous;
  return TypeInfo::kContiguous | (padded ? TypeInfo::kPadded : 0) |
         (columns ? TypeInfo::kColumnMajor : 0);
}

/// What a callee gets for a view. It is a copy, since the callee may keep the array that it gets.
class ViewCopy {
 public:
  template <typename T, int Rank>
  ViewCopy(const View<T, Rank>& view, Layout layout)
      : original_(borrow_array(view)),
        copy_(layout_flags(layout, Rank) & TypeInfo::kColumnMajor
                  ? original_.transpose().copy().transpose()
                  : original_.copy()),
        writable_(!std::is_const_v<T>) {
    if (!writable_) copy_ = copy_.read_only();
  }

  const NDArray& array() const { return copy_; }
  /// Copies back what the callee may have written.
  void finish() const {
    if (writable_) original_.assign(copy_);
  }

  /// While a callee's argument is being converted, where the copies of the views in it go.
  FERRULE_PER_MODULE_ static std::vector<ViewCopy>*& gathered() {
    static thread_local std::vector<ViewCopy>* copies = nullptr;
    return copies;
  }

 private:
  NDArray original_;
  NDArray copy_;
  bool writable_;
};

template <typename T>
struct CustomConverter {
  using Custom = Convert<T>;
  using As = typename Custom::As;
  static_assert(!Within<IsPointer, As>::value,
                "Ferrule: a Convert's As must own its instances; use a std::shared_ptr");
  static constexpr int kSays = kSaysItBorrows<Custom>;
  static constexpr bool kBorrows = kSays < 0 ? Converter<As>::kBorrows : kSays > 0;

  static constexpr TypeInfo describe() {
    TypeInfo info = Converter<As>::kInfo;
    if (info.kind == TypeInfo::kArray) {
      info.flags |= TypeInfo::kConverted | (kBorrows ? 0 : TypeInfo::kCopy) |
                    layout_flags(kLayoutOf<Custom>, info.rank);
    }
    if constexpr (kHasShape<Custom>) {
      constexpr TypeInfo kAs = Converter<As>::kInfo;
      static_assert(static_cast<int>(sizeof Custom::shape / sizeof *Custom::shape) ==
                        (kAs.kind == TypeInfo::kList ? 1 : kAs.rank),
                    "Ferrule: a Convert's shape has one extent for each axis, or one for a list");
      info.extents = Custom::shape;
    }
    return info;
  }
  static constexpr TypeInfo kInfo = describe();

  static T from(const ferrule_value& value) {
    if constexpr (kSays > 0 && !kIsView<As>) {
      return Custom::from(Temporaries::keep(Converter<As>::from(value)));
    } else {
      return Custom::from(Converter<As>::from(value));
    }
  }

  template <typename Source>
  static Value to(Source&& source) {
    using Made = Plain<decltype(Custom::to(std::forward<Source>(source)))>;
    if constexpr (kIsView<Made>) {
      const Made view = Custom::to(source);
      std::vector<ViewCopy>* lent = kBorrows ? ViewCopy::gathered() : nullptr;
      return Value::of(lent ? lent->emplace_back(view, kLayoutOf<Custom>).array()
                            : borrow_array(view).copy());
    } else {
      return Converter<Made>::to(Custom::to(std::forward<Source>(source)));
    }
  }
};

}  // namespace detail
}  // namespace ferrule

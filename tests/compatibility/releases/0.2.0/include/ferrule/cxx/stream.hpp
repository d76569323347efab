// Items that another language pulls one at a time. Include <ferrule/ferrule.hpp> rather than this
// file.
#pragma once

#include "pointers.hpp"

namespace ferrule {
namespace detail {

/// Hands a value to a slot, field by field as Value does.
inline void store(Value&& value, ferrule_value& slot) noexcept {
  const ferrule_value raw = value.release();
  slot.tag = raw.tag;
  slot.extra = raw.extra;
  slot.as.integer = raw.as.integer;
}

/// A place in a range. It moves on only when the next item is wanted, since one may lie in it.
template <typename Iterator, typename End>
struct Cursor {
  bool advance() {
    if (std::exchange(started, true) && next != end) ++next;
    return next != end;
  }

  Iterator next;
  End end;
  bool started = false;
};

/// A stream whose function is `pull(Collector&)`, which adds the next item if there is one.
template <typename Pull>
Value create_stream(Pull pull) {
  const auto call = [](void* context, const ferrule_value* /*args*/, std::size_t /*count*/,
                       ferrule_value* result) -> ferrule_status {
    try {
      Collector item(1);
      (*static_cast<Pull*>(context))(item);
      store(item.finish(FERRULE_LIST), *result);
      return FERRULE_OK;
    } catch (...) {
      return report_exception(result);
    }
  };
  ferrule_value stream = checked(ferrule_function_create, +call, new Pull(std::move(pull)),
                                 destroy<Pull>, nullptr, nullptr)
                             .release();
  stream.tag = FERRULE_STREAM;
  return Value::adopt(stream);
}

}  // namespace detail

/// Items that are made only as they are asked for. As a result, it keeps its function's arguments
/// alive, and each pull has their guards. As a parameter, it is any iterable of the caller's.
template <typename T>
class Stream {
 public:
  /// One with no items.
  Stream() = default;

  /// Takes a function that gives a std::optional<T>, which is empty at the end; or a range.
  template <typename Items, typename = std::enable_if_t<!std::is_same_v<Items, Stream>>>
  Stream(Items items) {
    if constexpr (std::is_invocable_v<Items&>) {
      source_ = new Function<Items>(std::move(items));
    } else {
      source_ = new Range<Items>(std::move(items));
    }
  }
  /// Refers to the items between two iterators.
  template <typename Iterator, typename End>
  Stream(Iterator first, End last)
      : Stream([cursor =
                    detail::Cursor<Iterator, End>{std::move(first), std::move(last)}]() mutable {
          return cursor.advance() ? std::optional<T>(std::in_place, *cursor.next) : std::nullopt;
        }) {}

  Stream(Stream&& other) noexcept : source_(std::exchange(other.source_, nullptr)) {}
  Stream& operator=(Stream other) noexcept {
    std::swap(source_, other.source_);
    return *this;
  }
  ~Stream() { delete source_; }

  /// The next item, or none at the end. That, and an exception, free what it was made from.
  std::optional<T> next() {
    Stream rest(std::move(*this));
    std::optional<T> item = rest.source_ ? rest.source_->next() : std::nullopt;
    if (item) std::swap(source_, rest.source_);
    return item;
  }

  /// The ends of a range-based `for`, which pulls each item in turn.
  struct End {};
  class Iterator {
   public:
    T& operator*() { return *item_; }
    Iterator& operator++() {
      item_.reset();
      if (std::optional<T> next = stream_->next()) item_.emplace(std::move(*next));
      return *this;
    }
    bool operator!=(End /*end*/) const { return item_.has_value(); }

   private:
    friend class Stream;
    explicit Iterator(Stream& stream) : stream_(&stream), item_(stream.next()) {}

    Stream* stream_;
    std::optional<T> item_;
  };
  Iterator begin() { return Iterator(*this); }
  End end() const { return {}; }

 private:
  struct Source {
    virtual ~Source() = default;
    virtual std::optional<T> next() = 0;
  };
  template <typename F>
  struct Function final : Source {
    explicit Function(F&& function) : function(std::move(function)) {}
    std::optional<T> next() override { return function(); }
    F function;
  };
  template <typename Items>
  struct Range final : Source {
    explicit Range(Items&& range)
        : items(std::move(range)), cursor{std::begin(items), std::end(items)} {}
    std::optional<T> next() override {
      if (!cursor.advance()) return std::nullopt;
      // A range may only refer to its items, so they are moved only if they cannot be copied.
      if constexpr (std::is_constructible_v<T, decltype(*cursor.next)>) {
        return std::optional<T>(std::in_place, *cursor.next);
      } else {
        return std::optional<T>(std::in_place, std::move(*cursor.next));
      }
    }
    Items items;
    detail::Cursor<decltype(std::begin(items)), decltype(std::end(items))> cursor;
  };

  Source* source_ = nullptr;
};

namespace detail {

template <typename T>
constexpr bool kIsStream = false;
template <typename T>
constexpr bool kIsStream<Stream<T>> = true;

template <typename T>
struct Converter<Stream<T>> : Owning {
  using Item = Outgoing<T, 0>;
  static constexpr TypeInfo kInfo{TypeInfo::kStream, nullptr, kInfos<T>};

  static Stream<T> from(const ferrule_value& value) {
    static_assert(!Converter<T>::kBorrows, "Ferrule: a stream's items must own their contents");
    return [function = share(value)]() -> std::optional<T> {
      const Value batch = checked(ferrule_function_call, function.handle(), nullptr, 0U);
      const Items item(batch.raw());
      if (item.size == 0) return std::nullopt;
      return std::optional<T>(std::in_place, read_guarded<T>(Value::retain(*item.first)));
    };
  }

  /// `owner` has what the stream may refer to.
  static Value to(Stream<T> stream, Value owner = {}) {
    struct Pull {
      void operator()(Collector& batch) {
        if (std::optional<T> item = stream.next()) batch.add(Item::to(std::move(*item)));
      }
      Value owner;
      Stream<T> stream;
    };
    return create_stream(Pull{std::move(owner), std::move(stream)});
  }
};

template <typename Iterator, typename End>
struct Parts : Iteration {
  Cursor<Iterator, End> cursor;
};

template <typename Iterator, typename End>
struct Converter<Parts<Iterator, End>> : Owning {
  using Item = Outgoing<decltype(*std::declval<Iterator&>()), kHasOwner | kCopiesRecords>;
  static constexpr TypeInfo kInfo{TypeInfo::kStream, nullptr, kTypeList<Item::info()>};

  static Value to(Parts<Iterator, End> parts) {
    return create_stream([cursor = std::move(parts.cursor)](Collector& batch) mutable {
      if (cursor.advance()) batch.add(Item::to(*cursor.next));
    });
  }
};

}  // namespace detail

/// The result of a method, such as `__iter__`, that yields parts of its object: a stream whose
/// instances are borrowed, and not copied. Going on after the object has changed is an error.
template <typename Iterator, typename End>
detail::Parts<Iterator, End> iterate(Iterator first, End last) {
  return {{}, {std::move(first), std::move(last)}};
}

/// The same for a range that is part of the object.
template <typename Items>
auto iterate(Items& items) {
  return iterate(std::begin(items), std::end(items));
}

}  // namespace ferrule

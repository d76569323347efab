#include "call/stream.h"

#include "call/function.h"
#include "instance/stop.h"
#include "instance/ties.h"

namespace ferrule::runtime {
namespace {

struct Stream final : Function {
  /// An instance that it came from.
  struct Origin {
    Ref<Instance> reference;
    Access access;
  };

  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() override {
    // The module's side may touch what it came from as it ends.
    Claims claims;
    try {
      for (const auto& [reference, access] : origins) {
        const bool shares = access == Access::kRead || reference->contents.type->thread_safe;
        claims.add(reference->contents, shares ? Access::kRead : Access::kEnd);
      }
      if (!origins.empty()) claims.enter_detached({});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has to end anyway.
    }
    source = {};
  }

  Value invoke(const Arguments& arguments) override {
    if (arguments.count > 0) fail(FERRULE_KIND_TYPE, {label, " takes no arguments"});
    if (busy.exchange(true)) fail(FERRULE_KIND_RUNTIME, {label, " serves one call at a time"});
    const Context done(this, [](void* self) { static_cast<Stream*>(self)->settle(); });
    if (!is_object(*source)) return make_items(FERRULE_LIST, nullptr, 0);
    const StopScope scope(is_object(*token) ? token->as.object : nullptr);
    Claims claims;
    for (const auto& [reference, access] : origins) claims.add(reference->contents, access);
    claims.enter(label);
    // It is put back only with an item, so that the end and an error both free it.
    Value rest = std::move(source);
    Value batch = next(*rest);
    if (as<Items>(*batch)->size == 0) return batch;
    if (class_within(pull->result)) {
      tie_references(*batch, origins.empty() ? nullptr : &origins[0].reference->contents, true);
    }
    source = std::move(rest);
    return batch;
  }

  /// A checked list of the next item, or an empty one.
  Value next(const ferrule_value& from) {
    const ferrule_object* stop = is_object(*token) ? token->as.object : nullptr;
    ferrule_value slot{};
    ferrule_status status = FERRULE_OK;
    if (!ferrule_stop_requested(stop)) status = answer(&slot, [&] { return fetch(from); });
    const Items* given = status == FERRULE_OK ? as_sequence(slot) : nullptr;
    // An item that was made is never dropped, and a stop never looks like the end.
    if (!(given && given->size > 0) && ferrule_stop_requested(stop)) {
      status = report_stop(label, status, &slot);
    }
    Value batch = unwrap(status, slot);
    if (!given || given->size > 1) {
      fail(FERRULE_KIND_TYPE, {label, " must give a list of one item, or an empty one"});
    }
    if (given->size == 0) return batch;
    Checker checker(label);
    const Value item = checker.own((*given)[0], pull->result, {nullptr, "item", {}, position++});
    const bool same = batch->tag == FERRULE_LIST && !given->has_block() &&
                      item->tag == (*given)[0].tag && item->extra == (*given)[0].extra &&
                      item->as.integer == (*given)[0].as.integer;
    return same ? std::move(batch) : make_items(FERRULE_LIST, &*item, 1);
  }

  Value fetch(const ferrule_value& from) const {
    if (const Items* list = as<Items>(from)) {
      const auto index = static_cast<size_t>(position);
      return make_items(FERRULE_LIST, list->begin() + index, index < list->size);
    }
    Function& function = *as<Function>(from);
    if (origins.empty()) return function.invoke({nullptr, 0});
    if (!has_stack_to_nest()) fail(FERRULE_KIND_RUNTIME, {"streams are nested too deeply"});
    return call_module_code(function);
  }

  void settle() {
    if (!is_object(*source)) {
      origins.clear();
      kept.clear();
    }
    busy = false;
  }

  std::shared_ptr<const Prototype> pull;
  const char* label = "a stream";
  std::vector<Origin> origins;
  /// Its arrays, and what keeps its instances from being taken or collected.
  std::vector<Value> kept;
  Value token;
  /// A function or a list, until the end.
  Value source;
  int64_t position = 0;
  std::atomic<bool> busy{false};
};

void tie_argument(Stream& stream, const Parameter& param, const ferrule_value& argument,
                  Lifetime lifetime) {
  const Type* declared = class_within(param.type);
  // An iterator has no part of its own that could outlast its object, and changes nothing.
  const bool iterates = lifetime == Lifetime::kBorrowed;
  const bool writes = declared && declared->is_mutable && !iterates;
  for_each_object(argument, [&](const ferrule_value& item) {
    Payload* payload = payload_of(item);
    const bool holds = payload && item.tag == FERRULE_INSTANCE && !iterates;
    stream.kept.push_back(holds ? Value(hold(*payload)) : Value::share(item));
    if (!payload) return;
    const bool stable = lifetime == Lifetime::kStable || lifetime == Lifetime::kKeepsSelf ||
                        (!iterates && payload->type->thread_safe);
    stream.origins.push_back(
        {borrow(*payload, stable, writes), writes ? Access::kWrite : Access::kRead});
  });
}

}  // namespace

Value make_stream(const ferrule_value& source, std::shared_ptr<const Prototype> pull) {
  Ref<Stream> stream = make<Stream>();
  stream->pull = std::move(pull);
  stream->source = Value::share(source);
  if (const Function* inner = as<Function>(source)) {
    stream->flags = inner->flags & FERRULE_FUNCTION_STOPPABLE;
  }
  return Value(std::move(stream)).relabel(FERRULE_STREAM);
}

void tie_streams(const ferrule_value& result, const Prototype& prototype, const ferrule_value* args,
                 const Value& token) {
  for_each_object(result, [&](const ferrule_value& item) {
    auto* stream = item.tag == FERRULE_STREAM ? dynamic_cast<Stream*>(item.as.object) : nullptr;
    // One that came as an `any` is not this call's own.
    if (!stream || stream->references != 1) return;
    if (prototype.lifetime == Lifetime::kBorrowed) stream->label = "an iterator";
    stream->token = token;
    if (is_object(*token)) stream->flags = FERRULE_FUNCTION_STOPPABLE;
    for (size_t i = 0; i < prototype.params.size(); ++i) {
      const Parameter& param = prototype.params[i];
      if (param.streamed || (i == 0 && prototype.lifetime != Lifetime::kOwn)) {
        tie_argument(*stream, param, args[i], prototype.lifetime);
      }
    }
  });
}

}  // namespace ferrule::runtime

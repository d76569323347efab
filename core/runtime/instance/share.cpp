// Data that passes between an instance and a module's smart pointers.
#include "instance/claims.h"
#include "instance/ties.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// The instances whose data a module may hand back. The Lock guards it.
std::multimap<const void*, Payload*>& directory() {
  static auto* const table = new std::multimap<const void*, Payload*>;
  return *table;
}

/// Instances whose data was taken, and still needs what they keep. The Lock guards it.
std::map<const Payload*, Value>& husks() {
  static auto* const table = new std::map<const Payload*, Value>;
  return *table;
}

/// The listed instance at an address that passes a test, or null.
template <typename Test>
Payload* find_listed(const void* data, const Test& test) {
  const auto [first, last] = directory().equal_range(data);
  for (auto entry = first; entry != last; ++entry) {
    if (test(*entry->second)) return entry->second;
  }
  return nullptr;
}

Value retained(const Payload* payload) {
  return payload ? Value(Ref<ferrule_object>::share(&payload->object)) : Value();
}

const ferrule_sharing& expect_sharing(const ferrule_sharing* sharing) {
  if (required(sharing, "sharing")->size < sizeof *sharing) {
    fail(FERRULE_KIND_VALUE, {"the size of the ferrule_sharing is wrong"});
  }
  return *sharing;
}

void fill_box(const Value& box, void* share, const ferrule_sharing& sharing) {
  if (!share) throw std::bad_alloc();
  box->as.object->payload()->data = Context(share, sharing.destroy);
}

/// Gives the data to shared pointers, of which the instance holds one. It needs the Lock.
void share_data(Payload& payload, const Value& box, void* data, const ferrule_sharing& sharing) {
  list_by_address(payload);
  auto* owner = new Context;
  const auto end = [](void* context) { delete static_cast<Context*>(context); };
  fill_box(box, sharing.create(data, owner, end), sharing);
  *owner = std::move(payload.data);
  Ties& ties = payload.tie();
  ties.share = box;
  ties.sharing = &sharing;
  ties.shared_data = owner;
}

Value share(Payload& payload, void* data, bool if_sole, const ferrule_sharing& sharing) {
  if (if_sole && payload.ties && payload.ties.load()->sharing) return {};
  Value box = make_box(Context());
  {
    const Lock lock;
    if (if_sole && !payload.data.deleter()) return {};
    const Ties& ties = payload.tie();
    const char* reason = ties.ended ? ties.ended : why_unusable(payload);
    if (reason) fail(FERRULE_KIND_RUNTIME, {"this ", payload.type->name, " ", reason});
    if (!ties.subclass && payload.data.deleter()) share_data(payload, box, data, sharing);
    if (is_object(*ties.share)) return ties.share;
  }
  // A host's object, or a part, cannot hold a share that holds it. These shares are the callee's.
  require_lasting(object_value(&payload.object), "", "shared");
  const Ref<Instance> held = hold(payload);
  const Lock lock;
  // It may have been taken before the hold began.
  if (const char* reason = payload.root().tie().ended) {
    if (if_sole) return {};
    fail(FERRULE_KIND_RUNTIME, {"this ", payload.type->name, " ", reason});
  }
  list_by_address(payload);
  const auto end = [](void* handle) { release(static_cast<Instance*>(handle)); };
  fill_box(box, sharing.create(data, Ref<Instance>(held).detach(), end), sharing);
  return box;
}

/// Tells a host's taken object that its data is gone.
void forget_data(void* context) {
  const auto handle = Ref<Instance>::adopt(static_cast<Instance*>(context));
  const Lock lock;
  if (handle->shown->tie().ended) unlist_by_address(*handle->shown);
}

void take(Payload& payload) {
  Claims claims;
  if (const Claim* held = Frame::find_outer(payload); !held || !held->takes) {
    claims.add(payload, Access::kTake);
    claims.enter("a std::unique_ptr");
  }
  Value anchor;
  if (payload.subclass()) {
    Ref<Instance> handle = make<Instance>();
    handle->stand_for(payload);
    anchor = make_box(Context(handle.detach(), forget_data));
  }
  Value share;
  const Lock lock;
  Ties& ties = payload.tie();
  const char* reason = ties.ended ? ties.ended : why_not_takeable(payload);
  if (reason) fail(FERRULE_KIND_RUNTIME, {"this ", payload.type->name, " ", reason});
  if (ties.shared_data) std::swap(payload.data, *ties.shared_data);
  // A weak pointer may have been locked since the check.
  if (ties.shared_data && !ties.sharing.load()->is_sole(unbox(*ties.share), 1)) {
    std::swap(payload.data, *ties.shared_data);
    fail(FERRULE_KIND_RUNTIME, {"this ", payload.type->name, " is shared"});
  }
  share = std::move(ties.share);
  ties.shared_data = nullptr;
  ties.ended = "was moved into a std::unique_ptr";
  payload.data.disown();
  payload.set_weight(-1);
  payload.review();
  if (ties.subclass) {
    payload.type->methods.attach(payload.address, &payload.object, anchor->as.object);
  } else if (!ties.kept.empty()) {
    // Nothing tells when the new owner destroys it.
    husks()[&payload] = retained(&payload);
    list_by_address(payload);
  } else {
    unlist_by_address(payload);
  }
}

Value adopt(ferrule_type type, Context owned) {
  Ref<Instance> instance = make_unowned(type, owned.data(), 0);
  Payload& payload = instance->contents;
  Value earlier;
  Value husk;
  {
    const Lock lock;
    Payload* known = find_listed(payload.address, [&](Payload& other) {
      return other.type == payload.type && !other.tie().root &&
             (other.tie().ended || other.tie().sharing || other.data.deleter());
    });
    if (known && !known->tie().ended) {
      owned.disown();
      fail(FERRULE_KIND_RUNTIME, {"this ", payload.type->name, " has an owner already"});
    }
    earlier = retained(known);
    if (known && !known->subclass()) {
      unlist_by_address(*known);
      if (auto entry = husks().extract(known)) husk = std::move(entry.mapped());
    }
  }
  Payload* known = payload_of(*earlier);
  if (!known || !known->subclass()) {
    payload.data = std::move(owned);
    if (known) keep_as(payload, *known);
    payload.weigh();
    return instance;
  }
  instance->stand_for(*known);
  known->type->methods.attach(known->address, &known->object, nullptr);
  known->weigh();
  // Last, since its host's other threads may use it, or give it away again, from here on.
  const Lock lock;
  list_by_address(*known);
  known->data = std::move(owned);
  known->tie().ended = nullptr;
  known->review();
  return instance;
}

Value receive(ferrule_type type, void* data, uint32_t flags, Value share,
              const ferrule_sharing& sharing) {
  Ref<Instance> instance = make_unowned(type, data, flags);
  Payload& payload = instance->contents;
  Value earlier;
  {
    const Lock lock;
    Payload* known = find_by_address(*payload.type, payload.address);
    // An instance that only refers to the data would not keep it alive.
    if (known && (known->tie().root || known->tie().sharing || known->data.deleter())) {
      earlier = retained(known);
      if (!flags && !known->tie().root) known->tie().read_only = false;
      known->review();
    } else {
      payload.tie().share = std::move(share);
      payload.tie().sharing = &sharing;
      list_by_address(payload);
    }
  }
  if (Payload* known = payload_of(*earlier)) {
    instance->stand_for(*known);
  } else {
    payload.weigh();
  }
  return instance;
}

}  // namespace

void list_by_address(Payload& payload) {
  if (payload.tie().listed) return;
  directory().emplace(payload.address, &payload);
  payload.tie().listed = true;
  payload.object.references |= kWeaklyListed;
}

void unlist_by_address(Payload& payload) {
  if (!std::exchange(payload.tie().listed, false)) return;
  auto entry = directory().lower_bound(payload.address);
  while (entry->second != &payload) ++entry;
  directory().erase(entry);
}

Payload* find_by_address(const Named& type, const void* data) {
  return find_listed(data, [&](Payload& payload) {
    // A class without virtual functions arrives as the base that it was passed as.
    const Named* own = payload.type;
    while (own && !type.admits(*own)) own = own->base;
    return own && (payload.subclass() || !why_unusable(payload));
  });
}

Ref<Instance> make_unowned(ferrule_type type, void* data, uint32_t flags) {
  require_flags(flags, FERRULE_INSTANCE_READ_ONLY);
  Ref<Instance> instance = make<Instance>();
  Payload& payload = instance->contents;
  payload.address = required(data, "data");
  payload.type = &most_derived(require_named(type, Named::kClass), payload.address);
  if (flags) {
    payload.tie().read_only = true;
    payload.review();
  }
  return instance;
}

const char* why_not_takeable(Payload& payload) {
  const Ties& ties = payload.tie();
  if (!payload.data.deleter() && !ties.shared_data) {
    return ties.sharing ? "belongs to a std::shared_ptr, so it cannot be given away"
                        : "is only a reference, so it cannot be given away";
  }
  const bool shared = ties.shared_data && !ties.sharing.load()->is_sole(unbox(*ties.share), 0);
  return shared || ties.holds > 0 ? "is shared or kept, so it cannot be given away" : nullptr;
}

}  // namespace ferrule::runtime

using namespace ferrule::runtime;

ferrule_status ferrule_instance_adopt(ferrule_type type, void* data, ferrule_deleter deleter,
                                      ferrule_value* result) {
  Context owned(data, deleter);
  return answer(result, [&] { return adopt(type, std::move(owned)); });
}

ferrule_status ferrule_instance_receive(ferrule_type type, void* data, uint32_t flags, void* share,
                                        const ferrule_sharing* sharing, ferrule_value* result) {
  return answer(result, [&] {
    Context owned(share, expect_sharing(sharing).destroy);
    required(share, "share");
    return receive(type, data, flags, make_box(std::move(owned)), *sharing);
  });
}

ferrule_status ferrule_instance_share(ferrule_object* instance, void* data, uint32_t flags,
                                      const ferrule_sharing* sharing, ferrule_value* result) {
  return answer(result, [&] {
    require_flags(flags, FERRULE_SHARE_IF_SOLE);
    return share(expect_instance(instance), data, flags, expect_sharing(sharing));
  });
}

ferrule_status ferrule_instance_take(ferrule_object* instance, ferrule_value* result) {
  return answer(result, [&] {
    take(expect_instance(instance));
    return Value();
  });
}

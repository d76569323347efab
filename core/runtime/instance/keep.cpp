// Instances that keep others, and their end, which must come first.
#include <set>

#include "instance/claims.h"
#include "instance/ties.h"
#include "value/error.h"

namespace ferrule::runtime {
namespace {

/// Instances that nothing refers to, but that cannot be destroyed yet. The Lock guards it.
std::vector<Value>& parked() {
  static auto* const list = new std::vector<Value>;
  return *list;
}
std::atomic<size_t> parked_count{0};

/// What is kept by nothing that ever ends.
Ties& kept_for_good() {
  static auto* const ties = new Ties;
  return *ties;
}

bool is_kept_by(const Payload* payload, const Payload& keeper) {
  while (payload && payload != &keeper) {
    payload = payload->ties ? payload->ties.load()->keeper : nullptr;
  }
  return payload != nullptr;
}

/// Has calls on `from`, and on its own keepers, take the guard of `to`.
void reach(Payload* from, Payload* to, bool writes) {
  while (from) {
    Ties& ties = from->tie();
    const auto [link, is_new] = ties.reaches.emplace(to, writes);
    if (!is_new && link->second >= writes) return;
    link->second = writes;
    from->review();
    writes = ties.keeper_writes;
    to = std::exchange(from, ties.keeper);
  }
}

void link(Payload& keeper, Payload& kept, bool writes) {
  Ties& ties = kept.tie();
  const bool can_lead = as<Instance>(&keeper.object) && !keeper.type->thread_safe;
  if (!ties.keeper && can_lead && !is_kept_by(&keeper, kept)) {
    ties.keeper = &keeper;
    ties.keeper_writes = false;
    kept.review();
  }
  if (ties.keeper == &keeper) ties.keeper_writes |= writes;
  if (ties.keeper != &keeper || !ties.reaches.empty()) reach(&keeper, &kept, writes);
}

void unlink_kept(Payload& keeper) {
  // A destructor is a change, which must outweigh those of the keeper that stamps now leave out.
  constexpr uint64_t kOverAnySum = uint64_t{1} << 40;
  for (const auto& [key, kept] : keeper.tie().kept) {
    Payload* part = payload_of(*kept.value);
    if (!part || part->root().tie().keeper != &keeper) continue;
    Payload& root = part->root();
    if (root.tie().keeper_writes) root.changes += kOverAnySum;
    root.tie().keeper = nullptr;
    root.review();
  }
}

/// Whether the data ends with this instance, or with the shares that it watches.
bool owns_data(const Payload& root) {
  const Ties* ties = root.ties;
  return root.data.deleter() || (ties && (ties->sharing || ties->subclass));
}

void keep_one(Payload* keeper, const ferrule_value& value, bool writes) {
  Payload* part = payload_of(value);
  if (part && &part->root() == keeper) return;
  const bool is_instance = part && value.tag == FERRULE_INSTANCE;
  Ties::Kept kept{is_instance ? Value(hold(*part)) : Value::share(value), writes};
  const Lock lock;
  Ties& ties = keeper && owns_data(*keeper) ? keeper->tie() : kept_for_good();
  const auto key = is_instance ? std::pair<const void*, const Named*>(part->address, part->type)
                               : std::pair<const void*, const Named*>(value.as.object, nullptr);
  Ties::Kept& entry = ties.kept[key];
  if (!is_object(*entry.value)) std::swap(entry, kept);
  entry.writes |= writes;
  if (is_instance) list_by_address(*part);
  if (&ties == &kept_for_good()) return;
  if (as<Instance>(&keeper->object)) keeper->object.references |= kWeaklyListed;
  if (part) link(*keeper, part->root(), writes);
}

/// Takes over the last reference.
void park(Instance& instance) {
  parked().emplace_back(Ref<Instance>::adopt(&instance));
  parked_count = parked().size();
}

/// Destroys a keeper's data under the guards of what it keeps. It is false if it has to wait.
bool end_keeper(Payload& payload) {
  Ties& ties = payload.tie();
  Claims claims;
  claims.add(payload, Access::kEnd);
  if (!claims.try_enter()) return false;
  {
    const Lock lock;
    if (payload.object.references != (kWeaklyListed | 1)) return false;
    unlist_by_address(payload);
  }
  if (is_object(*ties.share) && !ties.sharing.load()->is_sole(unbox(*ties.share), 1)) {
    const Lock lock;
    list_by_address(payload);
    return false;
  }
  payload.drop_data();
  const Lock lock;
  unlink_kept(payload);
  return true;
}

}  // namespace

std::vector<Reached> reach_from(Payload& root, bool writes) {
  std::vector<Reached> found;
  std::vector<std::pair<Payload*, bool>> pending;
  std::set<std::pair<Payload*, bool>> seen;
  const auto visit = [&](const Payload& payload, bool changes) {
    const Ties* ties = payload.ties;
    if (!ties) return;
    for (const auto& [next, may_change] : ties->reaches) {
      if (seen.emplace(next, changes && may_change).second) {
        pending.emplace_back(next, changes && may_change);
      }
    }
    // A keeper that cannot change it need not wait for its readers.
    while (!payload.type->thread_safe && ties->keeper && (changes || ties->keeper_writes)) {
      found.push_back({ties->keeper, changes, changes, true});
      ties = ties->keeper->ties;
    }
  };
  for (visit(root, writes); !pending.empty();) {
    const auto [payload, changes] = pending.back();
    pending.pop_back();
    found.push_back({payload, changes && !payload->type->thread_safe, changes, false});
    visit(*payload, changes);
  }
  return found;
}

void require_lasting(const ferrule_value& value, std::string_view function, const char* how) {
  for_each_object(value, [&](const ferrule_value& item) {
    const Payload* payload = payload_of(item);
    if (!payload || !payload->ties || payload->ties.load()->level == 0) return;
    fail(FERRULE_KIND_VALUE, {function, function.empty() ? "" : ": ", "this ", payload->type->name,
                              " is only borrowed, so it cannot be ", how});
  });
}

Ref<Instance> hold(Payload& payload) {
  Ref<Instance> handle = make<Instance>();
  handle->stand_for(payload);
  const Lock lock;
  ++payload.root().tie().holds;
  handle->counted = true;
  return handle;
}

void keep(Payload* keeper, const ferrule_value& value, bool writes) {
  Payload* root = keeper ? &keeper->root() : nullptr;
  for_each_object(value, [&](const ferrule_value& item) { keep_one(root, item, writes); });
}

void keep_as(Payload& copy, Payload& original) {
  std::vector<Ties::Kept> all;
  if (const Ties* ties = original.root().ties) {
    const Lock lock;
    for (const auto& [key, kept] : ties->kept) all.push_back(kept);
  }
  for (const Ties::Kept& kept : all) keep(&copy, *kept.value, kept.writes);
}

void sweep_parked() {
  thread_local bool sweeping = false;
  if (std::exchange(sweeping, true)) return;
  // Releasing each either destroys it or parks it again. One that is destroyed may free another.
  for (size_t before = SIZE_MAX; parked_count < before;) {
    std::vector<Value> waiting;
    const Lock lock;
    waiting.swap(parked());
    before = parked_count.exchange(0);
  }
  sweeping = false;
}

Instance::~Instance() {
  if (counted) --shown->root().ties.load()->holds;
  if (parked_count.load(std::memory_order_relaxed) == 0 || !contents.type) return;
  // This data may hold the last other share in a parked one. Sweeps are as rare as they are long.
  contents.drop_data();
  static std::atomic<size_t> since_sweep{0};
  if (++since_sweep < parked_count) return;
  since_sweep = 0;
  sweep_parked();
}

void Instance::release_listed() {
  bool keeps = false;
  {
    const Lock lock;
    if (release_unless_last(*this)) return;
    keeps = !contents.tie().kept.empty();
    if (!keeps) {
      unlist_by_address(contents);
      references = 1;
    }
  }
  if (keeps) {
    const bool ended = end_keeper(contents);
    const Lock lock;
    if (!ended) return release_unless_last(*this) ? void() : park(*this);
    // A call on a kept one may have found it, and be waiting for its guard.
    references &= ~kWeaklyListed;
  }
  release(this);
}

}  // namespace ferrule::runtime

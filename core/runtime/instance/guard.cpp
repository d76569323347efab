#include "instance/guard.h"

#include <algorithm>
#include <map>

namespace ferrule::runtime {
namespace {

using namespace std::chrono_literals;

// A writer that finds the guard free takes it ahead of sleeping threads, which is far cheaper than
// waking one, until the first of them has waited this long.
constexpr auto kLongestOvertaken = 50ms;
// How long a reader that is not nested stands back in a writer's first round.
constexpr auto kFirstRound = 1s;
// Time limits and requests to stop are noticed this late at most.
constexpr auto kLongestSleep = 10ms;

// Threads past this many share seats, and one that finds its seat taken is counted as usual.
struct alignas(128) Seat {
  std::atomic<const void*> guard{nullptr};
};
Seat seats[64];

/// The Lock guards it.
[[gnu::cold]] std::map<const Guard*, std::list<Waiter*>>& queues() {
  static auto* const table = new PerProcess<std::map<const Guard*, std::list<Waiter*>>>;
  return table->get();
}

}  // namespace

bool Guard::take_seat(Ticket& ticket) {
  static std::atomic<uint32_t> threads{0};
  thread_local uint32_t number = 0;
  if (number == 0) number = ++threads;
  std::atomic<const void*>& seat = seats[number % std::size(seats)].guard;
  const void* vacant = nullptr;
  if (generation_.load() != fork_generation() || !seat.compare_exchange_strong(vacant, this)) {
    return false;
  }
  const bool seated = spread_.load() == kSpread;
  if (seated) {
    ticket.seat = &seat;
  } else {
    give_back(false, {0, &seat});
  }
  return seated;
}

void Guard::note_crowd() {
  const uint8_t crowds = crowds_.load(std::memory_order_relaxed) + 1;
  crowds_.store(crowds, std::memory_order_relaxed);
  if (crowds != UINT8_MAX || waiters.load() > 0) return;
  // This thread is reading, so nobody is writing.
  ++holders;
  Spread gathered = kGathered;
  if (!spread_.compare_exchange_strong(gathered, kSpread)) --holders;
}

void Guard::gather() {
  if (spread_.load() == kGathered) return;
  spread_ = kGathering;
  const auto is_mine = [this](const Seat& seat) { return seat.guard.load() == this; };
  if (std::any_of(std::begin(seats), std::end(seats), is_mine)) return;
  --holders;
  spread_ = kGathered;
}

void Guard::wake(uint64_t round) const {
  const Lock lock;
  const auto found = queues().find(this);
  if (found == queues().end() || found->second.empty()) return;
  Waiter* writer = round ? Waiter::first_writer(found->second, nullptr) : nullptr;
  if (writer && writer->round_ == round && writer->passed_ > 0) --writer->passed_;
  if (holders.load() == 0 || spread_.load() != kGathered) {
    found->second.front()->signal_.notify_one();
  }
}

[[gnu::cold]] Waiter::Waiter(Guard& guard, bool writes, bool nested)
    : guard_(guard),
      writes_(writes),
      nested_(nested),
      queue_(&queues()[&guard]),
      place_(queue_->insert(queue_->end(), this)) {
  // Stored and not added to, since a forked child may have inherited a count.
  guard_.waiters = static_cast<int32_t>(queue_->size());
}

[[gnu::cold]] Waiter::~Waiter() {
  const auto next = queue_->erase(place_);
  guard_.waiters = static_cast<int32_t>(queue_->size());
  if (queue_->empty()) {
    queues().erase(&guard_);
  } else if (next != queue_->end() && guard_.holders.load() >= 0) {
    (*next)->signal_.notify_one();
  }
}

Waiter* Waiter::first_writer(const Queue& queue, const Waiter* end) {
  for (Waiter* waiter : queue) {
    if (waiter == end) break;
    if (waiter->writes_ && !waiter->polling_) return waiter;
  }
  return nullptr;
}

[[gnu::cold]] bool Waiter::take_in_turn() {
  if (writes_) {
    guard_.gather();
    const Waiter* first = *std::find_if(queue_->begin(), queue_->end(),
                                        [](const Waiter* waiter) { return !waiter->polling_; });
    return (first == this || now_ - first->arrived_ < kLongestOvertaken) && guard_.try_take(true);
  }
  Waiter* writer = first_writer(*queue_, this);
  if (!writer) return guard_.try_take(false);
  if (!writer->yields_to(*this) || !guard_.try_take(false)) return false;
  ++writer->passed_;
  round_ = writer->round_;
  return true;
}

[[gnu::cold]] bool Waiter::yields_to(const Waiter& reader) {
  static uint64_t rounds = 0;
  const int32_t holders = guard_.holders.load();
  if (round_ == 0 || holders <= passed_) {
    if (passed_ > 0) last_round_ = reader.now_ - round_began_;
    round_ = ++rounds;
    round_began_ = reader.now_;
    passed_ = 0;
  }
  // A nested reader is likely to be one that the holders wait for. It passes so much sooner that
  // they can finish before any other does.
  const auto patience = reader.nested_ ? 2 * last_round_ : 4 * last_round_ + kFirstRound;
  return holders > 0 && reader.now_ - round_began_ >= patience;
}

[[gnu::cold]] void Waiter::sleep() {
  lock_.wait(signal_, kLongestSleep);
  now_ = Clock::now();
}

[[gnu::cold]] bool Waiter::poll(int32_t (*should_stop)()) {
  if (now_ - polled_ < kLongestSleep) return false;
  polled_ = now_;
  bool stop = false;
  polling_ = true;
  lock_.without([&] { stop = should_stop() != 0; });
  polling_ = false;
  return stop;
}

}  // namespace ferrule::runtime

#include "value/host.h"

#include <exception>
#include <thread>

namespace ferrule::runtime {

std::atomic<const Host*> hosts{nullptr};

namespace {

thread_local bool thread_is_ending = false;

void add_host(ferrule_deleter deleter, bool retired) {
  const Host* known = find_host(deleter);
  if (!deleter || (known && (known->retired || !retired))) return;
  auto* host = new Host{deleter, retired, hosts.load()};
  while (!hosts.compare_exchange_weak(host->next, host)) {
  }
}

}  // namespace

const char* Host::refusal() const {
  if (retired) return "its host has shut down";
  return thread_is_ending ? "its thread is ending" : nullptr;
}

void Host::note_entry() {
  // Made after the host's own state for this thread, and so destroyed before it.
  thread_local const struct Watch {
    ~Watch() { thread_is_ending = true; }
  } watch;
}

void Host::delete_context(void* data) const {
  if (retired) return;
  if (!thread_is_ending) {
    deleter(data);
    note_entry();
    return;
  }
  try {
    // Not joined: on Windows, no thread starts while another is ending.
    std::thread([host = deleter, data] { find_host(host)->delete_context(data); }).detach();
  } catch (const std::exception&) {
    return;  // With no thread to be had, the context lasts as long as the process.
  }
}

void shun_ending_threads(ferrule_deleter deleter) { add_host(deleter, false); }

void retire(ferrule_deleter deleter) { add_host(deleter, true); }

}  // namespace ferrule::runtime

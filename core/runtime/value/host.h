// When a host, which is named by its deleter, must not be entered.
#pragma once

#include <ferrule/ferrule.h>

#include <atomic>

namespace ferrule::runtime {

/// A host that has asked for a limit. Entries are never freed, and the latest comes first.
struct Host {
  /// Why the host cannot be entered on this thread now, or null if it can.
  const char* refusal() const;
  /// Follows every entry into the host on this thread.
  static void note_entry();
  /// Runs the deleter here, or on another thread, or never.
  void delete_context(void* data) const;

  ferrule_deleter deleter;
  bool retired;
  const Host* next;
};
extern std::atomic<const Host*> hosts;

inline const Host* find_host(ferrule_deleter deleter) {
  const Host* host = hosts.load(std::memory_order_acquire);
  while (host && host->deleter != deleter) host = host->next;
  return host;
}

/// Keeps a host from being entered on a thread whose thread_local objects are being destroyed.
void shun_ending_threads(ferrule_deleter deleter);

/// Marks a host as shut down: its deleters and functions never run again.
void retire(ferrule_deleter deleter);

}  // namespace ferrule::runtime

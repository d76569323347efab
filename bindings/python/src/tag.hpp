// A value's tag.
#pragma once

#include <Python.h>
#include <ferrule/ferrule.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

// A switch over a Tag has no default, so that it stops the build when ferrule.h gains a tag.
#if defined(__GNUC__) || defined(__clang__)
#pragma GCC diagnostic error "-Wswitch"
#endif

namespace ferrule::python {

/// ferrule.h's enum of tags.
using Tag = decltype(FERRULE_NONE);

/// The tag to switch over. One that a later runtime has added matches no case.
inline Tag tag_of(const ferrule_value& value) {
  constexpr std::uint32_t kEndOfRange = 2 * FERRULE_FIRST_OBJECT - 1;
  return static_cast<Tag>(std::min(static_cast<std::uint32_t>(value.tag), kEndOfRange));
}

/// Writes both in one store. A processor stalls on a load that spans two recent stores.
inline void set_tag(ferrule_value& value, Tag tag, std::uint32_t extra = 0) {
  const std::uint64_t first = static_cast<std::uint32_t>(tag);
  const std::uint64_t both =
      PY_LITTLE_ENDIAN ? first | std::uint64_t{extra} << 32U : first << 32U | extra;
  std::memcpy(&value, &both, sizeof both);
}

}  // namespace ferrule::python

// Recognising shared libraries, whichever platform they are for.
#include "platform/binary.h"

#include "value/error.h"

namespace ferrule::runtime::platform {
namespace {

enum class Format { kNone, kElf, kMachO, kPe };

#if defined(_WIN32)
constexpr Format kOwnFormat = Format::kPe;
#elif defined(__APPLE__)
constexpr Format kOwnFormat = Format::kMachO;
#else
constexpr Format kOwnFormat = Format::kElf;
#endif

/// A processor, and its number in each format.
struct Processor {
  const char* name;
  uint32_t elf, mach_o, pe;
};

constexpr Processor kProcessors[] = {{"x86-64", 62, 0x01000007, 0x8664},
                                     {"arm64", 183, 0x0100000C, 0xAA64},
                                     {"32-bit x86", 3, 7, 0x14C},
                                     {"32-bit Arm", 40, 12, 0x1C4}};

#if defined(__x86_64__)
constexpr const Processor& kOwnProcessor = kProcessors[0];
#elif defined(__aarch64__)
constexpr const Processor& kOwnProcessor = kProcessors[1];
#else
#error "Ferrule supports x86-64 and Arm64"
#endif

constexpr std::string_view kUniversalMagic = "\xCA\xFE\xBA\xBE";

Format format_of(const InputFile& file) {
  const std::string magic = file.head(4);
  if (magic == "\177ELF") return Format::kElf;
  if (magic == "\xCF\xFA\xED\xFE" || magic == kUniversalMagic) return Format::kMachO;
  return magic.substr(0, 2) == "MZ" ? Format::kPe : Format::kNone;
}

const char* system_of(Format format) {
  return format == Format::kElf ? "Linux" : format == Format::kMachO ? "macOS" : "Windows";
}

void check_processor(const std::string& path, uint32_t Processor::* format, uint32_t number) {
  if (number == kOwnProcessor.*format) return;
  std::string name = cat({"machine ", number});
  for (const Processor& processor : kProcessors) {
    if (processor.*format == number) name = processor.name;
  }
  fail(FERRULE_KIND_RUNTIME, {"'", path, "' is built for another architecture: ", name,
                              ", but this process is ", kOwnProcessor.name});
}

// Linux's loader dies of SIGBUS on a library that is cut off. The others check for themselves.
void check_elf_segments(const std::string& path, const InputFile& file) {
  constexpr uint64_t kEntrySize = 56;
  const auto table = read_at<uint64_t>(file, 32);
  const auto count = read_at<uint16_t>(file, 56);
  for (uint64_t i = 0; i < count; ++i) {
    const auto offset = read_at<uint64_t>(file, table + i * kEntrySize + 8);
    const auto size = read_at<uint64_t>(file, table + i * kEntrySize + 32);
    if (offset > file.size() || size > file.size() - offset) {
      fail(FERRULE_KIND_RUNTIME, {"'", path, "' is cut off"});
    }
  }
}

}  // namespace

bool is_library(const InputFile& file) { return format_of(file) != Format::kNone; }

void check_loadable(const std::string& path, const InputFile& file) {
  if (const Format format = format_of(file); format != kOwnFormat) {
    fail(FERRULE_KIND_RUNTIME, {"'", path, "' is built for another platform: ", system_of(format),
                                ", not ", system_of(kOwnFormat)});
  }
  if constexpr (kOwnFormat == Format::kElf) {
    check_processor(path, &Processor::elf, read_at<uint16_t>(file, 18));
    check_elf_segments(path, file);
  } else if constexpr (kOwnFormat == Format::kPe) {
    const uint64_t header = read_at<uint32_t>(file, 60);
    check_processor(path, &Processor::pe, read_at<uint16_t>(file, header + 4));
  } else if (file.head(4) != kUniversalMagic) {
    check_processor(path, &Processor::mach_o, read_at<uint32_t>(file, 4));
  }
}

void fail_newer_abi(const std::string& path, std::string_view function) {
  // Its entry cannot be asked, since none of its code can be run.
  constexpr std::string_view kMark = "ferrule_abi_version=";
  const InputFile file(path);
  Context mapping;
  std::string_view version(file.map(mapping), file.size());
  const size_t mark = version.find(kMark);
  version = mark == version.npos ? "" : version.substr(mark + kMark.size(), 10);
  version = version.substr(0, version.find_first_not_of("0123456789"));
  fail(FERRULE_KIND_RUNTIME,
       {"cannot load '", path, "': it needs ", function, version.empty() ? "" : " of ABI version ",
        version, ", but this runtime has version ", FERRULE_ABI_VERSION, "; upgrade Ferrule"});
}

bool is_runtime(std::string_view name) {
  return name.substr(0, name.find_first_of(".-")) == "libferrule";
}

void fail_another_runtime(const std::string& path) {
  fail(FERRULE_KIND_RUNTIME,
       {"cannot load '", path, "': it is linked to another copy of Ferrule's runtime. ",
        "A standalone package's copy loads only that package's libraries"});
}

}  // namespace ferrule::runtime::platform

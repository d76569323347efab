#include "loader/source.h"

#include <fcntl.h>
#include <ferrule/ferrule.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace ferrule::onnx {
namespace {

// The field of a ModelProto in which serialize() keeps an external file: {1: location, 2: bytes}.
// Another layout would take another number.
constexpr uint32_t kEmbeddedFile = 50001;

[[noreturn]] void fail_to_open(const std::string& path, int code) {
  const bool missing = code == ENOENT || code == ENOTDIR;
  raise(missing ? FERRULE_KIND_NOT_FOUND : FERRULE_KIND_RUNTIME,
        {"cannot open '", path, "': ", std::strerror(code)});
}

std::string real_path(const std::string& path) {
  require(path.find('\0') == std::string::npos, "a path holds a NUL");
  const std::unique_ptr<char, decltype(&std::free)> real(realpath(path.c_str(), nullptr),
                                                         &std::free);
  if (real == nullptr) fail_to_open(path, errno);
  return real.get();
}

// The real path of a folder, ending in a slash.
std::string real_folder(const std::string& path) {
  const std::string real = real_path(path.empty() ? "." : path);
  return real.ends_with('/') ? real : real + '/';
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

bool climbs_out(std::string_view location) {
  int depth = 0;
  while (!location.empty() && depth >= 0) {
    const std::string_view part = location.substr(0, location.find('/'));
    if (!part.empty() && part != ".") depth += part == ".." ? -1 : 1;
    location.remove_prefix(std::min(location.size(), part.size() + 1));
  }
  return depth < 0;
}

int64_t modified(const struct stat& status) {
#ifdef __APPLE__
  const timespec& time = status.st_mtimespec;
#else
  const timespec& time = status.st_mtim;
#endif
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1000000000 + time.tv_nsec);
}

}  // namespace

File::File(const std::string& path) : path_(real_path(path)) {
  // O_NONBLOCK, so that a named pipe is refused instead of waited for.
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_to_open(path, errno);
  struct stat status = {};
  const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const auto size = static_cast<size_t>(is_regular ? status.st_size : 0);
  void* data = size > 0 ? mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
  const int code = errno;
  close(descriptor);
  require(is_regular, "'", path, "' is not a file");
  if (data == MAP_FAILED) fail_to_open(path, code);
  bytes_ = {static_cast<const char*>(data), size};
  identity_[0] = status.st_dev;
  identity_[1] = status.st_ino;
  modified_ = modified(status);
}

File::~File() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

void File::evict(std::string_view part) const {
  const auto start = reinterpret_cast<uintptr_t>(part.data());
  if (start - reinterpret_cast<uintptr_t>(bytes_.data()) >= bytes_.size()) return;
  const size_t slack = start % sysconf(_SC_PAGESIZE);
  madvise(const_cast<char*>(part.data()) - slack, part.size() + slack, MADV_DONTNEED);
}

void File::require_unchanged() const {
  struct stat status = {};
  if (stat(path_.c_str(), &status) != 0 || status.st_dev != identity_[0] ||
      status.st_ino != identity_[1]) {
    return;
  }
  if (static_cast<size_t>(status.st_size) != bytes_.size() || modified(status) != modified_) {
    raise(FERRULE_KIND_RUNTIME, {"'", path_, "' has been overwritten since the model was loaded"});
  }
}

Source Source::from_file(const std::string& path) {
  Source source;
  source.file_ = std::make_unique<File>(path);
  source.folders_[0] = real_folder(folder_of(path));
  source.folders_[1] = folder_of(real_path(path));
  return source;
}

Source Source::from_bytes(std::string_view bytes, const std::optional<std::string>& folder) {
  Source source;
  source.copy_ = std::make_unique<std::string>(bytes);
  if (folder) source.folders_[0] = source.folders_[1] = real_folder(*folder);
  return source;
}

void Source::find_embedded() {
  embedded_.emplace();
  for (Field field(bytes()); field.next();) {
    if (field.number() != kEmbeddedFile) continue;
    (*embedded_)[find_bytes(field.bytes(), 1)] = find_bytes(field.bytes(), 2);
  }
}

std::string_view Source::external(std::string_view location) {
  if (!embedded_) find_embedded();
  if (const auto found = embedded_->find(location); found != embedded_->end()) return found->second;
  if (const auto found = externals_.find(location); found != externals_.end()) {
    return found->second->bytes();
  }
  require(!folders_[0].empty(), "external data '", location,
          "' cannot be found without a folder: load from a path, or pass `folder`");
  const bool is_relative = !location.starts_with('/') && !climbs_out(location);
  const std::string path = is_relative ? real_path(text(folders_[0], location)) : "";
  require(path.starts_with(folders_[0]) || path.starts_with(folders_[1]), "external data '",
          location, "' is outside the model's folder");
  auto file = std::make_unique<File>(path);
  const std::string_view contents = file->bytes();
  // One file has many spellings, which must not each raise the limits that follow from the size.
  external_size_ += paths_.insert(path).second ? contents.size() : 0;
  externals_.emplace(location, std::move(file));
  return contents;
}

void Source::copy(std::string_view part, void* target) const {
  constexpr size_t kChunk = size_t{1} << 21;
  constexpr size_t kWorthEvicting = size_t{1} << 16;
  for (size_t done = 0; done < part.size(); done += kChunk) {
    const std::string_view chunk = part.substr(done, kChunk);
    std::memcpy(static_cast<char*>(target) + done, chunk.data(), chunk.size());
    if (chunk.size() < kWorthEvicting) continue;
    if (file_ != nullptr) file_->evict(chunk);
    for (const auto& [location, file] : externals_) file->evict(chunk);
  }
}

void Source::evict() const {
  if (file_ != nullptr) file_->evict(file_->bytes());
  for (const auto& [location, file] : externals_) file->evict(file->bytes());
}

std::string Source::serialize() const {
  if (file_ != nullptr) file_->require_unchanged();
  std::string out(bytes());
  for (const auto& [location, file] : externals_) {
    file->require_unchanged();
    std::string entry;
    append_field(entry, 1, location);
    append_field(entry, 2, file->bytes());
    append_field(out, kEmbeddedFile, entry);
  }
  evict();
  return out;
}

}  // namespace ferrule::onnx

#include "loader/source.h"

#include <ferrule/ferrule.h>

#include <algorithm>
#include <cstring>

namespace ferrule::onnx {
namespace {

// The field of a ModelProto in which serialize() keeps an external file: {1: location, 2: bytes}.
// Another layout would take another number.
constexpr uint32_t kEmbeddedFile = 50001;

// The real path of a folder, ending in a slash.
std::string real_folder(const std::string& path) {
  const std::string real = platform::real_path(path.empty() ? "." : path);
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

}  // namespace

File::File(const std::string& path)
    : path_(platform::real_path(path)), bytes_(platform::map_file(path_, stamp_)) {}

File::~File() { platform::unmap_file(bytes_); }

void File::evict(std::string_view part) const {
  const auto start = reinterpret_cast<uintptr_t>(part.data());
  if (start - reinterpret_cast<uintptr_t>(bytes_.data()) < bytes_.size()) platform::evict(part);
}

void File::require_unchanged() const {
  const std::optional<platform::Stamp> now = platform::stamp_of(path_);
  if (now && now->identity == stamp_.identity && now != stamp_) {
    raise(FERRULE_KIND_RUNTIME, {"'", path_, "' has been overwritten since the model was loaded"});
  }
}

Source Source::from_file(const std::string& path) {
  Source source;
  source.file_ = std::make_unique<File>(path);
  source.folders_[0] = real_folder(folder_of(platform::with_slashes(path)));
  source.folders_[1] = folder_of(platform::real_path(path));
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
  const std::string relative = platform::with_slashes(location);
  const bool is_below = platform::is_relative(relative) && !climbs_out(relative);
  const std::string path = is_below ? platform::real_path(folders_[0] + relative) : "";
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

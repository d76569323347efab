// The bytes of a model and of its external data.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "loader/wire.h"
#include "platform/platform.h"

namespace ferrule::onnx {

/** The memory that a stage of a load may use, beyond a multiple of the size of the files. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
inline constexpr size_t kLoadAllowance = size_t{4} << 20;
#else
inline constexpr size_t kLoadAllowance = size_t{256} << 20;
#endif

/** A mapped file, whose pages count as memory only while they are being read. */
class File {
 public:
  explicit File(const std::string& path);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::string_view bytes() const { return bytes_; }
  /** Gives back the pages of `part`, if it lies in this file. They can be read again. */
  void evict(std::string_view part) const;
  /** Fails if the file has been overwritten in place. Deleting or replacing it does no harm. */
  void require_unchanged() const;

 private:
  std::string path_;
  platform::Stamp stamp_;
  std::string_view bytes_;
};

/** A model's file or bytes, and the external files that have been asked for. */
class Source {
 public:
  static Source from_file(const std::string& path);
  /** Copies `bytes`. Without a `folder`, only embedded external data can be found. */
  static Source from_bytes(std::string_view bytes, const std::optional<std::string>& folder);

  std::string_view bytes() const { return file_ != nullptr ? file_->bytes() : *copy_; }
  /** The whole of an external file. A location outside the model's folder is refused. */
  std::string_view external(std::string_view location);
  /** The size of the model, and of the external files that have been opened. */
  size_t total_size() const { return bytes().size() + external_size_; }

  /** The bytes that it holds in memory. Those of a mapped file are not among them. */
  size_t copied_size() const { return copy_ != nullptr ? copy_->size() : 0; }

  /** Copies a part of any of the files, giving back its pages as it goes. */
  void copy(std::string_view part, void* target) const;
  /** Gives back all pages. */
  void evict() const;
  /** The model as one file, with its external data in a field that other readers skip. */
  std::string serialize() const;

 private:
  void find_embedded();

  std::unique_ptr<File> file_;
  std::unique_ptr<std::string> copy_;
  /** The real paths of the folder, and of that of the file which a link to the model leads to. */
  std::string folders_[2];
  std::map<std::string, std::unique_ptr<File>, std::less<>> externals_;
  std::optional<std::map<std::string_view, std::string_view>> embedded_;
  std::set<std::string> paths_;
  size_t external_size_ = 0;
};

}  // namespace ferrule::onnx

// hnswlib's own file format, with the checks that hnswlib leaves out: it reports no failed write,
// and follows whatever offsets and links a file holds.
#pragma once

#include <hnswlib/hnswlib.h>

#include <algorithm>
#include <filesystem>

#if !__has_include(<hnswlib/stop_condition.h>)
#error "This needs hnswlib 0.8 or later."
#endif

using Graph = hnswlib::HierarchicalNSW<float>;
using Space = hnswlib::SpaceInterface<float>;

inline void require(bool condition, std::string_view message) {
  if (!condition) throw std::invalid_argument(std::string(message));
}

inline void save_graph(Graph& graph, const std::filesystem::path& path) {
  const std::string part = path.string() + "." + std::to_string(std::random_device()());
  graph.saveIndex(part);
  std::error_code error;
  const bool whole = std::filesystem::file_size(part, error) == graph.indexFileSize();
  if (whole) std::filesystem::rename(part, path, error);
  if (whole && !error) return;
  const std::error_code cause = error ? error : make_error_code(std::errc::io_error);
  std::filesystem::remove(part, error);
  throw std::filesystem::filesystem_error("cannot save the index", path, cause);
}

// Whether a search can reach only vectors that exist, and only on levels that they have.
inline bool has_sound_links(const Graph& graph) {
  const auto exists = [&](hnswlib::tableint id, int level) {
    return id < graph.cur_element_count && level >= 0 && level <= graph.element_levels_[id];
  };
  for (hnswlib::tableint id = 0; id < graph.cur_element_count; ++id) {
    for (int level = 0; level <= graph.element_levels_[id]; ++level) {
      auto* links = graph.get_linklist_at_level(id, level);
      const std::size_t count = graph.getListCount(links);
      if (count > (level ? graph.maxM_ : graph.maxM0_)) return false;
      for (std::size_t i = 1; i <= count; ++i)
        if (!exists(links[i], level)) return false;
    }
  }
  if (graph.cur_element_count) return exists(graph.enterpoint_node_, graph.maxlevel_);
  return graph.enterpoint_node_ == hnswlib::tableint(-1) && graph.maxlevel_ == -1;
}

inline std::unique_ptr<Graph> load_graph(const std::filesystem::path& path, Space& space) {
  struct {
    std::size_t links_at, capacity, count, stride, label_at, vector_at;
    std::int32_t top_level, entry;
    std::size_t upper_links, base_links, links;
    double level_scale;
    std::size_t ef;
  } head{};
  const std::uintmax_t size = std::filesystem::file_size(path);
  std::ifstream file(path, std::ios::binary);
  require(file.is_open(), "cannot open " + path.string());
  file.read(reinterpret_cast<char*>(&head), sizeof head);

  const std::string damaged = path.string() + " is no index, or is damaged";
  require(file && head.links >= 2 && head.links <= 10000 && head.ef >= head.links &&
              head.upper_links == head.links && head.base_links == 2 * head.links &&
              std::abs(head.level_scale * std::log(head.links) - 1) < 1e-9 && head.links_at == 0 &&
              head.vector_at == 4 * (head.base_links + 1) && head.stride == head.label_at + 8,
          damaged);
  require(head.label_at == head.vector_at + space.get_data_size(),
          path.string() + " holds vectors of another length");
  require(head.count <= size / head.stride, damaged);

  std::unique_ptr<Graph> graph;
  try {
    const std::size_t capacity = std::max<std::size_t>(head.count, 1);
    graph = std::make_unique<Graph>(&space, path.string(), false, capacity);
  } catch (const std::runtime_error& error) {
    throw std::invalid_argument(path.string() + ": " + error.what());
  }
  require(has_sound_links(*graph), damaged);
  return graph;
}

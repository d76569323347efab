#include <algorithm>
#include <ferrule/ferrule.hpp>
namespace fr = ferrule;
using Rows = fr::View<const float, 2>;

// Eight independent sums, which the compiler keeps in vector registers.
float distance(const float* a, const float* b, int64_t size) {
  float sums[8] = {}, total = 0;
  int64_t i = 0;
  for (; i + 8 <= size; i += 8)
    for (int j = 0; j < 8; ++j) sums[j] += (a[i + j] - b[i + j]) * (a[i + j] - b[i + j]);
  for (; i < size; ++i) total += (a[i] - b[i]) * (a[i] - b[i]);
  for (float sum : sums) total += sum;
  return total >= 0 ? total : throw std::invalid_argument("a feature is NaN or infinite");
}

auto classify(Rows points, fr::View<const int64_t, 1> labels, Rows queries, int k) {
  if (k < 1 || k > points.shape(0)) throw std::invalid_argument("k must be from 1 to n");
  auto out = fr::Array<int64_t, 1>::empty({queries.shape(0)});
  std::vector<std::pair<float, int64_t>> near(points.shape(0));
  for (int64_t q = 0; q < out.size(); ++q) {
    for (int64_t p = 0; p < points.shape(0); ++p)
      near[p] = {distance(&points(p, 0), &queries(q, 0), points.shape(1)), labels(p)};
    std::partial_sort(near.begin(), near.begin() + k, near.end());
    std::map<int64_t, int> votes;
    for (int i = 0; i < k; ++i) ++votes[near[i].second];
    auto fewer = [](auto a, auto b) { return a.second < b.second; };
    out(q) = std::max_element(votes.begin(), votes.end(), fewer)->first;
  }
  return out;
}

FERRULE_MODULE(knn, m) {
  m.def("classify", classify, "Labels each query by a vote of its k nearest points.",
        fr::arg("points").shape("n,d").contiguous(), fr::arg("labels").shape("n"),
        fr::arg("queries").shape("q,d").contiguous(), fr::arg("k") = 3);
}

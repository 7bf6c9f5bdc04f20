#include "cli/kernel_tables.h"

#include <utility>

namespace zond {

uint64_t KernelTables::read(const Take& take) {
  const std::vector<KernelHistogram>& histograms = capture_.plan().aggregation.histograms;
  std::vector<wire::FileQuery> queries;
  for (const KernelHistogram& histogram : histograms) {
    queries.push_back({histogram.path});
    for (const std::string& path : histogram.other_paths) queries.push_back({path});
  }
  const Files files = capture_.agent().read(queries);

  uint64_t dropped = 0;
  for (size_t i = 0; i < histograms.size(); ++i) {
    const KernelHistogram& histogram = histograms[i];
    HistFile file = HistFile::parse(files.content(histogram.path), histogram.is_text);
    dropped += file.dropped;
    for (const std::string& path : histogram.other_paths) dropped += HistFile::dropped_in(files.content(path));
    for (HistFile::Entry& entry : file.entries) {
      auto& seen = seen_[i][std::string(entry.key_text)];
      if (entry.hits <= seen.first) continue;
      const auto [hits, sum] = std::exchange(seen, {entry.hits, entry.sum});
      entry.hits -= hits;
      entry.sum -= sum;
      hits_ += entry.hits;
      what_was_hit_.insert({histogram.name, histogram.typed});
      take(histogram, entry);
    }
  }
  return dropped - std::exchange(dropped_, dropped);
}

}  // namespace zond

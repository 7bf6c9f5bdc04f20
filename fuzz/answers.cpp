// A recording of any format under the verbs and the exports, which trust its notes, its events and their order.
// The first byte chooses the question, from `a` on.
#include <fcntl.h>
#include <unistd.h>

#include "base/strings.h"
#include "cli/command_line.h"
#include "fuzzing.h"

namespace zond {
namespace {

// Each is followed by the file.
constexpr std::string_view kRecordedQuestions[] = {
    "report",
    "trace --decode --stack --user-stack -i",
    "trace --json -i",
    "count --per-cpu -i",
    "graph --off-cpu -i",
    "graph --summary --json -i",
    "hist --by comm,stack --of duration -i",
    "latency wakeup -i",
    "latency syscall -i",
    "why syscall:mkdir -i",
    "profile --tree -i",
    "slow --over 1ms -i",
    "export --format perfetto",
    "export --format html",
    "export --format pprof",
    "diff",
};

const RunSettings& parsed_once(std::string_view question, const std::string& path) {
  static std::map<std::string_view, RunSettings> parsed;
  if (!parsed.contains(question)) {
    std::vector<std::string> words = {"zond"};
    for (const std::string_view word : split_words(question)) words.emplace_back(word);
    words.insert(words.end(), question == "diff" ? 2 : 1, path);
    parsed.emplace(question, std::get<RunSettings>(parse_command_line(words)));
  }
  return parsed.at(question);
}

}  // namespace
}  // namespace zond

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace zond;
  static const Fd kFile = make_memory_file("", "the recording");
  if (size == 0) return 0;
  const auto length = static_cast<ssize_t>(size - 1);
  if (::ftruncate(kFile.get(), length) != 0 || ::pwrite(kFile.get(), data + 1, length, 0) != length) __builtin_trap();
  const std::string_view question =
      kRecordedQuestions[static_cast<uint8_t>(data[0] - 'a') % std::size(kRecordedQuestions)];
  const RunSettings& settings = parsed_once(question, path_of(kFile));
  try {
    answer(settings);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}

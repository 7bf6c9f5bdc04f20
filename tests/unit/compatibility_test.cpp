// What a release has recorded, later ones must read to the same effect. See tests/data/released/record.
#include <nlohmann/json.hpp>

#include "unit/support/program_test.h"
#include "unit/support/test_data.h"

namespace zond {
namespace {

using RecordsByType = std::map<std::string, std::vector<nlohmann::json>>;

RecordsByType records_in(std::string_view lines) {
  RecordsByType records;
  for (const std::string_view line : split(trim(lines), '\n')) {
    const auto record = nlohmann::json::parse(line, nullptr, false);
    if (!record.is_object()) ADD_FAILURE() << "this is no record: " << line;
    if (record.is_object()) records[record.at("type")].push_back(record);
  }
  return records;
}

// All that zond now answers differently on purpose.
RecordsByType with_corrections(RecordsByType released) {
  // 0.1.0 passed on the impossible flags that Linux 6.12 gives a uprobe's record.
  if (released.contains("event")) {
    for (nlohmann::json& event : released.at("event")) {
      if (event.at("flags") == "DBZff") event["flags"] = ".....";
    }
  }
  // It took a sleep for the worst of system calls. A call that only idles now comes last, and is never the worst.
  const auto is_no_sleep = [](const nlohmann::json& record) { return record.at("name") != "clock_nanosleep"; };
  if (released.contains("worst") && !is_no_sleep(released.at("worst").front())) {
    std::vector<nlohmann::json>& rows = released.at("latency");
    std::stable_partition(rows.begin(), rows.end(), is_no_sleep);
    const nlohmann::json& first = rows.front();
    released.at("worst").front() = {{"name", first.at("name")}, {"latency_ns", first.at("max_ns")}};
  }
  return released;
}

// Keys may have been added, at any depth.
bool has_all_of(const nlohmann::json& now, const nlohmann::json& released) {
  if (!released.is_structured() || now.type() != released.type()) return now == released;
  if (released.is_array()) return std::ranges::equal(now, released, has_all_of);
  return std::ranges::all_of(released.items(), [&](const auto& item) {
    return now.contains(item.key()) && has_all_of(now.at(item.key()), item.value());
  });
}

// So may types of records.
void expect_all_of(RecordsByType now, const RecordsByType& released) {
  for (const auto& [type, records] : released) {
    ASSERT_EQ(now[type].size(), records.size()) << "records of type " << type;
    for (size_t i = 0; i < records.size(); ++i)
      ASSERT_TRUE(has_all_of(now[type][i], records[i])) << "it was " << records[i] << "\nand is " << now[type][i];
  }
}

class ReleasedRecordings : public ProgramTest, public testing::WithParamInterface<std::string> {};

// answers.txt has lines "$ ARGUMENTS", and below each what that release printed with --json.
TEST_P(ReleasedRecordings, GiveTheJsonThatTheirReleaseGave) {
  const std::string fixtures = "released/" + GetParam();
  output_of(fmt::format("cp {}/* {}", shell_quote(source_path("tests/data/" + fixtures)), folder.path()));
  const std::string answers = test_data(fixtures + "/answers.txt");
  std::map<std::string, std::string> by_question;
  std::string question;
  for (std::string_view line : split(trim(answers), '\n')) {
    if (take_prefix(line, "$ ")) {
      question = line;
    } else {
      (by_question[question] += line) += '\n';
    }
  }
  ASSERT_FALSE(by_question.empty());
  for (const auto& [arguments, released] : by_question) {
    SCOPED_TRACE("zond " + arguments);
    expect_all_of(records_in(zond(arguments + " --json 2>/dev/null")), with_corrections(records_in(released)));
  }
}

INSTANTIATE_TEST_SUITE_P(Releases, ReleasedRecordings, testing::Values("0.1.0"));

}  // namespace
}  // namespace zond

// A profile's three forms for people.
#include <fmt/core.h>

#include "analysis/activity/place_text.h"
#include "analysis/calls/flame.h"
#include "base/strings.h"
#include "base/units.h"
#include "output/profile_writer.h"
#include "output/table.h"

namespace zond {
namespace {

std::string share_of(const Profile& profile, uint64_t amount) {
  return fmt::format(
      "{:.1f}%", 100.0 * static_cast<double>(amount) / static_cast<double>(std::max<uint64_t>(profile.all.amount, 1)));
}

// The heading has the unit of any other number.
std::string amount_cell(const Profile& profile, uint64_t amount) {
  return profile.measure.is_time ? describe_duration(amount) : std::to_string(amount);
}

// With the values' `ns` in falling order.
template <typename Sums>
std::vector<std::pair<std::string, Sums>> longest_first(const std::map<std::string, Sums>& by_text, size_t most) {
  std::vector<std::pair<std::string, Sums>> all(by_text.begin(), by_text.end());
  std::ranges::stable_sort(all, std::greater(), [](const auto& one) { return one.second.ns; });
  all.resize(std::min(all.size(), most));
  return all;
}

size_t write_thread_table(Output& output, const Profile& profile, size_t most) {
  struct Thread {
    uint64_t ns = 0;
    std::map<TimeState, uint64_t> by_state;
  };
  std::map<std::string, Thread> threads;
  std::map<Tid, std::string_view> names;  // A thread that was renamed goes by the name of its largest row.
  for (const ProfileRow& row : profile.rows) {
    Thread& thread = threads[describe_actor(
        {row.tid == 0 ? row.comm : names.try_emplace(row.tid, row.comm).first->second, row.tid})];
    thread.ns += row.amount;
    thread.by_state[row.state] += row.amount;
  }
  Table table({{"Thread", Table::Align::left}, {"Running"}, {"Waiting for a CPU"}, {"Asleep"}, {"In all"}});
  for (auto& [name, thread] : longest_first(threads, most)) {
    table.add({name, describe_duration(thread.by_state[TimeState::cpu]),
               describe_duration(thread.by_state[TimeState::runqueue]),
               describe_duration(thread.by_state[TimeState::sleep]), describe_duration(thread.ns)});
  }
  table.print(output);
  output.text().put('\n');
  return threads.size() - std::min(threads.size(), most);
}

}  // namespace

// The usual rows include some callers with little time of their own, which say what the others are part of.
size_t write_function_table(Output& output, const Profile& profile, std::optional<size_t> top) {
  constexpr size_t kUsualBySelf = 25;
  constexpr size_t kUsualByTotal = 15;
  std::vector<FunctionRow> functions = profile.functions();
  const size_t count = functions.size();
  if (!top && count > kUsualBySelf) {
    std::ranges::stable_sort(std::span(functions).subspan(kUsualBySelf), std::greater(),
                             [](const FunctionRow& row) { return row.total.amount; });
  }
  functions.resize(std::min(count, top.value_or(kUsualBySelf + kUsualByTotal)));
  Table table({{"Self"}, {""}, {"Total"}, {""}, {"Object", Table::Align::left}, {"Function", Table::Align::left}});
  for (const FunctionRow& row : functions) {
    table.add({share_of(profile, row.self.amount), amount_cell(profile, row.self.amount),
               share_of(profile, row.total.amount), amount_cell(profile, row.total.amount),
               row.object.empty() ? "-" : row.object, row.name});
  }
  table.print(output);
  return count - functions.size();
}

size_t write_profile_tree(Output& output, const TraceInfo& info, const Profile& profile, std::optional<size_t> top) {
  constexpr size_t kUsualNodes = 100;
  FlameBuilder builder(info);
  builder.add(profile);
  const Flame flame = builder.flame();
  // A caller is at least as wide as its callees and comes before them, so it is chosen first.
  std::vector<const FlameNode*> chosen = each_of(flame.nodes, [](const FlameNode& node) { return &node; });
  std::ranges::stable_sort(chosen, std::greater(), &FlameNode::width);
  chosen.resize(std::min(chosen.size(), top.value_or(kUsualNodes)));
  std::ranges::sort(chosen);
  Table table({{"Total"}, {""}, {"Self"}, {"Task, and its calls", Table::Align::left}});
  for (const FlameNode* node : chosen) {
    table.add({share_of(profile, node->width), amount_cell(profile, node->width),
               node->self_ns == 0 ? "-" : amount_cell(profile, node->self_ns),
               std::string(2 * size_t{node->depth}, ' ').append(node->name)});
  }
  table.print(output);
  return flame.nodes.size() - chosen.size();
}

size_t write_wait_list(Output& output, const Profile& profile, std::optional<size_t> top) {
  constexpr size_t kUsualLines = 20;
  struct Waker {
    uint64_t ns = 0;
  };
  struct Line {
    uint64_t ns = 0;
    uint64_t waits = 0;
    std::map<std::string, Waker> wakers;
  };
  const size_t most = top.value_or(kUsualLines);
  const size_t threads_left_out = profile.of == ProfileOf::wall ? write_thread_table(output, profile, most) : 0;
  std::map<std::string, Line> lines;
  for (const ProfileRow& row : profile.rows) {
    Line& line = lines[describe_actor({row.comm, row.tid}) + " " + describe_doing(row.state, row.place)];
    line.ns += row.amount;
    line.waits += row.state != TimeState::cpu ? row.hits : 0;
    if (row.waker) line.wakers[describe_actor(row.waker)].ns += row.amount;
  }
  TextBuffer& out = output.text();
  for (const auto& [text, line] : longest_first(lines, most)) {
    out.put_line(fmt::format("{:>9} {:>6}  {}{}", describe_duration(line.ns), share_of(profile, line.ns), text,
                             line.waits > 1 ? "  (" + count_of(line.waits, "time") + ")" : ""));
    if (line.wakers.empty()) continue;
    out.put_line(fmt::format("{:18}woken by {}{}", "", longest_first(line.wakers, 1).front().first,
                             line.wakers.size() > 1 ? ", and by " + count_of(line.wakers.size() - 1, "other") : ""));
  }
  return threads_left_out + lines.size() - std::min(lines.size(), most);
}

}  // namespace zond

#include "output/diff_writer.h"

#include <fmt/core.h>

#include <cmath>

#include "analysis/errors.h"
#include "base/units.h"
#include "output/diagnostics.h"
#include "output/record_writer.h"
#include "output/table.h"

namespace zond {
namespace {

constexpr size_t kUsualChanges = 20;
constexpr size_t kUsualDivergences = 3;
constexpr size_t kMostNamed = 8;
constexpr double kDriftToMention = 1.1;

// "a, b and 3 more"
std::string list_some(const std::vector<std::string>& names) {
  const size_t named = std::min(names.size(), kMostNamed);
  return join(std::span(names).first(named), ", ") +
         (named < names.size() ? fmt::format(" and {} more", names.size() - named) : "");
}

std::string describe_scale(const RunComparison& comparison) {
  using Why = Scale::Why;
  const auto& [why, factor] = comparison.scale;
  if (comparison.scale.is_scaled()) {
    return fmt::format("{} is scaled by {:.3g}, to the {} of {}", comparison.after.name, factor,
                       why == Why::by_length ? "length" : "number of root calls", comparison.before.name);
  }
  return std::string("not scaled: ") + (why == Why::equal            ? "the two are of equal length"
                                        : why == Why::unknown_length ? "their lengths are not known"
                                        : why == Why::whole_commands ? "each has a command from its start to its end"
                                        : why == Why::same_work      ? "the two have done the same amount of work"
                                                                     : "as asked");
}

std::string describe_turn(const Divergence::Turn& turn) {
  if (!turn.callee.empty()) return turn.callee;
  if (turn.unfinished) return fmt::format("unfinished ({})", name_of(*turn.unfinished));
  if (!turn.result) return "return";
  const bool is_address = *turn.result != static_cast<int32_t>(*turn.result);
  return is_address ? fmt::format("return {:#x}", static_cast<uint64_t>(*turn.result))
                    : fmt::format("return {}", *turn.result);
}

void put_side(JsonWriter& json, const RunFunction& function) {
  const auto if_known = [](bool is_known, uint64_t value) { return is_known ? std::optional(value) : std::nullopt; };
  json.open('{').member("hits", function.hits).member("total_ns", if_known(function.is_timed, function.total));
  json.member("self_ns", if_known(function.is_timed && !function.lacks_self, function.self)).close('}');
}

void write_changes(Output& output, std::span<const Change> changes) {
  RecordWriter records(output, "change", {"name", "before", "after", "significant", "change_ns"});
  for (const Change& change : changes) {
    records.begin().text(change.either().shown_name);
    for (const RunFunction* side : {change.before, change.after})
      side != nullptr ? records.nested([&](JsonWriter& json) { put_side(json, *side); }) : records.null();
    records.boolean(change.is_significant);
    records.number(change.either().is_timed ? std::optional(std::llround(change.cost)) : std::nullopt).end();
  }
}

void write_rest_as_json(Output& output, const RunComparison& comparison) {
  RecordWriter partings(output, "divergence",
                        {"chain", "before", "after", "last_common", "before_calls", "after_calls"});
  for (const Divergence& one : comparison.divergences) {
    partings.begin().texts(one.chain).text(describe_turn(one.before)).text(describe_turn(one.after));
    partings.text_or_null(one.last_common).number(one.before.calls).number(one.after.calls).end();
  }
  RecordWriter record(output, "comparison", {"scaled", "scale", "drift", "before", "after"});
  record.begin().boolean(comparison.scale.is_scaled());
  for (const double ratio : {comparison.scale.factor, comparison.drift})
    record.nested([&](JsonWriter& json) { json.raw(fmt::format("{}", ratio)); });
  for (const Run* run : {&comparison.before, &comparison.after}) {
    record.nested([&](JsonWriter& json) {
      json.open('{')
          .member("file", run->name)
          .member("length_ns", run->length_ns)
          .member("lost", run->totals.lost)
          .close('}');
    });
  }
  record.end();
}

// "+1.20 ms (+45%)"
std::string describe_change(const Change& change, const Measure& measure) {
  const bool is_timed = change.either().is_timed && change.cost != 0;
  const double size = is_timed ? change.cost : change.hits;
  const auto rounded = static_cast<uint64_t>(std::llround(std::abs(size)));
  if (rounded == 0) return "0";
  const std::string text = (size < 0 ? "-" : "+") + (is_timed ? measure.describe(rounded) : count_of(rounded, "hit"));
  if (change.before == nullptr || change.after == nullptr)
    return text + (change.after != nullptr ? " (new)" : " (gone)");
  const uint64_t earlier = is_timed ? change.before->cost() : change.before->own_hits;
  return earlier == 0 ? text : fmt::format("{} ({:+.0f}%)", text, 100 * size / static_cast<double>(earlier));
}

void write_table(Output& output, const RunComparison& comparison, std::optional<size_t> top) {
  const Measure& measure =
      comparison.after.measure.quantity.empty() ? comparison.before.measure : comparison.after.measure;
  const bool has_times = !measure.quantity.empty();
  const bool lacks_self =
      std::ranges::all_of(comparison.after.functions, [](auto& one) { return one.second.lacks_self; });
  std::vector<Table::Column> columns = {{""}, {"Change"}, {"Hit before"}, {"Hit after"}, {"Name", Table::Align::left}};
  const std::string time = lacks_self ? "Time" : "Self";
  if (has_times) columns.insert(columns.begin() + 2, {{time + " before"}, {time + " after"}});
  Table table(columns);
  size_t left_out = 0;
  for (const Change& change : comparison.changes) {
    const auto place = static_cast<size_t>(&change - comparison.changes.data());
    if (place >= top.value_or(kUsualChanges) && (top || !change.is_significant)) {
      ++left_out;
      continue;
    }
    std::vector<std::string> cells = {change.is_significant ? "*" : "", describe_change(change, measure)};
    for (const RunFunction* side : {change.before, change.after}) {
      if (has_times) cells.push_back(side != nullptr && side->is_timed ? measure.describe(side->cost()) : "-");
    }
    for (const RunFunction* side : {change.before, change.after})
      cells.push_back(side != nullptr ? std::to_string(side->own_hits) : "-");
    cells.push_back(change.either().shown_name);
    table.add(std::move(cells));
  }
  table.print(output);
  const auto significant = std::ranges::count_if(comparison.changes, &Change::is_significant);
  output.text().put_line(
      (significant == 0 ? "no change is significant" : "* " + count_of(significant, "significant change")) +
      (left_out == 0 ? "" : fmt::format("; --top N shows more of the other {}", left_out)));
}

void write_one_sided(Output& output, const RunComparison& comparison) {
  for (const Run* run : {&comparison.before, &comparison.after}) {
    std::vector<std::string> names;
    for (const Change& change : comparison.changes) {
      if ((run == &comparison.before ? change.after : change.before) == nullptr)
        names.push_back(change.either().shown_name);
    }
    if (!names.empty()) output.text().put_line(fmt::format("only in {}: {}", run->name, list_some(names)));
  }
}

void write_divergence(Output& output, const Divergence& divergence) {
  TextBuffer& out = output.text();
  TextBuffer heading;
  heading.put_printable(fmt::format("The calls of {} first part in {}{}", divergence.chain.front(),
                                    divergence.chain.back(),
                                    divergence.last_common.empty() ? "" : ", after " + divergence.last_common));
  out.put('\n');
  output.put_heading(heading.view());
  out.put_line("   chain  " + join(divergence.chain, " > "));
  for (const auto& [side, turn] : {std::pair("before", &divergence.before), {" after", &divergence.after}}) {
    const bool is_error = is_kernel_error(turn->result.value_or(0));
    out.put_line(fmt::format("  {}  {}{}{}, in {} of {}", side, turn->callee.empty() ? "" : "call ",
                             describe_turn(*turn),
                             is_error ? " (" + errno_symbol(static_cast<int>(-*turn->result)) + ")" : "", turn->calls,
                             count_of(turn->root_calls, "call")));
  }
}

}  // namespace

std::string describe_content(const Run& run) {
  if (run.functions.empty()) return run.name + " has no hits";
  std::vector<const RunFunction*> functions;
  for (const auto& [key, function] : run.functions) {
    if (run.kind != Run::Kind::graph || function.root_hits > 0) functions.push_back(&function);
  }
  std::ranges::stable_sort(functions, std::greater(), &RunFunction::own_hits);
  const std::string what = run.kind == Run::Kind::graph     ? "call graphs of"
                           : run.kind == Run::Kind::profile ? "a profile (" + run.measure.quantity + ") with"
                                                            : "hits of";
  return fmt::format("{} has {} {}", run.name, what, list_some(each_of(functions, &RunFunction::shown_name)));
}

void write_comparison(Output& output, const RunComparison& comparison, std::optional<size_t> top) {
  if (output.format() != Format::text) {
    write_changes(output,
                  std::span(comparison.changes).first(std::min(top.value_or(SIZE_MAX), comparison.changes.size())));
    if (output.format() == Format::json) return write_rest_as_json(output, comparison);
    return tell_user(describe_scale(comparison));
  }
  const auto with_length = [](const Run& run) {
    return run.name + (run.length_ns ? " (" + describe_duration(*run.length_ns) + ")" : "");
  };
  output.text().put_line(fmt::format("# {} against {}; {}", with_length(comparison.after),
                                     with_length(comparison.before), describe_scale(comparison)));
  write_table(output, comparison, top);
  if (std::abs(std::log(comparison.drift)) > std::log(kDriftToMention)) {
    output.text().put_line(
        fmt::format("most functions take {} {:.2f} times as long for a call, which is significant for no one of them",
                    comparison.drift > 1 ? "at least" : "at most", comparison.drift));
  }
  write_one_sided(output, comparison);
  const size_t shown = std::min(comparison.divergences.size(), top.value_or(kUsualDivergences));
  for (const Divergence& divergence : std::span(comparison.divergences).first(shown))
    write_divergence(output, divergence);
  if (shown < comparison.divergences.size())
    output.text().put_line(
        fmt::format("\nthe calls of {} part too", count_of(comparison.divergences.size() - shown, "more root")));
}

}  // namespace zond

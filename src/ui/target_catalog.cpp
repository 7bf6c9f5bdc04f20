#include "ui/target_catalog.h"

#include <nlohmann/json.hpp>
#include <tuple>

#include "base/glob.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "base/units.h"
#include "ui/arguments.h"
#include "ui/child_output.h"

namespace zond {
namespace {

constexpr uint64_t kLongestLookUp = 120 * kSecond;
constexpr size_t kMostListings = 16;
constexpr size_t kMostMatchesSent = 50;

// The pattern that lists all of "libc:" or "usdt:python3:". Empty while the text may still be the kernel's.
std::string owner_pattern(const std::string& text, const std::vector<std::string>& kernel) {
  const size_t colon = text.find(':', text.starts_with("usdt:") ? 5 : 0);
  if (colon == text.npos || colon == 0 || contains(text, ":mod:")) return {};
  const std::string owner = text.substr(0, colon + 1);
  const auto is_of_system = [&](const std::string& probe) { return probe.starts_with(owner); };
  if (owner.find_first_of("*?[") != owner.npos || std::ranges::any_of(kernel, is_of_system)) return {};
  return owner + "*";
}

}  // namespace

Child::Outcome TargetCatalog::run(std::vector<std::string> arguments) const {
  arguments.insert(arguments.end(), target_.options.begin(), target_.options.end());
  return Child(program_, std::move(arguments)).wait(kLongestLookUp);
}

std::string TargetCatalog::check() {
  {
    const std::lock_guard lock(mutex_);
    listings_.clear();
  }
  return json_lines_of(run({"doctor", "--json"}));
}

std::shared_ptr<TargetCatalog::Listing> TargetCatalog::listing(const std::string& pattern) {
  std::shared_ptr<Listing> listing;
  {
    const std::lock_guard lock(mutex_);
    if (listings_.size() >= kMostListings) std::erase_if(listings_, [](auto& known) { return known.first != "*"; });
    listing = listings_.try_emplace(pattern, std::make_shared<Listing>()).first->second;
  }
  const std::lock_guard lock(listing->mutex);
  if (listing->probes) return listing;
  const Child::Outcome outcome = run({"list", pattern, "--json"});
  if (outcome.has_failed) throw FieldError("probes", outcome.failure().message, outcome.failure().hint);
  std::vector<std::string>& probes = listing->probes.emplace();
  for (const std::string_view line : split(outcome.output, '\n')) {
    if (const auto json = nlohmann::json::parse(line, nullptr, false); json.is_object())
      probes.push_back(json.value("probe", ""));
  }
  return listing;
}

std::string TargetCatalog::search(const std::string& text) {
  require_no_dash("probes", text);
  std::shared_ptr<Listing> all = listing("*");
  const std::string pattern = owner_pattern(text, *all->probes);
  if (!pattern.empty()) all = listing(pattern);

  // A name that begins with the text goes before one that has it further on, and a short one before a long one.
  const std::string wanted = pattern.empty() ? text : text.substr(pattern.size() - 1);
  const size_t skipped = pattern.empty() ? 0 : pattern.size() - 1;
  const bool is_glob = wanted.find_first_of("*?[") != wanted.npos;
  const Glob glob(is_glob ? wanted : "*");
  std::vector<std::tuple<bool, size_t, std::string_view>> matches;
  for (const std::string& probe : *all->probes) {
    const std::string_view name = std::string_view(probe).substr(std::min(skipped, probe.size()));
    const size_t at = is_glob ? (glob.matches(name) ? 0 : name.npos) : name.find(wanted);
    if (at != name.npos) matches.emplace_back(at != 0 && name[at - 1] != ':', is_glob ? 0 : name.size(), probe);
  }
  const size_t count = std::min(matches.size(), kMostMatchesSent);
  std::partial_sort(matches.begin(), matches.begin() + count, matches.end());
  JsonWriter json;
  json.open('{').member("total", matches.size()).member("isKernel", pattern.empty()).key("probes").open('[');
  for (size_t i = 0; i < count; ++i) json.value(std::get<2>(matches[i]));
  return json.close(']').close('}').text();
}

std::string TargetCatalog::fields(const std::string& probe) {
  require_no_dash("probes", probe);
  if (probe.empty()) throw FieldError("probes", "expected a probe");
  return json_lines_of(run({"list", probe, "--fields", "--json"}));
}

}  // namespace zond

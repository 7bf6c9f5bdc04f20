#include "engine/tracefs/steps/steps.h"
#include "probe/condition.h"
#include "resolve/kernel/kernel.h"

namespace zond {
namespace {

constexpr const char* kSizeFile = "syscall_user_buf_size";
constexpr const char* kMostBytes = "4096";  // the kernel lowers it to its own limit

bool is_named(const Question& question, const Probe& probe, const std::string& field) {
  return mentions(both_conditions(probe.condition, question.filter), field) ||
         (question.needs().histogram && question.needs().histogram->uses(field)) ||
         std::ranges::any_of(probe.values, [&](const Value& value) { return value.expression == field; });
}

}  // namespace

void add_user_data_step(const Planning& planning, const std::string& directory) {
  Plan& plan = planning.plan;
  const auto is_entry = [](const ProbeEvent& event) {
    return event.system == "syscalls" && event.event.starts_with("sys_enter_");
  };
  std::set<std::string> asking;
  std::set<std::string> without_data;
  for (const Probe& probe : planning.question.all_probes()) {
    for (const Tracepoint* tracepoint : find_tracepoints(planning.kernel, probe.where)) {
      const auto is_asked_for = [&](const Field& field) {
        return field.holds_user_data() && is_named(planning.question, probe, field.name);
      };
      if (std::ranges::any_of(tracepoint->fields, is_asked_for)) asking.insert(tracepoint->name);
      if (std::ranges::none_of(tracepoint->fields, &Field::holds_user_data)) without_data.insert(tracepoint->name);
    }
  }

  const std::vector<ProbeEvent> events = plan.events();
  for (const ProbeEvent& event : events) {
    if (asking.empty() || !is_entry(event) || asking.contains(event.event) || without_data.contains(event.event))
      continue;
    throw Error("the data of " + *asking.begin() + " cannot be recorded beside '" + event.typed +
                    "': the kernel would copy the programs' data for " + event.event + " too",
                "name that event's data field as well, or use `syscall:NAME ARGUMENT`, which reads only what it names");
  }
  if (!planning.kernel.files.has(kSizeFile) || std::ranges::none_of(events, is_entry)) return;
  plan.add(write(directory + kSizeFile, asking.empty() ? "0" : kMostBytes));
}

}  // namespace zond

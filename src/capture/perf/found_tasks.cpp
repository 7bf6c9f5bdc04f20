#include "capture/perf/found_tasks.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "symbols/kernel/proc_stack.h"

namespace zond {
namespace {

std::string folder_of_task(const FoundTask& found) {
  return fmt::format("/proc/{}/task/{}/", found.process, found.place.thread);
}

// "812 (any name) S 1 ..."
RunState state_in_stat(std::string_view stat) {
  const std::string_view rest = trim(stat.substr(stat.rfind(')') + 1));
  if (rest.empty() || rest.starts_with('Z') || rest.starts_with('X')) return RunState::dead;
  return rest.starts_with('R') ? RunState::runnable : RunState::asleep;
}

// The file `syscall` ends with the two, which are 0 for a kernel thread.
void take_registers(std::string_view text, const Architecture& architecture, PerfRecord::Sample& place) {
  const std::vector<std::string_view> words = split_words(text);
  const auto from_end = [&](size_t index) {
    std::string_view word = words.size() > 2 ? words[words.size() - index] : "";
    return take_prefix(word, "0x") ? parse_number(word, 16).value_or(0) : 0;
  };
  if (from_end(1) == 0) return;
  // The stack pointer has the lower bit on every architecture.
  place.register_mask = uint64_t{1} << architecture.perf_registers[architecture.stack_pointer] |
                        uint64_t{1} << architecture.perf_program_counter;
  place.registers = {from_end(2), from_end(1)};
}

// A stack counts only if its thread is still in the same place afterwards.
void read_user_stacks(Agent& agent, const Files& before, std::vector<FoundTask>& all, uint32_t stack_bytes) {
  std::vector<wire::FileQuery> queries;
  for (const FoundTask& found : all) {
    if (found.place.registers.empty()) continue;
    queries.push_back(
        {folder_of_task(found) + "mem", wire::FileQuery::Kind::part, found.place.registers.front(), stack_bytes});
    queries.push_back({folder_of_task(found) + "syscall"});
  }
  Files files = queries.empty() ? Files() : agent.read(queries);
  for (FoundTask& found : all) {
    const std::string folder = folder_of_task(found);
    if (files.text(folder + "syscall") == before.text(folder + "syscall"))
      found.place.stack = files.take(folder + "mem");
  }
}

}  // namespace

std::vector<FoundTask> find_tasks(Agent& agent, const std::vector<Tid>& processes, const std::vector<Tid>& threads,
                                  const KernelSymbols& symbols, const Architecture& architecture,
                                  uint32_t stack_bytes) {
  std::vector<std::string> folders =
      each_of(processes, [](Tid process) { return fmt::format("/proc/{}/task/*/", process); });
  for (const Tid thread : threads) folders.push_back(fmt::format("/proc/*/task/{}/", thread));
  if (folders.empty()) folders.emplace_back("/proc/*/task/*/");
  std::vector<wire::FileQuery> queries;
  for (const std::string& folder : folders)
    queries.insert(queries.end(), {{folder + "stat"}, {folder + "syscall"}, {folder + "stack"}});
  const Files files = agent.read(queries);

  std::vector<FoundTask> all;
  std::vector<std::string_view> kernel_stacks;
  for (const std::string& path : files.matching("/proc/*/task/*/stat")) {
    const std::vector<std::string_view> parts = split(path, '/');  // "", proc, PID, task, TID, stat
    const auto process = parse_number<Tid>(parts[2]);
    const auto thread = parse_number<Tid>(parts[4]);
    const RunState state = state_in_stat(files.text(path));
    if (!process || !thread || state == RunState::dead) continue;
    FoundTask& found = all.emplace_back(FoundTask{*thread, *process, state, {.thread = *thread}});
    kernel_stacks.push_back(state == RunState::asleep ? files.text(folder_of_task(found) + "stack") : "");
    take_registers(files.text(folder_of_task(found) + "syscall"), architecture, found.place);
  }
  read_user_stacks(agent, files, all, stack_bytes);
  std::vector<std::vector<uint64_t>> addresses = parse_proc_stacks(kernel_stacks, symbols);
  const std::vector<Tid> ids = traced_ids_of(agent, each_of(all, &FoundTask::task), true);
  for (size_t i = 0; i < all.size(); ++i) {
    all[i].task = ids[i];
    all[i].place.kernel_stack = std::move(addresses[i]);
    std::erase(all[i].place.kernel_stack, 0);
  }
  std::erase_if(all, [](const FoundTask& found) { return found.task == 0; });
  return all;
}

}  // namespace zond

#include "engine/bpf/task_programs.h"

#include "engine/bpf/code/task.h"
#include "engine/bpf/code/values.h"

namespace zond::bpf {
namespace {

// Each of these tracepoints has the task that it is about for its first argument. Its id is kept in kValue.
class TaskPrograms {
 public:
  TaskPrograms(const TaskNeeds& needs, const KernelFacts& kernel, std::deque<ProbedSite>& sites, Loader& loader)
      : needs_(needs), kernel_(kernel), sites_(sites), loader_(loader) {}

  void add_all() {
    const Operand name = argument(0).load(kernel_.offset_of("task_struct", "comm"));
    if (needs_.has_command || needs_.clears_marks) {
      add("task", "task_newtask", {{"comm", name, "string"}, {"clone_flags", argument(1)}},
          [&](Program& program) { on_new_task(program); });
    }
    if (needs_.has_command) add("task", "task_rename", {{"newcomm", argument(1).load(0), "string"}}, begin_command);
    if (needs_.marks_exits || needs_.tells_host) {
      // A thread that execs takes the id of one that has exited.
      add("sched", "sched_process_exec", {{"old_pid", argument(1), "s32"}},
          [&](Program& program) { change_bit(program, state::kMarked, false); });
      add("sched", "sched_process_exit", {},
          [&](Program& program) { change_bit(program, state::kMarked, needs_.marks_exits); });
    }
    if (needs_.tells_host) add("sched", "sched_process_free", {}, [](Program&) {});
  }

 private:
  Operand argument(size_t index) const {
    return kernel_.architecture.fetch_register(kernel_.architecture.argument_registers[index]);
  }

  static void change_bit(Program& program, int32_t bitmap, bool value) {
    program.load(r0, kValue);
    set_bit(program, bitmap, value);
  }

  void on_new_task(Program& program) const {
    change_bit(program, state::kMarked, false);
    if (!needs_.has_command) return;
    const Label is_stranger = program.label();
    const Label done = program.label();
    program.load(r0, kTid, 4);
    jump_if_bit(program, state::kFamily, false, is_stranger);
    change_bit(program, state::kFamily, true);
    program.jump(done);
    program.place(is_stranger);
    change_bit(program, state::kFamily, false);
    program.place(done);
  }

  // An exec renames the task, at the moment when the old program is gone.
  static void begin_command(Program& program) {
    const Label done = program.label();
    program.load(r0, {kState, state::kHasCommandBegun});
    program.jump_if(r0, Is::unequal, 0, done);
    program.load(r0, kValue);
    program.jump_if(r0, Is::unequal, program.environment.session.command, done);
    program.store({kState, state::kHasCommandBegun}, 1);
    change_bit(program, state::kFamily, true);
    program.place(done);
  }

  void tell_host(Program& program, const ProbedSite& site, Label done) const {
    program.require_switched_on(done);
    program.load(r0, kValue);
    jump_if_bit(program, state::kFamily, false, done);
    program.with_workspace(site.message_size(), [&] {
      if (Program::fits_on_stack(site.message_size())) program.zero(kMessage, site.message_size());
      program.store(kBeginning + offsetof(Beginning, site), site.number, 4);
      fetch_record(program, site.hook, site.first, kFirstRecord);
      program.call(Helper::time);
      program.store(kNow, r0);
      program.send(Map::task_ring, Message::first, site.message_size());
    });
  }

  void add(const char* system, const char* name, std::vector<FetchArgument> arguments,
           const std::function<void(Program&)>& follow) {
    const int32_t id_offset = kernel_.offset_of("task_struct", "pid");
    arguments.push_back({"pid", argument(0).load(id_offset), "s32"});
    const auto number = static_cast<uint32_t>(sites_.size());
    if (needs_.tells_host) {
      sites_.push_back({.number = number,
                        .first = record_of({.system = system, .event = name}, arguments, kFirstFormatId + 2 * number),
                        .hook = {.kind = Hook::Kind::raw_tracepoint, .arguments = arguments},
                        .is_of_tasks = true});
    }
    loader_.add_to_tracepoint(name, "follows tasks", [&](Program& program, Label done) {
      load_task_ids(program);
      program.load(r0, {kContext});
      program.follow(id_offset, 4);
      program.store(kValue, r0);
      follow(program);
      if (needs_.tells_host) tell_host(program, sites_.back(), done);
    });
  }

  const TaskNeeds& needs_;
  const KernelFacts& kernel_;
  std::deque<ProbedSite>& sites_;
  Loader& loader_;
};

}  // namespace

void add_task_programs(const TaskNeeds& needs, const KernelFacts& kernel, std::deque<ProbedSite>& sites,
                       Loader& loader) {
  TaskPrograms(needs, kernel, sites, loader).add_all();
}

// The open file points to the instance.
void add_pause_flag_finder(const std::string& path, const KernelFacts& kernel, Loader& loader) {
  loader.load({Hook::Kind::raw_tracepoint}, "finds the flag that pauses the instance", [&](Program& program) {
    program.call(Helper::task);
    program.follow(kernel.offset_of("task_struct", "files"));
    program.follow(kernel.offset_of("files_struct", "fdt"));
    program.follow(kernel.offset_of("fdtable", "fd"));
    program.load(r1, {kContext});
    program.multiply(r1, kWord);
    program.add(r0, r1);
    program.follow(0);
    program.follow(kernel.offset_of("file", "private_data"));
    program.add(r0, kernel.offset_of("trace_array", "buffer_disabled"));
    program.store({kState, state::kPauseFlagAddress}, r0);
    program.return_with(0);
  });
  loader.run_once(path);
}

}  // namespace zond::bpf

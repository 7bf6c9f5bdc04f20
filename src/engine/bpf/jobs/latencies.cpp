// `latency`: the rows are added up in cells, and each case that is the worst so far is sent as an event.
#include "decode/idle_calls.h"
#include "decode/worst_case.h"
#include "engine/bpf/code/tables.h"
#include "engine/bpf/code/task.h"
#include "engine/bpf/jobs/job.h"
#include "engine/engine.h"

namespace zond::bpf {
namespace {

namespace worst = worst_case;

constexpr uint32_t kLongestHandlerName = 64;
constexpr uint32_t kLongestKey = 2 * kWord + kLongestHandlerName;

// A key has its head, a number, and a second number or a text.
class LatencyPrograms {
 public:
  LatencyPrograms(const Planning& planning, Job& job, const std::vector<FetchArgument>& fields)
      : environment_(planning.environment), loader_(planning.loader), job_(job) {
    std::vector<FetchArgument> all = {{worst::kLatency}, {worst::kAge}, {worst::kTaskName, kInMemory, "u8[16]"}};
    all.insert(all.end(), fields.begin(), fields.end());
    site_ = &job.sites.emplace_back(ProbedSite{
        .first = record_of({.system = environment_.session.name, .event = worst::kEvent}, all, kFirstFormatId)});
    TableSizes& sizes = environment_.sizes;
    sizes.key_offset = sizeof(Cell) + sizeof(Spread);
    sizes.key_size = kLongestKey;
    size_cells(sizes, 16384, environment_.kernel.kernel.online_cpus.size());
  }

  static inline const Operand kInMemory = Operand::stack_pointer().load(0);

 protected:
  Address field(const char* name) const { return kFirstRecord + site_->first.format.find(name)->offset; }
  Address key() const { return kMessage + site_->message_size(); }

  void add(const std::string& tracepoint, const std::string& what, const std::function<void(Program&, Label)>& write) {
    loader_.add_to_tracepoint(tracepoint, what, [&](Program& program, Label done) {
      program.require_switched_on(done);
      write(program, done);
    });
  }

  void in_workspace(Program& program, const std::function<void(Label)>& write) const {
    program.with_workspace(site_->message_size() + kLongestKey, [&] {
      const Label done = program.label();
      write(done);
      program.place(done);
    });
  }

  // Moves the Beginning of the call that was just hashed into a workspace, in which `write` goes on.
  void end_call(Program& program, Label unknown, const std::function<void(Label)>& write) const {
    find_call(program, unknown);
    in_workspace(program, [&](Label done) {
      program.copy(kBeginning, {kFound}, sizeof(Beginning));
      release_call(program);
      write(done);
    });
  }

  // kValue gets the time since the Beginning.
  static void take_time(Program& program) {
    program.call(Helper::time);
    program.store(kNow, r0);
    program.store_duration();
  }

  // kFound gets this CPU's part of Map::cpus.
  static void find_cpu(Program& program, Label otherwise) {
    program.call(Helper::cpu);
    program.store(kIndex, r0, 4);
    program.look_up(Map::cpus, otherwise);
    program.move(kFound, r0);
  }

  // The latency is in kValue, and the key is there but for its head. `describe` writes the kind's own fields.
  void add_case(
      Program& program, uint16_t row_kind, uint32_t key_size, Label done, const std::function<void()>& describe,
      const std::function<void()>& require_eligible = [] {}) const {
    program.store(key(), uint64_t{row_kind} << 8 * offsetof(KeyHead, site) | KeyHead::counts | KeyHead::has_value);
    add_duration(program, {key(), key_size, {{2 * kWord, key_size - 2 * kWord}}});
    // If two CPUs race here, some more cases are sent than need be.
    program.load(r0, kValue);
    program.load(r1, {kState, state::kWorstLatency});
    program.jump_if(r0, Is::below, r1, done);
    require_eligible();
    program.add(r0, 1);
    program.store({kState, state::kWorstLatency}, r0);
    program.store(kMessage + kWord * 2, 0);
    if (Program::fits_on_stack(site_->message_size() + kLongestKey)) {
      program.store(kMessage, 0);
      program.store(kFirstRecord, 0);
    }
    program.store(kBeginning + offsetof(Beginning, site), site_->number, 4);
    program.copy(field(worst::kLatency), kValue, kWord);
    program.load(r0, kNow);
    program.load(r1, kBeginning);
    program.subtract(r0, r1);
    program.store(field(worst::kAge), r0);
    program.copy(field(worst::kTaskName), kBeginning + offsetof(Beginning, name), kTaskNameSize);
    describe();
    program.send(Map::ring, Message::first, site_->message_size());
  }

  void decode_with(std::vector<std::string> row_kinds, bool has_text) {
    job_.decode_cell = [row_kinds = std::move(row_kinds), has_text](const TakenCell& cell, const TraceInfo&) {
      Total total = cell.total();
      total.name = row_kinds[cell.site_among(row_kinds.size())];
      const ByteView rest = cell.key.substr(2 * kWord);
      total.keys = {{.number = word_at(cell.key, kWord)},
                    {.number = word_at(rest, 0), .text = has_text ? std::string(rest.substr(0, rest.find('\0'))) : ""}};
      return total;
    };
  }

  Environment& environment_;
  Loader& loader_;
  Job& job_;
  const ProbedSite* site_;
};

// The slot has the call's number in place of a site's, and for a 32-bit program a preempt count that is not 0.
// These are perf's tracepoints: every task passes through them, and one that was preempted in the program of a raw
// tracepoint would hide the calls of the others.
class SystemCalls : LatencyPrograms {
 public:
  SystemCalls(const Planning& planning, Job& job)
      : LatencyPrograms(
            planning, job,
            {{worst::kNumber, {}, "s64"}, {worst::kIsCompat}, {worst::kResult, {}, "s64"}, {worst::kFirstCpu}}) {
    size_calls(environment_.sizes, sizeof(Beginning));
    add("raw_syscalls/sys_exit", "times system calls",
        [&](Program& program, Label done) { write_exit(program, done); });
    add("raw_syscalls/sys_enter", "notes system calls", write_entry);
    decode_with({"syscall"}, false);
    job.tasks.clears_marks = job.tasks.marks_exits = true;
  }

 private:
  static constexpr Address kCallNumber{kContext, kWord};
  static constexpr Address kCallResult{kContext, 2 * kWord};

  // By the task, since an exec may change its id.
  static void hash_call(Program& program) {
    program.call(Helper::task);
    program.load(r1, kProcess, 4);
    hash_pair(program);
  }

  static void write_entry(Program& program, Label done) {
    load_task_ids(program);
    require_task_in_scope(program, Own::never_counts, done);
    program.call(Helper::cpu);
    require_cpu_in_scope(program, done);
    hash_call(program);
    claim_call(program, done);
    const Address slot{kFound};
    program.load(r0, kCallNumber);
    program.store(slot + offsetof(Beginning, site), r0, 4);
    program.call(Helper::cpu);
    program.store(slot + offsetof(Beginning, cpu), r0, 4);
    program.copy(slot + offsetof(Beginning, tid), kTid, kWord);
    load_compat_flag(program);
    program.store(slot + offsetof(Beginning, preempt_count), r0);
    store_task_name(program, slot + offsetof(Beginning, name));
    program.call(Helper::time);
    program.store(slot, r0);
  }

  void write_exit(Program& program, Label unknown) const {
    load_task_ids(program);
    hash_call(program);
    end_call(program, unknown, [&](Label done) {
      take_time(program);
      program.load(r0, kBeginning + offsetof(Beginning, site), 4);
      program.extend(r0, 32, true);
      program.store(field(worst::kNumber), r0);
      program.store(key() + kWord, r0);
      // Behind the number: the error, and in the high half whether the program is a 32-bit one.
      program.load(r0, kCallResult);
      program.store(field(worst::kResult), r0);
      program.negate(r0);
      program.unless(r0, Is::not_above, 4095, [&] { program.move(r0, 0); });
      program.load(r1, kBeginning + offsetof(Beginning, preempt_count));
      program.store(field(worst::kIsCompat), r1);
      program.shift_left(r1, 32);
      program.set_bits(r0, r1);
      program.store(key() + 2 * kWord, r0);
      add_case(
          program, 0, 3 * kWord, done,
          [&] {
            program.load(r0, kBeginning + offsetof(Beginning, cpu), 4);
            program.store(field(worst::kFirstCpu), r0);
          },
          [&] { require_busy(program, done); });
    });
  }

  // A thread that only waits for work is no worst case. It leaves r0 alone.
  void require_busy(Program& program, Label otherwise) const {
    const Architecture& architecture = program.kernel.architecture;
    program.load(r2, field(worst::kNumber));
    program.load(r1, field(worst::kIsCompat));
    for (const bool is_compat : {false, true}) {
      program.unless(r1, is_compat ? Is::equal : Is::unequal, 0, [&] {
        for (const SyscallName& call : is_compat ? architecture.compat_syscall_names() : architecture.syscall_names()) {
          if (is_idle_call(call.name)) program.jump_if(r2, Is::equal, call.number, otherwise);
        }
      });
    }
  }
};

// Each CPU has a stack of the handlers that are running on it.
class Interrupts : LatencyPrograms {
 public:
  Interrupts(const Planning& planning, Job& job)
      : LatencyPrograms(
            planning, job,
            {{worst::kNumber, {}, "s64"}, {worst::kHandlerKind}, {worst::kHandlerName, kInMemory, "u8[64]"}}) {
    const KernelFacts& kernel = environment_.kernel;
    if (contains(kernel.kernel.files.text(kVersionPath), " PREEMPT_RT "))
      throw EngineCannot("on a real-time kernel a softirq can be preempted");
    environment_.sizes.cpu_size = kWord + kDeepest * sizeof(Handler);
    for (size_t kind = 0; kind < std::size(worst::kHandlerKinds); ++kind) {
      const std::string name(worst::kHandlerKinds[kind]);
      if (kernel.btf.id_of("btf_trace_" + name + "_entry", Btf::Kind::alias) == 0 && kind > worst::kSoftirq) continue;
      add(name + "_exit", "times " + name, [&](Program& program, Label done) { write_exit(program, kind, done); });
      add(name + "_entry", "notes " + name, [&](Program& program, Label done) { write_entry(program, kind, done); });
    }
    decode_with({std::begin(worst::kHandlerKinds), std::end(worst::kHandlerKinds)}, true);
  }

 private:
  struct Handler {
    uint64_t began_ns;
    uint64_t nested_ns;
    uint64_t kind;
  };
  static constexpr uint32_t kDeepest = 8;

  // r0 gets the depth.
  static void find_stack(Program& program, Label otherwise) {
    find_cpu(program, otherwise);
    program.load(r0, {kFound});
  }

  // kFound moves from the CPU's stack to the handler at the depth in r0.
  static Address go_to_handler(Program& program) {
    program.keep_bits(r0, kDeepest - 1);
    program.multiply(r0, sizeof(Handler));
    program.add(kFound, r0);
    return {kFound, kWord};
  }

  static void write_entry(Program& program, size_t kind, Label done) {
    find_stack(program, done);
    program.point_to(r1, {r0, 1});
    program.store({kFound}, r1);
    const Address handler = go_to_handler(program);
    program.store(handler + offsetof(Handler, nested_ns), 0);
    program.store(handler + offsetof(Handler, kind), kind);
    program.call(Helper::time);
    program.store(handler, r0);
  }

  // kValue gets the handler's own time.
  static void pop_handler(Program& program, size_t kind, Label otherwise) {
    program.store(kSlotKey, kFound);
    program.subtract(r0, 1);
    program.store(kSite, r0);
    const Address handler = go_to_handler(program);
    program.copy(kBeginning, handler, kWord);
    take_time(program);
    program.load(r2, handler + offsetof(Handler, nested_ns));
    program.load(r3, handler + offsetof(Handler, kind));
    program.load(kFound, kSlotKey);
    program.load(r0, kSite);
    program.store({kFound}, r0);
    program.jump_if(r3, Is::unequal, kind, otherwise);
    program.load(r1, kValue);
    program.unless(r0, Is::equal, 0, [&] {
      program.subtract(r0, 1);
      program.add_atomically(go_to_handler(program) + offsetof(Handler, nested_ns), r1);
    });
    program.subtract(r1, r2);
    program.unless(r1, Is::not_less, 0, [&] { program.move(r1, 0); });
    program.store(kValue, r1);
  }

  void write_exit(Program& program, size_t kind, Label unknown) const {
    find_stack(program, unknown);
    program.jump_if(r0, Is::equal, 0, unknown);
    in_workspace(program, [&](Label done) {
      pop_handler(program, kind, done);
      load_task_ids(program);
      require_task_in_scope(program, Own::counts, done);
      program.call(Helper::cpu);
      require_cpu_in_scope(program, done);
      const Address name = key() + 2 * kWord;
      program.zero(name, kLongestHandlerName);
      program.load(r0, {kContext});
      program.extend(r0, 32, true);
      program.store(key() + kWord, r0);
      if (kind == worst::kHardirq) {
        program.load(r0, {kContext, kWord});
        program.follow(program.kernel.offset_of("irqaction", "name"));
        program.move(r3, r0);
        program.read(Helper::read_text, name, kLongestHandlerName);
      }
      program.zero(kBeginning + kWord, offsetof(Beginning, name) - kWord);
      store_task_name(program, kBeginning + offsetof(Beginning, name));
      add_case(program, kind, kLongestKey, done, [&] {
        program.copy(field(worst::kNumber), key() + kWord, kWord);
        program.store(field(worst::kHandlerKind), kind);
        program.copy(field(worst::kHandlerName), name, kLongestHandlerName);
      });
    });
  }
};

// It follows the host's WakeupLatency. A slot has the woken task's id in a Beginning that is otherwise the waker's.
class Wakeups : LatencyPrograms {
 public:
  Wakeups(const Planning& planning, Job& job)
      : LatencyPrograms(planning, job,
                        {{worst::kNumber, {}, "s64"},
                         {worst::kPriority, {}, "s64"},
                         {worst::kWaker, {}, "s64"},
                         {worst::kFirstCpu},
                         {worst::kWakerContext},
                         {worst::kWakerName, kInMemory, "u8[16]"},
                         {worst::kTurnCount},
                         {worst::kTurnEnds, kInMemory, "u64[64]"},
                         {worst::kTurnTasks, kInMemory, "u64[64]"},
                         {worst::kTurnNames[0], kInMemory, "u64[64]"},
                         {worst::kTurnNames[1], kInMemory, "u64[64]"}}) {
    if (!environment_.scope.cgroup.empty()) throw EngineCannot("it can test only the cgroup of the task that runs");
    environment_.sizes.cpu_size = kWord + 4 * kColumn;
    size_calls(environment_.sizes, sizeof(Beginning));
    add("sched_switch", "times wake-ups", [&](Program& program, Label done) { write_switch(program, done); });
    for (const std::string name : {"sched_wakeup", "sched_waking", "sched_wakeup_new"})
      add(name, "notes wake-ups", [&](Program& program, Label done) { write_wakeup(program, name, done); });
    decode_with({"wakeup"}, true);
    job.tasks.clears_marks = job.tasks.marks_exits = true;
  }

 private:
  static constexpr uint32_t kColumn = worst::kTurns * kWord;
  static constexpr size_t kIsQueued = offsetof(Beginning, site);
  static constexpr size_t kWakerId = offsetof(Beginning, process);

  static void hash_task(Program& program) {
    program.load(r0, kTid, 4);
    program.move(r1, 0);
    hash_pair(program);
  }

  static void write_wakeup(Program& program, const std::string& tracepoint, Label done) {
    const Address slot{kFound};
    program.other_task = Address{kContext};
    load_task_ids(program);
    require_task_in_scope(program, Own::never_counts, done);
    program.other_task.reset();
    hash_task(program);
    if (tracepoint == "sched_wakeup") {
      const Label begins = program.label();
      find_call(program, begins);
      program.load(r0, slot + kIsQueued, 4);
      program.jump_if(r0, Is::unequal, 0, begins);
      program.store(slot + kIsQueued, 1, 4);
      program.jump(done);
      program.place(begins);
    }
    claim_call(program, done);
    program.load(r0, kTid, 4);
    program.store(slot + offsetof(Beginning, tid), r0, 4);
    program.store(slot + kIsQueued, tracepoint == "sched_waking" ? 0 : 1, 4);
    load_task_ids(program);
    program.load(r0, kTid, 4);
    program.store(slot + kWakerId, r0, 4);
    store_task_name(program, slot + offsetof(Beginning, name));
    load_preempt_count(program);
    program.store(slot + offsetof(Beginning, preempt_count), r0);
    program.call(Helper::cpu);
    program.store(slot + offsetof(Beginning, cpu), r0, 4);
    program.call(Helper::time);
    program.store(slot, r0);
  }

  static void load_priority(Program& program, Address task) {
    program.load(r0, task);
    program.follow(program.kernel.offset_of("task_struct", "prio"), 4);
  }

  // The running task is the one whose turn ends. kValue gets the time.
  static void note_turn(Program& program, Label otherwise) {
    find_cpu(program, otherwise);
    program.load(r0, {kFound});
    program.point_to(r1, {r0, 1});
    program.store({kFound}, r1);
    program.keep_bits(r0, worst::kTurns - 1);
    program.multiply(r0, kWord);
    program.add(kFound, r0);
    const Address turn{kFound, kWord};
    program.call(Helper::time);
    program.store(turn, r0);
    program.store(kValue, r0);
    load_priority(program, {kContext, kWord});
    program.store(turn + kColumn + 4, r0, 4);
    program.load(r0, kTid, 4);
    program.store(turn + kColumn, r0, 4);
    store_task_name(program, kName);
    program.copy(turn + 2 * kColumn, kName, kWord);
    program.copy(turn + 3 * kColumn, kName + kWord, kWord);
  }

  void write_switch(Program& program, Label unknown) const {
    const Address next{kContext, 2 * kWord};
    const Label has_waited = program.label();
    load_task_ids(program);
    note_turn(program, unknown);
    // A task that was woken before it had gone to sleep never waited.
    hash_task(program);
    find_call(program, has_waited);
    program.load(r0, Address{kFound} + kIsQueued, 4);
    program.unless(r0, Is::equal, 0, [&] { release_call(program); });
    program.place(has_waited);

    program.other_task = next;
    load_task_ids(program);
    hash_task(program);
    end_call(program, unknown, [&](Label done) {
      program.call(Helper::cpu);
      require_cpu_in_scope(program, done);
      program.load(r0, kValue);
      program.store(kNow, r0);
      program.load(r1, kBeginning);
      program.subtract(r0, r1);
      program.jump_if(r0, Is::less, 0, done);
      program.store(kValue, r0);
      program.load(r0, kTid, 4);
      program.store(key() + kWord, r0);
      store_task_name(program, key() + 2 * kWord);
      add_case(program, 0, 2 * kWord + kTaskNameSize, done, [&] { describe(program, next, done); });
    });
  }

  void describe(Program& program, Address woken, Label otherwise) const {
    program.copy(field(worst::kWakerName), field(worst::kTaskName), kTaskNameSize);
    program.copy(field(worst::kTaskName), key() + 2 * kWord, kTaskNameSize);
    program.copy(field(worst::kNumber), key() + kWord, kWord);
    for (const auto& [name, offset] : {std::pair(worst::kWaker, kWakerId),
                                       {worst::kFirstCpu, offsetof(Beginning, cpu)},
                                       {worst::kWakerContext, offsetof(Beginning, preempt_count)}}) {
      program.load(r0, kBeginning + offset, 4);
      program.store(field(name), r0);
    }
    load_priority(program, woken);
    program.extend(r0, 32, true);
    program.store(field(worst::kPriority), r0);
    find_cpu(program, otherwise);
    program.copy(field(worst::kTurnCount), {kFound}, environment_.sizes.cpu_size);
  }
};

}  // namespace

void plan_latencies(const Planning& planning, Job& job) {
  const std::string_view kind = planning.environment.question.as<LatencyQuestion>()->kind.name;
  if (kind == "syscall") return void(SystemCalls(planning, job));
  if (kind == "irq") return void(Interrupts(planning, job));
  if (kind == "wakeup") return void(Wakeups(planning, job));
  throw EngineCannot("it has programs only for the latencies of syscall, irq and wakeup");
}

}  // namespace zond::bpf

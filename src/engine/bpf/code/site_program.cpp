#include "engine/bpf/code/site_program.h"

#include "engine/bpf/code/paths.h"
#include "engine/bpf/code/tables.h"
#include "engine/bpf/code/tally.h"
#include "engine/bpf/code/task.h"
#include "engine/bpf/code/values.h"
#include "wire/codec.h"

namespace zond::bpf {
namespace {

using Kind = Hook::Kind;
using Output = ProbedSite::Output;

const FetchArgument* argument_named(const std::vector<FetchArgument>& arguments, std::string_view name) {
  const auto found = std::ranges::find(arguments, name, &FetchArgument::name);
  return found != arguments.end() ? &*found : nullptr;
}

// r0 has the frame, and r2 the site.
void hash_in_process(Program& program) {
  program.load(r1, kProcess, 4);
  program.shift_left(r1, 32);
  program.add(r1, r2);
  hash_pair(program);
}

// Writes what happens at one hook of a site.
class SiteWriter {
 public:
  SiteWriter(Program& program, const ProbedSite& site, const Hook& hook, const SiteNumbers& numbers)
      : program_(program), site_(site), hook_(hook), numbers_(numbers) {}

  // It jumps to `unwanted` for a hit that is not in the scope.
  void write_first(Label unwanted) {
    program_.require_switched_on(unwanted, hook_.on_with);
    if (hook_.kind == Kind::system_call) find_system_call(unwanted);
    load_task_ids(program_);
    const bool is_scoped = !site_.first.event.span.ignores_scope;
    if (is_scoped) require_task_in_scope(program_, own(), unwanted);
    if (hook_.kind == Kind::system_call) {
      load_compat_flag(program_);
      program_.jump_if(r0, Is::unequal, 0, unwanted);
    } else {
      find_site(unwanted);
    }
    in_workspace([&](Label done) {
      program_.call(Helper::cpu);
      if (!site_.first.event.span.is_end) require_cpu_in_scope(program_, done);
      program_.begin_message();
      if (has_whole_beginning()) complete_beginning();
      fetch(site_.first, kFirstRecord);
      site_.exit ? begin_call(done) : take_lone_hit(done);
    });
  }

  void write_exit(Label unwanted) {
    program_.require_switched_on(unwanted);
    load_task_ids(program_);
    if (hook_.kind != Kind::system_call) find_site(unwanted);
    hash_call();
    find_call(program_, unwanted);
    in_workspace([&](Label done) {
      program_.call(Helper::time);
      program_.store(kNow, r0);
      program_.copy(kBeginning, {kFound}, held_size());
      fetch(*site_.exit, kMessage + site_.exit_offset());
      require_same_return_address(done);
      release_call(program_);
      end_call(done);
    });
  }

 private:
  // r0 gets the stack pointer, which a session keeps for the exit.
  void keep_frame_in_session() {
    program_.point_to_session_word();
    program_.move(r1, r0);
    if (hook_.at_return) return program_.load(r0, {r1});
    evaluate(program_, hook_, Operand::stack_pointer());
    program_.store({r1}, r0);
  }

  bool sends_events() const { return site_.output == Output::events; }
  bool has_whole_beginning() const {
    return sends_events() || site_.condition || (site_.exit && has_fields(site_.first));
  }
  bool has_fields(const Record& record) const {
    return sends_events() || std::ranges::any_of(record.format.fields, [](const Field& field) {
             return !field.name.starts_with("__probe_") && field.name != kAgeField && field.name != kFirstCpuField;
           });
  }
  uint32_t held_size() const {
    if (has_fields(site_.first)) return sizeof(Beginning) + site_.first.size();
    return has_whole_beginning() ? sizeof(Beginning) : offsetof(Beginning, preempt_count);
  }

  Own own() const {
    // A switch away from zond is also the start of another task's turn.
    if (hook_.target == "sched/sched_switch") return Own::counts;
    return hook_.kind == Kind::uprobe || hook_.kind == Kind::system_call ? Own::never_counts
                                                                         : Own::counts_in_interrupts;
  }

  void in_workspace(const std::function<void(Label)>& write) {
    const uint32_t size =
        site_.message_size() + (sends_events() ? site_.frames * kWord : site_.key_size + site_.sums.size() * kWord);
    const bool walks_paths = std::ranges::any_of(hook_.arguments, is_path_type, &FetchArgument::type);
    program_.path_walk = kMessage + size;
    const auto write_all = [&] {
      program_.with_workspace(size + (walks_paths ? kPathWalkSize : 0), [&] {
        const Label done = program_.label();
        // The verifier lets nothing on the stack be sent that was not written.
        if (sends_events() && Program::fits_on_stack(size)) program_.zero(kMessage, site_.message_size());
        write(done);
        program_.place(done);
      });
    };
    hook_.kind == Kind::trampoline || hook_.kind == Kind::raw_tracepoint ? program_.without_recursion(write_all)
                                                                         : write_all();
  }

  void complete_beginning() {
    sends_events() ? load_preempt_count(program_) : program_.move(r0, 0);
    program_.store(kBeginning + offsetof(Beginning, preempt_count), r0);
    const Address name = kBeginning + offsetof(Beginning, name);
    site_.condition ? store_task_name(program_, name) : program_.zero(name, kTaskNameSize);
  }

  void fetch(const Record& record, Address at) {
    if (!has_fields(record)) return;
    program_.zero(at, record.fixed_size);
    fetch_record(program_, hook_, record, at);
  }

  void find_site(Label unknown) {
    if (numbers_.only) return program_.store(kSite, *numbers_.only);
    program_.move(r1, kContext);
    program_.call(Helper::cookie);
    program_.jump_if(r0, Is::equal, 0, unknown);
    program_.subtract(r0, 1);
    program_.store(kSite, r0);
  }

  void find_system_call(Label unwanted) {
    const auto& [last_call, last_site] = *numbers_.by_system_call.rbegin();
    program_.load(r0, {kContext, kWord});
    if (numbers_.by_system_call.size() == 1) {
      program_.jump_if(r0, Is::unequal, last_call, unwanted);
      return program_.store(kSite, last_site);
    }
    std::string table;
    for (uint64_t call = 0; call <= last_call; ++call) {
      const auto site = numbers_.by_system_call.find(call);
      wire::Encoder{table}(site != numbers_.by_system_call.end() ? static_cast<uint16_t>(site->second)
                                                                 : uint16_t{UINT16_MAX});
    }
    program_.jump_if(r0, Is::above, last_call, unwanted);
    program_.shift_left(r0, 1);
    program_.point_into(r1, Map::constants, program_.add_constants(table));
    program_.add(r1, r0);
    program_.load(r0, {r1}, 2);
    program_.jump_if(r0, Is::equal, UINT16_MAX, unwanted);
    program_.store(kSite, r0);
  }

  // As HitAssembler works out the frame. That of Go is its distance from the top of its goroutine's stack.
  void load_frame_in_program() {
    const auto operand = [&](const char* name) { return argument_named(hook_.key.arguments, name); };
    const FetchArgument* popped = argument_named(hook_.arguments, kPoppedField);
    program_.store(kValue, hook_.key.offset + (popped != nullptr ? popped->operand.number : 0));
    const auto add = [&](const FetchArgument& argument, int64_t factor) {
      evaluate(program_, hook_, argument.operand);
      if (factor != 1) program_.multiply(r0, factor);
      program_.load(r1, kValue);
      program_.add(r0, r1);
      program_.store(kValue, r0);
    };
    if (operand(kStackTopField) == nullptr) return add(*operand(kCallKeyField), 1);
    constexpr int64_t kMoreThanAnyStack = 0x40000001;
    add(*operand(kStackPointerField), 1);
    add(*operand(kStackTopField), -1);
    add(*operand(kCallKeyField), kMoreThanAnyStack);
  }

  // A call is known by its frame, which tells apart tasks, interrupts and the levels of a recursion, on any CPU.
  void hash_call() {
    // The exit of a system call does not say which it was, but only one is open.
    if (hook_.kind == Kind::system_call) return hash_system_call(program_, hook_, site_.number);
    if (hook_.kind == Kind::uprobe) {
      load_frame_in_program();
    } else if (hook_.kind == Kind::session) {
      keep_frame_in_session();
    } else {
      program_.move(r0, kContext);
      program_.subtract(r0, kState);  // The difference of two pointers is a number, for the verifier.
    }
    program_.load(r2, kSite);
    hash_in_process(program_);
  }

  // Other functions may end at the same instruction.
  void require_same_return_address(Label otherwise) {
    const Field* at_entry = site_.first.format.find(kReturnAddressField);
    const Field* at_exit = site_.exit->format.find(kReturnAddressField);
    if (at_entry == nullptr || at_exit == nullptr) return;
    program_.load(r0, kFirstRecord + at_entry->offset, at_entry->size);
    program_.load(r1, kMessage + site_.exit_offset() + at_exit->offset, at_exit->size);
    program_.unless(r1, Is::equal, 0, [&] { program_.jump_if(r0, Is::unequal, r1, otherwise); });
  }

  void take_first() {
    if (site_.output == Output::counts) add_to_counts(program_, site_, KeyHead::counts);
    if (site_.output == Output::histogram) add_to_histogram(program_, site_, false);
    if (!sends_events()) return;
    program_.call(Helper::time);
    program_.store(kNow, r0);
    program_.send(Map::ring, Message::first, site_.message_size(), site_.frames);
  }

  void take_lone_hit(Label done) {
    require_condition(program_, site_, done);
    take_first();
  }

  void begin_call(Label done) {
    const Label failed = program_.label();
    if (!site_.is_decided_at_exit()) require_condition(program_, site_, failed);
    if (!site_.waits_for_exit) take_first();
    hash_call();
    claim_call(program_, done);
    site_.has_self_time ? note_nested_time(program_) : program_.store(kBeginning + offsetof(Beginning, nested_time), 0);
    program_.copy(Address{kFound} + kWord, kBeginning + kWord, held_size() - kWord);
    // Last, so that the duration has as little of zond's work in it as can be.
    program_.call(Helper::time);
    program_.store({kFound}, r0);
    program_.jump(done);

    // Its exit must not find a call that had the same frame, and never returned.
    program_.place(failed);
    hash_call();
    find_call(program_, done);
    release_call(program_);
  }

  void end_call(Label done) {
    const FetchArgument* has_returned = argument_named(hook_.arguments, kHasReturnedField);
    const bool has_duration = has_returned == nullptr || has_returned->operand.number != 0;
    program_.load(r0, kNow);
    program_.store_duration();
    if (has_fields(site_.first)) fetch_missing_paths(program_, site_.first, kFirstRecord);
    if (site_.is_decided_at_exit()) {
      if (!has_duration && site_.condition->needs_duration()) program_.jump(done);
      require_condition(program_, site_, done);
    }
    const uint8_t flags = (site_.waits_for_exit ? KeyHead::counts : 0) | (has_duration ? KeyHead::has_value : 0);
    if (site_.output == Output::counts && flags != 0) add_to_counts(program_, site_, flags);
    if (site_.output == Output::histogram && site_.waits_for_exit) add_to_histogram(program_, site_, has_duration);
    if (sends_events())
      program_.send(Map::ring, (site_.waits_for_exit ? Message::first : 0U) | Message::exit, site_.message_size(),
                    site_.frames);
  }

  Program& program_;
  const ProbedSite& site_;
  const Hook& hook_;
  const SiteNumbers& numbers_;
};

void write_whole(Program& program, const Hook& hook, const std::function<void(Label)>& write) {
  // Newer kernels give a program one stack for each CPU, and yet let another task preempt that of a uprobe, and run it.
  const Btf& btf = program.kernel.btf;
  const uint32_t disable = hook.kind == Kind::uprobe ? btf.id_of("bpf_preempt_disable", Btf::Kind::function) : 0;
  if (disable != 0) program.call_kernel(disable);
  const Label done = program.label();
  write(done);
  program.place(done);
  if (disable != 0) program.call_kernel(program.kernel.function_id("bpf_preempt_enable"));
  program.return_with(hook.result());
}

// The entry's result says whether the return is wanted.
void write_session(Program& program, const ProbedSite& site, const SiteNumbers& numbers) {
  const Label at_return = program.label();
  const Label unwanted = program.label();
  program.jump_if_session_returns(at_return);
  if (!site.hook.at_return) SiteWriter(program, site, site.hook, numbers).write_first(unwanted);
  program.return_with(site.hook.at_return || site.exit ? 0 : 1);
  program.place(at_return);
  if (site.hook.at_return) SiteWriter(program, site, site.hook, numbers).write_first(unwanted);
  if (site.exit) SiteWriter(program, site, site.exit_hooks.front(), numbers).write_exit(unwanted);
  program.place(unwanted);
  program.return_with(1);
}

}  // namespace

void hash_system_call(Program& program, const Hook& hook, uint32_t owner) {
  if (hook.is_through_perf()) {
    program.call(Helper::typed_task);
    program.subtract(r0, kState);
  } else {
    program.load(r0, {kContext});
  }
  program.move(r2, owner);
  hash_in_process(program);
}

void write_first(Program& program, const ProbedSite& site, const SiteNumbers& numbers) {
  if (site.hook.kind == Kind::session) return write_session(program, site, numbers);
  write_whole(program, site.hook, [&](Label done) { SiteWriter(program, site, site.hook, numbers).write_first(done); });
}

void write_exit(Program& program, const ProbedSite& site, const Hook& hook, const SiteNumbers& numbers) {
  write_whole(program, hook, [&](Label done) { SiteWriter(program, site, hook, numbers).write_exit(done); });
}

}  // namespace zond::bpf

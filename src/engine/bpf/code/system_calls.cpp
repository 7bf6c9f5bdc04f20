// Code for each of several hundred system calls would take seconds to verify, and each program would run in them all.
// These two programs serve any number, by a table of what to read for each.
#include "engine/bpf/code/paths.h"
#include "engine/bpf/code/site_program.h"
#include "engine/bpf/code/tables.h"
#include "engine/bpf/code/task.h"
#include "engine/bpf/code/values.h"
#include "engine/engine.h"
#include "wire/codec.h"

namespace zond::bpf {
namespace {

using Read = SystemCallRead;

constexpr uint32_t kTableOwner = UINT16_MAX;  // as no site is numbered
// With its fixed fields, a record must fit in a page of a recording.
constexpr uint32_t kRoomForChunks = 3400;

// One for each system call's number.
struct CallRow {
  uint16_t site = UINT16_MAX;
  uint16_t first_read = 0;
  uint8_t reads = 0;
  uint8_t entry_descriptors = 0;  // the first of the reads
  uint8_t descriptors = 0;        // with that of the exit
  uint8_t has_exit = 0;

  void members(auto& visit) { visit(site, first_read, reads, entry_descriptors, descriptors, has_exit); }
};

struct ReadRow {
  enum Flag : uint8_t {
    is_text = 1,
    is_of_exit = 2,
    is_retried = 4,
    is_indirect = 8,
    ends_list = 16,     // the rest are of the same list, and no use if this pointer is null
    is_exec_path = 32,  // which a new program has at the top of its stack
  };

  uint8_t word_offset = 0;
  uint8_t flags = 0;
  uint16_t size = 0;
  int16_t pointer_offset = 0;
  int16_t offset = 0;

  void members(auto& visit) { visit(word_offset, flags, size, pointer_offset, offset); }
};

struct CallWorkspace {
  Message message;
  uint64_t words[kResultWord + 1];
  char chunks[kRoomForChunks + sizeof(Chunk) + kLongestText];
  uint64_t used;  // of the chunks
  CallRow call;
  ReadRow read;
  uint64_t index;  // of that read
  uint64_t missed;
  char path_walk[kPathWalkSize];
};

constexpr Address kWords{kWorkspace, offsetof(CallWorkspace, words)};
constexpr Address kChunks{kWorkspace, offsetof(CallWorkspace, chunks)};
constexpr Address kUsed{kWorkspace, offsetof(CallWorkspace, used)};
constexpr Address kCall{kWorkspace, offsetof(CallWorkspace, call)};
constexpr Address kRead{kWorkspace, offsetof(CallWorkspace, read)};
constexpr Address kReadIndex{kWorkspace, offsetof(CallWorkspace, index)};
constexpr Address kMissed{kWorkspace, offsetof(CallWorkspace, missed)};
// A slot has a Beginning and the words. The result's has a bit for each read that the entry has missed, and
// Beginning::nested_time has the CallRow.
constexpr Address kResult{kWorkspace, offsetof(CallWorkspace, words) + kResultWord* kWord};
constexpr size_t kRowInSlot = offsetof(Beginning, nested_time);

ReadRow row_of(const Read& read, std::span<const Read> later, const std::string& call) {
  const auto is_further_in_list = [&](const Read& other) {
    return other.kind == Read::Kind::word ||
           (other.argument == read.argument && other.pointer_offset.value_or(other.offset) > read.pointer_offset);
  };
  const bool is_exec = contains(call, "exec");
  const std::pair<bool, ReadRow::Flag> flags[] = {
      {read.kind == Read::Kind::text, ReadRow::is_text},
      {read.is_of_exit, ReadRow::is_of_exit},
      {read.is_retried() && (!is_exec || (call == "execve" && read.argument == 0)), ReadRow::is_retried},
      {read.pointer_offset.has_value(), ReadRow::is_indirect},
      {read.pointer_offset && is_exec && std::ranges::all_of(later, is_further_in_list), ReadRow::ends_list},
      {is_exec, ReadRow::is_exec_path}};
  ReadRow row{static_cast<uint8_t>(read.argument * kWord), 0, read.size, read.pointer_offset.value_or(0), read.offset};
  for (const auto& [holds, flag] : flags) row.flags |= holds ? flag : 0;
  return row;
}

class SystemCallWriter {
 public:
  SystemCallWriter(Program& program, const std::vector<const ProbedSite*>& sites)
      : program_(program), hook_(sites.front()->hook) {
    program.path_walk = kMessage + offsetof(CallWorkspace, path_walk);
    std::map<uint64_t, std::string_view> names;
    for (const SyscallName& call : program.kernel.architecture.syscall_names()) names[call.number] = call.name;
    for (const ProbedSite* site : sites) add_rows(*site, std::string(names[site->hook.place]));
    std::string table;
    for (const ReadRow& row : reads_) wire::Encoder{table}(row);
    if (!table.empty()) reads_offset_ = program.add_constants(table);
  }

  void write_entry(Label unwanted) {
    program_.require_switched_on(unwanted, hook_.on_with);
    find_call_row(unwanted);
    load_task_ids(program_);
    require_task_in_scope(program_, Own::never_counts, unwanted);
    load_compat_flag(program_);
    program_.jump_if(r0, Is::unequal, 0, unwanted);
    in_workspace([&](Label done) {
      program_.call(Helper::cpu);
      require_cpu_in_scope(program_, done);
      program_.begin_message();
      program_.copy(kCall, kValue, kWord);
      program_.store(kMissed, 0);
      take_arguments();
      for (uint8_t index = 0; index < most_.entry_descriptors; ++index) {
        program_.move(r0, index);
        take_descriptor(offsetof(CallRow, entry_descriptors));
      }
      for_each_read([&](Label next, Label end) { read_at_entry(next, end); });
      program_.call(Helper::time);
      program_.store(kNow, r0);
      send(Message::first);
      hold_call(done);
    });
  }

  void write_exit(Label unwanted) {
    program_.require_switched_on(unwanted);
    load_task_ids(program_);
    hash_system_call(program_, hook_, kTableOwner);
    find_call(program_, unwanted);
    in_workspace([&](Label /*done*/) {
      program_.call(Helper::time);
      program_.store(kNow, r0);
      program_.copy(kBeginning, {kFound}, sizeof(Beginning));
      program_.copy(kWords, Address{kFound} + sizeof(Beginning), kCallWordsSize);
      release_call(program_);
      program_.copy(kCall, kBeginning + kRowInSlot, kWord);
      program_.copy(kMissed, kResult, kWord);
      evaluate(program_, hook_, Operand::result());
      program_.store(kResult, r0);
      if (has_exit_descriptors_) {
        program_.load(r0, kCall + offsetof(CallRow, entry_descriptors), 1);
        take_descriptor(offsetof(CallRow, descriptors));
      }
      for_each_read([&](Label next, Label /*end*/) { read_at_exit(next); });
      send(Message::exit);
    });
  }

 private:
  void add_rows(const ProbedSite& site, const std::string& name) {
    CallRow row{static_cast<uint16_t>(site.number), static_cast<uint16_t>(reads_.size())};
    row.has_exit = site.exit ? 1 : 0;
    for (std::span<const Read> rest = *site.reads; !rest.empty() && rest[0].kind != Read::Kind::word;
         rest = rest.subspan(1)) {
      reads_.push_back(row_of(rest[0], rest.subspan(1), name));
      ++row.reads;
      if (rest[0].kind != Read::Kind::descriptor) continue;
      ++row.descriptors;
      rest[0].is_of_exit ? void(has_exit_descriptors_ = true) : void(++row.entry_descriptors);
    }
    calls_.resize(std::max<size_t>(calls_.size(), site.hook.place + 1));
    calls_[site.hook.place] = row;
    most_.reads = std::max<uint8_t>(most_.reads, row.reads - row.descriptors);
    most_.entry_descriptors = std::max(most_.entry_descriptors, row.entry_descriptors);
  }

  // Into kValue, and the site's number into kSite.
  void find_call_row(Label unwanted) {
    std::string table;
    for (const CallRow& row : calls_) wire::Encoder{table}(row);
    program_.load(r0, {kContext, kWord});
    program_.jump_if(r0, Is::not_below, calls_.size(), unwanted);
    load_row(program_.add_constants(table), kValue);
    program_.keep_bits(r0, UINT16_MAX);
    program_.jump_if(r0, Is::equal, UINT16_MAX, unwanted);
    program_.store(kSite, r0);
  }

  // The one that r0 says, which then has it too.
  void load_row(uint32_t table, Address to) {
    program_.shift_left(r0, 3);
    program_.point_into(r1, Map::constants, table);
    program_.add(r1, r0);
    program_.load(r0, {r1});
    program_.store(to, r0);
  }

  void in_workspace(const std::function<void(Label)>& write) {
    program_.with_workspace(sizeof(CallWorkspace), [&] {
      const Label done = program_.label();
      program_.store(kUsed, 0);
      write(done);
      program_.place(done);
    });
  }

  void take_arguments() {
    const Architecture& architecture = program_.kernel.architecture;
    const auto offsets = architecture.syscall_argument_offsets;
    const auto [first, last] = std::ranges::minmax(offsets);
    evaluate(program_, hook_, architecture.fetch_register(architecture.argument_registers[0]));
    program_.point_to(r3, {r0, first});
    program_.read(Helper::read_kernel, kChunks, last + kWord - first);
    for (size_t i = 0; i < offsets.size(); ++i)
      program_.copy(kWords + i * kWord, kChunks + (offsets[i] - first), kWord);
  }

  // r0 has its index. It is passed over unless that is below the CallRow's count at that offset. r0 gets its word.
  void begin_read(size_t count_offset, Label passed_over) {
    program_.load(r1, kCall + count_offset, 1);
    program_.jump_if(r0, Is::not_below, r1, passed_over);
    program_.store(kReadIndex, r0);
    program_.load(r1, kCall + offsetof(CallRow, first_read), 2);
    program_.add(r0, r1);
    program_.jump_if(r0, Is::not_below, reads_.size(), passed_over);
    load_row(reads_offset_, kRead);
    program_.keep_bits(r0, kResultWord * kWord | kWord);
    program_.add(r0, kWorkspace);
    program_.load(r0, {r0, kWords.offset});
  }

  // r1 points to the room of the next chunk's bytes, and r2 has the most that is to be read. r3 stays as it is.
  void prepare_chunk(std::optional<uint32_t> size, Label full) {
    program_.load(r0, kUsed);
    program_.jump_if(r0, Is::above, kRoomForChunks, full);
    size ? program_.move(r2, *size) : program_.load(r2, kRead + offsetof(ReadRow, size), 2);
    program_.jump_if(r2, Is::above, kLongestText, full);
    program_.point_to(r1, kChunks + sizeof(Chunk));
    program_.add(r1, r0);
  }

  // r0 has the length, which is not above 0 if nothing could be read.
  void keep_chunk(Label failed) {
    program_.jump_if(r0, Is::not_greater, 0, failed);
    program_.load(r2, kUsed);
    program_.jump_if(r2, Is::above, kRoomForChunks, failed);
    program_.point_to(r1, kChunks);
    program_.add(r1, r2);
    program_.load(r3, kReadIndex);
    program_.store(Address{r1} + offsetof(Chunk, read), r3, 4);
    program_.store(Address{r1} + offsetof(Chunk, length), r0, 4);
    program_.add(r0, sizeof(Chunk) + kWord - 1);
    program_.keep_bits(r0, -int64_t{kWord});
    program_.add(r0, r2);
    program_.jump_if(r0, Is::above, kRoomForChunks, failed);
    program_.store(kUsed, r0);
  }

  void take_descriptor(size_t count_offset) {
    const Label done = program_.label();
    begin_read(count_offset, done);
    point_to_path(program_, kDescriptorType, done);
    prepare_chunk(kLongestText, done);
    program_.call(Helper::read_text);
    keep_chunk(done);
    program_.place(done);
  }

  // Those in a program's memory. `write` finds the read's word in r0.
  void for_each_read(const std::function<void(Label next, Label end)>& write) {
    if (most_.reads == 0) return;
    const Label again = program_.label();
    const Label next = program_.label();
    const Label end = program_.label();
    program_.move(kFound, 0);
    program_.place(again);
    program_.load(r0, kCall + offsetof(CallRow, descriptors), 1);
    program_.add(r0, kFound);
    begin_read(offsetof(CallRow, reads), end);
    write(next, end);
    program_.place(next);
    program_.add(kFound, 1);
    program_.jump_if(kFound, Is::below, most_.reads, again);
    program_.place(end);
  }

  void jump_if_flag(ReadRow::Flag flag, bool is_set, Label to) {
    program_.load(r1, kRead + offsetof(ReadRow, flags), 1);
    program_.keep_bits(r1, uint8_t{flag});
    program_.jump_if(r1, is_set ? Is::unequal : Is::equal, 0, to);
  }

  // r3 gets r0 plus that number of the ReadRow.
  void add_offset(size_t member) {
    program_.load(r3, kRead + member, 2);
    program_.extend(r3, 16, true);
    program_.add(r3, r0);
  }

  // From where r0 points. A fault costs more than all the rest, so none is risked for a null pointer.
  void read_into_chunk(Label failed, Label is_null) {
    const Label direct = program_.label();
    const Label as_text = program_.label();
    const Label read = program_.label();
    program_.jump_if(r0, Is::below, 4096, is_null);
    jump_if_flag(ReadRow::is_indirect, false, direct);
    add_offset(offsetof(ReadRow, pointer_offset));
    program_.read(Helper::read_user, kScratch, kWord);
    program_.load(r0, kScratch);
    program_.jump_if(r0, Is::equal, 0, is_null);
    program_.place(direct);
    add_offset(offsetof(ReadRow, offset));
    jump_if_flag(ReadRow::is_text, true, as_text);
    read_bytes(program_, Helper::read_user, kLongestText, [&] { prepare_chunk(std::nullopt, failed); });
    program_.jump(read);
    program_.place(as_text);
    prepare_chunk(std::nullopt, failed);
    program_.call(Helper::read_user_text);
    program_.place(read);
    keep_chunk(failed);
  }

  // r2 gets the read's bit of kMissed.
  void load_bit() {
    program_.load(r4, kReadIndex);
    program_.keep_bits(r4, 63);
    program_.move(r2, 1);
    program_.shift_left(r2, r4);
  }

  void read_at_entry(Label next, Label end) {
    const Label failed = program_.label();
    const Label is_null = program_.label();
    jump_if_flag(ReadRow::is_of_exit, true, next);
    read_into_chunk(failed, is_null);
    program_.jump(next);
    program_.place(is_null);
    jump_if_flag(ReadRow::ends_list, true, end);
    program_.jump(next);
    program_.place(failed);
    jump_if_flag(ReadRow::is_retried, false, next);
    load_bit();
    program_.load(r0, kMissed);
    program_.set_bits(r0, r2);
    program_.store(kMissed, r0);
  }

  void read_at_exit(Label next) {
    const Label is_of_entry = program_.label();
    const Label read = program_.label();
    program_.load(r3, kResult);
    jump_if_flag(ReadRow::is_of_exit, false, is_of_entry);
    program_.jump_if(r3, Is::less, 0, next);
    program_.jump(read);
    program_.place(is_of_entry);
    load_bit();
    program_.load(r1, kMissed);
    program_.keep_bits(r1, r2);
    program_.jump_if(r1, Is::equal, 0, next);
    jump_if_flag(ReadRow::is_exec_path, false, read);
    program_.jump_if(r3, Is::unequal, 0, read);
    program_.call(Helper::task);
    program_.follow(program_.kernel.offset_of("task_struct", "mm"));
    program_.follow(program_.kernel.offset_of("mm_struct", "env_end"));
    program_.place(read);
    read_into_chunk(next, next);
  }

  void send(uint32_t parts) { program_.send_with_more(Map::ring, parts, kChunks.offset, kUsed, kRoomForChunks); }

  void hold_call(Label done) {
    program_.load(r0, kCall + offsetof(CallRow, has_exit), 1);
    program_.jump_if(r0, Is::equal, 0, done);
    program_.copy(kBeginning + kRowInSlot, kCall, kWord);
    program_.copy(kResult, kMissed, kWord);
    hash_system_call(program_, hook_, kTableOwner);
    claim_call(program_, done);
    program_.copy({kFound}, kBeginning, sizeof(Beginning));
    program_.copy(Address{kFound} + sizeof(Beginning), kWords, kCallWordsSize);
  }

  Program& program_;
  const Hook& hook_;
  std::vector<CallRow> calls_;
  std::vector<ReadRow> reads_;
  CallRow most_;  // of any call, where its reads are those in memory alone
  bool has_exit_descriptors_ = false;
  uint32_t reads_offset_ = 0;
};

void write_calls(Program& program, const std::vector<const ProbedSite*>& sites,
                 void (SystemCallWriter::*write)(Label)) {
  const Label done = program.label();
  (SystemCallWriter(program, sites).*write)(done);
  program.place(done);
  program.return_with(sites.front()->hook.result());
}

}  // namespace

void write_system_call_entries(Program& program, const std::vector<const ProbedSite*>& sites) {
  write_calls(program, sites, &SystemCallWriter::write_entry);
}

void write_system_call_exits(Program& program, const std::vector<const ProbedSite*>& sites) {
  write_calls(program, sites, &SystemCallWriter::write_exit);
}

}  // namespace zond::bpf

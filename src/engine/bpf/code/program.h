#pragma once

#include "engine/bpf/code/assembler.h"
#include "engine/bpf/kernel_facts.h"
#include "model/question.h"

namespace zond::bpf {

// What all programs of a capture share.
struct Environment {
  const KernelFacts& kernel;
  const Question& question;
  const Scope& scope;  // with the ids that the kernel knows tasks by
  const Session& session;
  TableSizes sizes;
  uint32_t workspace_size = 0;  // the largest that is not on the stack
  std::string constants;        // the content of Map::constants
};

// These registers keep their meaning through a program.
constexpr Register kContext = r6;
constexpr Register kWorkspace = r7;
constexpr Register kFound = r8;  // the slot or the cell that was looked for last
constexpr Register kState = r9;

// Words on the stack.
constexpr Address kTid{frame, -8};  // and the process, in the high half
constexpr Address kProcess{frame, -4};
constexpr Address kScratch{frame, -16};
constexpr Address kHash{frame, -24};
constexpr Address kIndex{frame, -32};
constexpr Address kSlotKey{frame, -40};  // points to the key of the slot in kFound
constexpr Address kSite{frame, -48};
constexpr Address kValue{frame, -56};
constexpr Address kName{frame, -72};

// The parts of the Message in the workspace.
constexpr Address kMessage{kWorkspace, 0};
constexpr Address kNow{kWorkspace, offsetof(Message, ts_ns)};
constexpr Address kBeginning{kWorkspace, offsetof(Message, beginning)};
constexpr Address kFirstRecord{kWorkspace, sizeof(Message)};

// One program while it is written, with the steps that all kinds of them take. Each may spoil r0 to r5.
class Program : public Assembler {
 public:
  explicit Program(Environment& environment);

  void require_switched_on(Label otherwise, Switch which = kAnyProgram);
  void add_to_counter(size_t offset_in_counters);

  // Sizes are whole words.
  void zero(Address to, uint32_t size);
  void copy(Address to, Address from, uint32_t size);
  // From where r3 points. It leaves zeros if that cannot be read, and then r0 is negative.
  void read(Helper helper, Address to, Input size);
  // r0 gets the number at that offset from where it points in the kernel.
  void follow(int32_t offset, uint32_t size = kWord);

  // r0 points to the element at kIndex.
  void look_up(Map map, Label otherwise);
  // Changes a word from r1 to r2, if nobody else changes it first. It spoils only r0 and r3.
  void try_to_swap(Address word, Label otherwise);

  // Runs `write` with kWorkspace pointing to that much memory, which nothing else uses meanwhile.
  void with_workspace(uint32_t size, const std::function<void()>& write);
  static bool fits_on_stack(uint32_t workspace_size);
  // Runs it unless this CPU is in another program that has asked the same. Some kernels would recurse for ever.
  void without_recursion(const std::function<void()>& write);

  // Sends the Message with `size` bytes in all, and after those up to so many frames of the stack.
  void send(Map ring, uint32_t parts, uint32_t size, uint32_t frames = 0);

  // The same, with as many more bytes as that word says, up to `most`.
  void send_with_more(Map ring, uint32_t parts, uint32_t size, Address more, uint32_t most);

  // The CPU is in r0, and the site's number in kSite.
  void begin_message();

  void jump_if_session_returns(Label to);
  void point_to_session_word();  // r0, to one that lasts from a call's entry to its exit

  // kValue gets the time from the Beginning to that in r0, and never less than 0.
  void store_duration();
  // r1 gets the number of bits in r0, which is spoilt.
  void count_bits();

  uint32_t add_constants(std::string_view bytes);

  Environment& environment;
  const KernelFacts& kernel = environment.kernel;
  std::optional<Address> other_task;  // holds the task that task.h asks about, if that is not the running one
  Address path_walk;                  // room for paths.h, in the workspace

 private:
  void output(Map ring, uint32_t parts, uint32_t size, const std::function<void()>& load_more);
  void require_unpaused(Label otherwise);
};

}  // namespace zond::bpf

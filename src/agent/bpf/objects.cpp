#include "agent/bpf/objects.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstring>

#include "agent/bpf/calls.h"
#include "agent/capture/page_pump.h"
#include "base/units.h"

namespace zond::agent {
namespace {

// The kernel keeps its tracing helpers for programs with a licence that is compatible with its own.
constexpr const char* kLicence = "Dual MIT/GPL";

constexpr size_t kLongestVerifierLog = 16 * kMebibyte;
constexpr size_t kLongestLogToSend = 4 * kKibibyte;

// Before Linux 5.11, maps and programs count as locked memory.
void allow_locked_memory() {
  const rlimit unlimited{RLIM_INFINITY, RLIM_INFINITY};
  ::setrlimit(RLIMIT_MEMLOCK, &unlimited);
}

}  // namespace

void BpfObjects::Unmap::operator()(char* memory) const { ::munmap(memory, size); }

int BpfObjects::create(const wire::BpfMap& map) {
  using Kind = wire::BpfMap::Kind;
  allow_locked_memory();
  Map& made = maps_[map.number];
  made.descriptor = map.kind == Kind::array ? create_map(BPF_MAP_TYPE_ARRAY, map.value_size, map.count, BPF_F_MMAPABLE)
                    : map.kind == Kind::rings ? create_map(BPF_MAP_TYPE_PERF_EVENT_ARRAY, map.value_size, map.count)
                                              : create_map(BPF_MAP_TYPE_CGROUP_ARRAY, map.value_size, map.count);
  if (!made.descriptor) return errno;
  if (map.kind == Kind::rings) return 0;
  if (map.kind == Kind::cgroup) {
    const Fd folder(::open(map.content.c_str(), O_RDONLY | O_CLOEXEC));
    return folder ? put_descriptor(made.descriptor, 0, folder.get()) : errno;
  }
  const size_t size = size_t{map.value_size} * map.count;
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, made.descriptor.get(), 0);
  if (memory == MAP_FAILED) return errno;
  made.memory = {static_cast<char*>(memory), Unmap{size}};
  map.content.copy(made.memory.get(), size);
  return 0;
}

int BpfObjects::load(const wire::BpfProgram& program) {
  allow_locked_memory();
  allow_many_files();
  verifier_log_.clear();
  std::vector<bpf_insn> code(program.code.size() / sizeof(bpf_insn));
  program.code.copy(reinterpret_cast<char*>(code.data()), code.size() * sizeof(bpf_insn));
  for (bpf_insn& instruction : code) {
    const bool names_map = instruction.src_reg == BPF_PSEUDO_MAP_FD || instruction.src_reg == BPF_PSEUDO_MAP_VALUE;
    if (instruction.code == (BPF_LD | BPF_DW) && names_map) instruction.imm = maps_[instruction.imm].descriptor.get();
  }
  bpf_attr attributes = zeroed_attributes();
  attributes.prog_type = program.type;
  attributes.expected_attach_type = attach_type_ = program.attach_type;
  attributes.attach_btf_id = program.attach_type_id;
  attributes.insns = address_of(code.data());
  attributes.insn_cnt = code.size();
  attributes.license = address_of(kLicence);
  std::strcpy(attributes.prog_name, "zond");
  if (programs_.emplace_back(call_bpf(BPF_PROG_LOAD, attributes))) return 0;

  // Writing the log takes longer than verifying, so it is asked for only now.
  const int error = errno;
  // Not cleared, so that only the pages which the verifier writes take memory.
  const auto room = std::make_unique_for_overwrite<std::array<char, kLongestVerifierLog>>();
  room->front() = '\0';
  attributes.log_level = 1;
  attributes.log_buf = address_of(room->data());
  attributes.log_size = room->size();
  const Fd refused(call_bpf(BPF_PROG_LOAD, attributes));
  const std::string_view log(room->data());
  verifier_log_ = log.substr(log.size() - std::min(log.size(), kLongestLogToSend));
  return error;
}

int BpfObjects::attach(const wire::BpfLink& link) {
  if (programs_.empty()) return EINVAL;
  if (!links_.emplace_back(open_link(link, programs_.back(), attach_type_))) return errno;
  if (link.kind != wire::BpfLink::Kind::iterator) return 0;
  bpf_attr attributes = zeroed_attributes();
  attributes.iter_create.link_fd = links_.back().get();
  const Fd iterator(call_bpf(BPF_ITER_CREATE, attributes));
  return iterator ? try_read_all(iterator.get(), printed_) : errno;
}

int BpfObjects::run_with_file(const std::string& path) {
  if (programs_.empty()) return EINVAL;
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return errno;
  const uint64_t argument = file.get();
  bpf_attr attributes = zeroed_attributes();
  attributes.test.prog_fd = programs_.back().get();
  attributes.test.ctx_in = address_of(&argument);
  attributes.test.ctx_size_in = sizeof argument;
  return call_bpf(BPF_PROG_TEST_RUN, attributes) == 0 ? 0 : errno;
}

std::span<char> BpfObjects::memory_of(uint32_t map) const {
  const auto found = maps_.find(map);
  if (found == maps_.end() || !found->second.memory) return {};
  return {found->second.memory.get(), found->second.memory.get_deleter().size};
}

int BpfObjects::store(uint64_t offset, uint64_t word) {
  const std::span<char> memory = memory_of(0);
  if (offset % sizeof word != 0 || offset >= memory.size()) return EINVAL;
  *reinterpret_cast<volatile uint64_t*>(memory.data() + offset) = word;
  return 0;
}

uint64_t BpfObjects::all_skips() const {
  uint64_t sum = settled_skips_;
  for (const Fd& link : links_) sum += skips_of_link(link);
  for (size_t i = first_counted_program_; i < programs_.size(); ++i) sum += skips_of_program(programs_[i]);
  return sum;
}

void BpfObjects::hand_over(const std::function<bool()>& add) {
  const size_t first_new = programs_.size();
  if (!add()) return;
  for (; first_counted_program_ < first_new; ++first_counted_program_)
    settled_skips_ += skips_of_program(programs_[first_counted_program_]);
}

void BpfObjects::detach() {
  settled_skips_ = all_skips();
  first_counted_program_ = programs_.size();
  while (!links_.empty()) links_.pop_back();
}

// Changing a map of maps does that. membarrier would too, but not on a machine with nohz_full.
void BpfObjects::wait_for_running_programs() {
  if (!outer_map_) {
    inner_map_ = create_map(BPF_MAP_TYPE_ARRAY, sizeof(uint64_t), 1);
    outer_map_ = create_map(BPF_MAP_TYPE_ARRAY_OF_MAPS, sizeof(uint32_t), 1, 0, inner_map_.get());
  }
  if (const int error = put_descriptor(outer_map_, 0, inner_map_.get()))
    throw SystemError("cannot wait for BPF programs", error);
}

std::unique_ptr<PerfRing> BpfObjects::open_ring(const wire::BpfRing& ring) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_BPF_OUTPUT;
  attributes.sample_type = PERF_SAMPLE_RAW;
  attributes.sample_period = 1;
  attributes.watermark = 1;
  attributes.wakeup_watermark = ring.bytes / 4;
  Fd event = open_perf_event(attributes, -1, static_cast<int>(ring.cpu));
  const int error = event ? put_descriptor(maps_[ring.map].descriptor, ring.cpu, event.get()) : errno;
  if (error != 0) throw SystemError("cannot open a perf buffer for BPF on CPU " + std::to_string(ring.cpu), error);
  return std::make_unique<PerfRing>(std::move(event), ring.bytes);
}

wire::BpfContents BpfObjects::read(const wire::BpfRead& request) {
  if (request.waits_for_programs && !links_.empty()) wait_for_running_programs();
  wire::BpfContents contents{.skipped = skips()};
  for (const wire::BpfCells& cells : request.parts) {
    const std::span<char> memory = memory_of(cells.map);
    if (cells.offset > memory.size() || uint64_t{cells.cell_size} * cells.count > memory.size() - cells.offset ||
        cells.mark_size > cells.cell_size)
      throw Error("zond-agent was asked to read past the end of a BPF map");
    std::string& used = contents.parts.emplace_back();
    char* cell = memory.data() + cells.offset;
    for (uint32_t left = cells.count; left > 0; --left, cell += cells.cell_size) {
      uint64_t mark = cells.mark_size == 0 ? 1 : 0;
      for (size_t at = 0; at + sizeof mark <= cells.mark_size; at += sizeof mark)
        mark |= zond::load<uint64_t>(cell + at);
      if (mark == 0) continue;
      used.append(cell, cells.cell_size);
      if (cells.is_taken) std::memset(cell, 0, cells.cell_size);
    }
  }
  return contents;
}

}  // namespace zond::agent

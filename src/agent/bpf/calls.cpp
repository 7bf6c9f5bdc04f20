#include "agent/bpf/calls.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "agent/capture/perf_ring.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

using Kind = wire::BpfLink::Kind;

// These are newer than the headers of the compilers that build the agents.
struct KprobeMultiAttributes {
  uint32_t program, target, attach_type, link_flags, flags, count;
  uint64_t symbols, addresses, cookies;
};
struct UprobeMultiAttributes {
  uint32_t program, target, attach_type, link_flags;
  uint64_t path, offsets, semaphores, cookies;
  uint32_t count, flags, process, padding;
};
constexpr uint32_t kKprobeMultiLinkType = 8;
constexpr size_t kWordOfProgramSkips = 26;
constexpr size_t kWordOfLinkSkips = 4;

std::array<uint64_t, 32> information_on(const Fd& object) {
  std::array<uint64_t, 32> words{};
  bpf_attr attributes = zeroed_attributes();
  attributes.info = {static_cast<uint32_t>(object.get()), sizeof words, address_of(words.data())};
  call_bpf(BPF_OBJ_GET_INFO_BY_FD, attributes);
  return words;
}

uint32_t event_source_type(const std::string& name) {
  std::string text;
  try_read_file("/sys/bus/event_source/devices/" + name + "/type", text);
  return parse_number<uint32_t>(trim(text)).value_or(UINT32_MAX);
}

// The program runs on all CPUs, also while the event is disabled.
Fd open_perf_link(const wire::BpfLink& link, const Fd& program) {
  perf_event_attr attributes{};
  attributes.disabled = link.kind == Kind::tracepoint ? 1 : 0;
  if (link.kind == Kind::tracepoint) {
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.config = trace_event_id("events/" + link.target);
  } else {
    attributes.type = event_source_type(link.kind == Kind::uprobe ? "uprobe" : "kprobe");
    attributes.config = link.semaphores.empty() ? 0 : link.semaphores.front() << 32;
    attributes.config1 = link.kind == Kind::uprobe ? address_of(link.target.c_str()) : 0;
    attributes.config2 = link.places.at(0);
  }
  Fd event = link.process != 0 ? open_perf_event(attributes, link.process, -1)
                               : open_perf_event(attributes, -1, ::sched_getcpu());
  return event && ::ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program.get()) == 0 ? std::move(event) : Fd();
}

}  // namespace

int call_bpf(bpf_cmd command, void* attributes, size_t size) {
  return static_cast<int>(::syscall(SYS_bpf, command, attributes, size));
}

bpf_attr zeroed_attributes() {
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  return attributes;
}

Fd create_map(bpf_map_type type, uint32_t value_size, uint32_t count, uint32_t flags, int inner_map) {
  bpf_attr attributes = zeroed_attributes();
  attributes.map_type = type;
  attributes.key_size = sizeof(uint32_t);
  attributes.value_size = value_size;
  attributes.max_entries = count;
  attributes.map_flags = flags;
  attributes.inner_map_fd = inner_map;
  std::strcpy(attributes.map_name, "zond");
  return Fd(call_bpf(BPF_MAP_CREATE, attributes));
}

int put_descriptor(const Fd& map, uint32_t index, int descriptor) {
  bpf_attr attributes = zeroed_attributes();
  attributes.map_fd = map.get();
  attributes.key = address_of(&index);
  attributes.value = address_of(&descriptor);
  return call_bpf(BPF_MAP_UPDATE_ELEM, attributes) == 0 ? 0 : errno;
}

Fd open_link(const wire::BpfLink& link, const Fd& program, uint32_t attach_type) {
  const auto descriptor = static_cast<uint32_t>(program.get());
  const auto count = static_cast<uint32_t>(link.places.size());
  const auto if_complete = [&](const auto& words) { return words.size() == count ? address_of(words.data()) : 0; };
  if (link.kind == Kind::kprobe_multi) {
    // No places ask only whether the kernel has such links. It then fails with EFAULT, before it looks at any function.
    constexpr uint64_t kUnreadable = 1;
    KprobeMultiAttributes attributes{.program = descriptor,
                                     .attach_type = attach_type,
                                     .count = count > 0 ? count : 1,
                                     .addresses = count > 0 ? address_of(link.places.data()) : kUnreadable,
                                     .cookies = if_complete(link.cookies)};
    return Fd(call_bpf(BPF_LINK_CREATE, &attributes, sizeof attributes));
  }
  if (link.kind == Kind::uprobe_multi) {
    UprobeMultiAttributes attributes{.program = descriptor,
                                     .attach_type = attach_type,
                                     .path = address_of(link.target.c_str()),
                                     .offsets = address_of(link.places.data()),
                                     .semaphores = if_complete(link.semaphores),
                                     .cookies = if_complete(link.cookies),
                                     .count = count,
                                     .process = static_cast<uint32_t>(link.process)};
    return Fd(call_bpf(BPF_LINK_CREATE, &attributes, sizeof attributes));
  }
  bpf_attr attributes = zeroed_attributes();
  if (link.kind == Kind::iterator) {
    attributes.link_create.prog_fd = descriptor;
    attributes.link_create.attach_type = attach_type;
    return Fd(call_bpf(BPF_LINK_CREATE, attributes));
  }
  if (link.kind != Kind::trampoline && link.kind != Kind::raw_tracepoint) return open_perf_link(link, program);
  attributes.raw_tracepoint.name = link.kind == Kind::raw_tracepoint ? address_of(link.target.c_str()) : 0;
  attributes.raw_tracepoint.prog_fd = descriptor;
  return Fd(call_bpf(BPF_RAW_TRACEPOINT_OPEN, attributes));
}

uint64_t skips_of_program(const Fd& program) { return information_on(program)[kWordOfProgramSkips]; }

uint64_t skips_of_link(const Fd& link) {
  const auto words = information_on(link);
  return static_cast<uint32_t>(words[0]) == kKprobeMultiLinkType ? words[kWordOfLinkSkips] : 0;
}

}  // namespace zond::agent

#pragma once

#include <linux/bpf.h>

#include "base/file.h"
#include "wire/bpf.h"

// The kernel's side of BPF. A descriptor comes closed, with errno set, if the kernel refuses.
namespace zond::agent {

int call_bpf(bpf_cmd command, void* attributes, size_t size);
inline int call_bpf(bpf_cmd command, bpf_attr attributes) { return call_bpf(command, &attributes, sizeof attributes); }

// With its padding, which the kernel checks too.
bpf_attr zeroed_attributes();
inline uint64_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

Fd create_map(bpf_map_type type, uint32_t value_size, uint32_t count, uint32_t flags = 0, int inner_map = 0);
// For a map whose values are descriptors. Returns errno, or 0.
int put_descriptor(const Fd& map, uint32_t index, int descriptor);

Fd open_link(const wire::BpfLink& link, const Fd& program, uint32_t attach_type);

// How often the kernel has passed it over, where it keeps count.
uint64_t skips_of_program(const Fd& program);
uint64_t skips_of_link(const Fd& link);

}  // namespace zond::agent

#include "guest/support/bpf_objects.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "guest/support/process.h"

namespace zond {
namespace {

std::string count_ids(bpf_cmd next_id) {
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  size_t count = 0;
  for (; ::syscall(SYS_bpf, next_id, &attributes, sizeof attributes) == 0; ++count)
    attributes.start_id = attributes.next_id;
  return std::to_string(count);
}

}  // namespace

std::string bpf_objects() {
  return count_ids(BPF_PROG_GET_NEXT_ID) + " programs, " + count_ids(BPF_MAP_GET_NEXT_ID) + " maps, " +
         count_ids(BPF_LINK_GET_NEXT_ID) + " links";
}

void wait_for_bpf_objects_to_go() {
  wait_until("no BPF object is left", [] { return bpf_objects() == "0 programs, 0 maps, 0 links"; });
}

}  // namespace zond

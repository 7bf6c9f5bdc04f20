#pragma once

#include <filesystem>

#include "guest/support/source_test.h"

namespace zond {

// For tests of tests/programs/everyday.c. They run in a folder of their own, where it is `./app`.
class EverydayTest : public SourceTest {
 protected:
  static constexpr const char* kFolder = "/run/everyday";

  bool needs_random_addresses() const override { return false; }

  void SetUp() override {
    SourceTest::SetUp();
    std::filesystem::create_directory(kFolder);
    std::filesystem::copy_file(program("everyday"), std::string(kFolder) + "/app");
    std::filesystem::current_path(kFolder);
  }

  void TearDown() override {
    std::filesystem::current_path(checkout_);
    std::filesystem::remove_all(kFolder);
    SourceTest::TearDown();
  }

  // Each request to /dev/nullb0 takes 2 ms.
  void add_disk() {
    shell("modprobe -d $GUEST_KERNEL_DIR/package null_blk irqmode=2 completion_nsec=2000000");
    afterwards("rmmod null_blk");
    shell("echo none > /sys/block/nullb0/queue/scheduler");  // Else a worker may issue it.
  }

  // The root that scripts/guest/peers has installed, made ready for chroot. Empty if there is none.
  std::string mount_peers() {
    const char* given = std::getenv("GUEST_PEERS");
    std::string root = given != nullptr ? given : "";
    if (root.empty()) return root;
    shell("for d in proc sys dev run; do mount --rbind /$d " + root + "/$d; mount --make-rslave " + root + "/$d; done");
    afterwards("for d in proc sys dev run; do umount -R " + root + "/$d; done");
    return root;
  }

  const std::filesystem::path checkout_ = std::filesystem::current_path();
};

}  // namespace zond

#define SKIP_WITHOUT_PEERS(root) \
  if ((root).empty()) GTEST_SKIP() << "it needs the peers, which scripts/guest/peers installs"

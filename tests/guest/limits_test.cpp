// What docs/limits.md calls refused is refused before it can cost much memory or time.
#include "base/strings.h"
#include "guest/support/guest_test.h"

namespace zond {
namespace {

struct Excess {
  const char* arguments;  // for bash, where `many N TEXT` repeats a text
  const char* complaint;
};

constexpr Excess kExcesses[] = {
    {R"sh(trace "vfs_read $(many 20000 'a=%di ')")sh", "4000"},
    {R"sh(trace "vfs_read $(printf 'v%d=%%di ' {1..129})")sh", "128"},
    {R"sh(trace vfs_read --filter "$(many 9000 'cpu == 1 || ')cpu == 0")sh", "2000"},
    {R"sh(trace "vfs_read if $(many 900 '(')cpu == 0$(many 900 ')')")sh", "32 deep"},
    {R"sh(trace "p:$(many 64 n) vfs_read")sh", "63"},
    {R"sh(trace --returns '*' -- true)sh", "16000"},
    {R"sh(trace --returns 'i*' -- true)sh", "2000"},
    {R"sh(trace 'libc:*' -- true)sh", "2000"},
    {R"sh(trace vfs_read -b 900G -- true)sh", "half of the free memory"},
    {R"sh(trace vfs_read --cpu 0-4000000000)sh", "--cpu"},
    {R"sh(count vfs_read --interval 1us)sh", "10"},
    {R"sh(hist kmem:kmalloc --max-keys 131073)sh", "131072"},
    {R"sh(hist kmem:kmalloc --by a,b,c,d,e,f,g,h,i)sh", "8 keys"},
    {R"sh(trace watch:{jiffies,vm_swappiness,panic_timeout,max_threads,nr_threads})sh", "too many watchpoints"},
    {R"sh(why --engine tracefs 'tcp*' 'inet*' -- true)sh", "400 functions"},
    {R"sh(record sched:sched_switch --ring 1M --until 'syscalls:*' -o /run/limit.dat -- true)sh", "64"},
    {R"sh(count vfs_read --dry-run --hosts <(printf 'target%d.invalid\n' {1..257}) --ssh-option ProxyCommand=false)sh",
     "256"},
    {R"sh(count vfs_read --hosts /dev/zero)sh", "1 MiB"},
    // Version 6, with a header_page of 2^60 bytes.
    {R"sh(report <(printf '\27\10Dtracing6\0\0\10\0\20\0\0header_page\0\0\0\0\0\0\0\0\20'))sh", "offset"},
};

class Limits : public GuestTest {};

TEST_F(Limits, AreRefusedUnderACapOnMemoryAndTime) {
  REQUIRES(!Feature::graph_return_values);  // With those, `why` has no limit.
  SAME_ON_ALL_KERNELS();
  for (const auto& [arguments, complaint] : kExcesses) {
    const Outcome outcome =
        run_program({"bash", "-c",
                     R"sh(many() { yes "$2" | head -n $1 | tr -d '\n'; }; ulimit -d 200000 -t 20; exec )sh" +
                         built("zond") + " " + arguments});
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2)) << arguments;
    EXPECT_TRUE(contains(outcome.err, complaint)) << arguments << "\n" << outcome.err.substr(0, 500);
  }
}

}  // namespace
}  // namespace zond

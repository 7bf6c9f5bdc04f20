#include "analysis/activity/sleep_reasons.h"

#include "base/strings.h"

namespace zond {
namespace {

struct SleepSign {
  SleepReason reason;
  std::string_view in_kernel;  // how a function's name begins, after any underscores
  std::string_view in_program = {};
};

// The first that fits counts: a page fault may wait for a disk, and a pipe has a lock.
constexpr SleepSign kSleepSigns[] = {
    {{"page fault", "in a page fault"}, "handle_mm_fault do_user_addr_fault do_page_fault do_mem_abort"},
    {{"condition", "on a condition variable"}, "futex do_futex", "pthread_cond_"},
    {{"thread", "until a thread ends"}, "futex do_futex", "pthread_join pthread_clockjoin pthread_timedjoin"},
    {{"lock", "on a lock"},
     "futex do_futex mutex_lock rt_mutex rt_spin_lock rwsem_down percpu_rwsem_wait down_common down_read down_write "
     "locks_lock_ fcntl_setlk do_semtimedop"},
    {{"disk", "on a disk"},
     "io_schedule submit_bio blk_ blkdev_ blkcg_ bio_await wait_for_completion_io balance_dirty_pages folio_wait "
     "wait_on_page wait_on_buffer lock_buffer jbd2_ iomap_dio vfs_fsync do_fsync"},
    {{"pipe", "on a pipe"}, "pipe_read pipe_write pipe_wait anon_pipe_ fifo_"},
    {{"socket", "on a socket"}, "sock_ sk_wait sk_stream_wait skb_wait inet_ tcp_ udp_ unix_ sys_accept sys_connect"},
    {{"timer", "on a timer"}, "do_nanosleep hrtimer_nanosleep msleep usleep_range timerfd_read"},
    {{"poll", "until a file is ready"}, "ep_poll do_epoll_ do_select do_poll do_sys_poll"},
    {{"child", "until a child ends"}, "do_wait"},
    {{"terminal", "on a terminal"}, "tty_ n_tty_"}};

bool has_any_function(StackRef stack, std::string_view beginnings) {
  const std::vector<std::string_view> words = split_words(beginnings);
  return std::ranges::any_of(stack.functions(), [&](const StackFunction* function) {
    std::string_view name = function->name;
    name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
    return std::ranges::any_of(words, [&](std::string_view word) { return name.starts_with(word); });
  });
}

}  // namespace

SleepReason reason_for_sleep(const TaskPlace& place) {
  for (const SleepSign& sign : kSleepSigns) {
    if (has_any_function(place.kernel, sign.in_kernel) &&
        (sign.in_program.empty() || has_any_function(place.user, sign.in_program)))
      return sign.reason;
  }
  return {};
}

}  // namespace zond

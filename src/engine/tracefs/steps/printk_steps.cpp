#include "engine/tracefs/sharing.h"
#include "engine/tracefs/state.h"
#include "engine/tracefs/steps/steps.h"

namespace zond {
namespace {

std::string why_text_is_unusable(const Kernel& kernel) {
  const Files& files = kernel.files;
  if (std::string user = zond_claiming(kernel, kTopLevelClaim); !user.empty()) return user;
  if (files.text("tracing_on") != "1") return "its tracing_on is 0";
  const std::string tracer(files.text("current_tracer"));
  if (tracer != "nop" && tracer != "function") return "its tracer is " + tracer;
  for (const std::string option : {"raw", "hex", "bin", "latency-format", "fields", "printk-msg-only", "nocontext-info",
                                   "notrace_printk", "pause-on-trace"}) {
    if (option_is_on(kernel, option)) return "it has the option " + option;
  }
  return top_level_counts_nanoseconds(kernel) ? "" : "its clock is " + std::string(top_level_clock(kernel));
}

}  // namespace

void choose_printk_way(const Planning& planning) {
  const Kernel& kernel = planning.kernel;
  Plan& plan = planning.plan;
  if (option_is_on(kernel, "notrace_printk_dest")) {
    throw Error("cannot show trace_printk: someone has sent it to an instance of their own",
                "it comes back with `echo 1 > /sys/kernel/tracing/options/trace_printk_dest`");
  }
  const bool is_recording = kernel.files.text("current_tracer") != "nop" || !kernel.files.entries("set_event").empty();
  if (!plan.choice.on_top_level && option_is_on(kernel, "trace_printk_dest") && !is_recording) {
    plan.printk = PrintkWay::redirected;
  } else if (plan.choice.on_top_level || why_top_level_is_busy(kernel).empty() ||
             (planning.question.consent.take_over && zond_claiming(kernel, kTopLevelClaim).empty())) {
    plan.printk = PrintkWay::top_level;
  } else if (const std::string reason = why_text_is_unusable(kernel); !reason.empty()) {
    throw Error("cannot show trace_printk: it goes to the top-level buffer, which is in use, and " + reason,
                "--take-over uses that buffer anyway, erasing what it holds");
  } else if (planning.question.stacks.user && top_level_clock(kernel) != plan.clock) {
    throw Error("cannot show trace_printk with --user-stack: the top-level buffer is in use, and has another clock");
  } else {
    plan.printk = PrintkWay::as_text;
    plan.clock = top_level_clock(kernel);
  }
}

void add_printk_steps(const Planning& planning, const std::string& instance) {
  Plan& plan = planning.plan;
  if (plan.printk == PrintkWay::top_level) {
    if (!plan.choice.on_top_level) borrow_top_level(planning);
    set_option(planning, "", "trace_printk", true);
  } else if (plan.printk == PrintkWay::redirected) {
    set_option(planning, instance, "trace_printk", true);
    const std::string option = instance + "options/trace_printk_dest";
    plan.add(write(option, "1"), {write(option, "0")});
  }
}

}  // namespace zond

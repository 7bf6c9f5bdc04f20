// Which sites share a program, and how each program is attached.
#include <fmt/format.h>

#include "engine/bpf/code/site_program.h"
#include "engine/bpf/loader.h"
#include "wire/codec.h"

namespace zond::bpf {
namespace {

using Kind = Hook::Kind;
using Link = wire::BpfLink;

struct Use {
  const ProbedSite* site = nullptr;
  const Hook* hook = nullptr;
};

void add_to_signature(const Hook& hook, std::string& signature) {
  wire::Encoder{signature}(hook.kind, hook.at_return, hook.key.offset, hook.kind == Kind::uprobe ? hook.target : "");
  for (const auto* arguments : {&hook.arguments, &hook.key.arguments}) {
    wire::Encoder{signature}(arguments->size());
    for (const FetchArgument& one : *arguments) wire::Encoder{signature}(one.name, one.operand.text(), one.type);
  }
}

// All that the code for a site depends on. Where a link has no cookies, that includes which site it is.
std::string signature_of(const ProbedSite& site, const BpfFeatures& features) {
  const Kind kind = site.hook.kind;
  const bool has_cookie =
      kind == Kind::session || kind == Kind::system_call || (kind == Kind::uprobe && features.has_uprobe_multi);
  std::string signature;
  wire::Encoder{signature}(has_cookie ? 0 : site.number + 1, site.first.event.condition, site.first.event.values,
                           site.waits_for_exit, site.frames, site.exit.has_value(), site.first.event.span);
  add_to_signature(site.hook, signature);
  if (!site.exit) return signature;
  wire::Encoder{signature}(site.exit->event.values, site.exit->format.print_format);
  if (kind != Kind::uprobe) add_to_signature(site.exit_hooks.front(), signature);
  return signature;
}

// In the order of their first members.
class Groups {
 public:
  void add(const std::string& signature, const Use& use) {
    const auto [known, is_new] = indexes_.emplace(signature, all.size());
    if (is_new) all.emplace_back();
    all[known->second].push_back(use);
  }
  std::vector<std::vector<Use>> all;

 private:
  std::map<std::string, size_t> indexes_;
};

std::string names_of(const std::vector<Use>& uses) {
  std::set<std::string_view> names;
  for (const Use& use : uses)
    names.insert(use.site->first.event.name.empty() ? use.site->first.event.event : use.site->first.event.name);
  return fmt::format("{}{}", *names.begin(), names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "");
}

Link multi_link(Link::Kind kind, const std::vector<Use>& uses) {
  Link link{kind, uses.front().hook->target};
  for (const auto& [site, hook] : uses) {
    link.places.push_back(hook->place);
    link.cookies.push_back(site->number + 1);
    if (kind == Link::Kind::uprobe_multi) link.semaphores.push_back(hook->semaphore);
  }
  return link;
}

void attach_uprobes(const std::vector<Use>& uses, Tid process, bool has_multi_links, Loader& loader) {
  const std::string file = uses.front().hook->target + (process != 0 ? fmt::format(" in process {}", process) : "");
  if (has_multi_links) {
    Link link = multi_link(Link::Kind::uprobe_multi, uses);
    link.process = process;
    return loader.attach(link, fmt::format("to {} of {}, by uprobe.multi", count_of(uses.size(), "place"), file));
  }
  for (const auto& [site, hook] : uses) {
    loader.attach({Link::Kind::uprobe, hook->target, {hook->place}, {hook->semaphore}, {}, process},
                  fmt::format("to {:#x} of {}, by a uprobe", hook->place, file));
  }
}

void attach(const std::vector<Use>& uses, const std::vector<Tid>& processes, const BpfFeatures& features,
            Loader& loader) {
  const Hook& hook = *uses.front().hook;
  const char* boundary = hook.at_return ? "sys_exit" : "sys_enter";
  switch (hook.kind) {
    case Kind::trampoline:
      return loader.attach({}, fmt::format("to {}, by {}", hook.target, hook.at_return ? "fexit" : "fentry"));
    case Kind::session:
      return loader.attach(multi_link(Link::Kind::kprobe_multi, uses),
                           "to " + count_of(uses.size(), "function") + ", by kprobe.session");
    case Kind::kprobe:
      return loader.attach({Link::Kind::kprobe, "", {hook.place}}, "to " + hook.target + ", by a kprobe");
    case Kind::raw_tracepoint:
      return loader.attach({Link::Kind::raw_tracepoint, hook.target.substr(hook.target.find('/') + 1)},
                           "to the raw tracepoint " + hook.target);
    case Kind::tracepoint: return loader.attach_to_tracepoint(hook.target);
    case Kind::system_call:
      return loader.attach_to_tracepoint(hook.is_through_perf() ? fmt::format("raw_syscalls/{}", boundary) : boundary);
    case Kind::uprobe: break;
  }
  for (const Tid process : processes.empty() ? std::vector<Tid>{0} : processes)
    attach_uprobes(uses, process, features.has_uprobe_multi, loader);
}

void add_system_call_programs(const std::vector<const ProbedSite*>& sites, const BpfFeatures& features,
                              Loader& loader) {
  const std::string names = names_of(each_of(sites, [](const ProbedSite* site) { return Use{site}; }));
  for (const bool at_return : {true, false}) {
    Hook hook = sites.front()->hook;
    hook.at_return = at_return;
    loader.load(
        hook, fmt::format("takes the {} of {}, by a table", at_return ? "returns" : "calls", names),
        [&](Program& program) { (at_return ? write_system_call_exits : write_system_call_entries)(program, sites); });
    attach({{sites.front(), &hook}}, {}, features, loader);
  }
}

SiteNumbers numbers_of(const std::vector<Use>& uses) {
  SiteNumbers numbers{uses.front().site->number};
  for (const auto& [site, hook] : uses) {
    if (site->number != numbers.only) numbers.only.reset();
    if (hook->kind == Kind::system_call) numbers.by_system_call[hook->place] = site->number;
  }
  return numbers;
}

}  // namespace

void add_site_programs(const std::deque<ProbedSite>& sites, const std::vector<Tid>& processes, Loader& loader,
                       const KernelFacts& kernel) {
  Groups firsts;
  Groups exits;
  std::vector<const ProbedSite*> by_table;
  for (const ProbedSite& site : sites) {
    if (site.reads && site.hook.kind == Kind::system_call) by_table.push_back(&site);
    if (site.reads) continue;
    const std::string of_site = signature_of(site, kernel.features);
    firsts.add(of_site, {&site, &site.hook});
    for (const Hook& hook : site.exit_hooks) {
      std::string signature = of_site;
      add_to_signature(hook, signature);
      if (hook.kind != Kind::session) exits.add(signature, {&site, &hook});
    }
  }
  if (!by_table.empty()) add_system_call_programs(by_table, kernel.features, loader);
  // At one place the kernel runs the uprobe that came last first, and an entry must come before an exit.
  for (const Groups* groups : {&exits, &firsts}) {
    for (const std::vector<Use>& uses : groups->all) {
      const ProbedSite& site = *uses.front().site;
      const Hook& hook = *uses.front().hook;
      const char* part = groups == &exits ? "returns" : site.exit ? "calls" : "hits";
      loader.load(hook, fmt::format("takes the {} of {}", part, names_of(uses)), [&](Program& program) {
        groups == &exits ? write_exit(program, site, hook, numbers_of(uses))
                         : write_first(program, site, numbers_of(uses));
      });
      attach(uses, processes, kernel.features, loader);
    }
  }
}

}  // namespace zond::bpf

#include "engine/kernel_structs.h"

#include "base/strings.h"

namespace zond {
namespace {

std::optional<Member> member_of(const Type& record, std::string_view name) {
  for (const Member& member : record.underlying().members()) {
    if (member.name == name) return member;
    if (auto inner = member.name.empty() ? member_of(member.type, name) : std::nullopt) {
      inner->bit_offset += member.bit_offset;
      return inner;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<int32_t> KernelStructs::find(std::string_view record, std::string_view path) const {
  Member member{.type = btf_.find_record(record)};
  for (const std::string_view name : split(path, '.')) {
    const auto inner = member_of(member.type, name);
    if (!inner) return std::nullopt;
    member = {.type = inner->type, .bit_offset = member.bit_offset + inner->bit_offset};
  }
  return member.bit_offset / 8;
}

}  // namespace zond

#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "base/bytes.h"
#include "symbols/values/types.h"

struct btf;

namespace zond {

// The types of a kernel or of one of its modules, from a file of /sys/kernel/btf. Either byte order is read.
class Btf : public TypeSource {
 public:
  // A module's BTF builds on the kernel's, which must outlive it. Throws Error if the data is damaged.
  explicit Btf(ByteView data, const Btf* kernel = nullptr);
  ~Btf() override;
  Btf(const Btf&) = delete;
  Btf& operator=(const Btf&) = delete;

  // These look at a module's own names only. The first call of each makes an index.
  std::optional<Prototype> find_function(std::string_view name) const;
  void index_functions() const;                                         // as the first find_function() does
  std::optional<int64_t> find_enumerator(std::string_view name) const;  // nothing if two enums disagree on it

  enum class Kind : uint8_t { function, variable, alias, enumeration };
  uint32_t id_of(std::string_view name, Kind kind) const;  // 0 if there is none

  Type find_record(std::string_view name) const override;
  TypeInfo describe(const Type& type) const override;
  std::vector<Member> members_of(const Type& type) const override;
  std::vector<Enumerator> enumerators_of(const Type& type) const override;

 private:
  uint32_t first_own_id() const;
  uint32_t id_of_function(std::string_view name) const;
  std::string_view name_at(uint32_t offset) const;
  template <typename Visit>
  void for_each_enumerator(uint32_t id, Visit visit) const;

  btf* btf_ = nullptr;
  const Btf* kernel_;
  mutable std::vector<std::pair<size_t, uint32_t>> functions_;  // the hash of the name, and the id
  mutable std::unordered_map<std::string_view, std::optional<int64_t>> enumerators_;
  mutable std::unordered_map<std::string, uint32_t> records_;  // that were asked for; 0 if there is none
};

}  // namespace zond

#include "agent/account.h"

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"

namespace zond::agent {
namespace {

std::vector<gid_t> groups_of(const Account& account) {
  std::vector<gid_t> groups = {account.gid};
  std::string table;
  try_read_file("/etc/group", table);
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> columns = split(line, ':');
    if (columns.size() < 4 || !includes(split(columns[3], ','), account.name)) continue;
    if (const auto gid = parse_number<gid_t>(columns[2])) groups.push_back(*gid);
  }
  return groups;
}

}  // namespace

Account find_account(const std::string& user) {
  std::string table;
  try_read_file("/etc/passwd", table);
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> columns = split(line, ':');
    if (columns.size() < 6 || (columns[0] != user && columns[2] != user)) continue;
    const auto uid = parse_number<uid_t>(columns[2]);
    const auto gid = parse_number<gid_t>(columns[3]);
    if (!uid || !gid) continue;
    Account account{.name = std::string(columns[0]), .uid = *uid, .gid = *gid, .home = std::string(columns[5])};
    account.groups = groups_of(account);
    return account;
  }
  if (const auto id = parse_number<uid_t>(user)) return {user, *id, *id, {*id}, "/"};
  throw Error("no user '" + user + "' is in /etc/passwd", "give --user a number for a user who is listed elsewhere");
}

}  // namespace zond::agent

#include "target/remote/bootstrap_script.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "wire/messages.h"

namespace zond {
namespace {

constexpr const char* kSay = R"sh(say() { printf '\n%s %s\n' "$mark" "$*"; }
)sh";

// One compound command, so that the shell has read all of it before anything else reads stdin.
constexpr const char* kAsLogin = R"sh(
if [ -t 0 ] || [ -t 1 ]; then say terminal; exit 1; fi
uid=$(id -u)
login=$(id -un 2>/dev/null) || login=${USER:-$uid}
say login "$login"
set -- sh -c "$as_root" zond "$mark" "$uid" "$PATH"
if [ "$uid" != 0 ]; then
  command -v sudo >/dev/null || { say no-sudo; exit 1; }
  set -- sudo -S -p "
$mark password
" "$@"
fi
"$@"
status=$?
[ $status -le 128 ] || echo "$killed" >&2
exit $status
)sh";

constexpr const char* kUseInstalled = R"sh(
mark=$1 uid=$2 path=$3
PATH=$PATH:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
say root
serve() { say "$@"; exec "$2" --serve-remotely "$uid" "$path"; }
fits() { [ "$("$1" --protocol </dev/null 2>/dev/null)" = "$protocol" ]; }
agent=$(command -v zond-agent) && fits "$agent" && serve installed "$agent"
)sh";

// The folder is root's alone, so nobody else can swap the agent between the check and the run. Folders in memory
// come first, because a reboot clears them. Where all are noexec, a tmpfs that is detached at once serves for one run.
constexpr const char* kFindOrReceive = R"sh(
[ -n "$hash" ] || { say no-agent "$arch"; exit 1; }
places='/run /dev/shm /tmp /var/tmp /root'
is_private() { [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ] && chmod 700 "$1"; }
is_intact() { [ "$(sha256sum <"$1")" = "$hash  -" ]; }
has_room_to_run() { echo exit >"$1" && chmod 700 "$1" && "$1" && dd if=/dev/zero of="$1" bs="$size" count=1; }
take() { if head -c 1 /dev/null 2>/dev/null; then head -c "$size"; else dd bs=1 count="$size" 2>/dev/null; fi; }
receive() {
  say send "$arch"
  take >"$1/new.$$"
  if command -v sha256sum >/dev/null; then is_intact "$1/new.$$"; else [ "$(wc -c <"$1/new.$$")" -eq "$size" ]; fi &&
    chmod 700 "$1/new.$$" && mv -f "$1/new.$$" "$1/zond-agent" && serve sent "$1/zond-agent"
  rm -f "$1/new.$$"
  say damaged
  exit 1
}
for place in $places; do
  agent=$place/.zond-agent/zond-agent
  { is_private "${agent%/*}" && [ -f "$agent" ] && is_intact "$agent" && fits "$agent"; } 2>/dev/null &&
    serve kept "$agent"
done
for place in $places; do
  folder=$place/.zond-agent
  mkdir -m 700 "$folder" 2>/dev/null
  is_private "$folder" 2>/dev/null || continue
  has_room_to_run "$folder/new.$$" 2>/dev/null && receive "$folder"
  rm -f "$folder/new.$$"
  rmdir "$folder" 2>/dev/null
done
for place in $places /dev; do
  folder=$place/.zond-agent.$$
  mkdir -m 700 "$folder" 2>/dev/null || continue
  mount -t tmpfs -o mode=700 zond "$folder" && exec 5<"$folder" && umount -l "$folder"
  rmdir "$folder"
  [ -d /proc/self/fd/5 ] && receive /proc/self/fd/5
  break
done
say no-place
exit 1
)sh";

std::string choice_of_agent(const std::vector<AgentImage>& images) {
  std::string text = "case $(uname -m) in\n";
  for (const AgentImage& image : images) {
    text += fmt::format("  {}) arch={} hash={} size={} ;;\n", image.machines, image.architecture, image.sha256,
                        image.bytes.size());
  }
  return text + "  *) say unknown \"$(uname -m)\"; exit 1 ;;\nesac";
}

}  // namespace

std::string bootstrap_script(const std::string& mark, const std::vector<AgentImage>& images) {
  const std::string as_root = fmt::format("protocol={}\n{}{}{}{}", wire::kProtocolVersion, kSay, kUseInstalled,
                                          choice_of_agent(images), kFindOrReceive);
  return fmt::format("{{\nmark={} killed={} as_root={}\n{}{}}}\n", shell_quote(mark), shell_quote(kAgentKilledNotice),
                     shell_quote(as_root), kSay, kAsLogin);
}

}  // namespace zond

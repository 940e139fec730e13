#include "runtime/process/launch/identity.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "runtime/process/folders.hpp"
#include "runtime/process/process_tree.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/text.hpp"

namespace troupe::process {

namespace {

/// Byte N is locked by the keeper that has the uid N. One file serves all the nodes of a host.
constexpr const char* slot_uid_locks = "/run/troupe-slot-uids";

bool took_slot_uid = false;

/// The user, the group and all groups; nothing if there is no such account.
using id_list = std::vector<id_t>;

id_list ids_of_account(const std::string& name) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) return {};
  id_list ids{entry->pw_uid, entry->pw_gid};
  int count = NGROUPS_MAX;
  ids.resize(2 + NGROUPS_MAX);
  if (::getgrouplist(name.c_str(), ids[1], &ids[2], &count) < 0) return {};
  ids.resize(2 + static_cast<std::size_t>(count));
  return ids;
}

bool lock_uid(int locks, uid_t uid, short type) {
  const struct flock byte {
    .l_type = type, .l_whence = SEEK_SET, .l_start = uid, .l_len = 1
  };
  return ::fcntl(locks, F_OFD_SETLK, &byte) == 0;
}

/// A killed keeper's lock is free a moment before its job is gone.
bool has_process(uid_t uid) {
  const descriptor proc(::open("/proc", O_RDONLY | O_CLOEXEC));
  return std::ranges::any_of(list_folder(proc.get()), [&](const std::string& name) {
    struct stat facts {};
    return ::fstatat(proc.get(), name.c_str(), &facts, AT_SYMLINK_NOFOLLOW) == 0 && facts.st_uid == uid;
  });
}

id_list take_slot_uid(slot_uids range, int locks) {
  for (uid_t uid = range.first; uid <= range.last; ++uid) {
    if (!lock_uid(locks, uid, F_WRLCK)) continue;
    if (::getpwuid(uid) == nullptr && ::getgrgid(uid) == nullptr && !has_process(uid)) return {uid, uid};
    lock_uid(locks, uid, F_UNLCK);
  }
  return {};
}

/// In a process of its own, since name services load modules whose memory and sockets would stay for good.
template <class Function>
account_ids look_up(const std::string& name, const Function& find) {
  const std::string trouble = "cannot look up the account " + name;
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno(trouble);
  const descriptor answer(ends[0]);
  const pid_t pid = ::fork();
  if (pid == 0) {
    const id_list ids = find();
    const std::size_t size = ids.size() * sizeof(id_t);
    ::_exit(::write(ends[1], ids.data(), size) == static_cast<ssize_t>(size) ? 0 : 1);
  }
  ::close(ends[1]);
  if (pid < 0) throw_errno(trouble);
  const std::string bytes = read_all(answer.get(), "the account " + name);
  int status = 1;
  ::waitpid(pid, &status, 0);
  if (status != 0) throw std::runtime_error(trouble);
  if (bytes.empty()) return {};
  id_list ids(bytes.size() / sizeof(id_t));
  std::memcpy(ids.data(), bytes.data(), bytes.size());
  return {name, ids.at(0), ids.at(1), {ids.begin() + 2, ids.end()}};
}

account_ids named_account(const std::string& name) {
  return look_up(name, [&] { return ids_of_account(name); });
}

account_ids slot_account(const std::string& bounds) {
  const auto dash = bounds.find('-');
  const std::int64_t first = to_integer(bounds.substr(0, dash)).value_or(0);
  const std::int64_t last = to_integer(bounds.substr(dash + 1)).value_or(0);
  if (first < 1 || last < first || last > INT_MAX) throw std::runtime_error(bounds + " is no range of uids");
  descriptor locks = open_file(slot_uid_locks, O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  // The lock belongs to the open file, which the two processes share.
  account_ids found = look_up("of a slot", [&] {
    return take_slot_uid({static_cast<uid_t>(first), static_cast<uid_t>(last)}, locks.get());
  });
  if (found.user == 0) throw std::runtime_error("no uid of " + bounds + " is free; see SLOT_UID_LAST");
  found.slot_uid_lock = std::move(locks);
  return found;
}

}  // namespace

// No account's name holds a colon.
std::string job_account_name(const std::string& owner, slot_uids range) {
  return fmt::format("{}:{}-{}", owner, range.first, range.last);
}

account_ids find_account(const std::string& name) {
  if (::geteuid() != 0 || name.empty() || name == "root") return {name, ::geteuid(), ::getegid()};
  const auto colon = name.rfind(':');
  account_ids found = colon == 0 ? account_ids{} : named_account(name.substr(0, colon));
  if (colon == std::string::npos) {
    if (found.name.empty()) throw std::runtime_error("there is no account named " + name);
    if (found.user == 0) throw std::runtime_error("the account " + name + " is root under another name");
    return found;
  }
  if (found.user == 0) found = slot_account(name.substr(colon + 1));
  found.for_jobs = true;
  return found;
}

void become(const account_ids& account) {
  if (account.user == ::geteuid()) return;
  const uid_t kept = account.for_jobs ? 0 : account.user;
  // A job's process shares the keeper's memory until execve, and must not be traceable meanwhile.
  if (::setgroups(account.groups.size(), account.groups.data()) != 0 ||
      ::setresgid(account.group, account.group, account.group) != 0 ||
      ::setresuid(kept, account.user, kept) != 0 || ::prctl(PR_SET_DUMPABLE, 0) != 0) {
    throw_errno("cannot switch to the account " + account.name);
  }
  took_slot_uid = static_cast<bool>(account.slot_uid_lock);
}

bool has_slot_uid() {
  return took_slot_uid;
}

bool give_up_root() {
  const uid_t user = ::geteuid();
  // The C library's wrapper may touch state that vfork shares.
  return ::getuid() == user || ::syscall(SYS_setresuid, user, user, user) == 0;
}

root_file_rights::root_file_rights() : before_(static_cast<uid_t>(::setfsuid(::getuid()))) {}

root_file_rights::~root_file_rights() {
  ::setfsuid(before_);
  // Each change of a uid resets this to the system's setting.
  if (::getuid() != before_) ::prctl(PR_SET_DUMPABLE, 0);
}

process_title::process_title() {
  constexpr std::size_t arguments_start = 48;
  constexpr std::size_t environment_end = 51;
  constexpr std::size_t longest_title = 128;
  const auto fields = stat_fields(::getpid());
  if (fields.size() <= environment_end || fields[arguments_start] == 0) return;
  ::clearenv();
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel tells the address as a number.
  memory_ = {reinterpret_cast<char*>(fields[arguments_start]),
             static_cast<std::size_t>(fields[environment_end] - fields[arguments_start])};
  std::fill(memory_.begin(), memory_.end(), '\0');
  memory_ = memory_.first(std::min(memory_.size(), longest_title));
}

void process_title::set(const std::string& title) const {
  ::prctl(PR_SET_NAME, title.substr(0, title.find(' ')).c_str());
  if (memory_.empty()) return;
  std::fill(memory_.begin(), memory_.end(), '\0');
  title.copy(memory_.data(), memory_.size() - 1);
}

}  // namespace troupe::process

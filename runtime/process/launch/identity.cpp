#include "runtime/process/launch/identity.hpp"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "runtime/process/process_tree.hpp"
#include "runtime/system/error.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

namespace {

/// Writes the user, the group and all groups. Returns the exit status.
int report_ids(const std::string& name, int pipe) {
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) return 1;
  std::vector<id_t> ids{entry->pw_uid, entry->pw_gid};
  int count = NGROUPS_MAX;
  ids.resize(2 + NGROUPS_MAX);
  if (::getgrouplist(name.c_str(), ids[1], &ids[2], &count) < 0) return 1;
  const auto size = static_cast<ssize_t>(sizeof(id_t)) * (2 + count);
  return ::write(pipe, ids.data(), static_cast<std::size_t>(size)) == size ? 0 : 1;
}

}  // namespace

account_ids find_account(const std::string& name) {
  if (::geteuid() != 0 || name.empty() || name == "root") return {name, ::geteuid(), ::getegid()};
  // In a process of its own, since name services load modules whose memory and sockets would stay for good.
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot look up the account " + name);
  const descriptor answer(ends[0]);
  const pid_t pid = ::fork();
  if (pid == 0) ::_exit(report_ids(name, ends[1]));
  ::close(ends[1]);
  if (pid < 0) throw_errno("cannot look up the account " + name);
  const std::string bytes = read_all(answer.get(), "the account " + name);
  int status = 1;
  ::waitpid(pid, &status, 0);
  if (status != 0) throw std::runtime_error("there is no account named " + name);
  std::vector<id_t> ids(bytes.size() / sizeof(id_t));
  std::memcpy(ids.data(), bytes.data(), ids.size() * sizeof(id_t));
  return {name, ids.at(0), ids.at(1), {ids.begin() + 2, ids.end()}};
}

void become(const account_ids& account) {
  if (account.user == ::geteuid()) return;
  if (::setgroups(account.groups.size(), account.groups.data()) != 0 ||
      ::setresgid(account.group, account.group, account.group) != 0 ||
      ::setresuid(account.user, account.user, account.user) != 0) {
    throw_errno("cannot switch to the account " + account.name);
  }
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

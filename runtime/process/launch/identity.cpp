#include "runtime/process/launch/identity.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "runtime/process/process_tree.hpp"
#include "runtime/system/error.hpp"

namespace troupe::process {

account_ids find_account(const std::string& name) {
  if (::geteuid() != 0 || name.empty()) return {name, ::geteuid(), ::getegid()};
  const passwd* entry = ::getpwnam(name.c_str());
  if (entry == nullptr) throw std::runtime_error("there is no account named " + name);
  return {name, entry->pw_uid, entry->pw_gid};
}

void become(const account_ids& account) {
  if (account.user == ::geteuid()) return;
  if (::initgroups(account.name.c_str(), account.group) != 0 ||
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

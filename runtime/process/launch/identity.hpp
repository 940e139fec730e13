#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

#include "runtime/system/file.hpp"

// Who a helper is: to the kernel, and to people who read `ps`.
namespace troupe::process {

struct account_ids {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
  /// It was found for `job_account_name`.
  bool for_jobs = false;
  /// While this is open, no other keeper on the host takes the uid. Not open for a user's own account.
  descriptor slot_uid_lock;
};

/// The uids that stand in for owners who have no account here.
struct slot_uids {
  uid_t first = 0;
  uid_t last = 0;
};

/// A name for `find_account` that gives the account `owner` if it exists and is not uid 0, and otherwise a
/// uid of `range` that no account, group, process or other keeper has. `owner` may be empty.
std::string job_account_name(const std::string& owner, slot_uids range);

/// Without root, or for an empty name or "root", it is this process's own account. Throws if there is no such
/// account.
account_ids find_account(const std::string& name);

/// Takes on the account and its groups. With `for_jobs` the real and saved uid stay root's, so that no job
/// can signal or trace this process, and access(2) is of no use. Throws std::system_error.
void become(const account_ids& account);

/// Whether `become` took on a slot's uid.
bool has_slot_uid();

/// Makes the effective uid the only one. It may be called after vfork.
[[nodiscard]] bool give_up_root();

/// While it lives, a keeper opens files with its real uid, which is root's if the node has root. Never for a
/// path that a job or a user can change.
class root_file_rights {
public:
  root_file_rights();
  root_file_rights(const root_file_rights&) = delete;
  root_file_rights& operator=(const root_file_rights&) = delete;
  ~root_file_rights();

private:
  uid_t before_;
};

/// The name of this process and of those that fork from it.
class process_title {
public:
  /// Takes over the memory of the command line and the environment, and so clears the environment.
  process_title();

  /// The first word, cut to 15 bytes, is also the short name.
  void set(const std::string& title) const;

private:
  std::span<char> memory_;
};

}  // namespace troupe::process

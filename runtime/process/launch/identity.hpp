#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <vector>

// Who a helper is: to the kernel, and to people who read `ps`.
namespace troupe::process {

struct account_ids {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
};

/// Without root, or for an empty name or "root", it is this process's own account. Throws if there is no such
/// account.
account_ids find_account(const std::string& name);

/// Takes on the account and its groups for good. Throws std::system_error.
void become(const account_ids& account);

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

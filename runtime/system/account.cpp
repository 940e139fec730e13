#include "runtime/system/account.hpp"

#include <pwd.h>

#include <array>

namespace troupe {
namespace {

/// One field of the entry that `look_up` finds for `key`, or empty.
template <class LookUp, class Key>
std::string passwd_field(LookUp look_up, Key key, char* passwd::*field) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings;
  look_up(key, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? entry.*field : "";
}

}  // namespace

std::string user_name(uid_t uid) {
  const auto name = passwd_field(::getpwuid_r, uid, &passwd::pw_name);
  return name.empty() ? std::to_string(uid) : name;
}

bool has_account(const std::string& user) {
  return !passwd_field(::getpwnam_r, user.c_str(), &passwd::pw_name).empty();
}

std::string home_folder(const std::string& user) {
  const auto folder = passwd_field(::getpwnam_r, user.c_str(), &passwd::pw_dir);
  return folder.starts_with('/') ? folder : "/";
}

}  // namespace troupe

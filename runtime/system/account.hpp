#pragma once

#include <sys/types.h>

#include <string>

// The system's database of users. A look-up may wait for a directory server.
namespace troupe {

/// The uid in decimal if it has no entry, as is common in containers.
std::string user_name(uid_t uid);

bool has_account(const std::string& user);

/// "/" for a user who has none.
std::string home_folder(const std::string& user);

}  // namespace troupe

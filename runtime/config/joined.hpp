#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "runtime/config/settings.hpp"

// The settings that a node got with its invitation. They apply where its configuration says nothing.
namespace troupe::config {

std::filesystem::path joined_file(const std::filesystem::path& local_dir);

/// Throws input_error for a name or value that is more than plain words.
void save_joined(const std::filesystem::path& local_dir, const std::map<std::string, std::string>& values);

/// What the invitation gives and `configured` leaves open.
std::vector<definition> joined_definitions(const settings& configured);

}  // namespace troupe::config

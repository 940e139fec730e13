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

/// `settings::load`, with those settings. A node that has joined is no personal pool, even without a
/// configuration. It uses the environment, so call it before any thread starts.
settings load_joined(std::string_view subsystem);

}  // namespace troupe::config

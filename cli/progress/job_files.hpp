#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/submit/submission.hpp"

// The files that jobs write on the submitting side. All paths are absolute.
namespace troupe::cli::progress {

/// Creates the missing folders of output, error, log and remap targets, and returns them, parents first. If
/// one cannot be made, it removes the others and throws input_error.
std::vector<std::filesystem::path> create_output_folders(const submit::submission& cluster);

/// Takes that back, as far as the folders are empty.
void remove_folders(const std::vector<std::filesystem::path>& created);

/// The last few lines of a plain file that are not blank, short and harmless. None if it cannot be read.
std::vector<std::string> last_lines(const std::string& path);

}  // namespace troupe::cli::progress

#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/system/job_id.hpp"

// Numbers, ids and paths as `run` and `watch` say them.
namespace troupe::cli::progress {

/// "1 job", "12 jobs".
std::string jobs_text(std::int64_t count);

/// "4.0-2, 4.7": sorted, each once, and cut short after a few ranges.
std::string ids_text(std::vector<job_id> ids);

/// "0.4s", "12s", "3m05s", "2h10m", "3d04h".
std::string span_text(std::chrono::duration<double> span);

/// "512 MB", "1.5 GB", in the powers of 1024 that submit files use.
std::string size_text(double kib);

/// One harmless line of at most `most` characters.
std::string excerpt(std::string_view text, std::size_t most);

/// An absolute path from the current folder, if it lies below that.
std::string path_text(std::string_view path);

/// A command line to paste, which calls this program the way the user did.
std::string command_text(std::string_view command, const std::vector<std::string>& words = {});

}  // namespace troupe::cli::progress

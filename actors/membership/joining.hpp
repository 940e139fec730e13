#pragma once

#include <chrono>
#include <filesystem>
#include <string_view>

namespace troupe::actors::membership {

/// Trades a code for a certificate, and keeps that under `local_dir` with the invitation's settings. It
/// blocks, and keeps trying a manager that does not answer for `patience`. Returns false, and does nothing,
/// if the node is a member already. Throws input_error with the cause. SIGPIPE must be ignored.
bool join(const std::filesystem::path& local_dir, std::string_view code, std::chrono::seconds patience);

}  // namespace troupe::actors::membership

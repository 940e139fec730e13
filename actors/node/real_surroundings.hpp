#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "actors/node/stage.hpp"

namespace spdlog {
class logger;
namespace details {
class thread_pool;
}
}  // namespace spdlog

namespace troupe::actors::node {

/// The real clock and randomness, and a rotating log file for each role, written on a thread of its own.
class real_surroundings : public surroundings {
public:
  real_surroundings(const std::filesystem::path& log_folder, std::size_t most_log_bytes);
  ~real_surroundings() override;

  std::int64_t unix_time() const override;
  std::uint64_t random() override;
  void log(role source, std::string_view line) override;

private:
  std::shared_ptr<spdlog::details::thread_pool> writer_;
  std::map<role, std::shared_ptr<spdlog::logger>> logs_;
};

}  // namespace troupe::actors::node

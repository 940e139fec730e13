#include "actors/node/real_surroundings.hpp"

#include <spdlog/async_logger.h>
#include <spdlog/details/thread_pool.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <random>

#include "runtime/system/text.hpp"

namespace troupe::actors::node {

real_surroundings::real_surroundings(const std::filesystem::path& log_folder, std::size_t most_log_bytes)
    : writer_(std::make_shared<spdlog::details::thread_pool>(/*lines=*/2048, /*threads=*/1)) {
  const std::pair<role, const char*> files[] = {
      {role::master, "MasterLog"},         {role::gateway, "GatewayLog"}, {role::collector, "CollectorLog"},
      {role::negotiator, "NegotiatorLog"}, {role::startd, "StartLog"},    {role::schedd, "SchedLog"},
      {role::registry, "RegistryLog"},     {role::broker, "BrokerLog"},   {role::link, "LinkLog"},
  };
  for (const auto& [source, name] : files) {
    auto file = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(log_folder / name, most_log_bytes,
                                                                       /*old_files=*/1);
    // A log that cannot keep up loses lines rather than stall the actors.
    const auto& log = logs_[source] = std::make_shared<spdlog::async_logger>(
        name, std::move(file), writer_, spdlog::async_overflow_policy::overrun_oldest);
    log->set_pattern("%D %T %v");
    log->flush_on(spdlog::level::info);
  }
}

real_surroundings::~real_surroundings() = default;

std::int64_t real_surroundings::unix_time() const {
  return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

std::uint64_t real_surroundings::random() {
  thread_local std::mt19937_64 generator = [] {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
    return std::mt19937_64(seed);
  }();
  return generator();
}

void real_surroundings::log(role source, std::string_view line) {
  logs_.at(source)->log(spdlog::level::info, spdlog::string_view_t(one_line(line)));
}

}  // namespace troupe::actors::node

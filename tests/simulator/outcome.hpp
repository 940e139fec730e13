#pragma once

#include <cstdint>
#include <string>

namespace troupe::testing::simulator {

enum class tracing : std::uint8_t {
  none,
  /// Faults, commands, commits, runs and log lines.
  story,
  /// Every message too.
  messages,
};

struct tally {
  std::uint64_t jobs = 0;
  std::uint64_t workflows = 0;
  std::uint64_t runs = 0;
  std::uint64_t moves = 0;
  std::uint64_t commands = 0;
  std::uint64_t faults = 0;
  std::uint64_t steps = 0;
  std::uint64_t seconds = 0;

  void add(const tally& more) {
    for (const auto part : {&tally::jobs, &tally::workflows, &tally::runs, &tally::moves, &tally::commands,
                            &tally::faults, &tally::steps, &tally::seconds}) {
      this->*part += more.*part;
    }
  }
};

struct outcome {
  /// The first promise that was broken, with when and how. Empty if none was.
  std::string violation;
  tally counts;
  /// Of the time, the sender and the receiver of every message.
  std::uint64_t digest = 0;
};

/// Makes a pool, works it under faults, and lets it come to rest. The seed decides everything.
outcome run_seed(std::uint64_t seed, tracing trace);

}  // namespace troupe::testing::simulator

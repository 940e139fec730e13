#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "runtime/process/keeper/input_cache.hpp"
#include "runtime/process/keeper/sandbox.hpp"
#include "runtime/process/keeper/urls/url_transfer.hpp"
#include "runtime/process/stream/unpacker.hpp"

namespace troupe::process {

/// Brings one job's inputs into the sandbox: what the first stream holds, then what it offered, from the
/// cache or from further streams, and then its URLs. Destroying it stops all of that.
class arriving_inputs {
public:
  using clock = std::chrono::steady_clock;

  arriving_inputs(sandbox& place, const input_options& options, url_options for_urls);
  ~arriving_inputs();

  failure take(const chunk& part);

  /// Does a short piece of what is due, and returns the offers to ask for, if any. Call it after each chunk
  /// and SIGCHLD. Throws if an input cannot be had.
  std::vector<std::uint32_t> advance();
  clock::time_point wake_time() const;

  bool complete() const;

private:
  class receiver;

  struct offer {
    absent_file file;
    std::uint32_t place = 0;
    /// Its entry in the cache, to fill or to copy from.
    descriptor cached;
  };

  void consult_cache();
  void copy_some();
  void fetch_urls();

  sandbox& sandbox_;
  input_cache cache_;
  url_options for_urls_;
  /// Null between streams.
  std::unique_ptr<receiver> stream_;

  /// An offer moves from `undecided_` to `asked_for_` or `to_copy_`, and from the one to the other if it
  /// fills the cache. All by name.
  std::uint32_t offers_seen_ = 0;
  std::map<std::string, offer> undecided_;
  std::map<std::string, offer> asked_for_;
  std::deque<offer> to_copy_;
  descriptor copy_;
  off_t copied_ = 0;
  clock::time_point consult_at_;
  std::optional<clock::time_point> waiting_since_;

  std::map<std::string, absent_file> urls_;
  std::optional<url_transfer> download_;
};

}  // namespace troupe::process

#pragma once

#include <chrono>
#include <cstdint>

#include "net/http.hpp"

// Following a job's output by asking GET /v1/jobs/ID/output again and again.
namespace troupe::net {

/// What the headers of an answer say.
struct output_place {
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::int64_t attempt = 0;
  bool has_ended = false;
};
output_place read_output_place(const header_map& headers);

class output_cursor {
public:
  /// From the end if negative.
  explicit output_cursor(std::int64_t offset) : offset_(offset) {}

  /// What to ask for next.
  std::int64_t offset() const { return offset_; }

  /// Whether the answer is of a later attempt than the bytes so far. The cursor then stands at 0, and the
  /// answer is of no use.
  bool starts_again(const output_place& place);

  /// Moves past the first `bytes` of the answer.
  void advance(const output_place& place, std::int64_t bytes);

  /// How long to wait when all has been read: longer as the job stays silent.
  std::chrono::milliseconds pause() const;

private:
  std::int64_t offset_;
  std::int64_t attempt_ = 0;
  int silent_rounds_ = 0;
};

}  // namespace troupe::net

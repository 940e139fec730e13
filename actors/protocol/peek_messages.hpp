#pragma once

#include <optional>

#include "actors/protocol/claim_messages.hpp"

// A look at the output of a running job that does not stream it.
namespace troupe::actors {

/// Gateway of the node that holds the claim → machine → `output_peeked` or `refusal`, which is `not_found`
/// when the job is not running there. The keeper reads, with the job's rights.
struct peek_output {
  claim_id claim = 0;
  bool error_stream = false;
  std::uint64_t offset = 0;
  /// No answer has more than `process::chunk_bytes`. With 0 it tells only the size.
  std::uint64_t most = 0;
  /// Refuse if the claim has gone on to another job than this.
  std::optional<job_id> job;
  TROUPE_FIELDS(claim, error_stream, offset, most, job)
};

struct output_peeked {
  /// Where `bytes` start: as asked, or at `size` if that is less.
  std::uint64_t offset = 0;
  /// Of the whole file. Output that goes to no regular file has none.
  std::uint64_t size = 0;
  std::string bytes;
  TROUPE_FIELDS(offset, size, bytes)
};

}  // namespace troupe::actors

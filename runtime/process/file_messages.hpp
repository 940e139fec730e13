#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "runtime/process/transfer.hpp"
#include "runtime/system/fields.hpp"

// What a node asks of a user's file helper. Every request belongs to a *lane*: one transfer, log or check. A
// lane's requests are done and answered in order, one `file_reply` each. A slow lane delays no other.
namespace troupe::process {

struct path_check {
  enum class need : std::uint8_t {
    /// A folder that the user can enter.
    folder,
    /// A file or folder that the user can read. A URL passes, since only the job's machine can tell.
    readable,
    /// A file that the user could write or create: its folder exists. Nothing is created. A URL passes.
    writable,
    /// As `writable`. If every check passes, the file is created when it is missing.
    log,
  };
  need wanted = need::folder;
  std::string path;
  /// What the path is to the user, such as "output"; it appears in the failure.
  std::string role;
  TROUPE_FIELDS(wanted, path, role)
};

/// Fails with the first path that falls short. A missing folder is named.
struct check_paths {
  std::vector<path_check> checks;
  TROUPE_FIELDS(checks)
};

/// Appends events to a user's log, none of them split between two writes. `size` in the reply is the file's
/// new size.
struct append_log {
  std::string path;
  /// Whole events, each ending in the line "...". May be empty, to sync only.
  std::string events;
  /// An earlier try may have written some of these events, the last perhaps in part, at or after `offset`,
  /// with other writers' events among them. Write only what is missing.
  bool check_first = false;
  std::uint64_t offset = 0;
  /// Answer only once the file and its name are on disk.
  bool sync = false;
  TROUPE_FIELDS(path, events, check_first, offset, sync)
};

/// Makes this lane a stream of these files. Troubles show in the reply to a later `read_chunk`.
struct open_inputs {
  std::vector<input_file> files;
  /// Large files are only offered, since the machine may have them already.
  bool offer_large = false;
  TROUPE_FIELDS(files, offer_large)
};

/// `part` in the reply is the next chunk. After the last chunk or a failure, it is empty and `last`.
struct read_chunk : no_fields {};

/// Makes this lane the receiver of a stream of outputs.
struct open_outputs {
  output_placement placement;
  TROUPE_FIELDS(placement)
};

/// Files gather under temporary names. The last chunk syncs them, moves them into place and syncs their
/// folders. If the sender reported a missing output, only standard output and error are moved, and the reply
/// is that failure.
struct write_chunk {
  chunk part;
  TROUPE_FIELDS(part)
};

/// Writes part of a streamed output. At offset 0 the file is first created or emptied.
struct write_at {
  std::string path;
  std::uint64_t offset = 0;
  std::string bytes;
  TROUPE_FIELDS(path, offset, bytes)
};

/// Syncs what this lane wrote with `write_at`.
struct sync_writes {
  /// The host adds the lane's files, so that a new helper can sync what a dead one wrote.
  std::vector<std::string> paths;
  TROUPE_FIELDS(paths)
};

/// A request of files/spool_messages.hpp, encoded so that only the gateway and the helper need know those.
/// `part` in the reply is its answer.
struct spool_errand {
  std::uint32_t kind = 0;
  std::string body;
  TROUPE_FIELDS(kind, body)
};

/// An encoded `dag::errand`. `part` in the reply is its answer.
struct workflow_errand {
  std::string order;
  TROUPE_FIELDS(order)
};

/// New alternatives go at the end: the index is on the wire.
using file_request = std::variant<check_paths, append_log, open_inputs, read_chunk, open_outputs, write_chunk,
                                  write_at, sync_writes, spool_errand, workflow_errand>;

struct file_reply {
  failure failed;
  /// The helper died or could not start, through no fault of the request, which may or may not have been
  /// done.
  bool helper_lost = false;
  chunk part;
  /// For a log its size; for a stream, the bytes of file content so far.
  std::uint64_t size = 0;
  /// The files that `part` offers, in their order.
  std::vector<input_file> offered;
  TROUPE_FIELDS(failed, helper_lost, part, size, offered)
};

}  // namespace troupe::process

MSGPACK_ADD_ENUM(troupe::process::path_check::need)

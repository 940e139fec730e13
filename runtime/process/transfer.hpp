#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/system/fields.hpp"

// Files cross between a user's folders and a sandbox as one stream of bytes, cut into chunks. Only the two
// ends, a file helper and a keeper, know what the bytes mean. Chunks must arrive as they were cut.
namespace troupe::process {

/// The most bytes in one chunk.
inline constexpr std::size_t chunk_bytes = std::size_t{256} << 10;

/// A message that is an empty map, which MSGPACK_DEFINE_MAP cannot express.
struct no_fields {
  template <class Packer>
  void msgpack_pack(Packer& out) const {
    out.pack_map(0);
  }
  void msgpack_unpack(const msgpack::object& /*fields*/) {}
};

/// Why an operation failed. Empty when it did not.
struct failure {
  /// The errno, where there is one. It becomes HoldReasonSubCode.
  int number = 0;
  /// A sentence for the user that names the file and the cause.
  std::string text;

  explicit operator bool() const { return !text.empty(); }
  TROUPE_FIELDS(number, text)
};

struct chunk {
  std::string bytes;
  /// The stream ends here.
  bool last = false;
  // With the bytes at its end, the buffer that a chunk is encoded into need not grow again.
  TROUPE_FIELDS(last, bytes)
};

/// A file or folder to send into a sandbox.
struct input_file {
  /// Absolute, or a URL for the keeper to fetch. With a final slash, a folder's contents are sent and not the
  /// folder.
  std::string path;
  /// Where it lands, relative to the sandbox; for a folder's contents, the folder that receives them.
  std::string name;
  /// Gets its run bits, whatever the original has.
  bool executable = false;
  /// For a file that an earlier stream only offered: what tells that state of it from every other.
  std::string version;
  /// The job made it in an earlier run, so it is an output even if this run leaves it alone. These come last.
  bool restored = false;
  TROUPE_FIELDS(path, name, executable, version, restored)
};

struct remap {
  /// A name in the stream, or a folder above it.
  std::string name;
  /// Absolute, or among `uploads` a URL.
  std::string path;
  TROUPE_FIELDS(name, path)
};

/// What to send back from a sandbox.
struct output_selection {
  /// Every top-level file that the job created or changed, but no folder and nothing of Troupe's.
  bool new_files = false;
  /// Relative to the sandbox. Each must exist. A final slash sends a folder's contents.
  std::vector<std::string> names;
  /// Each arrives under its path in the sandbox, and not under its last component.
  bool keep_relative_paths = false;
  /// Standard output and error come even if they were streamed.
  bool with_streamed = false;
  /// What the keeper sends to a URL, and so leaves out of the stream.
  std::vector<remap> uploads;
  /// The URL of a folder for all that has no remap, but for standard output and error.
  std::string destination;
  /// With a `destination`: the names that have a remap to a path, and so stay in the stream.
  std::vector<std::string> kept_back;
  TROUPE_FIELDS(new_files, names, keep_relative_paths, with_streamed, uploads, destination, kept_back)
};

/// In a sandbox, the files that take the job's standard output and error. They come back when they exist and
/// are not streamed, also when another output is missing.
inline constexpr const char* sandbox_stdout = "_condor_stdout";
inline constexpr const char* sandbox_stderr = "_condor_stderr";

/// Where what comes back may land. The sender is not trusted: any other name is refused.
struct output_placement {
  /// Absolute; receives whatever has no remap.
  std::string folder;
  output_selection selection;
  /// Includes `sandbox_stdout` and `sandbox_stderr`, which are accepted only when listed here.
  std::vector<remap> remaps;
  /// `folder` and those above it are created if they are missing.
  bool makes_folder = false;
  TROUPE_FIELDS(folder, selection, remaps, makes_folder)
};

/// A program that moves the URLs of one scheme, as HTCondor's plugins do.
struct transfer_plugin {
  /// In lower case.
  std::string scheme;
  /// Absolute, or for a job's own relative to the sandbox.
  std::string path;
  /// It takes -infile and -outfile, and not one URL and one file.
  bool takes_lists = true;
  TROUPE_FIELDS(scheme, path, takes_lists)
};

struct url_options {
  /// For how long a web server may be silent.
  int patience_s = 60;
  int plugin_lifetime_s = 20 * 3600;
  /// The last for a scheme counts, also against Troupe's own means.
  std::vector<transfer_plugin> plugins;
  TROUPE_FIELDS(patience_s, plugin_lifetime_s, plugins)
};

/// What a keeper must know of a job that takes checkpoints or has URLs.
struct run_terms {
  /// A `run_again` may follow the job's end.
  bool may_run_again = false;
  /// Standard output and error keep what they hold.
  bool appends = false;
  std::optional<url_options> urls;
  TROUPE_FIELDS(may_run_again, appends, urls)
};

}  // namespace troupe::process

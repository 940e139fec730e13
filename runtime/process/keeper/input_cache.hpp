#pragma once

#include <cstdint>
#include <string>

#include "runtime/process/keeper_messages.hpp"
#include "runtime/system/file.hpp"

namespace troupe::process {

/// One keeper's access to the large inputs that all keepers of a machine share. The folder belongs to the
/// node's account, and jobs get copies.
///
/// A file grows as KEY.part, which its filler keeps locked, and is renamed to KEY when it is whole. Its time
/// of modification is that of its last use. Every step is taken under the lock of the file `tally`, which
/// holds a count of the bytes that is never too low. Trouble with the cache only means doing without it.
class input_cache {
public:
  static constexpr const char* folder_name = "input-cache";

  enum class verdict : std::uint8_t {
    /// `file` holds the content.
    present,
    /// The caller is to fill `file` and then call `settle`. Closing it instead lets another keeper take over.
    ours_to_fill,
    /// Another keeper is filling it; ask again later.
    coming,
    /// It does not fit, and the caller must get it without the cache.
    declined,
  };

  struct answer {
    verdict result = verdict::declined;
    descriptor file;
  };

  input_cache(const std::string& execute_folder, input_options options);

  answer look_up(const std::string& version, std::int64_t size);

  /// Ends a fill. With `keep`, others will find the file.
  void settle(const std::string& version, int file, bool keep);

private:
  std::string key_for(const std::string& version) const;
  descriptor open_entry(const std::string& name, int flags) const;
  descriptor lock_tally();
  bool make_room(int tally, std::int64_t size);
  std::int64_t evict_down_to(std::int64_t bytes);

  std::string path_;
  input_options options_;
  descriptor folder_;
};

}  // namespace troupe::process

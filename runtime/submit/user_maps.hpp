#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/classad/user_map_source.hpp"
#include "runtime/config/settings.hpp"

namespace troupe::submit {

/// The maps that SCHEDD_CLASSAD_USER_MAP_NAMES lists.
class user_maps : public classad::user_map_source {
public:
  /// Reads their files. Throws input_error with the file and line.
  explicit user_maps(const config::settings& knobs);

  std::optional<std::string> groups_of(std::string_view map, std::string_view user) const override;

private:
  struct pattern_entry {
    std::string pattern;
    std::string options;
    std::string groups;
  };
  struct plain_entry {
    std::string groups;
    /// The first line that fits wins, so these many patterns are tried before it.
    std::size_t patterns_before = 0;
  };
  struct entries {
    std::map<std::string, plain_entry, std::less<>> plain;
    std::vector<pattern_entry> patterns;
  };

  void add_line(const std::string& name, std::string_view line);

  /// By NAME, or NAME.SUBMAP.
  std::map<std::string, entries, iless> maps_;
};

}  // namespace troupe::submit

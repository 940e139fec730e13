#pragma once

#include <optional>
#include <string>

#include "runtime/dag/request.hpp"
#include "runtime/dag/sources.hpp"

namespace troupe::dag {

/// A workflow's own configuration, which a flag or CONFIG names.
class config_file {
public:
  config_file(const request& asked, draft& whole, sources& files);

  /// Takes a CONFIG command.
  void note(const scope& in, const statement& line);
  /// Lays it over the site's knobs, and sets in the draft what they say.
  config::settings configure(const std::string& site_knobs);

private:
  std::string read_config();
  void apply_knobs(const config::settings& knobs);

  const request& asked_;
  draft& whole_;
  sources& files_;
  std::string path_;
  std::optional<place> place_;
};

}  // namespace troupe::dag

#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/classad/ad.hpp"

// The URLs among a job's files, and the plugins that it brings for them.
namespace troupe::submit {

inline const classad::name output_destination{"OutputDestination"};
inline const classad::name transfer_plugins{"TransferPlugins"};
/// The schemes that a machine must offer the job, with commas between. Absent for none.
inline const classad::name url_schemes{"TransferUrlSchemes"};

std::span<const classad::name> attributes_with_urls();

/// The URLs in the text of one of those. Throws input_error for remaps that cannot be read.
std::vector<std::string> urls_in(const classad::name& attribute, std::string_view text);

/// In lower case.
std::set<std::string> url_schemes_of(const classad::ad& job);

struct own_plugin {
  /// In lower case.
  std::string scheme;
  std::string path;
};

/// TransferPlugins: `scheme = path; scheme, scheme = path`. Throws input_error for any other form.
std::vector<own_plugin> parse_plugins(std::string_view plugins);

/// Why no machine could move what that attribute of the job names.
std::optional<std::string> fault_in_urls(const classad::ad& job, const classad::name& attribute);

}  // namespace troupe::submit

#pragma once

#include <string>
#include <string_view>

namespace troupe {

/// The release of HTCondor whose languages and output Troupe follows.
inline constexpr std::string_view condor_version = "25.7.2";

std::string_view version();

/// `$CondorVersion: X.Y.Z ... $`, which tools parse.
std::string condor_version_line();

/// `$CondorPlatform: ... $`.
std::string condor_platform_line();

}  // namespace troupe

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "runtime/config/settings.hpp"

// What becomes of HTCondor's ALLOW_*, DENY_* and SEC_* knobs.
namespace troupe::config {

/// Whether `name` fits one of the shell patterns between the blanks of `patterns`, in any letter case.
bool is_among(std::string_view name, std::string_view patterns);

/// Whether a list of authentication methods has one of `wanted`, which HTCondor's default has too.
bool admits_method(std::string_view methods, std::string_view wanted);

struct security_verdict {
  enum class kind : std::uint8_t { fine, ignored, refused };
  kind result = kind::fine;
  /// Follows the knob's name, and names Troupe's equivalent.
  std::string finding = {};
};

bool is_security_knob(std::string_view name);

/// `value` is expanded, and not empty.
security_verdict judge_security_knob(const definition& set, std::string_view value,
                                     const settings& configured);

}  // namespace troupe::config

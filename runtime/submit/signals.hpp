#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/classad/ad.hpp"

namespace troupe::submit {

/// This machine's number for `SIGTERM`, `term` or `15`.
std::optional<int> signal_number(std::string_view text);

/// `SIGTERM`, for a number that `signal_number` gave.
std::string signal_name(int number);

/// The signal that KillSig, RemoveKillSig or HoldKillSig holds, by name or by number.
std::optional<int> signal_of(const classad::ad& job, const classad::name& attribute);

}  // namespace troupe::submit

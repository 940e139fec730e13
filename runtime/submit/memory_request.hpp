#pragma once

#include "runtime/classad/ad.hpp"

namespace troupe::submit {

/// The RequestMemory of a job for which nobody has named one.
inline constexpr int built_in_memory_mib = 128;

/// True in a job whose user or site named just that amount.
inline constexpr const char* memory_is_named = "RequestMemoryIsNamed";

/// Whether someone chose the job's memory, so that the job can be held to it.
bool names_its_memory(const classad::ad& job);

}  // namespace troupe::submit

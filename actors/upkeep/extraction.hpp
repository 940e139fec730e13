#pragma once

#include "actors/upkeep/manifest.hpp"
#include "actors/upkeep/state_folders.hpp"

// Reading a backup's files. Each throws input_error for one that is missing or does not match the manifest.
namespace troupe::actors::upkeep {

void verify_files(const std::filesystem::path& backup, const manifest& listed);

/// Writes them into empty folders that nobody else can enter, with their modes and times. For root they get
/// their owners too, by name where this machine has that name.
void extract_files(const std::filesystem::path& backup, const manifest& listed, const state_folders& into);

}  // namespace troupe::actors::upkeep

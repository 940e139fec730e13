#pragma once

namespace troupe::process {

/// The life of the launcher, in a fresh fork of the node: starts the helpers that are asked for on `control`,
/// and cleans up after those that die. It ends when the node has hung up and all below it are gone.
[[noreturn]] void run_launcher(int control);

}  // namespace troupe::process

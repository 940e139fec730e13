#pragma once

#include "actors/execute/launch.hpp"

namespace troupe::actors::execute {

/// Asks each program in FILETRANSFER_PLUGINS what it can do, which blocks, and adds that to the machine's
/// means and to its attributes. One that gives no fit answer is left out, and named in
/// FileTransferPluginErrors.
void add_transfer_plugins(const config::settings& knobs, launch_settings& machine);

}  // namespace troupe::actors::execute

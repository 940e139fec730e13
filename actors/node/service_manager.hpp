#pragma once

namespace troupe::actors::node {

/// Tells the service manager that NOTIFY_SOCKET names, if any, that the node takes requests, as sd_notify(3)
/// would. Throws std::system_error if it cannot be told.
void report_ready();

}  // namespace troupe::actors::node

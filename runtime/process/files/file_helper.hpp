#pragma once

namespace troupe::process {

/// The life of a file helper: serves the lanes on `socket` until the node hangs up. Threads that are stuck in
/// a file may remain, so the caller must end the process with `_exit`.
void serve_files(int socket);

}  // namespace troupe::process

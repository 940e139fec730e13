#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/process/keeper_messages.hpp"

// The processes below this one, as /proc shows them. The caller is a subreaper with one thread, so every
// orphan becomes its child, and a child's id cannot be reused until the caller reaps it.
namespace troupe::process {

/// The file /proc/`path`; empty when it cannot be read, as when its process has gone.
std::string read_proc(const std::string& path);

/// The numbers in a process's `stat` file, at the indexes that proc(5) gives them. Empty if it has gone.
std::vector<std::int64_t> stat_fields(pid_t pid);

/// The caller's children, oldest first, zombies included.
std::vector<pid_t> own_children();

/// Sends SIGKILL to an unreaped child of the caller. If the child has left the caller's session, its process
/// group gets the signal too, which no amount of forking outruns. Refuses whatever is not such a child.
void kill_child(pid_t child);

/// A process is visited before its children are listed.
void visit_descendants(const std::function<void(pid_t)>& visit);

/// The memory of all descendants that the kernel could not take back: no files' pages, and what processes
/// share only once. It costs a walk of their page tables.
std::int64_t unreclaimable_memory_kib();

/// The CPU time of all living descendants and of what they have reaped, and their resident memory now.
usage sample_descendants();

}  // namespace troupe::process

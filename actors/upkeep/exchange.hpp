#pragma once

#include <string_view>
#include <vector>

#include "actors/upkeep/state_folders.hpp"
#include "runtime/system/file.hpp"

namespace troupe::actors::upkeep {

/// Puts new parts of a node's state in the place of the old, all or none. No node starts while it exists.
///
/// It notes its renames in the spool before the first. After a crash, that note keeps the node from starting,
/// and the next exchange begins by undoing them.
class exchange {
public:
  /// Throws input_error if the node runs, or is another account's.
  explicit exchange(const state_folders& node);
  exchange(const exchange&) = delete;
  exchange& operator=(const exchange&) = delete;
  ~exchange();

  /// Empty and private at first.
  const state_folders& incoming() const { return incoming_; }

  /// A part that `incoming` lacks is gone afterwards. Returns the new folders that keep the old parts; one
  /// that would be empty does not exist.
  state_folders commit(const std::vector<std::string_view>& parts);

private:
  void undo();

  state_folders node_;
  state_folders incoming_;
  std::filesystem::path note_;
  descriptor node_lock_;
  descriptor spool_lock_;
};

/// Throws input_error unless the caller's account is the one that runs this node, or else root if that will
/// do.
void require_node_account(const state_folders& node, bool accepts_root);

}  // namespace troupe::actors::upkeep

#pragma once

#include <string>

#include "actors/protocol/attributes.hpp"
#include "runtime/submit/job_paths.hpp"

namespace troupe::actors::queue {

/// The spool of a cluster that has one. Its Iwd is that folder, or one below it.
inline std::string spool_folder(const classad::ad& common) {
  const std::string iwd = common.string(attr::iwd).value_or("");
  const std::string name = '/' + common.string(submit::spool_attribute).value_or("");
  const auto at = iwd.find(name);
  return at == std::string::npos ? iwd : iwd.substr(0, at + name.size());
}

}  // namespace troupe::actors::queue

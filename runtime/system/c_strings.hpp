#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace troupe {

/// As execve takes its arguments and environment. The pointers lead into `texts`.
inline std::vector<char*> c_strings(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace troupe

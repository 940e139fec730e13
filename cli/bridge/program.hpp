#pragma once

#include <string>
#include <string_view>

namespace troupe::cli {

/// `text` as one word for /bin/sh, whatever it holds.
std::string shell_word(std::string_view text);

}  // namespace troupe::cli

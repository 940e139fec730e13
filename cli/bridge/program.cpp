#include "cli/bridge/program.hpp"

namespace troupe::cli {

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char next : text) {
    if (next == '\'') word += R"('\')";
    word += next;
    if (next == '\r') word += "''";  // sbatch refuses a script that holds CRLF.
  }
  return word + '\'';
}

}  // namespace troupe::cli

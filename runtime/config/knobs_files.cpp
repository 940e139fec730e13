#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> file_knobs() {
  return {
      {"SLOT_UID_FIRST", "60706", "The first uid for the jobs of owners who have no account on the machine"},
      {"SLOT_UID_LAST", "61183", "The last such uid"},
      {"INPUT_STALL_TIMEOUT", "300",
       "Seconds for which the reading of a job's inputs may stand still; 0 is for ever"},
      {"OUTPUT_STALL_TIMEOUT", "300",
       "Seconds for which a job keeps its slot while the writing of its outputs stands still; 0 is for ever"},
      {"STORE_RESERVED_BYTES", "256 * 1024 * 1024",
       "How much of the disk of `SPOOL`, up to a quarter, is kept from users' files; 0 keeps none"},
      {"INPUT_CACHE_MAX_BYTES", "10 * 1024 * 1024 * 1024",
       "The size of a machine's cache of inputs; 0 keeps none"},
      {"URL_TRANSFER_TIMEOUT", "60", "Seconds for which the web server of a URL may be silent"},
      {"ENABLE_URL_TRANSFERS", "true", "Whether the machine advertises any scheme"},
      {"FILETRANSFER_PLUGINS", "", "The absolute paths of the machine's file-transfer plugins"},
      {"FILETRANSFER_PLUGIN_CLASSAD_TIMEOUT", "20", "Seconds that a plugin has to answer `-classad`"},
      {"MAX_FILE_TRANSFER_PLUGIN_LIFETIME", "20 * 60 * 60", "Seconds after which a plugin is killed"},
  };
}

}  // namespace troupe::config

#include "runtime/config/knobs.hpp"

namespace troupe::config {

std::vector<knob> member_knobs() {
  return {
      {"JOIN_CODE", "", "From `troupe invite`; used on the first start only"},
      {"JOIN_TIMEOUT", "20", "Seconds for which a join keeps trying a manager that does not answer"},
      {"ALLOW_READ", "", "Who may see jobs and machines; if unset, everyone with an account or a token"},
      {"ALLOW_WRITE", "", "Who may submit and change their jobs; if unset, everyone who may read"},
      {"ALLOW_ADMINISTRATOR", "",
       "Who may invite, revoke and stop; if unset, root, the node's account and QUEUE_SUPER_USERS"},
      {"DENY_READ", "", "Who may neither read nor write, whatever allows them"},
      {"DENY_WRITE", "", "Who may not submit or change jobs, whatever allows them"},
      {"DENY_ADMINISTRATOR", "", "Who is no admin, whatever allows them"},
      {"SEC_DEFAULT_AUTHENTICATION_METHODS", "", "It must have FS; without IDTOKENS, no token counts"},
      {"SEC_ISSUED_TOKEN_EXPIRATION", "-1", "The longest life of a token, in seconds; -1 is ten years"},
  };
}

}  // namespace troupe::config

#include "tests/bridge/beside_slurm.hpp"

using namespace troupe;
using namespace troupe::testing;

namespace {

/// Runs the commands in an example's README, with no pool configured.
struct example_user {
  outcome follow(const std::string& example) const {
    home.write("examples/.keep", "");
    std::filesystem::copy(EXAMPLES "/" + example, home / "copy", std::filesystem::copy_options::recursive);
    home.output(fmt::format("cp -r copy examples/{0} && rm -rf examples/{0}/results", example));
    const std::string text = home.read("examples/" + example + "/README.md");
    const std::size_t begin = text.find("```sh\n") + 6;
    return home.run(
        fmt::format("export {} _CONDOR_CONDOR_HOST=127.0.0.1\ntrap 'troupe stop || true' EXIT; set -e\n{}",
                    slurm.variable(), text.substr(begin, text.find("```", begin) - begin)));
  }

  slurm_cluster slurm{8};
  pool home{{.personal = true}};
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(examples, example_user, *boost::unit_test::precondition(slurm_is_installed))

BOOST_AUTO_TEST_CASE(the_bridge) {
  const outcome ran = follow("bridge");
  BOOST_TEST(ran.status == 0, ran.err);
  BOOST_TEST(holds(ran.out, "in Slurm's job 3"));
  BOOST_TEST(!holds(ran.err, "WARNING"));
}

BOOST_AUTO_TEST_CASE(the_glideins) {
  const outcome ran = follow("glidein");
  BOOST_TEST(ran.status == 0, ran.out << ran.err);
  BOOST_TEST(holds(ran.out, "\njob 39\n"));
}

BOOST_AUTO_TEST_SUITE_END()
